/*
 * native.c
 *		The part of each record that only the server understands.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "base/compat.h"
#include "export/file.h"
#include "export/intern.h"
#include "export/native.h"

#define VARINT_BITS 7
#define VARINT_MORE 0x80

Node *
native_placeholder(void)
{
	return (Node *) makeInteger(0);
}

/*
 * Before 17, the text says where in the query each expression stood, which would
 * make equal ones differ.  Spaces within names are escaped, so no name can match.
 */
static void
erase_locations(char *text)
{
	static const char field[] = " :location ";
	const size_t field_length = sizeof(field) - 1;
	const char *from = text;
	const char *match;
	char *to = text;

	while ((match = strstr(from, field)) != NULL)
	{
		size_t kept = match + field_length - from;
		size_t digits = strspn(from + kept, "-0123456789");

		memmove(to, from, kept);
		to += kept;
		from += kept + digits;
		if (digits > 0)
			*to++ = '0';
	}
	memmove(to, from, strlen(from) + 1);
}

ProtobufCBinaryData
native_write(const void *node)
{
	char *text = nodeToString(node);
	ProtobufCBinaryData native;

	erase_locations(text);
	native = (ProtobufCBinaryData){strlen(text), (uint8 *) pstrdup(text)};
	pfree(text);
	return native;
}

void *
native_read(ProtobufCBinaryData native)
{
	void *node = native.len > 0 ? stringToNode((const char *) native.data) : NULL;

	if (node == NULL)
		dag_invalid("A record lacks its native field.");
	return node;
}

typedef struct Replacement
{
	Replacer replace;
	void *context;
} Replacement;

/* These have no value of their own, and stay with whatever they belong to. */
static bool
only_holds_expressions(const Node *node)
{
	switch (nodeTag(node))
	{
		case T_CaseWhen:
		case T_List:
		case T_RangeTblFunction:
		case T_SortGroupClause:
		case T_TableSampleClause:
		case T_TargetEntry:
			return true;
		default:
			return is_json_clause(node);
	}
}

static Node *
replace_mutator(Node *node, void *context)
{
	Replacement *replacement = context;

	if (node == NULL || IsA(node, IntList) || IsA(node, OidList))
		return node;
	if (only_holds_expressions(node))
		return expression_tree_mutator(node, replace_mutator, context);
	return replacement->replace(node, replacement->context);
}

Node *
replace_expressions(Node *tree, Replacer replace, void *context)
{
	return replace_mutator(tree, &(Replacement){replace, context});
}

Node *
replace_arguments(Node *expression, Replacer replace, void *context)
{
	Replacement replacement = {replace, context};

	return expression_tree_mutator(expression, replace_mutator, &replacement);
}

typedef struct Compression
{
	Dag *dag;
	HTAB *words;
	StringInfoData buffer;
} Compression;

static void
append_word(Compression *compression, const char *word, size_t length)
{
	uint32 *id = intern(compression->words, word, length);
	uint32 index;

	if (*id == 0)
	{
		record_append(compression->dag, native_words,
					  ((ProtobufCBinaryData){length, (uint8 *) word}));
		*id = compression->dag->n_native_words;
	}
	for (index = *id - 1; index >= VARINT_MORE; index >>= VARINT_BITS)
		appendStringInfoChar(&compression->buffer, (char) (index | VARINT_MORE));
	appendStringInfoChar(&compression->buffer, (char) index);
}

/* A word is a field's name with its value, and most of them recur. */
static void
compress(Compression *compression, ProtobufCBinaryData *native)
{
	const char *word = (const char *) native->data;

	CHECK_FOR_INTERRUPTS();
	resetStringInfo(&compression->buffer);
	while (*word != '\0')
	{
		const char *next = strstr(word + 1, " :");
		size_t length = next != NULL ? (size_t) (next - word) : strlen(word);

		append_word(compression, word, length);
		word += length;
	}
	native->len = compression->buffer.len;
	native->data = memcpy(palloc(native->len), compression->buffer.data, native->len);
}

#define compress_table(compression, original, table)                                   \
	do                                                                                 \
	{                                                                                  \
		Dag *copy = (compression)->dag;                                                \
                                                                                       \
		copy->table = palloc(copy->n_##table * sizeof(void *));                        \
		for (size_t i = 0; i < copy->n_##table; i++)                                   \
		{                                                                              \
			copy->table[i] = record_copy((original)->table[i]);                        \
			compress(compression, &copy->table[i]->native);                            \
		}                                                                              \
	} while (0)

Dag *
native_compress(const Dag *dag)
{
	Compression compression = {.dag = record_copy(dag), .words = intern_table_create()};

	initStringInfo(&compression.buffer);
	compression.dag->n_native_words = 0;

	/* The first words get the shortest varints, and expressions are commonest. */
	compress_table(&compression, dag, expressions);
	compress_table(&compression, dag, nodes);
	compress_table(&compression, dag, relations);
	if (dag->statement != NULL)
	{
		compression.dag->statement = record_copy(dag->statement);
		compress(&compression, &compression.dag->statement->native);
	}
	hash_destroy(compression.words);
	return compression.dag;
}

static const ProtobufCBinaryData *
read_word(const Dag *dag, const ProtobufCBinaryData *native, size_t *position)
{
	uint64 index = 0;

	for (int shift = 0; *position < native->len && shift < 32; shift += VARINT_BITS)
	{
		uint8 byte = native->data[(*position)++];

		index |= (uint64) (byte & ~VARINT_MORE) << shift;
		if (byte < VARINT_MORE && index < dag->n_native_words)
			return &dag->native_words[index];
		if (byte < VARINT_MORE)
			break;
	}
	dag_invalid("A native field refers to a word that it lacks.");
}

static void
expand(const Dag *dag, ProtobufCBinaryData *native, size_t *total)
{
	size_t length = 0;
	uint8 *text;

	CHECK_FOR_INTERRUPTS();
	for (size_t position = 0; position < native->len;)
		length += read_word(dag, native, &position)->len;
	*total += length;
	if (*total > DAG_MAX_EXPANDED_BYTES)
		dag_too_large("Its native fields expand to more than %d bytes.",
					  DAG_MAX_EXPANDED_BYTES);

	text = palloc(length + 1);
	length = 0;
	for (size_t position = 0; position < native->len;)
	{
		const ProtobufCBinaryData *word = read_word(dag, native, &position);

		if (word->len > 0)
			memcpy(text + length, word->data, word->len);
		length += word->len;
	}
	text[length] = '\0';
	*native = (ProtobufCBinaryData){length, text};
}

void
native_expand(Dag *dag)
{
	size_t total = 0;

	for (size_t i = 0; i < dag->n_expressions; i++)
		expand(dag, &dag->expressions[i]->native, &total);
	for (size_t i = 0; i < dag->n_nodes; i++)
		expand(dag, &dag->nodes[i]->native, &total);
	for (size_t i = 0; i < dag->n_relations; i++)
		expand(dag, &dag->relations[i]->native, &total);
	if (dag->statement != NULL)
		expand(dag, &dag->statement->native, &total);
}
