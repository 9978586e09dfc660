/*
 * parameter_types.h
 *		Finding types for a statement's parameters.
 */
#ifndef SHARED_CTE_API_PARAMETER_TYPES_H
#define SHARED_CTE_API_PARAMETER_TYPES_H

#include "nodes/parsenodes.h"

/*
 * Given a type or InvalidOid for each parameter, replaces the latter with types under
 * which the statement can be analyzed.  If none are found, analysis will say what is
 * wrong.  "body" is the part of the statement that unify_repeated_keys() may edit.
 */
extern void infer_parameter_types(RawStmt *raw, Node *body, const char *sql, Oid *types,
								  int count);

#endif /* SHARED_CTE_API_PARAMETER_TYPES_H */
