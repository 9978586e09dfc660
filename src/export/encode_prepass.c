/*
 * encode_prepass.c
 *		What the encoder must know of the whole statement before it begins.
 */
#include "postgres.h"

#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "base/plan_walker.h"
#include "export/encoder.h"
#include "export/node_fields.h"

typedef struct Prepass
{
	Encoder *encoder;
	Bitmapset *named; /* the relations that EXPLAIN would give names to */
	int task;
} Prepass;

static bool
collect_partitions(Plan **link, void *context)
{
	Prepass *prepass = context;
	Encoder *encoder = prepass->encoder;
	List **partitions = &encoder->partitions[prepass->task];
	ListCell *cell;

	foreach(cell, node_relations(encoder->stmt, *link))
	{
		Oid table = rt_fetch(lfirst_int(cell), encoder->stmt->rtable)->relid;

		if (OidIsValid(table) && get_rel_relispartition(table))
			*partitions = lappend_oid(*partitions, table);
	}
	return prepass->task != 0 &&
		   plan_visit_children(*link, collect_partitions, prepass);
}

static bool
collect_node(Plan **link, void *context)
{
	Prepass *prepass = context;
	Plan *plan = *link;
	ListCell *cell;

	foreach(cell, plan->initPlan)
	{
		SubPlan *initplan = lfirst_node(SubPlan, cell);

		if (is_producer(initplan))
			prepass->encoder->producers[initplan->plan_id] = initplan;
	}
	foreach(cell, node_relations(prepass->encoder->stmt, plan))
		prepass->named = bms_add_member(prepass->named, lfirst_int(cell));
	if (IsA(plan, Append))
		prepass->named = bms_add_members(prepass->named, ((Append *) plan)->apprelids);
	if (IsA(plan, MergeAppend))
		prepass->named =
			bms_add_members(prepass->named, ((MergeAppend *) plan)->apprelids);
	return collect_partitions(link, prepass);
}

List *
prepare_encoder(Encoder *encoder)
{
	Prepass prepass = {encoder};
	ListCell *cell;
	ListCell *arm;

	statement_visit_plans(encoder->stmt, collect_node, &prepass);
	foreach(cell, encoder->request->deals)
	{
		Deal *deal = lfirst(cell);

		foreach(arm, *arms_address(deal->append))
		{
			prepass.task = deal->tasks[foreach_current_index(arm)];
			collect_partitions((Plan **) &lfirst(arm), &prepass);
		}
	}
	for (int task = 0; task <= encoder->request->task_count; task++)
	{
		list_sort(encoder->partitions[task], list_oid_cmp);
		list_deduplicate_oid(encoder->partitions[task]);
	}
	return select_rtable_names_for_explain(encoder->stmt->rtable, prepass.named);
}
