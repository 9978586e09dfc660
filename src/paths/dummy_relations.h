/*
 * dummy_relations.h
 *		Noticing that core has found conditions which pass nothing.
 */
#ifndef SHARED_CTE_PATHS_DUMMY_RELATIONS_H
#define SHARED_CTE_PATHS_DUMMY_RELATIONS_H

/* The hooks set Planning.met_dead_part. */
extern void dead_parts_install_hooks(void);

#endif /* SHARED_CTE_PATHS_DUMMY_RELATIONS_H */
