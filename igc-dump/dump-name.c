/* IGC starts a module's names with `OCL_asm<16 hex digits>`, or under IGC_EnableShaderNumbering
 * most of them with `OCL_<number>__asm`. A kernel's go on with `[_<retry>]_simd<width>_<label>`,
 * and a function's add `_f<number>` before the suffix. The IR of a retry is `_codegen_<retry>.ll`,
 * or in IGC 2 `_<retry>_codegen.ll`.
 *
 * The vector compiler starts with `VC_asm`. A kernel's names go on with `_<label>`, and those of
 * its debug information with `_dbginfo_<label>`.
 *
 * Files that were renamed, and ocloc's, belong together if they differ only in the suffix. */
#include "igc-dump/dump-name.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/cursor.h"
#include "base/text.h"
#include "igc-dump/binary.h"
#include "igc-dump/debug-elf.h"
#include "igc-dump/spirv.h"
#include "igc-dump/text-lines.h"
#include "igc-dump/visa-dbg.h"

#define DIGITS "0123456789"
#define HASH_MARK "_asm"
#define VECTOR_DEBUG_MARK "_dbginfo_"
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
    {"_gen.dump", DUMP_DBG},
    {".inline.visaasm", DUMP_KIND_COUNT}, /* before inline assembly was parsed */
    {".visaasm", DUMP_VISAASM},
    {".visa.ll", DUMP_VISA_LL},
    {"_codegen.ll", DUMP_CODEGEN_LL},
    {"_beforeUnification.ll", DUMP_BEFORE_LL},
    {"_after_spirv_reader.ll", DUMP_BEFORE_LL},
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

/* False if the suffix is not one of those above. */
static bool cut_kind(char *stem, struct dump_name *name)
{
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (cut_suffix(stem, suffixes[i].text)) {
            name->kind = suffixes[i].kind;
            return true;
        }
    }
    name->kind = DUMP_KIND_COUNT;
    if (cut_suffix(stem, ".ll")) {
        if (cut_number(stem, "_", &name->retry) && cut_suffix(stem, "_codegen"))
            name->kind = DUMP_CODEGEN_LL;
    } else if (strrchr(stem, '.')) {
        *strrchr(stem, '.') = '\0';
    }
    return name->kind != DUMP_KIND_COUNT;
}

