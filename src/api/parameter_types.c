/*
 * parameter_types.c
 *		Finding types for a statement's parameters.
 *
 * As with PREPARE, a parameter takes the type that its context asks for, or else text.
 * But where it stands for a constant, the context may have relied on the constant's:
 *
 *		$1 + $2
 *		sum(CASE WHEN paid THEN $1 ELSE $2 END)
 *		WITH RECURSIVE r (depth) AS (SELECT $1 UNION ALL SELECT depth + $2 FROM r ...
 *
 * So after an error about types we guess the type of one parameter after another, and
 * keep a guess with which the analysis gets further.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "parser/analyze.h"
#include "storage/proc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "api/normalized_text.h"
#include "api/parameter_types.h"
#include "base/attempt.h"

/* A trial takes as long as one analysis of the statement. */
#define MAX_TRIALS 2000

/* How many guesses in a row may only change the error */
#define MAX_SIDESTEPS 2

/* How many parameters before an error are suspect whatever their type */
#define NEAR_PARAMETERS 3

static const Oid likely_types[] = {INT4OID, NUMERICOID,		INTERVALOID, TEXTOID,
								   BOOLOID, TIMESTAMPTZOID, INT4ARRAYOID};

typedef struct Inference
{
	RawStmt *raw;
	const char *sql;
	const Oid *declared;
	int count;
	int trials;
	int lock_timeout; /* the caller's */
	bool waits;		  /* for locks, as an attempt otherwise does not */
	MemoryContext scratch;
} Inference;

/* One analysis of the statement.  Its arrays are indexed by a parameter's number - 1.
 */
typedef struct Trial
{
	Inference *inference;
	Oid *guesses;
	Oid *types; /* the guesses, and what the contexts have asked for */
	int *met;	/* the parameters that were reached, in that order */
	int met_count;
	Bitmapset *is_met; /* lasts only as long as the analysis */
	int progress;	   /* the number of columns and parameters that were reached */
	ErrorData *error;
} Trial;

static void
set_type(Param *param, Oid type)
{
	param->paramtype = type;
	param->paramtypmod = -1;
	param->paramcollid = get_typcollation(type);
}

static Node *
reach_column(ParseState *state, ColumnRef *reference)
{
	((Trial *) state->p_ref_hook_state)->progress++;
	return NULL;
}

static Node *
reach_parameter(ParseState *state, ParamRef *reference)
{
	Trial *trial = state->p_ref_hook_state;
	int i = reference->number - 1;
	Param *param;

	if (i < 0 || i >= trial->inference->count)
		return NULL;
	trial->progress++;
	if (!bms_is_member(i, trial->is_met))
		trial->met[trial->met_count++] = i;
	trial->is_met = bms_add_member(trial->is_met, i);

	param = makeNode(Param);
	param->paramkind = PARAM_EXTERN;
	param->paramid = reference->number;
	param->location = reference->location;
	set_type(param, OidIsValid(trial->types[i]) ? trial->types[i] : UNKNOWNOID);
	return (Node *) param;
}

static Node *
adopt_type(ParseState *state, Param *param, Oid type, int32 typmod, int location)
{
	Trial *trial = state->p_ref_hook_state;

	if (param->paramkind != PARAM_EXTERN || param->paramtype != UNKNOWNOID)
		return NULL;
	if (!OidIsValid(trial->types[param->paramid - 1]))
		trial->types[param->paramid - 1] = type;
	set_type(param, type);
	return (Node *) param;
}

/* This bypasses the hook by which pg_stat_statements would note the statement. */
static void
analyze(Trial *trial)
{
	ParseState *state = make_parsestate(NULL);

	state->p_sourcetext = trial->inference->sql;
	state->p_pre_columnref_hook = reach_column;
	state->p_paramref_hook = reach_parameter;
	state->p_coerce_param_hook = adopt_type;
	state->p_ref_hook_state = trial;
	(void) transformTopLevelStmt(state, copyObject(trial->inference->raw));
	free_parsestate(state);
}

static void
default_to_text(Trial *trial)
{
	for (int i = 0; i < trial->inference->count; i++)
	{
		if (!OidIsValid(trial->types[i]))
			trial->types[i] = TEXTOID;
	}
}

/* The second time, each use of a parameter has the type that its first was given. */
static void
analyze_twice(void *argument)
{
	Trial *trial = argument;
	MemoryContext caller = MemoryContextSwitchTo(trial->inference->scratch);

	if (trial->inference->waits)
	{
		LockTimeout = trial->inference->lock_timeout;
		attempt_allow_breaking_off(true);
	}
	MemoryContextReset(trial->inference->scratch);
	analyze(trial);
	default_to_text(trial);
	analyze(trial);
	MemoryContextSwitchTo(caller);
}

static Oid *
copy_types(const Oid *types, int count)
{
	return memcpy(palloc(count * sizeof(Oid)), types, count * sizeof(Oid));
}

