/*
 * node_fields.h
 *		Where each kind of plan node keeps what its record shows.
 */
#ifndef SHARED_CTE_EXPORT_NODE_FIELDS_H
#define SHARED_CTE_EXPORT_NODE_FIELDS_H

#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"

/* A field that holds expressions. */
typedef struct ClauseField
{
	NodeTag tag; /* T_Invalid if every node has it */
	size_t offset;
	const char *role;
} ClauseField;

/* The node's next such field that is not empty, or NULL.  Begin with NULL. */
extern const ClauseField *next_clause_field(const Plan *plan, const ClauseField *field);

static inline Node **
clause_field_address(Plan *plan, const ClauseField *field)
{
	return (Node **) ((char *) plan + field->offset);
}

/* Where it keeps expressions that it evaluates, but that its record does not show. */
extern List *native_expression_addresses(Plan *plan);

/* The list of children of an Append or MergeAppend; NULL for other nodes. */
extern List **arms_address(Plan *plan);

/* custom_private or fdw_private; NULL for other nodes. */
extern List **private_data_address(Plan *plan);

/* The range table entries that the node itself scans or modifies. */
extern List *node_relations(PlannedStmt *stmt, const Plan *plan);

/* The index that it scans, or InvalidOid. */
extern Oid node_index(const Plan *plan);

/* The columns of its input that a node groups, deduplicates or partitions by. */
extern List *node_group_keys(const Plan *plan);

/* For each entry of the range table, how it derives from its parent, or NULL. */
extern AppendRelInfo **index_parents(PlannedStmt *stmt);

/* Does this initplan stand for a CTE that can be read? */
static inline bool
is_producer(const SubPlan *subplan)
{
	return subplan->subLinkType == CTE_SUBLINK && subplan->setParam != NIL;
}

#endif /* SHARED_CTE_EXPORT_NODE_FIELDS_H */
