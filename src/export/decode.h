/*
 * decode.h
 *		From records to a PlannedStmt.
 */
#ifndef SHARED_CTE_EXPORT_DECODE_H
#define SHARED_CTE_EXPORT_DECODE_H

#include "nodes/plannodes.h"

#include "export/records.h"

typedef struct Decoder Decoder;

/*
 * Refuses a plan that is not a plain SELECT, is from elsewhere or is out of date.
 * Otherwise locks what it uses, and rebuilds it.  The native fields must be text,
 * and are trusted.
 */
extern PlannedStmt *dag_decode(const Dag *dag);

/* The OIDs of the types of $1, $2 and so on. */
extern List *dag_parameter_types(const Dag *dag);

/* For codecs: what an earlier record has become. */
extern Node *decoded_expression(const Decoder *decoder, uint32 id);
extern Plan *decoded_node(const Decoder *decoder, uint32 id);

#endif /* SHARED_CTE_EXPORT_DECODE_H */
