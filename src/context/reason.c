/*
 * reason.c
 *		Why an optimization was applied or refused, as a value to pass around.
 */
#include "postgres.h"

#include "context/reason.h"

/* The bare Reason is here so that because() need not allocate. */
static const struct
{
	Reason bare;
	const char *name;
	const char *english;
	const char *advice;
} codes[] = {
#define REASON(symbol, name, english, advice) {{symbol}, name, english, advice},
#include "context/reason_codes.h"
#undef REASON
};

#ifdef USE_ASSERT_CHECKING
static int
count_placeholders(const char *format)
{
	const char *next = strstr(format, "%s");

	return next ? 1 + count_placeholders(next + 2) : 0;
}
#endif

static Reason *
copy_reason(const Reason *reason)
{
	return memcpy(palloc(sizeof(Reason)), reason, sizeof(Reason));
}

const Reason *
because(ReasonCode code)
{
	Assert(count_placeholders(codes[code].english) == 0);
	return &codes[code].bare;
}

const Reason *
because_of(ReasonCode code, const char *argument)
{
	Assert(count_placeholders(codes[code].english) == 1);
	return copy_reason(&(Reason){.code = code, .arguments = {argument}});
}

const Reason *
because_of_both(ReasonCode code, const char *first, const char *second)
{
	Assert(count_placeholders(codes[code].english) == 2);
	return copy_reason(&(Reason){.code = code, .arguments = {first, second}});
}

const Reason *
said_of(const char *subject, const Reason *reason)
{
	Reason *copy;

	if (reason == NULL || reason->subject != NULL)
		return reason;
	copy = copy_reason(reason);
	copy->subject = subject;
	return copy;
}

const Reason *
prefaced(const char *preface, const char *argument, const Reason *reason)
{
	Assert(count_placeholders(preface) == (argument != NULL));
	if (reason == NULL)
		return NULL;
	return copy_reason(&(Reason){.code = reason->code,
								 .culprit = reason->culprit,
								 .is_moot = reason->is_moot,
								 .arguments = {argument},
								 .preface = preface,
								 .rest = reason});
}

const Reason *
moot(const Reason *reason)
{
	Reason *copy;

	if (reason == NULL)
		return NULL;
	copy = copy_reason(reason);
	copy->is_moot = true;
	return copy;
}

static const Reason *
blame(const Reason *reason, Culprit culprit)
{
	Reason *copy;

	if (reason == NULL || reason->culprit.cte || reason->culprit.expression)
		return reason;
	copy = copy_reason(reason);
	copy->culprit = culprit;
	return copy;
}

const Reason *
blame_cte(const Reason *reason, const char *name)
{
	return blame(reason, (Culprit){.cte = name});
}

const Reason *
blame_in_queries(const Reason *reason, List *queries, Node *expression)
{
	return blame(reason, (Culprit){.expression = expression, .queries = queries});
}

const Reason *
blame_in_plan(const Reason *reason, PlannedStmt *stmt, Plan *plan, Node *expression)
{
	return blame(reason,
				 (Culprit){.expression = expression, .stmt = stmt, .plan = plan});
}

const char *
reason_code_name(ReasonCode code)
{
	return codes[code].name;
}

const char *
reason_code_advice(ReasonCode code)
{
	return codes[code].advice;
}

const char *
reason_text(const Reason *reason)
{
	const char *text = reason->preface ? reason->preface : codes[reason->code].english;

	if (reason->arguments[0] != NULL)
		text = psprintf(text, reason->arguments[0], reason->arguments[1]);
	if (reason->preface != NULL)
		return psprintf("%s%s", text,
						reason_text(said_of(reason->subject, reason->rest)));
	if (reason->subject != NULL && strncmp(text, "it ", strlen("it ")) == 0)
		return psprintf("%s%s", reason->subject, text + strlen("it"));
	return text;
}
