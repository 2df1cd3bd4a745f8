/* One process's view of the window, the memory file that holds the device's memory.
 *
 * It is mapped whole if it may be. A limit on addresses (ulimit -v) would count all of that, so
 * under one each allocation is mapped by itself. Kernels see the same addresses either way. */
#ifndef RUNTIME_PROTOCOL_WINDOW_H
#define RUNTIME_PROTOCOL_WINDOW_H

#include <stdint.h>

#include "base/error.h"

/* A zeroed one holds nothing. */
struct window {
    /* At most one is set: the whole mapping, or the file to map pieces of. */
    uint8_t *whole;
    bool has_file;
    int file;
};

/* `file` stays the caller's to close. `hint` may be NULL. */
bool window_init(struct window *window, int file, void *hint, struct error *error);
/* The pieces must have been unmapped. */
void window_deinit(struct window *window);

/* Returns the bytes of an allocation, or NULL. A piece is put at `place` unless that is NULL. */
uint8_t *window_map(const struct window *window, uint64_t offset, uint64_t size, void *place,
                    struct error *error);
void window_unmap(const struct window *window, void *bytes, uint64_t size);

#endif
