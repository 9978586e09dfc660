/*
 * codecs.c
 *		Calling other extensions' codecs.
 *
 * A blob is opaque, so whatever it refers to is listed beside it.  That keeps the
 * graph visible to the checks, and to whoever cuts it into parts.
 */
#include "postgres.h"

#include "foreign/foreign.h"
#include "nodes/extensible.h"

#include "base/plan_walker.h"
#include "export/codecs.h"
#include "export/describe.h"
#include "export/file.h"

typedef struct ActiveEncoder
{
	SharedCteEncoder public;
	Encoder *encoder;
	DagPrivateData *record;
} ActiveEncoder;

typedef struct ActiveDecoder
{
	SharedCteDecoder public;
	Decoder *decoder;
	const DagPrivateData *record;
} ActiveDecoder;

static const SharedCteCodec *
find_codec(NodeTag scan_type, const char *name)
{
	List *codecs = *find_rendezvous_variable(SHARED_CTE_CODECS_VARIABLE);
	ListCell *cell;

	foreach(cell, codecs)
	{
		const SharedCteCodec *codec = lfirst(cell);

		if (codec->scan_type == scan_type && strcmp(codec->name, name) == 0)
			return codec;
	}
	return NULL;
}

static const SharedCteCodec *
find_codec_or_fail(NodeTag scan_type, const char *name)
{
	const SharedCteCodec *codec = find_codec(scan_type, name);

	if (codec == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				scan_type == T_CustomScan
					? errmsg("no codec is registered for custom scan \"%s\"", name)
					: errmsg("no codec is registered for foreign-data wrapper \"%s\"",
							 name),
				errhint("Load a library that registers one, in this connection."));
	return codec;
}

static const SharedCteCodec *
codec_for_scan(const Plan *plan)
{
	/* Our own nodes keep plain node trees, as do the wrappers that we know of. */
	if (IsA(plan, CustomScan) && !is_our_node(plan))
		return find_codec_or_fail(T_CustomScan,
								  ((const CustomScan *) plan)->methods->CustomName);
	if (IsA(plan, ForeignScan))
	{
		ForeignServer *server =
			GetForeignServer(((const ForeignScan *) plan)->fs_server);

		return find_codec(T_ForeignScan, GetForeignDataWrapper(server->fdwid)->fdwname);
	}
	return NULL;
}

static uint32
refer_to_expression(SharedCteEncoder *public, Expr *expression)
{
	ActiveEncoder *active = (ActiveEncoder *) public;
	uint32 id = encode_expression(active->encoder, (Node *) expression);

	record_append(active->record, expressions, id);
	return active->record->n_expressions - 1;
}

static uint32
refer_to_plan(SharedCteEncoder *public, Plan *plan)
{
	ActiveEncoder *active = (ActiveEncoder *) public;
	uint32 id = encode_node(active->encoder, plan, public->task);

	record_append(active->record, nodes, id);
	return active->record->n_nodes - 1;
}

DagPrivateData *
encode_private_data(Encoder *encoder, Plan *plan)
{
	const SharedCteCodec *codec = codec_for_scan(plan);
	NodeFrame frame = encoder->frame;
	ActiveEncoder active = {
		.public = {refer_to_expression, refer_to_plan, frame.task,
				   encoder->partitions[frame.task]},
		.encoder = encoder,
	};
	StringInfoData blob;

	if (codec == NULL)
		return NULL;

	active.record = new_record(private_data);
	initStringInfo(&blob);
	encoder->frame.deparsable = false;
	encoder->frame.in_codec = true;
	codec->encode(&active.public, (Scan *) plan, &blob);
	encoder->frame = frame;

	active.record->codec = to_record_string(codec->name);
	active.record->blob = (ProtobufCBinaryData){blob.len, (uint8 *) blob.data};
	return active.record;
}

const SharedCteCodec *
require_codec(const DagNode *record)
{
	bool is_foreign = strcmp(record->kind, "Foreign Scan") == 0;

	return find_codec_or_fail(is_foreign ? T_ForeignScan : T_CustomScan,
							  from_record_string(record->private_data->codec));
}

static Expr *
follow_to_expression(SharedCteDecoder *public, uint32 reference)
{
	ActiveDecoder *active = (ActiveDecoder *) public;

	if (reference >= active->record->n_expressions)
		dag_invalid("A codec's blob refers to an expression that it lacks.");
	return (Expr *) decoded_expression(active->decoder,
									   active->record->expressions[reference]);
}

static Plan *
follow_to_plan(SharedCteDecoder *public, uint32 reference)
{
	ActiveDecoder *active = (ActiveDecoder *) public;

	if (reference >= active->record->n_nodes)
		dag_invalid("A codec's blob refers to a node that it lacks.");
	return decoded_node(active->decoder, active->record->nodes[reference]);
}

List *
decode_private_data(Decoder *decoder, const SharedCteCodec *codec,
					const DagPrivateData *record)
{
	ActiveDecoder active = {{follow_to_expression, follow_to_plan}, decoder, record};
	StringInfoData blob;

	initStringInfo(&blob);
	if (record->blob.len > 0)
		appendBinaryStringInfo(&blob, (const char *) record->blob.data,
							   (int) record->blob.len);
	return codec->decode(&active.public, &blob);
}
