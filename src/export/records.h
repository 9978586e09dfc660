/*
 * records.h
 *		The messages of proto/shared_cte.proto, as C sees them.
 */
#ifndef SHARED_CTE_EXPORT_RECORDS_H
#define SHARED_CTE_EXPORT_RECORDS_H

#include "shared_cte.pb-c.h"

typedef SharedCte__Dag__Plan Dag;
typedef SharedCte__Dag__Clause DagClause;
typedef SharedCte__Dag__Column DagColumn;
typedef SharedCte__Dag__Dependency DagDependency;
typedef SharedCte__Dag__DependencyKind DagDependencyKind;
typedef SharedCte__Dag__Expression DagExpression;
typedef SharedCte__Dag__Node DagNode;
typedef SharedCte__Dag__Origin DagOrigin;
typedef SharedCte__Dag__Parameter DagParameter;
typedef SharedCte__Dag__PrivateData DagPrivateData;
typedef SharedCte__Dag__Property DagProperty;
typedef SharedCte__Dag__Relation DagRelation;
typedef SharedCte__Dag__Share DagShare;
typedef SharedCte__Dag__SortKey DagSortKey;
typedef SharedCte__Dag__Statement DagStatement;
typedef SharedCte__Dag__Subplan DagSubplan;
typedef SharedCte__Dag__Task DagTask;

/* A value of one of the schema's enums, as in DAG(CONTENT, PART). */
#define DAG(type, value) SHARED_CTE__DAG__##type##__##type##_##value

/* An empty record, as in new_record(sort_key). */
#define new_record(type) record_create(&shared_cte__dag__##type##__descriptor)

/* Adds to a repeated field that only this macro has added to. */
#define record_append(record, field, value)                                            \
	do                                                                                 \
	{                                                                                  \
		(record)->field = record_make_room((record)->field, (record)->n_##field,       \
										   sizeof(*(record)->field));                  \
		(record)->field[(record)->n_##field] = (value);                                \
		(record)->n_##field++;                                                         \
	} while (0)

/* The position of an id in one of a Dag's tables, or -1. */
#define record_position(dag, table, id)                                                \
	record_search((void *const *) (dag)->table, (dag)->n_##table, id)

/* The record with that id, or NULL. */
#define record_find(dag, table, id)                                                    \
	record_lookup((void *const *) (dag)->table, (dag)->n_##table, id)

/* How every record that has an id begins. */
typedef struct NumberedRecord
{
	ProtobufCMessage base;
	uint32 id;
} NumberedRecord;

static inline uint32
record_id(const void *record)
{
	return *(const uint32 *) ((const char *) record + offsetof(NumberedRecord, id));
}

extern void *record_create(const ProtobufCMessageDescriptor *descriptor);
extern void *record_copy(const void *record); /* shallow */
extern void *record_make_room(void *array, size_t count, size_t item_size);
extern int record_search(void *const *table, size_t count, uint32 id);
extern void *record_lookup(void *const *table, size_t count, uint32 id);

/* A producer or subplan, or NULL. */
extern DagSubplan *dag_find_subplan(const Dag *dag, uint32 id);

/* For each node, by position, the producer that it is the top of, or NULL. */
extern const DagSubplan **dag_producers_by_position(const Dag *dag);

/* Such as "right anti", or NULL if the node is no join. */
extern const char *dag_join_name(const DagNode *node);
extern const char *dag_distribution_name(const DagNode *node);

#endif /* SHARED_CTE_EXPORT_RECORDS_H */
