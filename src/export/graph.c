/*
 * graph.c
 *		Drawing an exported plan as DOT or Mermaid.
 *
 * Each node is a box, and arrows point the way that rows flow.  The top node of
 * a producer bears the CTE's name, and has an arrow to each reader.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "export/graph.h"

/* A name fits on a line, but a long condition is cut. */
#define MAX_LINE_CHARACTERS 72
#define MAX_CONDITIONS 3

typedef enum Arrow
{
	ARROW_CHILD,
	ARROW_READER,
	ARROW_SUBPLAN,
} Arrow;

typedef struct Syntax
{
	const char *opening;
	const char *closing;
	const char *box_opening;
	const char *box_closing[2]; /* ordinary, and a producer's */
	const char *line_break;
	const char *arrow[3];
	const char *arrow_closing[3];
	void (*append_ascii)(StringInfo out, char character);
} Syntax;

typedef struct Drawing
{
	const Dag *dag;
	const Syntax *syntax;
	StringInfoData out;
	const DagSubplan **producers; /* by the position of their top node */
	bool box_is_empty;
} Drawing;

/* Graphviz expands HTML entities even in a quoted string. */
static void
append_dot_ascii(StringInfo out, char character)
{
	if (character == '"' || character == '\\')
		appendStringInfoChar(out, '\\');
	appendStringInfoChar(out, character);
	if (character == '&')
		appendStringInfoString(out, "amp;");
}

/* Mermaid reads HTML, Markdown, icons and directives, so few characters are safe. */
static void
append_mermaid_ascii(StringInfo out, char character)
{
	if (isalnum((unsigned char) character) || strchr(" .,()=+-'", character) != NULL)
		appendStringInfoChar(out, character);
	else
		appendStringInfo(out, "#%d;", character);
}

static const Syntax syntaxes[] = {
	[GRAPH_DOT] =
		{
			.opening = "digraph plan {\n  rankdir=BT;\n"
					   "  node [shape=box, fontname=\"Helvetica\", fontsize=10];\n",
			.closing = "}\n",
			.box_opening = " [label=\"",
			.box_closing = {"\"];\n",
							"\", style=\"filled,bold\", fillcolor=\"#ffe9a8\"];\n"},
			.line_break = "\\n",
			.arrow = {"->", "->", "->"},
			.arrow_closing = {";\n", " [style=bold, color=\"#b8860b\"];\n",
							  " [style=dashed];\n"},
			.append_ascii = append_dot_ascii,
		},
	[GRAPH_MERMAID] =
		{
			.opening = "flowchart BT\n  classDef producer fill:#ffe9a8,color:#000\n",
			.closing = "",
			.box_opening = "[\"",
			.box_closing = {"\"]\n", "\"]:::producer\n"},
			.line_break = "<br/>",
			.arrow = {"-->", "==>", "-.->"},
			.arrow_closing = {"\n", "\n", "\n"},
			.append_ascii = append_mermaid_ascii,
		},
};

/* Returns how many more characters the line has room for. */
static int
append_text(Drawing *drawing, const char *text, int room)
{
	for (; *text != '\0' && room > 0; room--)
	{
		int length = pg_utf_mblen((const unsigned char *) text);

		if (length > 1)
			appendBinaryStringInfo(&drawing->out, text, length);
		else if (*text < ' ' || *text == 0x7f)
			appendStringInfoChar(&drawing->out, ' ');
		else
			drawing->syntax->append_ascii(&drawing->out, *text);
		text += length;
	}
	if (*text != '\0')
		appendStringInfoString(&drawing->out, "...");
	return room;
}

static void
draw_line(Drawing *drawing, const char *first, const char *separator,
		  const char *second)
{
	int room;

	if (!drawing->box_is_empty)
		appendStringInfoString(&drawing->out, drawing->syntax->line_break);
	drawing->box_is_empty = false;

	room = append_text(drawing, first, MAX_LINE_CHARACTERS);
	if (room > 0 && *second != '\0')
	{
		append_text(drawing, separator, MAX_LINE_CHARACTERS);
		append_text(drawing, second, room);
	}
}

