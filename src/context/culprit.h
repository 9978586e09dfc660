/*
 * culprit.h
 *		The text of what a Reason blames.
 */
#ifndef SHARED_CTE_CONTEXT_CULPRIT_H
#define SHARED_CTE_CONTEXT_CULPRIT_H

#include "context/reason.h"

/* NULL if there is no culprit, or if it cannot be put in words.  Raises no error. */
extern const char *culprit_text(const Culprit *culprit);

/* May the current user see the culprits of a statement that uses these relations? */
extern bool may_see_culprits(List *relations);

#endif /* SHARED_CTE_CONTEXT_CULPRIT_H */
