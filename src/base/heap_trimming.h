/*
 * heap_trimming.h
 *		Keeping malloc from shrinking the heap after each short execution.
 */
#ifndef SHARED_CTE_BASE_HEAP_TRIMMING_H
#define SHARED_CTE_BASE_HEAP_TRIMMING_H

/* Does something only the first time in a process. */
extern void relax_heap_trimming(void);

#endif /* SHARED_CTE_BASE_HEAP_TRIMMING_H */
