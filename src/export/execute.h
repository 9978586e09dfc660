/*
 * execute.h
 *		Running an exported plan.
 */
#ifndef SHARED_CTE_EXPORT_EXECUTE_H
#define SHARED_CTE_EXPORT_EXECUTE_H

#include "nodes/execnodes.h"
#include "utils/array.h"

#include "export/records.h"

/* Adds the plan's rows to a materialized result.  parameters is a text[], or NULL. */
extern void dag_execute(const Dag *dag, ArrayType *parameters, ReturnSetInfo *result);

#endif /* SHARED_CTE_EXPORT_EXECUTE_H */
