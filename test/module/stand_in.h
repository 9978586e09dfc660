/*
 * stand_in.h
 *		For the tests only: a planner that imitates other extensions.
 */
#ifndef SHARED_CTE_STAND_IN_H
#define SHARED_CTE_STAND_IN_H

extern void stand_in_install(void);

#endif /* SHARED_CTE_STAND_IN_H */