static char *after_hash(const char *stem)
{
    for (char *mark = (char *)stem; (mark = strstr(mark, HASH_MARK));) {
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
    if (*end && *end != '_')
        return;
    name->simd_width = width;
    name->label = end + (*end != '\0');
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

static void remove_text(char *start, size_t length)
{
    memmove(start, start + length, strlen(start + length) + 1);
}

static void remove_numbering(char *plain)
{
    char *end = after_hash(plain) - HASH_DIGITS - strlen(HASH_MARK);
    if (end == plain || end[-1] != '_')
        return;
    char *start = end - 1;
    while (start > plain && isdigit((unsigned char)start[-1]))
        start--;
    if (start < end - 1 && start > plain && start[-1] == '_')
        remove_text(start - 1, end - start + 1);
}

/* Browsers and file managers put " (1)", " - Copy" or the like before the first dot or the last.
 * IGC's own names have no space or bracket. */
static void remove_copy_marks(char *rest, struct arena *arena, struct dump_name *name)
{
    while (name->copy && *(rest += strcspn(rest, " ("))) {
        size_t length = strcspn(rest, ".");
        name->copy = arena_printf(arena, "%s%.*s", name->copy, (int)length, rest);
        remove_text(rest, length);
    }
}

/* In any other name the mark stays, as a part of the stem: `k.visa (1).ll` goes with `k (1).asm`.
 */
static void move_copy_mark(char *plain, struct arena *arena)
{
    char *start = strrchr(plain, '('), *end = start ? start + 1 + strspn(start + 1, DIGITS) : NULL;
    if (!start || !text_starts_with(end, ")."))
        return;
    start -= start > plain && start[-1] == ' ';
    char *stem = arena_printf(arena, "%.*s%s", (int)(start - plain), plain, end + 1);
    if (!stem || !cut_kind(stem, &(struct dump_name){0}) || strlen(stem) >= (size_t)(start - plain))
        return;
    const char *moved =
        arena_printf(arena, "%s%.*s%.*s%s", stem, (int)(end + 1 - start), start,
                     (int)(start - plain - strlen(stem)), plain + strlen(stem), end + 1);
    if (moved)
        memcpy(plain, moved, strlen(moved) + 1);
}

static bool has_known_suffix(const char *plain, struct arena *arena)
{
    char *stem = arena_strdup(arena, plain);
    return stem && cut_kind(stem, &(struct dump_name){0});
}

/* Issue trackers take only a few suffixes, so people add one of those or put it in the place of the
 * real one. wget adds a number. */
static void remove_added_suffix(char *plain, struct arena *arena, struct dump_name *name)
{
    char *dot = strrchr(plain, '.');
    bool is_text = dot && (strcasecmp(dot, ".txt") == 0 || strcasecmp(dot, ".log") == 0);
    bool is_number = dot && name->is_from_igc && dot[1] && !dot[1 + strspn(dot + 1, DIGITS)];
    if ((!is_text && !is_number) || has_known_suffix(plain, arena))
        return;
    if (is_number)
        name->copy = arena_strdup(arena, dot);
    *dot = '\0';
    name->has_lost_suffix = is_text && !has_known_suffix(plain, arena);
}

/* `rest` is what follows the hash, without the suffix. */
static void read_scalar_name(char *rest, struct dump_name *name)
{
    cut_label(rest, name);
    cut_number(rest, "_", &name->retry);
    /* Such as the SPIR-V of a module before it was linked. */
    if (*rest && !name->label && !text_starts_with(rest, "_nos"))
        name->kind = DUMP_KIND_COUNT;
}

static void read_vector_name(char *rest, struct dump_name *name)
{
    if (text_starts_with(rest, VECTOR_DEBUG_MARK)) {
        if (name->kind == DUMP_ELF)
            cut_suffix(rest, "_dwarf");
        /* IGC 1 cuts a long name, and the suffix is then the first to go. */
        name->has_lost_suffix |= !strchr(after_hash(name->plain), '.');
        name->label = rest + strlen(VECTOR_DEBUG_MARK);
    } else if (*rest == '_' && name->kind <= DUMP_VISAASM) {
        name->label = rest + 1;
    } else if (*rest && strcmp(rest, "_igc_input") != 0) {
        name->kind = DUMP_KIND_COUNT;
    }
}

static char *make_plain(const char *text, struct arena *arena, struct dump_name *name)
{
    char *plain = arena_strdup(arena, text);
    if (!plain)
        return NULL;
    name->is_from_igc = after_hash(plain);
    if (name->is_from_igc) {
        remove_numbering(plain);
        remove_copy_marks(after_hash(plain), arena, name);
    }
    remove_added_suffix(plain, arena, name);
    if (!name->is_from_igc)
        move_copy_mark(plain, arena);
    return plain;
}

bool dump_name_parse(const char *text, struct arena *arena, struct dump_name *name)
{
    *name = (struct dump_name){.text = arena_strdup(arena, text), .copy = ""};
    name->plain = make_plain(text, arena, name);
    char *stem = name->plain ? arena_strdup(arena, name->plain) : NULL;
    if (!stem || !name->text || !name->copy)
        return false;
    name->module = stem;
    cut_kind(stem, name);
    uint32_t number;
    if (name->kind == DUMP_VISAASM || name->kind == DUMP_VISA_LL)
        name->is_function = cut_number(stem, "_f", &number);
    char *rest = after_hash(stem);
    name->is_from_igc = rest;
    if (rest) {
        (dump_module_is_vector(stem) ? read_vector_name : read_scalar_name)(rest, name);
        *rest = '\0';
    } else if (name->kind <= DUMP_VISA_LL) {
        cut_label(stem, name);
    }
    dump_name_set_kind(name, name->kind);
    return true;
}

int dump_name_compare(const void *left, const void *right)
{
    const struct dump_name *a = left, *b = right;
    int order = strcmp(a->module, b->module);
    if (!order)
        order = a->label && b->label ? strcmp(a->label, b->label) : !!a->label - !!b->label;
    if (!order)
        order = COMPARE(a->retry, b->retry);
    if (!order)
        order = COMPARE(a->simd_width, b->simd_width);
    if (!order)
        order = COMPARE(a->kind, b->kind);
    return order ? order : strverscmp(a->text, b->text);
}

bool dump_label_is_number(const char *label)
{
    static const char mark[] = "entry_";
    if (!text_starts_with(label, mark))
        return false;
    size_t digits = strspn(label + strlen(mark), DIGITS);
    return digits >= 4 && !label[strlen(mark) + digits];
}

bool dump_module_is_vector(const char *module)
{
    const char *end = after_hash(module);
    const char *mark = end ? end - HASH_DIGITS - strlen(HASH_MARK) : module;
    return mark - module >= 2 && text_starts_with(mark - 2, "VC");
}

bool dump_name_is_archive(const char *text)
{
    static const char *const endings[] = {".zip", ".tar", ".gz",  ".tgz", ".bz2", ".tbz2",
                                          ".xz",  ".txz", ".zst", ".7z",  ".rar"};
    const char *dot = strrchr(text, '.');
    for (size_t i = 0; dot && i < COUNT_OF(endings); i++)
        if (strcasecmp(dot, endings[i]) == 0)
            return true;
    return false;
}

const char *dump_take_heading(char **text)
{
    /* The first ruler may follow a byte order mark and the sign of a comment. */
    size_t length = *text ? strcspn(*text, "-\n") : 0;
    if (!*text || length > 8 || !text_starts_with(*text + length, "----------"))
        return NULL;
    text_next_line(text);
    const char *name = text_next_line(text);
    text_next_line(text);
    return name ? name + strspn(name, ";/# ") : NULL;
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
    uint32_t magic = cursor_u32(&file);
    if (magic == DBG_MAGIC || magic == SpvMagicNumber)
        return magic == DBG_MAGIC ? DUMP_DBG : DUMP_SPIRV;
    struct elf_identity elf = elf_identify(bytes, size);
    return debug_elf_may_be_from_igc(elf.type, elf.machine) ? DUMP_ELF : kind_of_text(bytes, size);
}
