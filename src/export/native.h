/*
 * native.h
 *		The part of each record that only the server understands.
 *
 * A native field is core's text for one node.  Each of the node's children and
 * expressions is a record of its own, and in the text a placeholder stands for it.
 */
#ifndef SHARED_CTE_EXPORT_NATIVE_H
#define SHARED_CTE_EXPORT_NATIVE_H

#include "nodes/nodes.h"

#include "export/records.h"

/* Raise this whenever one of our nodes changes its custom_private. */
#define NATIVE_VERSION 1

extern Node *native_placeholder(void);
extern ProtobufCBinaryData native_write(const void *node);
extern void *native_read(ProtobufCBinaryData native);

/*
 * Copies a tree of lists, target entries and the like, down to the first
 * expression or placeholder on each path, and replaces those, in a fixed order.
 */
typedef Node *(*Replacer)(Node *node, void *context);
extern Node *replace_expressions(Node *tree, Replacer replace, void *context);

/* Likewise for what is below one expression. */
extern Node *replace_arguments(Node *expression, Replacer replace, void *context);

/*
 * In memory a native field is text, and in a file it is a series of varints that
 * index native_words.  The first of these copies the records, and the second
 * changes them.
 */
extern Dag *native_compress(const Dag *dag);
extern void native_expand(Dag *dag);

#endif /* SHARED_CTE_EXPORT_NATIVE_H */
