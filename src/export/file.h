/*
 * file.h
 *		The bytes of an exported plan.
 *
 * Reading trusts nothing, looks at no native field and needs no catalog.  The
 * fuzzer links file.c, check.c, graph.c and records.c without a server.
 */
#ifndef SHARED_CTE_EXPORT_FILE_H
#define SHARED_CTE_EXPORT_FILE_H

#include "export/records.h"

#define DAG_FORMAT_VERSION 1

/* docs/plan-format.md states these limits. */
#define DAG_MAX_BYTES (128 * 1024 * 1024)
#define DAG_MAX_DEPTH 10000
#define DAG_MAX_ID 10000000
#define DAG_MAX_EXPANDED_BYTES (1000 * 1024 * 1024)

#define DAG_CHECKSUM_BYTES 5

/* Returns records that have passed dag_check, or raises an error. */
extern Dag *dag_read(const uint8 *bytes, size_t size);

/* Raises an error if so many bytes are over the limit. */
extern void dag_check_size(size_t size);

extern bytea *dag_write(const Dag *dag);

/* Writes the checksum into the last DAG_CHECKSUM_BYTES, and returns it. */
extern uint32 dag_seal(uint8 *bytes, size_t size);
extern uint32 dag_stored_checksum(const uint8 *bytes, size_t size);

/*
 * Raises an error unless every id leads somewhere, there is no cycle, and the
 * graph is within the limits.
 */
extern void dag_check(const Dag *dag);

/* Raises the error for bytes that are not a valid plan. */
#define dag_invalid(...)                                                               \
	ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),                     \
			errmsg("invalid exported plan"), errdetail(__VA_ARGS__))

#define dag_too_large(...)                                                             \
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),                            \
			errmsg("exported plan is too large"), errdetail(__VA_ARGS__))

#endif /* SHARED_CTE_EXPORT_FILE_H */
