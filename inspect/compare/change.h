/* All that differs between two builds of a kernel. */
#ifndef INSPECT_COMPARE_CHANGE_H
#define INSPECT_COMPARE_CHANGE_H

#include "inspect/compare/build.h"
#include "inspect/compare/code-change.h"
#include "inspect/compare/word-list.h"

enum change_list {
    CHANGE_OPTIONS,
    CHANGE_SCOPES,
    CHANGE_VARIABLES,
    CHANGE_LIST_COUNT
};

/* "options", "scopes" and "variables". */
extern const char *const change_list_names[CHANGE_LIST_COUNT];

/* From the most telling to the least. */
enum change_rank {
    RANK_SPILLS,
    RANK_FIGURES,
    RANK_ONE_SIDED,
    RANK_OTHER,
    RANK_CHOICES, /* only registers, order, offsets or waits */
    RANK_SAME,
};

struct change {
    const struct build_item *items[2]; /* one is null if that build lacks it */
    struct figures figures[2];
    struct word_change lists[CHANGE_LIST_COUNT];
    bool has_other_device, has_other_signature;
    bool has_other_data;     /* the program's constants, global variables or printf formats */
    bool has_other_settings; /* in an AMD kernel's descriptor */
    bool is_code_compared;
    struct code_change code;
    const char *note; /* what limits the comparison; may be null */
};

/* All that needs no model. The result lives in `arena`, where a failure is left. */
struct change change_begin(const struct build_item *a, const struct build_item *b,
                           struct arena *arena);

/* Adds the scopes, the variables and the lines of two of IGC's kernels. Only `model` and `listing`
 * of the flows need be set, and they may be freed afterwards. */
void change_add_models(struct change *change, struct flow flows[2], bool keeps_instructions,
                       struct arena *arena);

/* The same for two of NVIDIA's or AMD's whose code differs. It adds only the lines: the verdict on
 * the whole stays that of the bytes, which needs no disassembler and guesses at no operand. */
void change_add_disassembly(struct change *change, struct flow flows[2], bool keeps_instructions,
                            struct arena *arena);

enum change_rank change_rank(const struct change *change);

/* The second build's item, or else the first's. */
const struct build_item *change_item(const struct change *change);

#endif
