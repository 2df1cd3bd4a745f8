/* IGC starts a module's names with `OCL_asm<16 hex digits>`. A kernel's go on with
 * `[_<retry>]_simd<width>_<label>`, and a function's add `_f<number>` before the suffix. The IR of
 * a retry is `_codegen_<retry>.ll`, or in IGC 2 `_<retry>_codegen.ll`. Files that were renamed, and
 * ocloc's, belong together if they differ only in the suffix. */
#include "igc-dump/dump-name.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/cursor.h"
#include "base/text.h"
#include "igc-dump/binary.h"
#include "igc-dump/debug-elf.h"
#include "igc-dump/text-lines.h"
#include "igc-dump/visa-dbg.h"

#define DIGITS "0123456789"
#define HASH_MARK "_asm"
enum {
    HASH_DIGITS = 16
};

/* The first that fits counts. */
static const struct {
    const char *text;
    enum dump_kind kind;
} suffixes[] = {
    {".asm", DUMP_ASM},
    {".dat", DUMP_DAT},
    {".dbg", DUMP_DBG},
    {".elf", DUMP_ELF},
    {".visaasm", DUMP_VISAASM},
    {".visa.ll", DUMP_VISA_LL},
    {"_codegen.ll", DUMP_CODEGEN_LL},
    {"_beforeUnification.ll", DUMP_BEFORE_LL},
    {"_afterUnification.ll", DUMP_AFTER_LL},
    {".spv", DUMP_SPIRV},
    {".cl", DUMP_OPENCL_C},
    {"_internal_options.txt", DUMP_KIND_COUNT},
    {"_options.txt", DUMP_OPTIONS},
    {"_cmd.txt", DUMP_COMMAND},
    {".zeinfo", DUMP_ZEINFO},
    {".progbin", DUMP_BINARY},
    {".bin", DUMP_BINARY},
    {".gen", DUMP_BINARY},
    {".zebin", DUMP_BINARY},
    {".ar", DUMP_BINARY},
};

const char *dump_kind_suffix(enum dump_kind kind)
{
    size_t i = 0;
    while (suffixes[i].kind != kind)
        i++;
    return suffixes[i].text;
}

static bool cut_suffix(char *stem, const char *suffix)
{
    size_t length = strlen(stem), suffix_length = strlen(suffix);
    if (length < suffix_length || strcasecmp(stem + length - suffix_length, suffix) != 0)
        return false;
    stem[length - suffix_length] = '\0';
    return true;
}

/* Cuts `prefix` and a number from the end of `stem`, if it ends with the two. */
static bool cut_number(char *stem, const char *prefix, uint32_t *number)
{
    char *last = strrchr(stem, '_');
    if (!last || !text_starts_with(last, prefix))
        return false;
    const char *digits = last + strlen(prefix);
    if (!*digits || digits[strspn(digits, DIGITS)])
        return false;
    *number = strtoul(digits, NULL, 10);
    *last = '\0';
    return true;
}

static void cut_kind(char *stem, struct dump_name *name)
{
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (cut_suffix(stem, suffixes[i].text)) {
            name->kind = suffixes[i].kind;
            return;
        }
    }
    name->kind = DUMP_KIND_COUNT;
    if (cut_suffix(stem, ".ll")) {
        if (cut_number(stem, "_", &name->retry) && cut_suffix(stem, "_codegen"))
            name->kind = DUMP_CODEGEN_LL;
    } else if (strrchr(stem, '.')) {
        *strrchr(stem, '.') = '\0';
    }
}

static char *after_hash(char *stem)
{
    for (char *mark = stem; (mark = strstr(mark, HASH_MARK));) {
        mark += strlen(HASH_MARK);
        if (strspn(mark, DIGITS "abcdef") == HASH_DIGITS)
            return mark + HASH_DIGITS;
    }
    return NULL;
}

static void cut_label(char *text, struct dump_name *name)
{
    static const char mark[] = "_simd";
    char *start = strstr(text, mark), *end = NULL;
    if (!start || !isdigit((unsigned char)start[strlen(mark)]))
        return;
    uint32_t width = strtoul(start + strlen(mark), &end, 10);
    if (*end != '_')
        return;
    name->simd_width = width;
    name->label = end + 1;
    *start = '\0';
}

void dump_name_set_kind(struct dump_name *name, enum dump_kind kind)
{
    name->kind = kind;
    if (kind > DUMP_VISA_LL && kind != DUMP_KIND_COUNT)
        name->label = NULL;
    else if (kind <= DUMP_VISA_LL && !name->label)
        name->label = "";
}

bool dump_name_parse(const char *text, struct arena *arena, struct dump_name *name)
{
    char *stem = arena_strdup(arena, text);
    *name = (struct dump_name){.text = arena_strdup(arena, text), .module = stem};
    if (!stem || !name->text)
        return false;
    cut_kind(stem, name);
    uint32_t number;
    if (name->kind == DUMP_VISAASM || name->kind == DUMP_VISA_LL)
        name->is_function = cut_number(stem, "_f", &number);
    char *rest = after_hash(stem);
    name->is_from_igc = rest;
    if (rest) {
        cut_label(rest, name);
        cut_number(rest, "_", &name->retry);
        /* Such as the SPIR-V of a module before it was linked. */
        if (*rest && !name->label && !text_starts_with(rest, "_nos"))
            name->kind = DUMP_KIND_COUNT;
        *rest = '\0';
    } else if (name->kind <= DUMP_VISA_LL) {
        cut_label(stem, name);
    }
    dump_name_set_kind(name, name->kind);
    return true;
}

static enum dump_kind kind_of_text(const void *bytes, size_t size)
{
    char start[256] = "";
    memcpy(start, bytes, size < sizeof start ? size : sizeof start - 1);
    char *rest = start, *line;
    while ((line = text_next_line(&rest)) && !*line)
        continue;
    if (line && (text_after_keyword(line, "//.kernel") || text_after_keyword(line, "//.platform")))
        return DUMP_ASM;
    return line && text_after_keyword(line, ".version") ? DUMP_VISAASM : DUMP_KIND_COUNT;
}

enum dump_kind dump_kind_of_bytes(const void *bytes, size_t size)
{
    if (binary_format_of(bytes, size) != BINARY_NONE)
        return DUMP_BINARY;
    struct cursor file = cursor_make(bytes, size);
    if (cursor_u32(&file) == DBG_MAGIC)
        return DUMP_DBG;
    struct elf_identity elf = elf_identify(bytes, size);
    return debug_elf_may_be_from_igc(elf.type, elf.machine) ? DUMP_ELF : kind_of_text(bytes, size);
}
