/*
 * encode_survey.c
 *		What the encoder must know of the whole statement before it begins.
 */
#include "postgres.h"

#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "base/plan_walker.h"
#include "export/encoder.h"
#include "export/node_fields.h"

typedef struct Survey
{
	Encoder *encoder;
	Bitmapset *named; /* the relations that EXPLAIN would give names to */
	int task;
} Survey;

static bool
survey_partitions(Plan **link, void *context)
{
	Survey *survey = context;
	Encoder *encoder = survey->encoder;
	List **partitions = &encoder->partitions[survey->task];
	ListCell *cell;

	foreach(cell, node_relations(encoder->stmt, *link))
	{
		Oid table = rt_fetch(lfirst_int(cell), encoder->stmt->rtable)->relid;

		if (OidIsValid(table) && get_rel_relispartition(table))
			*partitions = lappend_oid(*partitions, table);
	}
	return survey->task != 0 && plan_visit_children(*link, survey_partitions, survey);
}

static bool
survey_node(Plan **link, void *context)
{
	Survey *survey = context;
	Plan *plan = *link;
	ListCell *cell;

	foreach(cell, plan->initPlan)
	{
		SubPlan *initplan = lfirst_node(SubPlan, cell);

		if (is_producer(initplan))
			survey->encoder->producers[initplan->plan_id] = initplan;
	}
	foreach(cell, node_relations(survey->encoder->stmt, plan))
		survey->named = bms_add_member(survey->named, lfirst_int(cell));
	if (IsA(plan, Append))
		survey->named = bms_add_members(survey->named, ((Append *) plan)->apprelids);
	if (IsA(plan, MergeAppend))
		survey->named =
			bms_add_members(survey->named, ((MergeAppend *) plan)->apprelids);
	return survey_partitions(link, survey);
}

List *
prepare_encoder(Encoder *encoder)
{
	Survey survey = {encoder};
	ListCell *cell;
	ListCell *arm;

	statement_visit_plans(encoder->stmt, survey_node, &survey);
	foreach(cell, encoder->request->deals)
	{
		Deal *deal = lfirst(cell);

		foreach(arm, *arms_address(deal->append))
		{
			survey.task = deal->tasks[foreach_current_index(arm)];
			survey_partitions((Plan **) &lfirst(arm), &survey);
		}
	}
	for (int task = 0; task <= encoder->request->task_count; task++)
	{
		list_sort(encoder->partitions[task], list_oid_cmp);
		list_deduplicate_oid(encoder->partitions[task]);
	}
	return select_rtable_names_for_explain(encoder->stmt->rtable, survey.named);
}
