#include "igc-dump/kernel-name.h"

#include <string.h>

#include "base/cursor.h"
#include "base/file.h"
#include "igc-dump/debug-elf.h"
#include "igc-dump/spirv.h"
#include "igc-dump/text-lines.h"
#include "igc-dump/visa-dbg.h"

/* A name is at the start of its file. Few are longer than the first size, and none than the second.
 */
enum {
    SHORT_START = 2048,
    LONG_START = 1 << 17
};

/* Only a whole line counts. */
static char *find_keyword(char *text, const char *keyword)
{
    for (char *line, *value; (line = text_next_line(&text)) && text;)
        if ((value = text_after_keyword(line, keyword)))
            return value;
    return NULL;
}

static const char *name_in_asm(struct buffer *start, struct arena *arena)
{
    const char *name = find_keyword((char *)start->data, "//.kernel");
    return name ? arena_strdup(arena, name) : NULL;
}

static const char *name_in_visa(struct buffer *start, struct arena *arena)
{
    const char *name = find_keyword((char *)start->data, ".kernel");
    if (name && *name == '"')
        name++;
    return name ? arena_strndup(arena, name, strcspn(name, "\"")) : NULL;
}

static const char *name_in_dbg(struct buffer *start, struct arena *arena)
{
    struct cursor file = cursor_make(start->data, start->size);
    bool has_magic = cursor_u32(&file) == DBG_MAGIC;
    cursor_u16(&file);
    size_t length = cursor_u16(&file);
    const char *name = (const char *)cursor_bytes(&file, length);
    return has_magic && name && !memchr(name, 0, length) ? arena_strndup(arena, name, length)
                                                         : NULL;
}

/* Cuts the text up to the next kernel's definition. */
static const char *next_in_ir(char **text, struct arena *arena)
{
    for (char *line; (line = text_next_line(text));) {
        const char *name = text_after_keyword(line, "define") && strstr(line, "spir_kernel")
                               ? strchr(line, '@')
                               : NULL;
        if (name && name[1] == '"')
            return arena_strndup(arena, name + 2, strcspn(name + 2, "\""));
        if (name)
            return arena_strndup(arena, name + 1, strcspn(name + 1, "("));
    }
    return NULL;
}

static const char *name_in_ir(struct buffer *start, struct arena *arena)
{
    char *text = (char *)start->data;
    const char *name = next_in_ir(&text, arena);
    return text ? name : NULL;
}

static const char *read_start(const struct dump_file *file, struct arena *arena,
                              const char *(*find)(struct buffer *, struct arena *))
{
    static const size_t sizes[] = {SHORT_START, LONG_START};
    const char *name = NULL;
    for (size_t i = 0; file->path && !name && i < COUNT_OF(sizes); i++) {
        SCOPED(buffer) start = {0};
        struct error ignored;
        if (file_read_part(file->path, 0, sizes[i], &start, &ignored))
            name = find(&start, arena);
    }
    return name && *name ? name : NULL;
}

const char *kernel_name_in_elf(const struct dump_file *file,
                               const char *(*name_elf)(const struct elf_file *, struct arena *),
                               struct arena *arena)
{
    struct error ignored;
    SCOPED(elf_file) elf = {0};
    if (!file->path || !dump_read_elf(file, &elf, &ignored))
        return NULL;
    const struct elf_section *code = debug_elf_code(&elf);
    if (code && debug_elf_kernel_name(code))
        return arena_strdup(arena, debug_elf_kernel_name(code));
    return name_elf ? name_elf(&elf, arena) : NULL;
}

const char *kernel_name_in(const struct dump_file *file, enum dump_kind kind, struct arena *arena)
{
    switch (kind) {
    case DUMP_ASM:
        return read_start(file, arena, name_in_asm);
    case DUMP_VISAASM:
        return read_start(file, arena, name_in_visa);
    case DUMP_DBG:
        return read_start(file, arena, name_in_dbg);
    case DUMP_VISA_LL:
        return read_start(file, arena, name_in_ir);
    case DUMP_ELF:
        return kernel_name_in_elf(file, NULL, arena);
    default:
        return NULL;
    }
}

const char *kernel_name_read(const struct dump_variant *variant,
                             const char *(*name_elf)(const struct elf_file *, struct arena *),
                             struct arena *arena)
{
    static const enum dump_kind kinds[] = {DUMP_ASM, DUMP_VISAASM, DUMP_DBG, DUMP_VISA_LL};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *name = kernel_name_in(&variant->files[kinds[i]], kinds[i], arena);
        if (name)
            return name;
    }
    /* The binary knows the true name, and the DWARF may have only that in the source. */
    return kernel_name_in_elf(&variant->files[DUMP_ELF],
                              variant->files[DUMP_BINARY].path ? NULL : name_elf, arena);
}

bool kernel_name_is_cut_from(const char *cut, const char *whole)
{
    return strnlen(cut, KERNEL_NAME_CUT + 1) == KERNEL_NAME_CUT && text_starts_with(whole, cut) &&
           whole[KERNEL_NAME_CUT];
}

static void add_name(struct arena *arena, struct kernel_names *names, const char *name)
{
    if (name)
        ARRAY_APPEND(arena, names, name);
}

static void names_in_spirv(const struct buffer *bytes, struct arena *arena,
                           struct kernel_names *names)
{
    for (const uint32_t *at = NULL; spirv_has_header(bytes) && (at = spirv_next(bytes, at));)
        if (opcode(at) == SpvOpEntryPoint && *spirv_string(at, 3))
            add_name(arena, names, arena_strdup(arena, spirv_string(at, 3)));
}

void kernel_names_of_module(const struct dump_variant *variant, struct arena *arena,
                            struct kernel_names *names)
{
    /* The earliest comes first, since a later stage may have lost a kernel. */
    static const enum dump_kind kinds[] = {DUMP_SPIRV, DUMP_BEFORE_LL, DUMP_AFTER_LL,
                                           DUMP_CODEGEN_LL};
    for (size_t i = 0; i < COUNT_OF(kinds) && !names->count; i++) {
        enum dump_kind kind = kinds[i];
        SCOPED(buffer) contents = {0};
        struct error ignored;
        char *text =
            dump_read(&variant->files[kind], &contents, &ignored) ? (char *)contents.data : NULL;
        if (text && kind == DUMP_SPIRV)
            names_in_spirv(&contents, arena, names);
        while (text && kind != DUMP_SPIRV)
            add_name(arena, names, next_in_ir(&text, arena));
    }
}