static void
draw_relation(Drawing *drawing, const DagRelation *relation)
{
	if (relation == NULL)
		return;
	if (*relation->name == '\0' || strcmp(relation->name, relation->alias) == 0)
		draw_line(drawing, relation->alias, "", "");
	else
		draw_line(drawing, relation->name, " as ", relation->alias);
}

/* Other clauses, such as a list of VALUES, would crowd the picture. */
static bool
is_condition(const DagClause *clause)
{
	return strstr(clause->role, "Cond") != NULL ||
		   strstr(clause->role, "Filter") != NULL;
}

static void
draw_conditions(Drawing *drawing, const DagNode *node)
{
	int count = 0;

	for (size_t i = 0; i < node->n_clauses; i++)
	{
		const DagClause *clause = node->clauses[i];

		for (size_t j = 0; j < clause->n_expressions && is_condition(clause); j++)
		{
			const DagExpression *condition =
				record_find(drawing->dag, expressions, clause->expressions[j]);

			if (count++ == MAX_CONDITIONS)
			{
				draw_line(drawing, "...", "", "");
				return;
			}
			draw_line(drawing, clause->role, ": ", condition->text);
		}
	}
}

static void
draw_box(Drawing *drawing, const DagNode *node, const DagSubplan *producer)
{
	appendStringInfo(&drawing->out, "  n%u%s", node->id, drawing->syntax->box_opening);
	drawing->box_is_empty = true;

	if (producer != NULL)
		draw_line(drawing, "CTE", " ", producer->name);
	if (node->parallel_aware)
		draw_line(drawing, "Parallel", " ", node->kind);
	else
		draw_line(drawing, node->kind, "", "");
	if (dag_join_name(node) != NULL && node->join_type != DAG(JOIN_TYPE, INNER))
		draw_line(drawing, dag_join_name(node), " ", "join");
	if (node->n_relations == 1)
		draw_relation(drawing,
					  record_find(drawing->dag, relations, node->relations[0]));
	draw_conditions(drawing, node);
	if (node->divided)
		draw_line(drawing, "divided among tasks", "", "");
	if (node->estimate != NULL)
		draw_line(drawing, "rows", "=", psprintf("%.15g", node->estimate->rows));

	appendStringInfoString(&drawing->out,
						   drawing->syntax->box_closing[producer != NULL]);
}

static void
draw_arrow(Drawing *drawing, Arrow arrow, uint32 from, uint32 to)
{
	appendStringInfo(&drawing->out, "  n%u %s n%u%s", from,
					 drawing->syntax->arrow[arrow], to,
					 drawing->syntax->arrow_closing[arrow]);
}

/* A part may use a subplan that only its stage has. */
static void
draw_subplan_arrow(Drawing *drawing, Arrow arrow, uint32 subplan_id, uint32 to)
{
	const DagSubplan *subplan = dag_find_subplan(drawing->dag, subplan_id);

	if (subplan != NULL)
		draw_arrow(drawing, arrow, subplan->root, to);
}

static void
draw_arrows(Drawing *drawing, const DagNode *node)
{
	for (size_t i = 0; i < node->n_children; i++)
		draw_arrow(drawing, ARROW_CHILD, node->children[i], node->id);
	for (size_t i = 0; i < node->n_subplans; i++)
		draw_subplan_arrow(drawing, ARROW_SUBPLAN, node->subplans[i], node->id);
	for (size_t i = 0; node->private_data && i < node->private_data->n_nodes; i++)
		draw_arrow(drawing, ARROW_SUBPLAN, node->private_data->nodes[i], node->id);
	draw_subplan_arrow(drawing, ARROW_READER, node->producer, node->id);
}

char *
dag_draw(const Dag *dag, GraphFormat format)
{
	Drawing drawing = {
		.dag = dag,
		.syntax = &syntaxes[format],
		.producers = dag_producers_by_position(dag),
	};

	initStringInfo(&drawing.out);
	appendStringInfoString(&drawing.out, drawing.syntax->opening);
	for (size_t i = 0; i < dag->n_nodes; i++)
	{
		CHECK_FOR_INTERRUPTS();
		draw_box(&drawing, dag->nodes[i], drawing.producers[i]);
		draw_arrows(&drawing, dag->nodes[i]);
	}
	appendStringInfoString(&drawing.out, drawing.syntax->closing);
	return drawing.out.data;
}
