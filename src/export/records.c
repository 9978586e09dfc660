/*
 * records.c
 *		Making and finding records.
 */
#include "postgres.h"

#include "export/records.h"

void *
record_create(const ProtobufCMessageDescriptor *descriptor)
{
	void *record = palloc(descriptor->sizeof_message);

	protobuf_c_message_init(descriptor, record);
	return record;
}

void *
record_copy(const void *record)
{
	size_t size = ((const ProtobufCMessage *) record)->descriptor->sizeof_message;

	return memcpy(palloc(size), record, size);
}

/* There is nowhere to keep an array's capacity, so it is the next power of two. */
void *
record_make_room(void *array, size_t count, size_t item_size)
{
	if (count == 0)
		return palloc(item_size);
	if ((count & (count - 1)) == 0)
		return repalloc(array, 2 * count * item_size);
	return array;
}

int
record_search(void *const *table, size_t count, uint32 id)
{
	size_t low = 0;
	size_t high = count;

	/* Only a split leaves gaps among nodes and expressions. */
	if (id > 0 && id <= count && record_id(table[id - 1]) == id)
		return (int) id - 1;

	while (low < high)
	{
		size_t middle = low + (high - low) / 2;

		if (record_id(table[middle]) == id)
			return (int) middle;
		if (record_id(table[middle]) < id)
			low = middle + 1;
		else
			high = middle;
	}
	return -1;
}

void *
record_lookup(void *const *table, size_t count, uint32 id)
{
	int position = record_search(table, count, id);

	return position < 0 ? NULL : table[position];
}

DagSubplan *
dag_find_subplan(const Dag *dag, uint32 id)
{
	DagSubplan *producer = record_find(dag, producers, id);

	return producer != NULL ? producer : record_find(dag, subplans, id);
}

const DagSubplan **
dag_producers_by_position(const Dag *dag)
{
	const DagSubplan **producers = palloc0(dag->n_nodes * sizeof(DagSubplan *));

	for (size_t i = 0; i < dag->n_producers; i++)
		producers[record_position(dag, nodes, dag->producers[i]->root)] =
			dag->producers[i];
	return producers;
}

/* A later release may have added values to the enums. */
const char *
dag_join_name(const DagNode *node)
{
	static const char *const names[] = {
		[DAG(JOIN_TYPE, INNER)] = "inner",
		[DAG(JOIN_TYPE, LEFT)] = "left",
		[DAG(JOIN_TYPE, RIGHT)] = "right",
		[DAG(JOIN_TYPE, FULL)] = "full",
		[DAG(JOIN_TYPE, SEMI)] = "semi",
		[DAG(JOIN_TYPE, ANTI)] = "anti",
		[DAG(JOIN_TYPE, RIGHT_SEMI)] = "right semi",
		[DAG(JOIN_TYPE, RIGHT_ANTI)] = "right anti",
	};
	uint32 type = node->join_type;

	return type < lengthof(names) ? names[type] : NULL;
}

const char *
dag_distribution_name(const DagNode *node)
{
	switch (node->distribution)
	{
		case DAG(DISTRIBUTION, SINGLE):
			return "single";
		case DAG(DISTRIBUTION, REPLICATED):
			return "replicated";
		case DAG(DISTRIBUTION, PARTITIONED):
			return "partitioned";
		default:
			return "unknown";
	}
}
