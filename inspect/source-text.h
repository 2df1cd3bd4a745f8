/* The text of source lines as they were compiled: from the file, the dump's copy of it, or the
 * quotations in IGC's listing. */
#ifndef INSPECT_SOURCE_TEXT_H
#define INSPECT_SOURCE_TEXT_H

#include "dwarf/model/model.h"
#include "igc-dump/asm-text.h"
#include "igc-dump/dump-variant.h"

struct source_text {
    const char *found_at; /* the file that was read; null if none was found */
    /* The first line that differs from what the dump has for it; 0 if none does. The dump then
     * wins, unless the file is in the folder that the user named. */
    uint32_t changed_line;
    bool has_quotations;
    bool is_newer;      /* than the variant's `built_at`, if it has that */
    bool is_checked;    /* the lines that have code were compared with the dump */
    bool is_whole;      /* every line is there, and none is known to have changed */
    const char **lines; /* by number, without white space at the ends; null where unknown */
    size_t line_count;
};

/* The result lives in `arena` and points into the listing. */
struct source_text source_text_read(const struct dump_variant *variant,
                                    const struct model_file *file, const struct asm_text *listing,
                                    struct arena *arena);

/* Triton's cache keeps the builds of a file's earlier versions, and none of their text. So a file
 * counts as changed, and loses its lines, if it has no `def` where the kernel began. */
void source_text_expect_def(struct source_text *text, uint32_t line);

/* Null if it is not known. */
const char *source_text_line(const struct source_text *text, uint32_t line);

#endif
