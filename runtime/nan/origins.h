/* Follows a NaN or an infinity back through a trace, to where it was made. */
#ifndef RUNTIME_NAN_ORIGINS_H
#define RUNTIME_NAN_ORIGINS_H

#include "runtime/nan/arguments.h"
#include "runtime/nan/story.h"

/* Where a value has several, the highest counts. */
enum {
    ORIGIN_UNSOUGHT,
    /* It only looks like one. */
    ORIGIN_NO_FLOAT,
    /* The code has it as a constant. */
    ORIGIN_LITERAL,
    ORIGIN_INPUT,
    /* This and all above stand for an item of `makings`. */
    ORIGIN_MADE,
};

struct making {
    uint32_t step;
    uint8_t lane;
    bool is_nan;
    /* For a NaN from an infinity that was made too: the origin of that. Else 0. */
    uint32_t earlier;
    char operation[sizeof((struct nan_event *)0)->operation];
};

/* The owner sets `code`, and zeroes the rest. */
struct origins {
    struct traced_code code;
    ARRAY(struct making) makings;
    bool failed;

    /* By value: for each family, the origins of the pieces that end at bytes 2, 4, 6 and 8. */
    struct value_origins {
        uint32_t of[FAMILY_COUNT][4];
    } * known;
    ARRAY(struct value_origins) kept;
    ARRAY(struct float_piece) waiting;
};

void origins_deinit(struct origins *origins);

/* For a piece that is not finite. The trace must not have grown since an earlier call, unless it
 * was then made to forget. */
uint32_t origins_find(struct origins *origins, struct float_piece piece);
/* Empties the trace, but for the values that hold something which was made. */
void origins_forget(struct origins *origins, struct emu_trace *trace);

#endif
