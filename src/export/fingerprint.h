/*
 * fingerprint.h
 *		A hash of all that a plan may assume about an object.
 *
 * Statistics, storage, comments and privileges are left out: a plan stays right
 * when they change, and the executor checks privileges anew.
 */
#ifndef SHARED_CTE_EXPORT_FINGERPRINT_H
#define SHARED_CTE_EXPORT_FINGERPRINT_H

/* The caller has locked the relation. */
extern uint64 relation_fingerprint(Oid relation_id);
extern uint64 type_fingerprint(Oid type);
extern uint64 function_fingerprint(Oid function);

#endif /* SHARED_CTE_EXPORT_FINGERPRINT_H */
