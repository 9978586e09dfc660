/*
 * filter_insertion.c
 *		Writing a filter into a query, in the form that core does best with.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "analysis/conditions.h"
#include "analysis/constants.h"
#include "analysis/equality.h"
#include "analysis/filter.h"
#include "analysis/foreign_tables.h"
#include "analysis/query_shape.h"
#include "analysis/remote_arrays.h"
#include "cost/selectivity.h"
#include "rewrite/narrowing/filter_insertion.h"
#include "rewrite/narrowing/filter_translation.h"
#include "rewrite/narrowing/semijoin_union.h"

/* Each shard gets a copy of the keys, and their number is only an estimate. */
#define MAX_KEYS_TO_SEND 2000

/* Core expects this to keep half of the rows, so it joins them much as before. */
static Node *
hide_selectivity(Node *filter)
{
	CoalesceExpr *hidden = makeNode(CoalesceExpr);

	hidden->coalescetype = BOOLOID;
	hidden->args = list_make2(filter, makeBoolConst(false, false));
	hidden->location = -1;
	return (Node *) hidden;
}

/*
 * A scan would compute "now() - interval '1 day'" again for each row, and may have
 * far more rows than the readers did.  A subquery is run once.
 */
static Node *
compute_constants_once(Node *node, void *context)
{
	SubLink *sublink;
	Query *query;

	if (node == NULL)
		return NULL;
	if (!is_computed_constant(node) || !expression_hazards(node, HAZARD_STABLE))
		return expression_tree_mutator(node, compute_constants_once, context);

	query = makeNode(Query);
	query->commandType = CMD_SELECT;
	query->jointree = makeFromExpr(NIL, NULL);
	query->targetList =
		list_make1(makeTargetEntry((Expr *) node, 1, pstrdup("value"), false));

	sublink = makeNode(SubLink);
	sublink->subLinkType = EXPR_SUBLINK;
	sublink->subselect = (Node *) query;
	sublink->location = -1;
	return (Node *) sublink;
}

/* "column = ANY (ARRAY(keys))", which can be sent to a server as IN cannot. */
static Node *
collect_keys(Node *test, void *context)
{
	SubLink *keys = (SubLink *) test;
	ScalarArrayOpExpr *any;
	OpExpr *equality;
	Oid key_type;

	if (!IsA(keys, SubLink) || keys->subLinkType != ANY_SUBLINK ||
		key_count(castNode(Query, keys->subselect)) > MAX_KEYS_TO_SEND)
		return test;

	equality = castNode(OpExpr, keys->testexpr);
	key_type = exprType(without_relabeling(lsecond(equality->args)));
	if (!server_hashes_keys(equality->opno) ||
		key_type != exprType(lsecond(equality->args)) ||
		!OidIsValid(get_array_type(key_type)))
		return test;

	keys->subLinkType = ARRAY_SUBLINK;
	keys->testexpr = NULL;
	keys->operName = NIL;

	any = makeNode(ScalarArrayOpExpr);
	any->opno = equality->opno;
	any->opfuncid = equality->opfuncid;
	any->useOr = true;
	any->inputcollid = equality->inputcollid;
	any->args = list_make2(linitial(equality->args), keys);
	any->location = -1;
	return (Node *) any;
}

/* A server is sent no stable function or subquery, but it is sent their values. */
static Node *
prepare_for_server(Node *conjunct)
{
	Node *plain = compute_constants_once(conjunct, NULL);
	Node *with_arrays = filter_map(copyObject(plain), collect_keys, NULL);

	return is_sure_to_be_sent(with_arrays) ? with_arrays : plain;
}

static bool
is_for_remote_table(const Query *query, Node *conjunct)
{
	int rtindex = sole_relation(conjunct);

	return rtindex > 0 && is_wholly_remote(rt_fetch(rtindex, query->rtable));
}

Node *
add_where_conjuncts(QueryLevel *level, List *conjuncts, bool needs_estimate)
{
	Query *query = level->query;
	Node **clause = &query->jointree->quals;
	List *added = NIL;
	List *written = NIL;
	ListCell *cell;

	Assert(query->commandType == CMD_SELECT && query->setOperations == NULL);

	/*
	 * Without GROUP BY there is a row even for no input, so WHERE false would divide
	 * by zero below.  Only constants get here.
	 *
	 *		WITH c AS (SELECT 'all' AS k, 1 / count(*) FROM t) ... WHERE k = 'x'
	 */
	if (is_grouped(query) && query->groupClause == NIL)
		clause = &query->havingQual;

	foreach(cell, conjuncts)
	{
		Node *conjunct = merge_semijoin_tests(level, copyObject(lfirst(cell)));
		bool is_remote = is_for_remote_table(query, conjunct);

		if (is_remote)
			conjunct = prepare_for_server(conjunct);
		else if (!needs_estimate && is_tested_row_by_row(level, conjunct))
		{
			conjunct = compute_constants_once(conjunct, NULL);
			if (estimate_may_mislead(level, conjunct))
				conjunct = hide_selectivity(conjunct);
		}
		added = lappend(added, conjunct);
		query->hasSubLinks |= checkExprHasSubLink(conjunct);
		written = lappend(written, is_remote ? lfirst(cell) : conjunct);
	}

	/* All at once, or each would lengthen the search for the next one's joins. */
	if (added != NIL)
		*clause = make_and_qual(*clause, (Node *) make_ands_explicit(added));
	return (Node *) make_ands_explicit(written);
}

void
wrap_body_in_filter(CommonTableExpr *cte, Node *filter)
{
	Query *body = castNode(Query, cte->ctequery);
	Query *wrapper = makeNode(Query);
	ParseState *parse = make_parsestate(NULL);
	RangeTblRef *reference = makeNode(RangeTblRef);
	ParseNamespaceItem *item;

	IncrementVarSublevelsUp((Node *) body, 1, 1);
	item = addRangeTableEntryForSubquery(parse, body, makeAlias(cte->ctename, NIL),
										 false, true);
	Assert(item->p_rtindex == FILTER_VARNO);
	reference->rtindex = FILTER_VARNO;

	wrapper->commandType = CMD_SELECT;
	wrapper->targetList = expandNSItemAttrs(parse, item, 0, false, -1);
	wrapper->rtable = parse->p_rtable;
	wrapper->jointree = makeFromExpr(list_make1(reference), copyObject(filter));
	cte->ctequery = (Node *) wrapper;
	free_parsestate(parse);
}
