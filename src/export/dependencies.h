/*
 * dependencies.h
 *		The objects that must be unchanged for an exported plan to run.
 */
#ifndef SHARED_CTE_EXPORT_DEPENDENCIES_H
#define SHARED_CTE_EXPORT_DEPENDENCIES_H

#include "nodes/plannodes.h"

#include "export/records.h"

typedef struct Dependencies Dependencies;

/* Begins the Dag's list with what the plan cache would watch. */
extern Dependencies *dependencies_of_statement(Dag *dag, PlannedStmt *stmt);
extern void depend_on(Dependencies *dependencies, DagDependencyKind kind, Oid oid);

/* Do two exports of a query depend on the same objects, in the same state? */
extern bool same_dependencies(const Dag *a, const Dag *b);

/* Locks the tables and indexes, and then names any object that has changed. */
extern void lock_and_check_dependencies(const Dag *dag);

#endif /* SHARED_CTE_EXPORT_DEPENDENCIES_H */
