/* File names only group the files. A kernel's name comes from their contents, and the binary tells
 * which variant was shipped, adds what the dump lacks, and has the kernels that left no dump. */
#include "igc-dump/dump-module.h"

#include <ctype.h>
#include <string.h>

#include "base/file.h"
#include "igc-dump/binary.h"
#include "igc-dump/kernel-name.h"
#include "igc-dump/shared-code.h"

struct reader {
    struct dump_module *module;
    struct dump_variant common; /* what all its variants share */
    struct arena scratch;
};

static struct dump_file file_of(const struct reader *reader, const struct dump_name *name)
{
    return (struct dump_file){
        .path = arena_printf(reader->module->arena, "%s/%s", reader->common.folder, name->text)};
}

static struct dump_variant *add_variant(struct reader *reader)
{
    struct dump_module *module = reader->module;
    struct dump_variant *variant =
        arena_copy(module->arena, &reader->common, sizeof reader->common);
    return variant && ARRAY_APPEND(module->arena, &module->variants, variant) ? variant : NULL;
}

static void take_module_files(struct reader *reader)
{
    const struct dump_module *module = reader->module;
    for (size_t i = 0; i < module->name_count && !module->names[i].label; i++) {
        struct dump_file *slot = &reader->common.files[module->names[i].kind];
        if (!slot->path)
            *slot = file_of(reader, &module->names[i]);
    }
}

/* IGC optimises the module again for a retry, so only that retry's IR matches the code. */
static void take_codegen(const struct reader *reader, struct dump_variant *variant)
{
    const struct dump_module *module = reader->module;
    variant->files[DUMP_CODEGEN_LL] = (struct dump_file){0};
    for (size_t i = 0; i < module->name_count && !module->names[i].label; i++)
        if (module->names[i].kind == DUMP_CODEGEN_LL && module->names[i].retry == variant->retry)
            variant->files[DUMP_CODEGEN_LL] = file_of(reader, &module->names[i]);
}

static void take_kernel_files(struct reader *reader)
{
    struct dump_module *module = reader->module;
    struct dump_variant *variant = NULL;
    for (size_t i = 0; i < module->name_count; i++) {
        const struct dump_name *name = &module->names[i];
        if (!name->label)
            continue;
        if (!variant || variant->retry != name->retry || variant->simd_width != name->simd_width ||
            strcmp(variant->label, name->label) != 0) {
            const char *label = arena_strdup(module->arena, name->label);
            if (!label || !(variant = add_variant(reader)))
                return;
            variant->label = label;
            variant->retry = name->retry;
            variant->simd_width = name->simd_width;
            take_codegen(reader, variant);
        }
        if (name->is_function)
            ARRAY_APPEND(module->arena, &variant->function_files[name->kind],
                         file_of(reader, name));
        else
            variant->files[name->kind] = file_of(reader, name);
    }
}

/* A variant whose files give no name takes that of another SIMD width or retry with its label. */
static void name_variants(struct reader *reader)
{
    struct dump_module *module = reader->module;
    struct dump_variant **variants = module->variants.items;
    for (size_t i = 0; i < module->variants.count; i++)
        variants[i]->name = kernel_name_read(variants[i], module->search->name_elf, module->arena);
    for (size_t i = 1; i < module->variants.count; i++)
        if (!variants[i]->name && strcmp(variants[i]->label, variants[i - 1]->label) == 0)
            variants[i]->name = variants[i - 1]->name;
    for (size_t i = module->variants.count; i > 1; i--)
        if (!variants[i - 2]->name && strcmp(variants[i - 2]->label, variants[i - 1]->label) == 0)
            variants[i - 2]->name = variants[i - 1]->name;
}

static bool are_same_kernel(const struct dump_variant *left, const struct dump_variant *right)
{
    if (left->name && right->name)
        return strcmp(left->name, right->name) == 0;
    return strcmp(left->label, right->label) == 0;
}

/* Which of two variants of a kernel IGC more likely shipped. It compiles the widest SIMD width
 * first, and abandons one that spills before it writes any machine code. */
static bool is_likelier(const struct dump_variant *left, const struct dump_variant *right)
{
    if (left->resources.is_known != right->resources.is_known)
        return left->resources.is_known;
    if (dump_has_code(left) != dump_has_code(right))
        return dump_has_code(left);
    if (left->retry != right->retry)
        return left->retry > right->retry;
    return dump_has_code(left) ? left->simd_width > right->simd_width
                               : left->simd_width < right->simd_width;
}

