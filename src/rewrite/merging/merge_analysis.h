/*
 * merge_analysis.h
 *		What reuse and fusion both need to know about one form of a statement.
 */
#ifndef SHARED_CTE_REWRITE_MERGE_ANALYSIS_H
#define SHARED_CTE_REWRITE_MERGE_ANALYSIS_H

#include "analysis/level_hazards.h"
#include "analysis/replanning.h"
#include "context/decision.h"
#include "context/reason.h"
#include "rewrite/merging/subquery_profile.h"
#include "rewrite/rewrite.h"

/*
 * The most producers that one round adds.  Core goes through all of a statement's
 * CTEs several times for each subquery, which the planning budget does not see.
 */
#define MAX_MERGES 32

typedef struct MergeAnalysis
{
	Planning *planning;
	Inventory *inventory;
	Properties *properties;
	Profile *profiles;
	bool reads_foreign_table;

	/* By QueryLevel.index: is it to be replaced, or is something within it? */
	bool *claimed;
	bool *has_claimed_part;
} MergeAnalysis;

/* Subqueries that one producer can serve. */
typedef struct Merge
{
	Site site;
	Optimization optimization;
	const char *name;
	List *members; /* each one's QueryLevel.index, which holds for a copy too */
	const Profile *profiles; /* by the same indexes */
} Merge;

extern MergeAnalysis *analyze_repeats(Planning *planning, Properties *properties);

/* Is the statement large enough to repeat anything: itself, and two subqueries? */
extern bool may_have_repeats(RewriteContext *context);

/*
 * Returns a candidate in which the function has merged the QueryLevels of each Merge.
 */
extern Candidate *apply_merges(RewriteContext *context, List *merges,
							   void (*merge_levels)(Planning *planning,
													const Merge *merge, List *levels));

/* Is it a SELECT that could be computed elsewhere, without regard to its hazards? */
extern bool is_movable(const MergeAnalysis *analysis, const QueryLevel *level);

/* Why the level must run as often as it is written, as a whole sentence; or NULL. */
extern const Reason *merging_obstacle(MergeAnalysis *analysis, QueryLevel *level);

/* Is it one of the levels with these indexes, or nested in one? */
extern bool is_within(const QueryLevel *level, const Bitmapset *indexes);

/* Does another Merge change this level, one within it, or one around it? */
extern bool is_spoken_for(const MergeAnalysis *analysis, const QueryLevel *level);

/* Can one more be added to a round's Merges?  If not, sets the reason. */
extern bool has_room(List *merges, const Reason **obstacle);

/* Claims these QueryLevels.  The name is made unique among the statement's CTEs. */
extern Merge *make_merge(MergeAnalysis *analysis, Optimization optimization,
						 const char *name, List *members);

/* Orders groups of QueryLevels so that each comes before any that is nested in it. */
extern void sort_outermost_first(const MergeAnalysis *analysis, List *groups);

#endif /* SHARED_CTE_REWRITE_MERGE_ANALYSIS_H */
