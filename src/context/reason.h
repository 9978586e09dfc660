/*
 * reason.h
 *		Why an optimization was applied or refused, as a value to pass around.
 *
 * A function that looks for an obstacle returns a Reason, or NULL if there is none.
 * Making one formats nothing and copies nothing, since mostly nobody asks: what it
 * points to must last until it is given to decision_applied() or decision_refused().
 */
#ifndef SHARED_CTE_CONTEXT_REASON_H
#define SHARED_CTE_CONTEXT_REASON_H

#include "nodes/plannodes.h"

typedef enum ReasonCode
{
#define REASON(symbol, name, english, advice) symbol,
#include "context/reason_codes.h"
#undef REASON
} ReasonCode;

/* What is at fault: a CTE, or an expression with what gives its Vars their meaning. */
typedef struct Culprit
{
	const char *cte;
	Node *expression;
	List *queries;	   /* the Query that has it, then those around that one */
	PlannedStmt *stmt; /* or the finished plan, */
	Plan *plan;		   /* and the node that evaluates it */
} Culprit;

typedef struct Reason
{
	ReasonCode code;
	Culprit culprit;
	bool is_moot; /* would there be no gain here, even without the obstacle? */

	/* For reason_text() alone */
	const char *arguments[2];
	const char *subject;
	const char *preface; /* if set, it takes the arguments, and "rest" follows it */
	const struct Reason *rest;
} Reason;

/* The three differ in how many %s the code's English has. */
extern const Reason *because(ReasonCode code);
extern const Reason *because_of(ReasonCode code, const char *argument);
extern const Reason *because_of_both(ReasonCode code, const char *first,
									 const char *second);

/* Each of the following returns an amended copy, or NULL for NULL. */

/* Has "subject" in place of the leading "it", unless something else stands there. */
extern const Reason *said_of(const char *subject, const Reason *reason);

/* Begins with "preface", which has a %s unless "argument" is NULL. */
extern const Reason *prefaced(const char *preface, const char *argument,
							  const Reason *reason);

/* Says that the refusal costs nothing in this place, whatever its code. */
extern const Reason *moot(const Reason *reason);

/* These keep a culprit that is already known, as the nearer to the fault. */
extern const Reason *blame_cte(const Reason *reason, const char *name);
extern const Reason *blame_in_queries(const Reason *reason, List *queries,
									  Node *expression);
extern const Reason *blame_in_plan(const Reason *reason, PlannedStmt *stmt, Plan *plan,
								   Node *expression);

extern const char *reason_code_name(ReasonCode code);

/* A sentence on what to change, or NULL if nothing is worth changing. */
extern const char *reason_code_advice(ReasonCode code);

/* A phrase in the user's terms, without a full stop. */
extern const char *reason_text(const Reason *reason);

#endif /* SHARED_CTE_CONTEXT_REASON_H */
