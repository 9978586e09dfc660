/*
 * table_hazards.c
 *		The hazards that a table brings to a statement, which no expression shows.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_trigger.h"
#include "rewrite/rewriteHandler.h"
#include "utils/rel.h"

#include "analysis/foreign_tables.h"
#include "analysis/table_hazards.h"

/* No snapshot applies to a sequence, so each scan of one may find another value. */
Hazards
reading_hazards(const RangeTblEntry *rte)
{
	return rte->relkind == RELKIND_SEQUENCE ? HAZARD_VOLATILE
											: foreign_read_hazards(rte);
}

/* A virtual column is computed wherever it is used, and only by immutable functions. */
Hazards
expansion_hazards(const RangeTblEntry *rte)
{
	Relation table;
	Hazards hazards = 0;

	if (rte->rtekind != RTE_RELATION || rte->relkind == RELKIND_VIEW)
		return 0;

	table = table_open(rte->relid, NoLock);
	for (int i = 0; i < RelationGetNumberOfAttributes(table); i++)
	{
		char generated = TupleDescAttr(RelationGetDescr(table), i)->attgenerated;

		if (generated && generated != ATTRIBUTE_GENERATED_STORED)
			hazards |=
				expression_hazards(build_column_default(table, i + 1), HAZARD_RAISES);
	}
	table_close(table, NoLock);
	return hazards;
}

static bool
fires_before_the_end(const TriggerDesc *triggers)
{
	for (int i = 0; triggers != NULL && i < triggers->numtriggers; i++)
	{
		if (!TRIGGER_FOR_AFTER(triggers->triggers[i].tgtype))
			return true;
	}
	return false;
}

/*
 * A trigger is a volatile function.  A partition may get one after we have planned.
 * No snapshot hides the changes to a foreign table from the statement's other scans.
 */
Hazards
writing_hazards(const RangeTblEntry *rte)
{
	Relation table = table_open(rte->relid, NoLock);
	bool may_fire = rte->relkind == RELKIND_FOREIGN_TABLE ||
					table->rd_rel->relhassubclass ||
					fires_before_the_end(table->trigdesc);

	table_close(table, NoLock);
	return may_fire ? HAZARD_CONFIGURES : 0;
}