static bool has_code(const struct dump_variant *variant, const uint8_t *code, size_t size)
{
    SCOPED(buffer) own = {0};
    struct error ignored;
    return dump_read_code(variant, &own, &ignored) && own.size && own.size <= size &&
           memcmp(own.data, code, own.size) == 0;
}

/* The variant that a binary's kernel was made from: by its code where there is a choice. */
static struct dump_variant *find_origin(const struct reader *reader,
                                        const struct binary_kernel *kernel, const uint8_t *bytes)
{
    const struct dump_module *module = reader->module;
    const uint8_t *code = bytes + kernel->code.offset;
    struct dump_variant *best = NULL;
    bool best_matches = false;
    for (size_t i = 0; i < module->variants.count; i++) {
        struct dump_variant *variant = module->variants.items[i];
        uint32_t width = kernel->resources.simd_width;
        bool is_namesake = variant->name && strcmp(variant->name, kernel->name) == 0;
        if ((variant->name && !is_namesake &&
             !kernel_name_is_cut_from(variant->name, kernel->name)) ||
            (width && variant->simd_width && width != variant->simd_width))
            continue;
        bool matches = kernel->code.size && has_code(variant, code, kernel->code.size);
        if (!is_namesake && !matches)
            continue;
        if (!best || matches > best_matches ||
            (matches == best_matches && is_likelier(variant, best))) {
            best = variant;
            best_matches = matches;
        }
    }
    if (best && !best_matches && !best->resources.is_known)
        best->is_status_inferred = true;
    return best;
}

static void take_part(struct dump_variant *variant, enum dump_kind kind, const char *path,
                      struct binary_part part)
{
    if (part.size && !variant->files[kind].path)
        variant->files[kind] = (struct dump_file){path, part.offset, part.size};
}

static void take_binary_kernel(struct reader *reader, const struct binary_kernel *kernel,
                               const char *path, const uint8_t *bytes)
{
    struct arena *arena = reader->module->arena;
    /* An archive has the same kernel once for each device. */
    struct dump_variant *variant = kernel->member ? NULL : find_origin(reader, kernel, bytes);
    if (!variant && !(variant = add_variant(reader)))
        return;
    if (kernel->member)
        variant->label = arena_strdup(arena, kernel->member);
    if (!variant->name)
        variant->name = arena_strdup(arena, kernel->name);
    if (!variant->resources.is_known)
        variant->resources = kernel->resources;
    take_part(variant, DUMP_DAT, path, kernel->code);
    take_part(variant, DUMP_ELF, path, kernel->elf);
    take_part(variant, DUMP_SPIRV, path, kernel->spirv);
    take_part(variant, DUMP_OPTIONS, path, kernel->options);
}

static bool has_listings(const struct dump_module *module, const struct binary *binary)
{
    FOR_EACH (kernel, &binary->kernels) {
        bool is_listed = false;
        for (size_t j = 0; j < module->variants.count; j++) {
            const struct dump_variant *variant = module->variants.items[j];
            if (variant->name && strcmp(variant->name, kernel->name) == 0)
                is_listed |= variant->files[DUMP_ASM].path != NULL;
        }
        if (!is_listed)
            return false;
    }
    bool has_dummy = false;
    FOR_EACH (variant, &module->variants)
        has_dummy |= shared_code_is(*variant) && (*variant)->files[DUMP_ASM].path;
    return has_dummy || !binary->has_skipped_dummy;
}

static bool parse_binary(struct reader *reader, enum dump_kind kind, const struct buffer *bytes,
                         struct binary *binary, struct error *error)
{
    const struct dump_module *module = reader->module;
    if (kind == DUMP_ZEINFO)
        return binary_parse_zeinfo(buffer_text(bytes), bytes->size, &reader->scratch, binary,
                                   error);
    binary->skims = module->search->skims && module->variants.count;
    bool ok = binary_parse(buffer_text(bytes), bytes->size, &reader->scratch, binary, error);
    if (!ok || !binary->skims || has_listings(module, binary))
        return ok;
    *binary = (struct binary){0};
    return binary_parse(buffer_text(bytes), bytes->size, &reader->scratch, binary, error);
}

static bool take_binary(struct reader *reader, const struct dump_name *name)
{
    const char *path = file_of(reader, name).path;
    SCOPED(buffer) bytes = {0};
    struct binary binary = {0};
    struct error error;
    bool ok = path ? file_read(path, &bytes, &error) : error_no_memory(&error);
    if (ok && !parse_binary(reader, name->kind, &bytes, &binary, &error))
        ok = error_context(&error, "%s", path);
    if (!ok)
        dump_search_report(reader->module->search, &error);
    FOR_EACH (kernel, &binary.kernels)
        take_binary_kernel(reader, kernel, path, bytes.data);
    return ok;
}

