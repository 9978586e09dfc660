/*
 * check.h
 *		What the parts of the validator share.
 */
#ifndef SHARED_CTE_VERIFY_CHECK_H
#define SHARED_CTE_VERIFY_CHECK_H

#include "verify/verify.h"

/* What a node does with rows, whether it is core's or stands in for one of core's. */
typedef enum Role
{
	ROLE_UNKNOWN,	 /* another extension's node */
	ROLE_SCAN,		 /* any inputs are the means of finding its own rows */
	ROLE_ROW_BY_ROW, /* each input row has the same effect, whatever others there are */
	ROLE_APPEND,
	ROLE_JOIN,
	ROLE_DRIVEN, /* joins each row of its lefttree by itself, to all of its other inputs
				  */
	ROLE_HASH,
	ROLE_GROUP, /* aggregates or deduplicates */
	ROLE_WINDOW,
	ROLE_LIMIT,
	ROLE_WHOLE, /* needs all the rows of its inputs for some other reason */
	ROLE_GATHER,
	ROLE_READER,
	ROLE_PARALLEL_READER, /* its input runs in the leader alone */
	ROLE_RECURSION,
	ROLE_WORK_TABLE,
} Role;

typedef struct NodeKind
{
	const char *name; /* as in EXPLAIN (FORMAT JSON) */
	Role role;
	bool leader_only;
} NodeKind;

/* A Finding, with what the passes tell each other about the node. */
typedef struct CheckedNode
{
	Finding finding; /* must be first */
	const NodeKind *kind;
	List *subplans; /* the ids of those that it evaluates */
} CheckedNode;

typedef struct Check
{
	PlannedStmt *stmt;
	List *nodes; /* CheckedNodes, parents first */
	CheckedNode **nodes_by_id;
	int id_limit;	 /* the size of that array */
	bool has_phases; /* is there a Gather, or a partial aggregate? */
} Check;

/* node_kinds.c */
extern const NodeKind *node_kind(const Plan *plan);
extern int producer_read_by(const Plan *reader);
extern bool producer_suits_reader(const Plan *producer, const Plan *reader);
extern int work_table_param(const Plan *plan); /* of a recursion or a work table */
extern List *key_params(const Plan *plan);
extern bool parallel_reader_is_partial(const Plan *reader);
extern Plan *scanned_input(const Plan *plan);
extern bool gather_has_many_participants(const Plan *gather);

/* structure.c: fills in the nodes, and returns false if they cannot be classified. */
extern bool check_structure(Check *check);

/* distribution.c */
extern void check_distribution(Check *check, List *divisions);

static inline void
violate(CheckedNode *node, Violation violation)
{
	if (node->finding.violation == VIOLATION_NONE)
		node->finding.violation = violation;
}

#endif /* SHARED_CTE_VERIFY_CHECK_H */
