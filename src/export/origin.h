/*
 * origin.h
 *		Where, and under which settings, a plan was exported.
 */
#ifndef SHARED_CTE_EXPORT_ORIGIN_H
#define SHARED_CTE_EXPORT_ORIGIN_H

#include "export/records.h"

extern DagOrigin *current_origin(void);

/* Raises an error unless this is that database, or a physical replica of it. */
extern void require_same_origin(const DagOrigin *origin);

/* Takes on the export's settings, and returns the level to pass to AtEOXact_GUC. */
extern int adopt_settings(const DagOrigin *origin);

#endif /* SHARED_CTE_EXPORT_ORIGIN_H */
