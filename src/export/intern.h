/*
 * intern.h
 *		A map from runs of bytes to ids.
 */
#ifndef SHARED_CTE_EXPORT_INTERN_H
#define SHARED_CTE_EXPORT_INTERN_H

#include "utils/hsearch.h"

extern HTAB *intern_table_create(void);

/* The place for the key's id, which is 0 if the key is new.  The key is copied. */
extern uint32 *intern(HTAB *table, const void *key, size_t size);

#endif /* SHARED_CTE_EXPORT_INTERN_H */
