/*
 * late_starts.h
 *		Having core plan without counting on an early stop of a filtering scan.
 */
#ifndef SHARED_CTE_PATHS_LATE_STARTS_H
#define SHARED_CTE_PATHS_LATE_STARTS_H

/* The hook acts for a candidate that has expects_late_rows. */
extern void late_starts_install_hook(void);

#endif /* SHARED_CTE_PATHS_LATE_STARTS_H */
