/* Decodes one of IGC's location expressions into places. */
#ifndef DWARF_READ_LOCATION_H
#define DWARF_READ_LOCATION_H

#include "base/arena.h"
#include "dwarf/model/place.h"

enum {
    LOCATION_PIECE_LIMIT = 64
};

struct location_context {
    struct arena *arena; /* owns the results */
    uint32_t simd_width; /* 0 if unknown */
    /* Bytes per register. If it is 0, an expression that fits only one size sets it. */
    uint32_t grf_size;
    uint32_t address_size;
    bool is_local; /* the variable's DW_AT_address_class says local memory */
};

struct location {
    struct piece *pieces;
    size_t piece_count;
};

/* Returns null, or a constant sentence that says why the expression gives no location. */
const char *location_decode(struct location_context *context, const uint8_t *expression,
                            size_t size, struct location *location);

#endif
