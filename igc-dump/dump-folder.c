/* A module's files start with `OCL_asm<16 hex digits>`. A kernel's go on with
 * `[_<retry>]_simd<width>_<label>`, and a stack-call function's add `_f<number>` before the suffix.
 */
#include "igc-dump/dump-folder.h"

#include <ctype.h>
#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "igc-dump/asm-text.h"
#include "igc-dump/symbol-name.h"

#define MODULE_PREFIX "OCL_asm"
enum {
    HASH_DIGITS = 16,
    MODULE_NAME_LENGTH = sizeof MODULE_PREFIX - 1 + HASH_DIGITS
};

static const char *const suffixes[DUMP_KIND_COUNT] = {
    [DUMP_ASM] = ".asm", [DUMP_DAT] = ".dat",         [DUMP_DBG] = ".dbg",
    [DUMP_ELF] = ".elf", [DUMP_VISAASM] = ".visaasm", [DUMP_VISA_LL] = ".visa.ll",
};

struct kernel_file_name {
    uint32_t retry, simd_width;
    const char *label;
    size_t label_length;
    bool is_function;
    enum dump_kind kind; /* DUMP_KIND_COUNT for a suffix of no interest */
};

static int is_dump_file(const struct dirent *entry)
{
    return text_starts_with(entry->d_name, MODULE_PREFIX) &&
           strspn(entry->d_name + strlen(MODULE_PREFIX), "0123456789abcdef") == HASH_DIGITS;
}

/* Reads the number that follows `prefix`, if the text starts with the two. */
static bool take_number(const char **text, const char *prefix, uint32_t *number)
{
    if (!text_starts_with(*text, prefix) || !isdigit((unsigned char)(*text)[strlen(prefix)]))
        return false;
    char *end;
    *number = strtoul(*text + strlen(prefix), &end, 10);
    *text = end;
    return true;
}

static void split_function_number(struct kernel_file_name *name)
{
    const char *last = memrchr(name->label, '_', name->label_length);
    const char *end = last;
    uint32_t number;
    name->is_function = last && take_number(&end, "_f", &number) && *end == '.';
    if (name->is_function)
        name->label_length = last - name->label;
}

static bool parse_kernel_file_name(const char *text, struct kernel_file_name *name)
{
    take_number(&text, "_", &name->retry);
    if (!take_number(&text, "_simd", &name->simd_width) || *text != '_')
        return false;
    name->label = text + 1;
    name->label_length = strcspn(name->label, ".");
    const char *suffix = name->label + name->label_length;
    while (name->kind < DUMP_KIND_COUNT && strcmp(suffix, suffixes[name->kind]) != 0)
        name->kind++;
    if (name->kind == DUMP_VISAASM || name->kind == DUMP_VISA_LL)
        split_function_number(name);
    return true;
}

/* Names arrive sorted, so a module's files are neighbours. */
static struct dump_module *module_for(struct dump_folder *folder, const char *file_name)
{
    size_t count = folder->modules.count;
    if (count && text_starts_with(file_name, folder->modules.items[count - 1].name))
        return &folder->modules.items[count - 1];
    const char *name = arena_strndup(&folder->arena, file_name, MODULE_NAME_LENGTH);
    struct dump_module *module = name ? ARRAY_PUSH(&folder->arena, &folder->modules) : NULL;
    if (module)
        module->name = name;
    return module;
}

static struct dump_variant *variant_for(struct arena *arena, struct dump_module *module,
                                        const struct kernel_file_name *name)
{
    const char *label = arena_strndup(arena, name->label, name->label_length);
    if (!label)
        return NULL;
    for (size_t i = module->variants.count; i > 0; i--) {
        struct dump_variant *known = &module->variants.items[i - 1];
        if (known->retry == name->retry && known->simd_width == name->simd_width &&
            strcmp(known->label, label) == 0)
            return known;
    }
    struct dump_variant *variant = ARRAY_PUSH(arena, &module->variants);
    if (variant)
        *variant = (struct dump_variant){.label = label,
                                         .retry = name->retry,
                                         .simd_width = name->simd_width,
                                         .is_dummy = strcmp(label, DUMMY_KERNEL_NAME) == 0};
    return variant;
}

/* A failed allocation is left for the caller to find in the arena. */
static void add_file(struct dump_folder *folder, const char *folder_path, const char *file_name)
{
    struct arena *arena = &folder->arena;
    struct dump_module *module = module_for(folder, file_name);
    if (!module)
        return;
    struct kernel_file_name name = {0};
    const char **slot = NULL;
    if (!parse_kernel_file_name(file_name + MODULE_NAME_LENGTH, &name)) {
        slot = ARRAY_PUSH(arena, &module->paths);
    } else if (name.kind != DUMP_KIND_COUNT) {
        struct dump_variant *variant = variant_for(arena, module, &name);
        if (variant && name.is_function)
            slot = ARRAY_PUSH(arena, &variant->function_paths[name.kind]);
        else if (variant)
            slot = &variant->paths[name.kind];
    }
    if (slot)
        *slot = arena_printf(arena, "%s/%s", folder_path, file_name);
}

static int compare_names(const struct dirent **left, const struct dirent **right)
{
    return strcmp((*left)->d_name, (*right)->d_name);
}

struct dump_folder *dump_folder_scan(const char *path, struct error *error)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_dump_file, compare_names);
    if (count < 0) {
        error_format_errno(error, "cannot read the dump folder %s", path);
        return NULL;
    }
    struct dump_folder *folder = calloc(1, sizeof *folder);
    for (int i = 0; i < count; i++) {
        if (folder)
            add_file(folder, path, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    if (folder && !folder->arena.failed)
        return folder;
    dump_folder_destroy(folder);
    error_no_memory(error);
    return NULL;
}

void dump_folder_destroy(struct dump_folder *folder)
{
    if (folder)
        arena_deinit(&folder->arena);
    free(folder);
}

static bool has_code(const struct dump_variant *variant, const uint8_t *code, size_t code_size,
                     bool *matches, struct error *error)
{
    struct buffer dumped = {0};
    bool ok = !variant->paths[DUMP_DAT] || file_read(variant->paths[DUMP_DAT], &dumped, error);
    *matches = ok && dumped.size && dumped.size <= code_size &&
               memcmp(dumped.data, code, dumped.size) == 0;
    buffer_deinit(&dumped);
    return ok;
}

/* Two kernels of one module can have the same code and different source lines. */
static bool has_name(const struct dump_variant *variant, const char *name, bool *matches,
                     struct error *error)
{
    struct buffer text = {0};
    bool ok = !variant->paths[DUMP_ASM] || file_read(variant->paths[DUMP_ASM], &text, error);
    const char *dumped = ok ? asm_parse_header((char *)text.data).kernel : NULL;
    *matches = ok && (!dumped || strcmp(dumped, name) == 0);
    buffer_deinit(&text);
    return ok;
}

bool dump_folder_find(const struct dump_folder *folder, const char *name, const uint8_t *code,
                      size_t code_size, const struct dump_variant **found, struct error *error)
{
    *found = NULL;
    for (size_t i = 0; i < folder->modules.count; i++) {
        const struct dump_module *module = &folder->modules.items[i];
        for (size_t j = 0; j < module->variants.count; j++) {
            const struct dump_variant *variant = &module->variants.items[j];
            if (variant->is_dummy || (*found && (*found)->retry > variant->retry))
                continue;
            bool matches;
            if (!has_code(variant, code, code_size, &matches, error) ||
                (matches && !has_name(variant, name, &matches, error)))
                return false;
            if (matches)
                *found = variant;
        }
    }
    return true;
}
