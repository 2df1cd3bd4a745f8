/* Breakpoints as the user states them: on a line, a function, an instruction or data, with a
 * condition, a hit count and a message. They outlast launches, and are turned into each launch's
 * breakpoints and watchpoints. */
#ifndef DEBUGGER_CORE_SOURCE_LEVEL_TRIGGERS_H
#define DEBUGGER_CORE_SOURCE_LEVEL_TRIGGERS_H

#include "debugger/core/source-level/hit-rule.h"
#include "debugger/core/source-level/log-message.h"
#include "debugger/core/source-level/watched.h"

enum trigger_kind {
    TRIGGER_LINE,
    TRIGGER_FUNCTION,
    TRIGGER_INSTRUCTION,
    TRIGGER_DATA,
};

/* No text is NULL, and an empty one is none. */
struct trigger_wish {
    enum trigger_kind kind;
    /* The path of the file, or the name of the function. */
    const char *name;
    /* The line, the address, or what triggers_name_data gave. */
    uint64_t number;
    enum watch_kind access;
    /* With a message it logs, and does not stop. */
    const char *condition, *hit_rule, *message;
};

struct trigger {
    struct trigger_wish wish;
    /* From 1, and never used again. */
    uint32_t id;
    /* Why it can never act; else NULL. */
    const char *problem;
    /* Some kernel has had code for it; `line` is where, or 0. */
    bool is_placed;
    uint32_t line;
    /* Set when that has changed. The front end clears it. */
    bool has_news;
    /* It is a cause of the last stop. */
    bool has_stopped;

    uint64_t hits;
    struct expression *condition;
    struct hit_rule hit_rule;
    struct log_message message;
    bool is_outgoing;
    struct arena arena;
};

struct trigger_data {
    const char *text;
    struct watched watched;
};

/* A zeroed struct with a debugger has none. The debugger's breakpoints and watchpoints are its. */
struct triggers {
    struct debugger *debugger;
    /* A file that is not on this machine is known by its base name, as those of a capture are. */
    bool sources_have_moved;
    ARRAY(struct trigger *) all;
    ARRAY(struct trigger_data) data;
    uint32_t last_id;
    /* The id of the kernel that the debugger has the breakpoints of, or 0. */
    uint64_t placed_kernel;
    struct arena arena;
};

/* After the debugger's launch has ended. */
void triggers_deinit(struct triggers *triggers);

/* Replaces all of one kind, or for lines those of one file: begin, add each, end. One that is
 * wished for again keeps its id and its count of hits. NULL if memory ran out. */
void triggers_begin_change(struct triggers *triggers, enum trigger_kind kind, const char *path);
struct trigger *triggers_add(struct triggers *triggers, const struct trigger_wish *wish);
void triggers_end_change(struct triggers *triggers);

/* Notes what an expression names in a frame, and gives a number for it, from 1; 0 on failure. */
uint64_t triggers_name_data(struct triggers *triggers, const char *text, const struct frame *frame,
                            struct error *error);
/* NULL if there is none. */
const struct trigger_data *triggers_find_data(const struct triggers *triggers, uint64_t number);

/* Gives the debugger the breakpoints of its launch. */
void triggers_place(struct triggers *triggers);

/* For struct front_end's `test_condition`. */
uint32_t triggers_test(const struct triggers *triggers, const struct buffer *condition,
                       unsigned thread, uint32_t lanes);

/* Counts the hits of a work item at its instruction, or on the stop's watchpoint, and appends what
 * they log. True if one of them stops it, as does a condition that fails. Going back nothing is
 * counted, so those with a hit count or a message do not act. */
bool triggers_hit(struct triggers *triggers, const struct stop *stop, struct buffer *log);

#endif
