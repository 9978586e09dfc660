/*
 * read_plan.c
 *		A libFuzzer target for the code that any user may hand any bytes to.
 *
 * It stands in for the server, of which that code needs only memory and errors.
 */
#include "postgres.h"

#include <malloc.h>

#include "miscadmin.h"

#include "export/file.h"
#include "export/graph.h"

int LLVMFuzzerTestOneInput(const uint8 *data, size_t size);

volatile sig_atomic_t InterruptPending;

static jmp_buf on_error;
static int error_code;

/* Each chunk is its own malloc, so that the sanitizer knows where it ends. */
static void **chunks;
static size_t chunk_count;
static size_t chunk_capacity;

void *
palloc(Size size)
{
	if (chunk_count == chunk_capacity)
	{
		void **larger;

		chunk_capacity = 2 * chunk_capacity + 1;
		larger = realloc(chunks, chunk_capacity * sizeof(void *));
		if (larger == NULL)
			abort();
		chunks = larger;
	}
	return chunks[chunk_count++] = malloc(size);
}

void *
palloc0(Size size)
{
	return memset(palloc(size), 0, size);
}

void *
repalloc(void *pointer, Size size)
{
	return memcpy(palloc(size), pointer, Min(size, malloc_usable_size(pointer)));
}

void
pfree(void *pointer)
{
}

void
ProcessInterrupts(void)
{
}

bool
errstart(int elevel, const char *domain)
{
	error_code = 0;
	return true;
}

bool
errstart_cold(int elevel, const char *domain)
{
	return errstart(elevel, domain);
}

int
errcode(int sqlerrcode)
{
	error_code = sqlerrcode;
	return 0;
}

int
errmsg(const char *fmt, ...)
{
	return 0;
}

int
errdetail(const char *fmt, ...)
{
	return 0;
}

int
errhint(const char *fmt, ...)
{
	return 0;
}

/* An error without a SQLSTATE would be an internal one. */
void
errfinish(const char *filename, int lineno, const char *funcname)
{
	if (error_code == 0)
		abort();
	longjmp(on_error, 1);
}

/* Whatever names hold, each line of a drawing has one label at most. */
static void
check_quoting(const char *drawing, bool has_escapes)
{
	bool in_label = false;

	for (const char *at = drawing; *at != '\0'; at++)
	{
		if (has_escapes && *at == '\\')
			at++;
		else if (*at == '"')
			in_label = !in_label;
		else if (*at == '\n' && in_label)
			abort();
	}
}

static void
read_and_draw(const uint8 *bytes, size_t size)
{
	if (setjmp(on_error) == 0)
	{
		const Dag *dag = dag_read(bytes, size);

		check_quoting(dag_draw(dag, GRAPH_DOT), true);
		check_quoting(dag_draw(dag, GRAPH_MERMAID), false);
	}
}

int
LLVMFuzzerTestOneInput(const uint8 *data, size_t size)
{
	read_and_draw(data, size);

	/* Few mutations would get past the checksum, which a forger can compute. */
	if (size >= DAG_CHECKSUM_BYTES)
	{
		uint8 *forged = memcpy(palloc(size), data, size);

		dag_seal(forged, size);
		read_and_draw(forged, size);
	}

	while (chunk_count > 0)
		free(chunks[--chunk_count]);
	return 0;
}
