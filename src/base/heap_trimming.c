/*
 * heap_trimming.c
 *		Keeping malloc from shrinking the heap after each short execution.
 *
 * glibc gives the top of the heap back to the kernel whenever 128 kB is free there,
 * which is less than one executor takes.  A function that runs a statement for each row
 * may then spend a quarter of its time on page faults.  Whether it does depends on
 * where planning has left its last block, so we can bring that on even with a plan that
 * needs less memory than stock's.
 *
 * Once glibc has freed a large block, it raises the limit to twice that size.  Any sort
 * has the same effect, whereas mallopt() would switch that adjustment off for good.
 */
#include "postgres.h"

#include "base/heap_trimming.h"

#define LARGE_BLOCK ((size_t) 512 * 1024)

void
relax_heap_trimming(void)
{
	static bool is_done;

	if (!is_done)
		pfree(palloc(LARGE_BLOCK));
	is_done = true;
}
