/*
 * label.c
 *		What a plan carries from the planner to the counters.
 */
#include "postgres.h"

#include "stats/label.h"

/* Each item holds one word. */
#define LABEL_WORDS ((int) (sizeof(Label) / sizeof(uint32)))

typedef union Words
{
	Label label;
	uint32 words[LABEL_WORDS];
} Words;

static inline uint32 *
word_in(const PlannedStmt *stmt, int i)
{
	PlanInvalItem *item = list_nth_node(PlanInvalItem, stmt->invalItems, i);

	Assert(item->cacheId == LABEL_CACHE_ID);
	return &item->hashValue;
}

void
label_attach(PlannedStmt *stmt, const Label *label)
{
	PlanInvalItem *items = palloc(LABEL_WORDS * sizeof(PlanInvalItem));
	List *list = NIL;

	for (int i = 0; i < LABEL_WORDS; i++)
	{
		items[i] = (PlanInvalItem){.type = T_PlanInvalItem, .cacheId = LABEL_CACHE_ID};
		list = lappend(list, &items[i]);
	}
	stmt->invalItems = list_concat(list, stmt->invalItems);
	label_write(stmt, label);
}

void
label_read(const PlannedStmt *stmt, Label *label)
{
	Words copy;

	for (int i = 0; i < LABEL_WORDS; i++)
		copy.words[i] = *word_in(stmt, i);
	*label = copy.label;
}

void
label_write(PlannedStmt *stmt, const Label *label)
{
	Words copy = {.words = {0}};

	copy.label = *label;
	for (int i = 0; i < LABEL_WORDS; i++)
		*word_in(stmt, i) = copy.words[i];
}
