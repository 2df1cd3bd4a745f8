/* IGC's .debug_frame, in words: how to get from each function back to its caller. */
#ifndef INSPECT_CALL_FRAMES_H
#define INSPECT_CALL_FRAMES_H

#include "dwarf/model/model.h"
#include "igc-dump/elf-file.h"

struct frame_rule {
    uint32_t offset;     /* from which it holds */
    const char *subject; /* "CFA", "return address", "r60" or "r0-r59" */
    const char *rule;    /* such as "at CFA + 0x40" or "unchanged" */
};

struct call_frame {
    struct model_range range;
    ARRAY(struct frame_rule) rules; /* those that all functions share come first */
};

ARRAY_STRUCT(call_frames, struct call_frame);

/* Fills a zeroed `frames` from `arena`. `elf` must be relocated. Errors do not name the file. */
bool call_frames_read(const struct elf_file *elf, struct arena *arena, struct call_frames *frames,
                      struct error *error);

/* A function's own; null if it has none. */
const struct call_frame *call_frames_find(const struct call_frames *frames,
                                          const struct model_scope *function);

/* ---- For call-frames.c: the expressions in its rules, as formulas. ---- */

/* Such as "r127.3 + scratch + 0x40", in `arena`; null if an operation is not known or is malformed,
 * and the cursor is then just past it. `first`, unless null, is on the stack at the start. */
const char *frame_expression_text(struct cursor *code, const char *first, struct arena *arena);

/* The name of one of Intel's DWARF registers. */
const char *frame_register_name(uint64_t number, struct arena *arena);

#endif
