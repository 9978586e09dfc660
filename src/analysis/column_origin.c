/*
 * column_origin.c
 *		Tracing a column to its table.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"

#include "analysis/column_origin.h"
#include "analysis/core_behavior.h"
#include "analysis/equality.h"
#include "analysis/filter.h"
#include "base/compat.h"

Origin
find_origin(Query *query, QueryLevel *level, Var *column)
{
	Origin origin = {.query = query, .level = level, .column = column};

	for (;;)
	{
		int rtindex = origin.column->varno;
		QueryLevel *source = origin.level ? source_at(origin.level, rtindex) : NULL;
		Node *value;

		origin.rte = rt_fetch(rtindex, origin.query->rtable);
		if (source == NULL || origin.rte->security_barrier ||
			source->query->commandType != CMD_SELECT)
			return origin;

		value = (Node *) get_tle_by_resno(source->query->targetList,
										  origin.column->varattno)
					->expr;
		value = without_relabeling(expand_group_keys(source->query, value));
		if (!IsA(value, Var) || sole_relation(value) <= 0 ||
			exprType(value) != column->vartype)
			return origin;

		origin.is_in_producer =
			origin.is_in_producer ||
			(source->body_of != NULL && !core_inlines(source->body_of));
		origin.query = source->query;
		origin.level = source;
		origin.column = (Var *) value;
	}
}
