/* What a dump file is, by its name or else by its first bytes. */
#ifndef IGC_DUMP_DUMP_NAME_H
#define IGC_DUMP_DUMP_NAME_H

#include "igc-dump/dump-variant.h"

/* So many bytes show what a file is. */
#define DUMP_START_SIZE 512

struct dump_name {
    const char *text;    /* the whole name */
    const char *plain;   /* without what copying, uploading or IGC's numbering has added */
    const char *copy;    /* the mark of a copy, such as " (1)"; may be empty */
    enum dump_kind kind; /* DUMP_KIND_COUNT for a file that nothing reads */
    /* IGC chose the name. Any other file may be something else with the same suffix. */
    bool is_from_igc;
    bool has_lost_suffix; /* only its contents can show its kind */
    bool is_function;     /* of a stack-call function or a subroutine */
    const char *module;
    const char *label; /* null for a module's file */
    uint32_t retry, simd_width;
};

/* The strings are copied into `arena`. False if that fails. */
bool dump_name_parse(const char *text, struct arena *arena, struct dump_name *name);

/* Changes the kind, to one that the contents show. */
void dump_name_set_kind(struct dump_name *name, enum dump_kind kind);

/* For qsort: by module, with the module's own files first, then by label, retry, width and kind. */
int dump_name_compare(const void *left, const void *right);

/* Whether the label is IGC's number for the kernel, as in `entry_0001`, and not a part of a name.
 */
bool dump_label_is_number(const char *label);

/* Whether the vector compiler, which builds ESIMD, CM and ISPC, made the module of this name. */
bool dump_module_is_vector(const char *module);

/* Whether the name ends as that of an archive or a compressed file does. */
bool dump_name_is_archive(const char *text);

/* The kind of a file that is not empty, if its first bytes show it; else DUMP_KIND_COUNT. */
enum dump_kind dump_kind_of_bytes(const void *bytes, size_t size);

/* IGC starts its IR, and some other texts, with the file's name between two rulers. Cuts those
 * lines off and gives the name; null, with `*text` as it was, if the text starts otherwise. */
const char *dump_take_heading(char **text);

/* Such as ".asm" or "_codegen.ll". */
const char *dump_kind_suffix(enum dump_kind kind);

#endif
