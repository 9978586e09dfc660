/*
 * explain_keys.c
 *		Keys that several of our nodes show in EXPLAIN.
 */
#include "postgres.h"

#include "base/compat.h"
#include "utils/builtins.h"

#include "executor/explain_keys.h"

bool
explain_is_terse(const ExplainState *es)
{
	return es->format == EXPLAIN_FORMAT_TEXT && !es->verbose;
}

void
explain_share(const char *key, int64 count, ExplainState *es)
{
	if (es->analyze && (count > 0 || !explain_is_terse(es)))
		ExplainPropertyInteger(key, NULL, count, es);
}

void
explain_name(const char *key, const char *name, ExplainState *es)
{
	ExplainPropertyText(
		key, es->format == EXPLAIN_FORMAT_TEXT ? quote_identifier(name) : name, es);
}

void
explain_size(const char *key, uint64 bytes, ExplainState *es)
{
	if (bytes > 0 || es->format != EXPLAIN_FORMAT_TEXT)
		ExplainPropertyUInteger(key, "kB", (bytes + 1023) / 1024, es);
}
