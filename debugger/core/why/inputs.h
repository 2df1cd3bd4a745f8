/* Finds the variables and elements that a traced value was made from, passing over whatever has no
 * name in the source. */
#ifndef DEBUGGER_CORE_WHY_INPUTS_H
#define DEBUGGER_CORE_WHY_INPUTS_H

#include "debugger/core/why/notes.h"

/* A zeroed struct with its notes is ready. */
struct input_finder {
    const struct notes *notes;
    /* By value: the latest search that has met it, and below that a bit for each byte it met. */
    uint32_t *met;
    uint32_t search_count;
    /* By value, in Triton's marked build: for each byte, the first store that copied it to a
     * variable's home, and which of that store's bytes it is. */
    struct homes {
        struct home {
            uint32_t store : 28, byte : 4;
        } of[sizeof(uint64_t)];
    } * homes;
};

void input_finder_deinit(struct input_finder *finder);

struct inputs {
    /* The nearest first. */
    ARRAY(struct note) all;
    /* There are others: too far back to be looked at, or computed before the trace began. */
    bool is_partial;
};

void inputs_deinit(struct inputs *sources);

/* The instruction that counts as having written a value: not one that only kept or moved it. */
uint32_t inputs_definition(const struct notes *notes, uint32_t id);
/* For the definition of a variable in a register: goes on past moves on lines that do not have the
 * variable. */
uint32_t inputs_assignment(struct notes *notes, uint32_t id, const char *name);
/* Whether it is only a copy of what the launch put into the thread's registers. */
bool inputs_is_from_launch(const struct notes *notes, uint32_t id);
/* `written` is what the definition was written to. False if memory ran out. */
bool inputs_find(struct input_finder *finder, uint32_t definition, const struct named *written,
                 struct inputs *sources);
/* Puts the first so many into the order in which they were read. */
void inputs_sort(struct inputs *sources, size_t count);

#endif
