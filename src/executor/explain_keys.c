/*
 * explain_keys.c
 *		Keys that several of our nodes show in EXPLAIN.
 */
#include "postgres.h"

#include "base/compat.h"
#include "utils/builtins.h"

#include "executor/explain_keys.h"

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
