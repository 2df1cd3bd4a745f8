/* Memory as it is before anything has written it: zeros, or the byte of `run --fill-memory`. Under
 * --check-races, igcdbg is also told which bytes the host has written since. Any thread may call
 * these. */
#ifndef DRIVER_CLIENT_FRESH_H
#define DRIVER_CLIENT_FRESH_H

#include <stdbool.h>
#include <stddef.h>

/* For a new allocation. `is_tracked` promises a call of fresh_note_write for each write by the
 * host. Without it, or if there is no room to track one more, all of it counts as written. */
void fresh_begin(void *bytes, size_t size, bool is_tracked);
/* Before any allocation is freed. */
void fresh_end(const void *bytes);
/* The pointer is as the program knows it, and may be to any memory. */
void fresh_note_write(const void *pointer, size_t size);

#endif
