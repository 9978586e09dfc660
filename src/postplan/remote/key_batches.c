/*
 * key_batches.c
 *		Joining to a foreign table by sending it the keys.
 *
 * The server returns the rows for which one key is among the driver's, and the join
 * tests all its keys again.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "analysis/foreign_tables.h"
#include "analysis/overflow.h"
#include "analysis/remote_arrays.h"
#include "base/foreign_servers.h"
#include "base/plan_walker.h"
#include "postplan/lookup/nested_loops.h"
#include "postplan/plan_tools.h"
#include "postplan/joins/join_methods.h"
#include "postplan/remaining_work.h"
#include "postplan/remote/foreign_scans.h"
#include "postplan/remote/key_batches.h"

/* For a table of unknown size.  The executor finds out if it is small. */
#define ASSUMED_ROWS 100000.0

double
cost_of_remote_input(PlanEdit *edit, Plan *input)
{
	return REMOTE_ROW_COST * (remote_size_is_known(edit, input)
								  ? remote_work_in_rows(edit, input)
								  : ASSUMED_ROWS);
}

/*
 * A batch takes keys from rows of the driver that stock may never compute.
 *
 *		SELECT * FROM r JOIN remote t ON t.id = r.id WHERE 1 / r.n > 0 LIMIT 1
 */
bool
may_send_batches(const StepScope *scope, const JoinSides *sides,
				 const JoinSafety *safety)
{
	bool stock_keeps_input =
		scope->recursion == NULL || whole_input(sides) != sides->input;

	/* A view may be computed in full for each batch, and differ each time. */
	if (stock_keeps_input &&
		plan_hazards(scope->edit->stmt, sides->input, HAZARD_OPAQUE))
		return false;

	/* Core may itself hash or sort the driver, and so read all of it at once. */
	if (!safety->may_hash_driver && !safety->is_read_to_end &&
		hazards_after_first_row(scope->edit, whole_driver(sides),
								HAZARDS_OF_READING_AHEAD))
		return false;

	/* Within a step, nobody can rely on the row at which core's join would stop. */
	if (safety->build_needs_trial && scope->recursion == NULL)
		return false;
	return bms_is_subset(sides->input->extParam, scope->edit->constant_params);
}

/* "input's side = ANY (param)" for a key, with the input as OUTER_VAR; or NULL. */
static Expr *
make_batch_condition(PlanEdit *edit, const JoinSides *sides, OpExpr *key, int *param)
{
	Node *value = linitial(key->args);
	Node *column = lsecond(key->args);
	Oid type = exprType(value);
	Oid equality = get_commutator(key->opno);
	ScalarArrayOpExpr *condition = makeNode(ScalarArrayOpExpr);
	Oid array_type;
	Param *array;

	/* The executor gives such keys the column's type. */
	if (op_in_opfamily(equality, INTEGER_BTREE_FAM_OID))
	{
		type = exprType(column);
		equality = get_opfamily_member(INTEGER_BTREE_FAM_OID, type, type,
									   BTEqualStrategyNumber);
	}

	array_type = get_array_type(type);
	if (!server_hashes_keys(equality) || !OidIsValid(array_type) ||
		array_type == RECORDARRAYOID || null_on_overflow(value) == NULL ||
		expression_params((Node *) key) != NULL)
		return NULL;

	*param = plan_edit_new_param(edit, array_type);
	array = make_exec_param(*param, value);
	array->paramtype = array_type;
	array->paramtypmod = -1;

	condition->opno = equality;
	condition->opfuncid = get_opcode(equality);
	condition->useOr = true;
	condition->inputcollid = key->inputcollid;
	condition->args =
		list_make2(substitute_columns(
					   column, INNER_VAR,
					   passthrough_target_list(sides->input->targetlist, OUTER_VAR)),
				   array);
	condition->location = -1;
	return (Expr *) condition;
}

RemoteBatch
make_batch_join(PlanEdit *edit, const JoinSides *sides, Plan *driver,
				JoinPolicy *policy, const char *cte)
{
	JoinPolicy trial;
	ListCell *cell;

	policy->remote_queries = list_length(remote_scans(edit, sides->input));
	trial = *policy;
	trial.available[STRATEGY_BATCH] = true;
	trial.batches = 1;

	/* A single batch would seldom be the last. */
	foreach(cell, join_policy_batch_limit(&trial) >= 1 ? sides->keys : NIL)
	{
		RemoteBatch batch = {.key = copyObjectImpl(null_on_overflow(
								 linitial(lfirst_node(OpExpr, cell)->args)))};
		Expr *condition = make_batch_condition(edit, sides, lfirst(cell), &batch.param);
		Plan *input =
			condition ? restrict_remote_input(edit, sides->input, condition) : NULL;
		NestLoop *join;

		if (input == NULL)
			continue;
		join = make_nested_loop(edit, sides, driver, input);
		plan_add_params(&join->join.plan, input->extParam);
		if (join_add_lookup(edit, join, true, cte))
			batch.join = &join->join.plan;
		return batch;
	}
	return (RemoteBatch){0};
}