/* The `.zeinfo` is a copy of a part of the binary. */
static void take_binaries(struct reader *reader)
{
    const struct dump_module *module = reader->module;
    bool has_binary = false;
    for (size_t i = 0; i < module->name_count; i++)
        if (module->names[i].kind == DUMP_BINARY)
            has_binary |= take_binary(reader, &module->names[i]);
    for (size_t i = 0; i < module->name_count && !has_binary; i++)
        if (module->names[i].kind == DUMP_ZEINFO)
            take_binary(reader, &module->names[i]);
}

/* IGC replaces the characters of a name that vISA does not take, and old versions cut it. */
static bool is_compiled_as(const char *entry_point, const char *name)
{
    size_t i = 0;
    while (
        name[i] && entry_point[i] &&
        (name[i] == entry_point[i] || (name[i] == '_' && !isalnum((unsigned char)entry_point[i]))))
        i++;
    return !name[i] && (!entry_point[i] || i == KERNEL_NAME_CUT);
}

/* A compile that crashed, or a dump of which little was kept, still names its kernels. */
static void take_uncompiled(struct reader *reader)
{
    struct dump_module *module = reader->module;
    size_t count = module->variants.count;
    /* Code without a name could be that of any of them. */
    for (size_t i = 0; i < count; i++)
        if (!module->variants.items[i]->name && !shared_code_is(module->variants.items[i]))
            return;
    struct kernel_names names = {0};
    kernel_names_of_module(count ? module->variants.items[0] : &reader->common, module->arena,
                           &names);
    FOR_EACH (name, &names) {
        bool is_known = false;
        for (size_t i = 0; i < count && !is_known; i++)
            is_known = module->variants.items[i]->name &&
                       is_compiled_as(*name, module->variants.items[i]->name);
        struct dump_variant *variant = is_known ? NULL : add_variant(reader);
        if (variant)
            variant->name = *name;
    }
}

static void decide_status(const struct dump_module *module, struct dump_variant *variant)
{
    const struct dump_variant *best = variant;
    bool has_equal_alternative = false;
    for (size_t i = 0; i < module->variants.count; i++) {
        const struct dump_variant *other = module->variants.items[i];
        if (other == variant || !are_same_kernel(other, variant))
            continue;
        has_equal_alternative |=
            dump_has_code(other) == dump_has_code(variant) &&
            (!variant->resources.is_known || other->simd_width == variant->simd_width) &&
            !other->resources.is_known;
        if (is_likelier(other, best))
            best = other;
    }
    if (best != variant && !variant->resources.is_known)
        variant->status =
            best->retry != variant->retry && dump_has_code(variant) ? DUMP_RETRIED : DUMP_ABANDONED;
    variant->is_status_inferred = variant->status == DUMP_SHIPPED && has_equal_alternative &&
                                  (variant->is_status_inferred || !variant->resources.is_known);
}

/* Files that IGC did not name count as a kernel only if the contents of one have been recognised.
 */
static bool is_kernel(const struct dump_module *module, const struct dump_variant *variant)
{
    if (shared_code_is(variant))
        return shared_code_has_functions(variant);
    if (variant->name)
        return true;
    return module->names[0].is_from_igc || variant->files[DUMP_DBG].path ||
           variant->files[DUMP_ASM].path || variant->files[DUMP_ELF].path;
}

void dump_module_read(struct dump_module *module)
{
    struct reader reader = {
        .module = module,
        .common = {.folder = module->folder,
                   .module = arena_strdup(module->arena, module->names[0].module),
                   .label = "",
                   .source_folder = module->search->source_folder},
    };
    take_module_files(&reader);
    take_kernel_files(&reader);
    name_variants(&reader);
    take_binaries(&reader);
    if (module->variants.count ? module->search->wants_uncompiled
                               : module->is_named || module->names[0].is_from_igc)
        take_uncompiled(&reader);
    module->arena->failed |= reader.scratch.failed;
    arena_deinit(&reader.scratch);
    if (module->arena->failed)
        return;

    struct dump_variant **variants = module->variants.items;
    size_t kept = 0;
    for (size_t i = 0; i < module->variants.count; i++)
        if (is_kernel(module, variants[i]))
            variants[kept++] = variants[i];
    module->variants.count = kept;
    for (size_t i = 0; i < kept; i++)
        decide_status(module, variants[i]);
    for (size_t i = 0; i < kept; i++)
        if (!variants[i]->name)
            variants[i]->name = *variants[i]->label ? variants[i]->label : variants[i]->module;
}
