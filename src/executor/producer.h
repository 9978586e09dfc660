/*
 * producer.h
 *		SharedCteProducer: the top of a CTE's plan, which owns its spool.
 */
#ifndef SHARED_CTE_EXECUTOR_PRODUCER_H
#define SHARED_CTE_EXECUTOR_PRODUCER_H

#include "nodes/extensible.h"

#include "executor/spool.h"

/* The items of custom_private.  The CTE's own plan is the lefttree. */
typedef enum ProducerField
{
	PRODUCER_CTE_NAME, /* String */
	PRODUCER_PARAM_ID, /* Integer: the parameter that will point to the spool */
	PRODUCER_IS_ADDED, /* Boolean, if present: stock has no such CTE */
} ProducerField;

extern const CustomScanMethods producer_methods;

/* The spool that a producer has published, for a reader that is being initialized. */
extern Spool *producer_spool(EState *estate, int param_id);

#endif /* SHARED_CTE_EXECUTOR_PRODUCER_H */
