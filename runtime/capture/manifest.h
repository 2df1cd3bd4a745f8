/* A capture's manifest as records, checked once. Keys that it does not know are ignored. */
#ifndef RUNTIME_CAPTURE_MANIFEST_H
#define RUNTIME_CAPTURE_MANIFEST_H

#include <stdint.h>

#include "base/array.h"
#include "runtime/protocol/protocol.h"

struct captured_module {
    /* The addresses of its program-scope variables, in the order in which they are loaded. */
    ARRAY(uint64_t) variables;
    /* The index of the last launch that uses it. */
    size_t last_use;
};

struct captured_argument {
    /* May be NULL. */
    const char *name;
    uint64_t address, size, lead, flags;
    /* NULL unless it is sent as bytes: a value, an image or a sampler. `size` counts these. */
    const uint8_t *bytes;
    struct argument_description description;
};

/* It lies inside the window. */
struct captured_allocation {
    uint64_t address, size;
    /* Files of the capture. There is no `after` if the launch did not finish, and neither for an
     * allocation that was freed. */
    const char *before, *after;
};

struct captured_launch {
    const char *kernel;
    /* Among the launches of that kernel, counted from 1. */
    uint64_t number;
    /* The first is a valid index. */
    size_t module, kernel_index;
    struct nd_range range;
    bool has_finished;
    struct launch_origin origin;
    ARRAY(struct captured_argument) arguments;
    ARRAY(struct captured_allocation) memory, freed;
};

struct manifest {
    const char *device;
    uint64_t window;
    ARRAY(struct captured_module) modules;
    ARRAY(struct captured_launch) launches;
};

/* Fills a zeroed manifest with records in `arena`. Errors do not name the capture. */
bool manifest_parse(const char *text, size_t size, struct arena *arena, struct manifest *manifest,
                    struct error *error);

#endif
