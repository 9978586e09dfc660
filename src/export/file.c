/*
 * file.c
 *		Turning records into bytes, and bytes from anywhere into records.
 */
#include "postgres.h"

#include "base/compat.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "port/pg_crc32c.h"
#include "utils/memutils.h"

#include "export/file.h"

/* The first byte of each of these fields: its number and its wire type. */
#define VERSION_TAG (1 << 3 | PROTOBUF_C_WIRE_TYPE_VARINT)
#define CHECKSUM_TAG (15 << 3 | PROTOBUF_C_WIRE_TYPE_32BIT)

/*
 * Two bytes can stand for an empty record that takes hundreds in memory.  Real
 * plans grow about tenfold.
 */
#define MEMORY_PER_BYTE 32
#define MEMORY_ALLOWANCE (1024 * 1024)
#define MEMORY_LIMIT PG_INT32_MAX

typedef struct Budget
{
	size_t remaining;
} Budget;

static uint32
compute_checksum(const uint8 *bytes, size_t size)
{
	pg_crc32c crc;

	INIT_CRC32C(crc);
	COMP_CRC32C(crc, bytes, size - DAG_CHECKSUM_BYTES);
	FIN_CRC32C(crc);
	return crc;
}

uint32
dag_seal(uint8 *bytes, size_t size)
{
	uint32 checksum = compute_checksum(bytes, size);
	uint8 *field = bytes + size - DAG_CHECKSUM_BYTES;

	field[0] = CHECKSUM_TAG;
	for (int i = 0; i < 4; i++)
		field[1 + i] = (uint8) (checksum >> 8 * i);
	return checksum;
}

uint32
dag_stored_checksum(const uint8 *bytes, size_t size)
{
	uint32 checksum = 0;

	for (size_t i = 1; i <= 4; i++)
		checksum = checksum << 8 | bytes[size - i];
	return checksum;
}

void
dag_check_size(size_t size)
{
	if (size > DAG_MAX_BYTES)
		dag_too_large("It has %zu bytes, and the limit is %d.", size, DAG_MAX_BYTES);
}

bytea *
dag_write(const Dag *dag)
{
	size_t size = protobuf_c_message_get_packed_size(&dag->base) + DAG_CHECKSUM_BYTES;
	bytea *result;

	/* protobuf-c would leave out a checksum of zero, so we add the field ourselves. */
	Assert(dag->checksum == 0);

	dag_check_size(size);
	result = palloc(VARHDRSZ + size);
	SET_VARSIZE(result, VARHDRSZ + size);
	protobuf_c_message_pack(&dag->base, (uint8 *) VARDATA(result));
	dag_seal((uint8 *) VARDATA(result), size);
	return result;
}

/* What psql and many drivers save, unless they are asked for binary. */
static bool
looks_like_text(const uint8 *bytes, size_t size)
{
	for (size_t i = 0; i < Min(size, 16); i++)
	{
		if (bytes[i] == VERSION_TAG || bytes[i] == '\0')
			return false;
	}
	return size > 0;
}

static void
check_envelope(const uint8 *bytes, size_t size)
{
	dag_check_size(size);
	if (size < 2 || bytes[0] != VERSION_TAG)
		ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
				errmsg("invalid exported plan"),
				errdetail("It does not begin with a format version."),
				looks_like_text(bytes, size)
					? errhint("If it was saved as hex or base64, decode it first.")
					: 0);

	/* Every version will have this checksum, so damage is not taken for novelty. */
	if (size < 2 + DAG_CHECKSUM_BYTES ||
		bytes[size - DAG_CHECKSUM_BYTES] != CHECKSUM_TAG ||
		dag_stored_checksum(bytes, size) != compute_checksum(bytes, size))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("invalid exported plan"),
			errdetail("Its checksum does not match, so it is truncated or damaged."),
			errhint("A plan is binary, and must be copied without converting line "
					"ends or adding a final newline."));

	if (bytes[1] != DAG_FORMAT_VERSION)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("exported plan has an unsupported format version"),
				errdetail("This release of shared_cte reads version %d.",
						  DAG_FORMAT_VERSION));
}

/* The unpacker holds nothing but this memory, so an error may pass through it. */
static void *
allocate(void *context, size_t size)
{
	Budget *budget = context;

	CHECK_FOR_INTERRUPTS();
	if (size > budget->remaining || !AllocSizeIsValid(size))
		dag_too_large("Its records take far more memory than those of a real plan.");
	budget->remaining -= size;
	return palloc(size);
}

/* Nothing is given back to the budget, which thereby limits time as well. */
static void
release(void *context, void *pointer)
{
	if (pointer != NULL)
		pfree(pointer);
}

/* protobuf-c does not check strings.  The schema bounds the recursion. */
static void
check_strings(const ProtobufCMessage *record)
{
	const ProtobufCMessageDescriptor *descriptor = record->descriptor;

	CHECK_FOR_INTERRUPTS();
	for (unsigned i = 0; i < descriptor->n_fields; i++)
	{
		const ProtobufCFieldDescriptor *field = &descriptor->fields[i];
		void *const *values = (void *const *) ((const char *) record + field->offset);
		size_t count = 1;

		if (field->type != PROTOBUF_C_TYPE_STRING &&
			field->type != PROTOBUF_C_TYPE_MESSAGE)
			continue;
		if (field->label == PROTOBUF_C_LABEL_REPEATED)
		{
			count =
				*(const size_t *) ((const char *) record + field->quantifier_offset);
			values = *values;
		}

		for (size_t j = 0; j < count && values[j] != NULL; j++)
		{
			int length;

			if (field->type == PROTOBUF_C_TYPE_MESSAGE)
			{
				check_strings(values[j]);
				continue;
			}
			length = (int) strlen(values[j]);
			if (pg_encoding_verifymbstr(PG_UTF8, values[j], length) != length)
				dag_invalid("Field %s.%s is not UTF-8.", descriptor->short_name,
							field->name);
		}
	}
}

Dag *
dag_read(const uint8 *bytes, size_t size)
{
	Budget budget = {
		Min(MEMORY_ALLOWANCE + (uint64) size * MEMORY_PER_BYTE, MEMORY_LIMIT)};
	ProtobufCAllocator allocator = {allocate, release, &budget};
	Dag *dag;

	check_envelope(bytes, size);
	dag = shared_cte__dag__plan__unpack(&allocator, size, bytes);
	if (dag == NULL || dag->format_version != DAG_FORMAT_VERSION)
		dag_invalid("It is not a well-formed protobuf message.");
	check_strings(&dag->base);
	dag_check(dag);
	return dag;
}
