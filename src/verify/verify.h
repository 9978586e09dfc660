/*
 * verify.h
 *		An independent check of a finished plan.
 *
 * The validator reads nothing but the plan, and calls nothing in planner/ or
 * rewrite/, so that a mistake made there is not repeated here.
 */
#ifndef SHARED_CTE_VERIFY_VERIFY_H
#define SHARED_CTE_VERIFY_VERIFY_H

#include "nodes/plannodes.h"

/* How a node's output is spread over the participants: workers, or tasks. */
typedef enum Distribution
{
	DISTRIBUTION_SINGLE,	  /* one participant runs it */
	DISTRIBUTION_REPLICATED,  /* each participant gets every row */
	DISTRIBUTION_PARTITIONED, /* each row goes to exactly one participant */
	DISTRIBUTION_UNKNOWN,	  /* it depends on another extension's node */
} Distribution;

/* verify.c has the sentence that explains each. */
typedef enum Violation
{
	VIOLATION_NONE,

	/* Found by structure.c */
	VIOLATION_DUPLICATE_ID,
	VIOLATION_NO_PRODUCER,
	VIOLATION_NO_RECURSION,
	VIOLATION_NO_SUBPLAN,
	VIOLATION_NO_PARAMETER_SOURCE,
	VIOLATION_PARAMETER_NOT_SENT,
	VIOLATION_PARAMETER_NOT_WATCHED,
	VIOLATION_SUBPLAN_NOT_SENT,
	VIOLATION_NO_GATHER,
	VIOLATION_LEADER_ONLY,

	/* Found by distribution.c */
	VIOLATION_REPEATED_ROWS,
	VIOLATION_MIXED_APPEND,
	VIOLATION_SHARED_HASH,
	VIOLATION_REPLICATED_SIDE,
	VIOLATION_UNPAIRED_SIDES,
	VIOLATION_RESCANNED_SHARE,
	VIOLATION_NEEDS_WHOLE_INPUT,
	VIOLATION_UNFINISHED,
} Violation;

/* What the validator concluded about one node. */
typedef struct Finding
{
	Plan *plan;
	struct Finding *parent; /* for the top of a subplan, a node that uses it */
	Distribution distribution;
	Violation violation; /* the first, if there are several */
} Finding;

/* One of the columns that determine which task gets a row. */
typedef struct DivisionKey
{
	AttrNumber column; /* of the divided node's output */
	Oid equality;	   /* values that this operator calls equal go to the same task */
	Oid collation;
} DivisionKey;

/* An Append or MergeAppend, each of whose children is given to just one task. */
typedef struct Division
{
	int plan_node_id;
	List *keys; /* DivisionKeys, or NIL if no columns determine the task */
	int scheme; /* Divisions of one scheme send equal keys to the same task */
} Division;

/*
 * Returns a Finding for each node, parents first.
 *
 * Without Divisions, the participants are the processes below each Gather.  With
 * them, they are tasks, each of which runs the whole statement less the children
 * that other tasks got.  The tasks' rows together are then the statement's if
 * there is no violation and the first Finding is DISTRIBUTION_PARTITIONED.  The
 * caller answers for the Divisions being true, and for replicated nodes giving
 * the same rows in each task.
 */
extern List *verify_plan(PlannedStmt *stmt, List *divisions);

/* Quicker than that, if it is enough to know why a plan is invalid; else NULL. */
extern const Finding *first_violation(PlannedStmt *stmt);

/* These are in a user's words. */
extern const char *finding_node_name(const Finding *finding);
extern const char *distribution_name(Distribution distribution);
extern const char *violation_rule(Violation violation);
extern const char *violation_detail(Violation violation);

#endif /* SHARED_CTE_VERIFY_VERIFY_H */
