#include "dwarf/rebuild/early-ir.h"

#include "igc-dump/llvm-metadata.h"

static const struct llvm_module *early_module(struct rebuild *rebuild)
{
    const struct dump_variant *variant = rebuild->sources->variant;
    if (!rebuild->has_read_early && variant) {
        SCOPED(buffer) contents = {0};
        struct error ignored;
        if (dump_read(&variant->files[DUMP_BEFORE_LL], &contents, &ignored))
            llvm_parse_module(arena_strdup(rebuild->scratch, buffer_text(&contents)),
                              rebuild->scratch, &rebuild->early);
    }
    rebuild->has_read_early = true;
    return &rebuild->early;
}

static struct llvm_function *parsed(struct rebuild *rebuild, struct llvm_function *function)
{
    return function && llvm_parse_function(function, rebuild->scratch) ? function : NULL;
}

/* The name of numba-dpex's wrapper contains the kernel's. So does `add2` contain `add`, and the
 * longest such name is taken. */
struct llvm_function *early_function(struct rebuild *rebuild,
                                     const struct machine_function *function)
{
    const struct llvm_module *module = early_module(rebuild);
    struct llvm_function *best = NULL;
    FOR_EACH (candidate, &module->functions)
        if (candidate->subprogram != LLVM_NONE && strstr(function->ir->name, candidate->name) &&
            strlen(candidate->name) > (best ? strlen(best->name) : 0))
            best = candidate;
    return parsed(rebuild, best);
}

struct llvm_function *early_definition(struct rebuild *rebuild, const char *name, uint32_t line)
{
    const struct llvm_module *module = early_module(rebuild);
    FOR_EACH (candidate, &module->functions) {
        /* The name of an overloaded function is mangled. */
        if (!strstr(candidate->name, name) ||
            metadata_number(module, candidate->subprogram, "line") != line)
            continue;
        const char *own = metadata_string(module, candidate->subprogram, "name", rebuild->scratch);
        if (own && strcmp(own, name) == 0)
            return parsed(rebuild, candidate);
    }
    return NULL;
}
