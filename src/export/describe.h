/*
 * describe.h
 *		The typed fields of records, which are for readers other than the server.
 */
#ifndef SHARED_CTE_EXPORT_DESCRIBE_H
#define SHARED_CTE_EXPORT_DESCRIBE_H

#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"

#include "export/records.h"

/* A record's strings are in UTF-8.  NULL becomes the empty string. */
extern char *to_record_string(const char *text);
extern char *from_record_string(const char *text);

extern DagProperty *make_property(const char *name, const char *value);

/* Fill in the fields that refer to no other record. */
extern void describe_node(DagNode *record, Plan *plan);
extern void describe_relation(DagRelation *record, const RangeTblEntry *rte);

#endif /* SHARED_CTE_EXPORT_DESCRIBE_H */
