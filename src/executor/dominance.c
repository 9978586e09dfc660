/*
 * dominance.c
 *		Recognizing the rows of a recursion that another at the same place beats.
 *
 * This makes a recursion that lists paths into Bellman and Ford's algorithm.  Any row
 * that gets by is one that stock has too, so a place for which there is no room can
 * simply go unrecorded.  So can most places while few rows come to a known one, as in a
 * tree: we then watch only a sample, chosen by hash, for the first signs of a change.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "executor/executor.h"
#include "utils/memutils.h"

#include "executor/dominance.h"
#include "executor/measure.h"
#include "executor/place_table.h"

/* The longest route for which we allow for rounding; see docs/limits.md. */
#define MOST_ROUNDED_STEPS 1e6

/* The sample is the places whose hash is no greater than this. */
#define SAMPLE (PG_UINT32_MAX / 32)

/* All places are watched if so many of the last rows came to one that was known. */
#define REVIEW_ROWS 512
#define ENOUGH_REVISITS 16

typedef struct Best
{
	NullableDatum cost;
	int64 step; /* in which it was reached */
} Best;

struct Dominance
{
	const DominancePlan *plan;
	TupleDesc columns;
	WeightCheck *weights;
	bool has_cost;
	Measure cost;
	PlaceTable places;

	int64 step;
	bool has_overtaken; /* in this step */

	bool is_sampling;
	int recent_rows;
	int recent_revisits;
};

Dominance *
dominance_create(PlanState *recursion, const GraphSearchPlan *plan,
				 WeightCheck *weights)
{
	Dominance *dominance = palloc0(sizeof(Dominance));

	dominance->plan = &plan->dominance;
	dominance->columns = ExecGetResultType(recursion);
	dominance->weights = weights;
	dominance->has_cost = plan->cost.column != InvalidAttrNumber;
	if (dominance->has_cost)
		measure_init(&dominance->cost, dominance->columns, plan->cost.column, false);
	place_table_init(&dominance->places, recursion->state, sizeof(Best));
	return dominance;
}

/* Takes the row's place in hand, and says whether it is watched. */
static bool
take_place(Dominance *dominance, TupleTableSlot *row)
{
	ListCell *cell;

	place_begin(&dominance->places);
	foreach(cell, dominance->plan->place)
	{
		Form_pg_attribute column =
			TupleDescAttr(dominance->columns, lfirst_int(cell) - 1);
		NullableDatum value;

		value.value = slot_getattr(row, lfirst_int(cell), &value.isnull);
		place_add_value(&dominance->places, value, column->attbyval, column->attlen);
	}
	return place_end(&dominance->places) <= SAMPLE || !dominance->is_sampling;
}

/* A sample need not wait for its review to see that there are enough. */
static void
review_revisits(Dominance *dominance, bool is_revisit)
{
	dominance->recent_revisits += is_revisit;
	if (++dominance->recent_rows < REVIEW_ROWS &&
		dominance->recent_revisits < ENOUGH_REVISITS)
		return;
	dominance->is_sampling = dominance->recent_revisits < ENOUGH_REVISITS;
	dominance->recent_rows = dominance->recent_revisits = 0;
}

/*
 * Each addition can bring two floats closer by a unit in the last place of the sum, and
 * so make a tie of routes that cost 1 and 2 before an edge of 1e20.
 */
static bool
survives_rounding(Dominance *dominance, NullableDatum less, NullableDatum greater)
{
	double low = DatumGetFloat8(less.value);
	double high = greater.isnull ? INFINITY : DatumGetFloat8(greater.value);
	double sums = fabs(low) + fabs(high) +
				  MOST_ROUNDED_STEPS * (greatest_weight(dominance->weights) + 1);

	return !isfinite(high) || high - low > MOST_ROUNDED_STEPS * DBL_EPSILON * sums;
}

/* Given that the best row at a place costs less, or no more if ties are dropped. */
static bool
may_drop(Dominance *dominance, const Best *best, NullableDatum cost)
{
	return weights_are_free_of(dominance->weights, dominance->plan->fatal_flaws) &&
		   (!dominance->plan->allows_for_rounding ||
			survives_rounding(dominance, best->cost, cost));
}

static Best *
add_place(Dominance *dominance)
{
	Best *best = place_table_add(&dominance->places);

	if (best != NULL)
		*best = (Best){.cost = NO_MEASURE, .step = dominance->step};
	return best;
}

/* Only a finite cost is sure to stay below another: -Infinity may turn into NaN. */
static void
record_cost(Dominance *dominance, Best *best, NullableDatum cost)
{
	if ((weight_flaws(dominance->cost.type, cost) & WEIGHT_NOT_FINITE) ||
		(best == NULL && (best = add_place(dominance)) == NULL))
		return;

	dominance->has_overtaken |= !best->cost.isnull && best->step == dominance->step;
	best->step = dominance->step;
	measure_keep(&dominance->cost, &best->cost, cost, dominance->places.memory);
}

bool
dominance_offer(Dominance *dominance, TupleTableSlot *row)
{
	NullableDatum cost;
	Best *best;
	int order;

	if (!take_place(dominance, row))
		return false;
	best = place_table_find(&dominance->places);
	review_revisits(dominance, best != NULL);

	if (!dominance->has_cost)
	{
		if (best == NULL)
			add_place(dominance);
		return best != NULL &&
			   (best->step < dominance->step || !dominance->plan->keeps_ties);
	}

	cost = measure_read(&dominance->cost, row);
	order = best ? measure_compare(&dominance->cost, best->cost, cost) : 1;
	if (order > 0)
	{
		record_cost(dominance, best, cost);
		return false;
	}
	return (order < 0 || !dominance->plan->keeps_ties) &&
		   may_drop(dominance, best, cost);
}

bool
dominance_end_step(Dominance *dominance)
{
	bool has_overtaken = dominance->has_overtaken;

	dominance->step++;
	dominance->has_overtaken = false;
	return has_overtaken;
}

bool
dominance_was_overtaken(Dominance *dominance, TupleTableSlot *row)
{
	NullableDatum cost;
	Best *best;

	if (!dominance->has_cost || !take_place(dominance, row) ||
		(best = place_table_find(&dominance->places)) == NULL)
		return false;
	cost = measure_read(&dominance->cost, row);
	return measure_compare(&dominance->cost, best->cost, cost) < 0 &&
		   may_drop(dominance, best, cost);
}

void
dominance_reset(Dominance *dominance)
{
	place_table_clear(&dominance->places);
	dominance->step = 0;
	dominance->has_overtaken = dominance->is_sampling = false;
	dominance->recent_rows = dominance->recent_revisits = 0;
}
