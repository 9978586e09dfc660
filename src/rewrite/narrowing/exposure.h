/*
 * exposure.h
 *		Whether narrowing a CTE could lead to an error that stock does not reach.
 */
#ifndef SHARED_CTE_REWRITE_EXPOSURE_H
#define SHARED_CTE_REWRITE_EXPOSURE_H

#include "context/reason.h"
#include "rewrite/narrowing/narrowing_state.h"

/*
 * Why no CTE of the statement may be narrowed, or NULL.  The answer is about the
 * statement as it was on the first call, so ask before making any change.
 */
extern const Reason *exposure_obstacle(Narrowing *narrowing);

#endif /* SHARED_CTE_REWRITE_EXPOSURE_H */
