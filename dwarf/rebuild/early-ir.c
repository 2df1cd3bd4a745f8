#include "dwarf/rebuild/early-ir.h"

#include "igc-dump/llvm-metadata.h"

const struct llvm_module *early_module(struct rebuild *rebuild)
{
    static const struct llvm_module none;
    struct program_files *program = rebuild->sources->program;
    if (!program)
        return &none;
    if (!program->has_read_early) {
        SCOPED(buffer) contents = {0};
        struct error ignored;
        if (dump_read(&rebuild->sources->variant->files[DUMP_BEFORE_LL], &contents, &ignored))
            llvm_parse_module(arena_strdup(&program->arena, buffer_text(&contents)),
                              &program->arena, &program->early);
    }
    program->has_read_early = true;
    rebuild->scratch->failed |= program->arena.failed;
    return program->arena.failed ? &none : &program->early;
}

static struct llvm_function *parsed(struct rebuild *rebuild, struct llvm_function *function)
{
    if (!function)
        return NULL;
    struct arena *arena = &rebuild->sources->program->arena;
    bool is_whole = llvm_parse_function(function, arena);
    rebuild->scratch->failed |= arena->failed;
    return is_whole ? function : NULL;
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
