/*
 * parallel_paths.h
 *		Offering core paths on which it can build a parallel plan above a reader.
 *
 * We offer core CteScan paths that are marked as partial, or as parallel safe, and
 * it builds on them as it would on a table's.  Its CteScan cannot run in a worker,
 * so each that ends up below a Gather later becomes the source of a parallel reader.
 */
#ifndef SHARED_CTE_PATHS_PARALLEL_PATHS_H
#define SHARED_CTE_PATHS_PARALLEL_PATHS_H

extern void parallel_paths_install_hook(void);

#endif /* SHARED_CTE_PATHS_PARALLEL_PATHS_H */
