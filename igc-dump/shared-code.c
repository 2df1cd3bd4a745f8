#include "igc-dump/shared-code.h"

#include <string.h>

#include "igc-dump/symbol-name.h"

bool shared_code_is(const struct dump_variant *variant)
{
    return strcmp(variant->label, DUMMY_KERNEL_NAME) == 0 ||
           (variant->name && strcmp(variant->name, DUMMY_KERNEL_NAME) == 0);
}

bool shared_code_has_functions(const struct dump_variant *dummy)
{
    /* A binary lists it only if it has. */
    if (dummy->resources.is_known || dummy->function_files[DUMP_VISAASM].count)
        return true;
    struct dbg_file *dbg;
    struct error ignored;
    bool has_functions = dump_read_dbg(dummy, &dbg, &ignored) && dbg && dbg->object_count > 1;
    dbg_destroy(dbg);
    return has_functions;
}

static bool are_of_one_module(const struct dump_variant *a, const struct dump_variant *b)
{
    return a != b && strcmp(a->folder, b->folder) == 0 && strcmp(a->module, b->module) == 0;
}

static bool takes_an_address(const struct dump_file *visa)
{
    SCOPED(buffer) text = {0};
    struct error ignored;
    return dump_read(visa, &text, &ignored) && strstr(buffer_text(&text), " faddr ");
}

bool shared_code_serves(const struct dump_variant *shared, const struct dump_variant *kernel)
{
    if (!are_of_one_module(shared, kernel))
        return false;
    FOR_EACH (function, &kernel->function_files[DUMP_VISAASM])
        if (takes_an_address(function))
            return true;
    return takes_an_address(&kernel->files[DUMP_VISAASM]);
}

/* Returns 0 if the code is not there. */
static size_t find_after(const struct dump_variant *kernel, const struct dump_variant *shared,
                         const uint8_t *code, size_t code_size)
{
    SCOPED(buffer) first = {0}, second = {0};
    struct error ignored;
    if (!dump_read_code(kernel, &first, &ignored) || !dump_read_code(shared, &second, &ignored) ||
        !second.size || first.size >= code_size)
        return 0;
    const uint8_t *found =
        memmem(code + first.size, code_size - first.size, second.data, second.size);
    return found ? (size_t)(found - code) : 0;
}

struct shared_code shared_code_find(const struct dump_tree *tree, const struct dump_variant *kernel,
                                    const uint8_t *code, size_t code_size)
{
    struct shared_code found = {0};
    for (size_t i = 0; kernel && i < tree->kernels.count; i++) {
        const struct dump_variant *variant = tree->kernels.items[i];
        if (!shared_code_is(variant) || !are_of_one_module(variant, kernel) ||
            (found.variant && variant->status != DUMP_SHIPPED))
            continue;
        size_t offset = find_after(kernel, variant, code, code_size);
        if (offset && offset <= UINT32_MAX)
            found = (struct shared_code){variant, (uint32_t)offset};
    }
    return found;
}
