/*
 * join_part.c
 *		Joining a stage and a part into the plan of one task.
 */
#include "postgres.h"

#include "export/file.h"
#include "export/join_part.h"

/* Where both tables have a record, it is the same one. */
static void *
merge_tables(void *const *a, size_t a_count, void *const *b, size_t b_count,
			 size_t *count)
{
	void **merged = palloc((a_count + b_count) * sizeof(void *));
	size_t i = 0;
	size_t j = 0;

	for (*count = 0; i < a_count || j < b_count; (*count)++)
	{
		if (i == a_count || (j < b_count && record_id(b[j]) < record_id(a[i])))
			merged[*count] = b[j++];
		else
		{
			j += j < b_count && record_id(b[j]) == record_id(a[i]);
			merged[*count] = a[i++];
		}
	}
	return merged;
}

#define MERGE(table)                                                                   \
	dag->table =                                                                       \
		merge_tables((void *const *) stage->table, stage->n_##table,                   \
					 (void *const *) part->table, part->n_##table, &dag->n_##table)

static void
attach_shares(Dag *dag)
{
	size_t used = 0;

	for (size_t i = 0; i < dag->n_nodes; i++)
	{
		DagNode *node = dag->nodes[i];

		if (!node->divided)
			continue;
		if (used == dag->task->n_shares || dag->task->shares[used]->node != node->id)
			dag_invalid("The part has no share of node %u.", node->id);
		node = dag->nodes[i] = record_copy(node);
		node->divided = false;
		node->children = dag->task->shares[used]->children;
		node->n_children = dag->task->shares[used++]->n_children;
	}
	if (used != dag->task->n_shares)
		dag_invalid("The part has a share of a node that is not divided.");
}

Dag *
join_part(const Dag *stage, const Dag *part)
{
	Dag *dag = record_copy(stage);

	if (part->task->stage_checksum != stage->checksum)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("part belongs to another stage"));

	dag->content = DAG(CONTENT, WHOLE);
	dag->task = part->task;
	MERGE(nodes);
	MERGE(expressions);
	MERGE(producers);
	MERGE(subplans);
	MERGE(relations);
	attach_shares(dag);

	dag->n_dependencies = 0;
	for (size_t i = 0; i < stage->n_dependencies; i++)
		record_append(dag, dependencies, stage->dependencies[i]);
	for (size_t i = 0; i < part->n_dependencies; i++)
		record_append(dag, dependencies, part->dependencies[i]);

	dag_check(dag);
	return dag;
}