/* With these guesses, of which one is changed unless "changed" is negative. */
static Trial *
run_trial(Inference *inference, const Oid *guesses, int changed, Oid type)
{
	Trial *trial = palloc0(sizeof(Trial));

	trial->inference = inference;
	trial->guesses = copy_types(guesses, inference->count);
	if (changed >= 0)
		trial->guesses[changed] = type;
	trial->types = copy_types(trial->guesses, inference->count);
	trial->met = palloc(inference->count * sizeof(int));
	trial->error = attempt_and_undo(analyze_twice, trial);
	default_to_text(trial);
	inference->trials++;
	return trial;
}

static void
free_trial(Trial *trial)
{
	FreeErrorData(trial->error);
	pfree(trial->guesses);
	pfree(trial->types);
	pfree(trial->met);
	pfree(trial);
}

static bool
fails_on_types(const Trial *trial)
{
	int code = trial->error ? trial->error->sqlerrcode : 0;

	return code == ERRCODE_UNDEFINED_FUNCTION || code == ERRCODE_AMBIGUOUS_FUNCTION ||
		   code == ERRCODE_DATATYPE_MISMATCH || code == ERRCODE_CANNOT_COERCE ||
		   code == ERRCODE_FEATURE_NOT_SUPPORTED;
}

static bool
fails_on_keys(const Trial *trial)
{
	int code = trial->error ? trial->error->sqlerrcode : 0;

	return code == ERRCODE_GROUPING_ERROR || code == ERRCODE_INVALID_COLUMN_REFERENCE;
}

static bool
was_kept_waiting(const Trial *trial)
{
	int code = trial->error ? trial->error->sqlerrcode : 0;

	return code == ERRCODE_LOCK_NOT_AVAILABLE || code == ERRCODE_QUERY_CANCELED ||
		   code == ERRCODE_T_R_DEADLOCK_DETECTED;
}

static bool
fails_alike(const ErrorData *a, const ErrorData *b)
{
	return a->cursorpos == b->cursorpos && a->internalpos == b->internalpos &&
		   strcmp(a->message, b->message) == 0;
}

/* Text may be just the default, and an earlier guess may have been wrong. */
static bool
is_suspect(const Trial *trial, int i, bool is_near)
{
	return !OidIsValid(trial->inference->declared[i]) &&
		   (is_near || trial->types[i] == TEXTOID || OidIsValid(trial->guesses[i]));
}

/*
 * Tries each type for each of the parameters that were reached last, or for each of the
 * others.  Returns a Trial that gets further, or NULL.  Those that get as far and fail
 * in another way are added to *sidesteps.
 */
static Trial *
change_one_guess(const Trial *from, bool near, List **sidesteps)
{
	Inference *inference = from->inference;
	int boundary = Max(from->met_count - NEAR_PARAMETERS, 0);
	int first = near ? boundary : 0;
	int end = near ? from->met_count : boundary;

	for (size_t t = 0; t < lengthof(likely_types); t++)
	{
		for (int n = end - 1; n >= first && inference->trials < MAX_TRIALS; n--)
		{
			int i = from->met[n];
			Trial *trial;

			if (!is_suspect(from, i, near) || from->guesses[i] == likely_types[t])
				continue;
			trial = run_trial(inference, from->guesses, i, likely_types[t]);
			if (trial->error == NULL || trial->progress > from->progress ||
				(trial->progress == from->progress && fails_on_keys(trial)))
				return trial;
			if (trial->progress == from->progress &&
				!fails_alike(trial->error, from->error))
				*sidesteps = lappend(*sidesteps, trial);
			else
				free_trial(trial);
		}
	}
	return NULL;
}

/* Breadth first.  In "a / b" over two columns of text, no single guess is enough. */
static Trial *
get_further(Trial *start)
{
	List *trials = list_make1(start);

	for (int depth = 0; depth <= MAX_SIDESTEPS; depth++)
	{
		List *sidesteps = NIL;
		ListCell *cell;

		foreach(cell, trials)
		{
			Trial *further = change_one_guess(lfirst(cell), true, &sidesteps);

			if (further == NULL)
				further = change_one_guess(lfirst(cell), false, &sidesteps);
			if (further != NULL)
				return further;
		}
		trials = sidesteps;
	}
	return NULL;
}

void
infer_parameter_types(RawStmt *raw, Node *body, const char *sql, Oid *types, int count)
{
	Inference inference = {
		.raw = raw,
		.sql = sql,
		.declared = types,
		.count = count,
		.lock_timeout = LockTimeout,
		.scratch = AllocSetContextCreate(CurrentMemoryContext, "shared_cte trial",
										 ALLOCSET_DEFAULT_SIZES),
	};
	Trial *best = run_trial(&inference, types, -1, InvalidOid);
	Trial *further;
	bool is_unified = false;

	for (;;)
	{
		if (fails_on_keys(best) && !is_unified)
		{
			unify_repeated_keys(body);
			is_unified = true;
			best = run_trial(&inference, best->guesses, -1, InvalidOid);
		}
		else if (was_kept_waiting(best))
		{
			if (inference.waits)
				ReThrowError(best->error);
			inference.waits = true;
			best = run_trial(&inference, best->guesses, -1, InvalidOid);
		}
		else if (fails_on_types(best) && (further = get_further(best)) != NULL)
			best = further;
		else
			break;
	}

	memcpy(types, best->types, count * sizeof(Oid));
	MemoryContextDelete(inference.scratch);
}
