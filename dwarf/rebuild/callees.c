/* Finds the callees that were built without debug information. One that stayed a function has exact
 * ranges from the `.dbg`. One that Numba's LLVM inlined has the line of its call on all its code,
 * and leaves two traces: its name in the SPIR-V, and the suffix `.i` that LLVM's InlineFunction
 * gives each value that it clones. */
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "dwarf/rebuild/arguments.h"

/* Whether the SPIR-V names the function. Without SPIR-V, whether the source defines it with a
 * decorator. */
static bool is_compiled(const struct rebuild *rebuild, const struct instance *caller,
                        const char *name)
{
    FOR_EACH (known, &rebuild->sources->numba_functions.names)
        if (strcmp(*known, name) == 0)
            return true;
    FOR_EACH (function, &caller->source->functions)
        if (!rebuild->sources->numba_functions.names.count && (*function)->is_decorated &&
            strcmp((*function)->name, name) == 0)
            return true;
    return false;
}

static bool has_scope(const struct rebuild *rebuild, const struct instance *caller,
                      const char *name, uint32_t line)
{
    FOR_EACH (function, &rebuild->builder->functions)
        if (strcmp(function->scope->name, name) == 0)
            return true;
    for (const struct model_scope *child = caller->scope->children; child; child = child->next)
        if (child->name && strcmp(child->name, name) == 0 &&
            (!line || child->evidence == EVIDENCE_IR || child->evidence == EVIDENCE_DWARF ||
             child->file || child->call_line == line))
            return true;
    return false;
}

/* How many times a value was inlined: 1 for `.5.i55`. Only Numba's numbered names count, since
 * those with words come from IGC's built-in routines. */
static uint32_t inlining_depth(const char *name)
{
    uint32_t depth = 0;
    if (*name != '.' || !isdigit((unsigned char)name[1]))
        return 0;
    for (const char *at = name; (at = strstr(at, ".i")); at++)
        depth += !isalpha((unsigned char)at[2]);
    return depth;
}

/* Gives `callee`, if it is not null, the values on the line from the first inlined one to the last,
 * in each basic block. Returns whether there are any. */
static bool assign_values(const struct instance *caller, struct instance *callee, uint32_t line)
{
    const struct llvm_function *ir = caller->function->ir;
    /* IGC has inlined the kernel into numba-dpex's wrapper, if that is what this function is: then
     * the kernel's own values have one `.i`. */
    uint32_t own_depth = ir->subprogram == LLVM_NONE, first = LLVM_NONE;
    bool is_found = false;
    for (uint32_t i = 0; i < ir->value_count; i++) {
        const struct value_info *info = info_of(&ir->values[i]);
        bool is_on_line = info->instance == caller && info->line == line;
        if (first != LLVM_NONE &&
            (ir->values[first].block != ir->values[i].block ||
             (*ir->values[i].name == '.' && inlining_depth(ir->values[i].name) <= own_depth)))
            first = LLVM_NONE;
        if (!is_on_line || inlining_depth(ir->values[i].name) <= own_depth)
            continue;
        is_found = true;
        for (uint32_t j = first == LLVM_NONE ? i : first; callee && j <= i; j++)
            if (info_of(&ir->values[j])->line == line)
                info_of(&ir->values[j])->instance = callee;
        first = i;
    }
    return is_found;
}

static const char *debug_cure(const struct rebuild *rebuild)
{
    return text_starts_with(rebuild->model->name, "dppy")
               ? "build it with debug information: @dppy.func(debug=True), or "
                 "NUMBA_DPPY_DEBUGINFO=1, with numba-dppy 0.15 or later"
               : "give it debug=True, or set NUMBA_DEBUGINFO=1; NUMBA_DPEX_INLINE_THRESHOLD=0 "
                 "keeps at least its name and range";
}

static void note_callee(struct rebuild *rebuild, const struct model_scope *callee, bool is_traced)
{
    struct arena *arena = &rebuild->model->arena;
    const char *call = callee->call_line ? arena_printf(arena, "%s, called on line %u,",
                                                        callee->name, callee->call_line)
                                         : callee->name;
    const char *fate = !is_traced
                           ? "and inlined: it left no trace that tells its code from its caller's"
                       : callee->kind == MODEL_SCOPE_FUNCTION
                           ? "and so has no lines or variables"
                           : "and inlined: its range is inferred, and it has no lines or variables";
    add_note(rebuild,
             (struct model_note){
                 .kind = is_traced ? MODEL_NOTE_CALLEE_NO_DEBUG : MODEL_NOTE_CALL_UNTRACED,
                 .function = callee->name,
                 .file = callee->call_file,
                 .line = callee->call_line,
                 .text = call ? arena_printf(arena, "%s was built without debug information %s",
                                             call, fate)
                              : NULL,
                 .cure = debug_cure(rebuild)});
}

/* `line` is 0 if the call's line is not known. The callee gets code only if `is_alone`: the line
 * has no other call. */
static void add_callee(struct rebuild *rebuild, struct instance *caller, const char *name,
                       uint32_t line, bool is_alone)
{
    bool is_traced = is_alone && caller->function && assign_values(caller, NULL, line);
    struct model_scope scope = {.kind = MODEL_SCOPE_INLINED,
                                .evidence = is_traced ? EVIDENCE_INFERRED : EVIDENCE_SPIRV,
                                .name = builder_text(rebuild->builder, name),
                                .call_file = line ? caller->scope->file : NULL,
                                .call_line = line};
    if (!scope.name)
        return;
    struct instance *callee = caller->function && rebuild->sources->numba_functions.names.count
                                  ? add_instance(rebuild, caller->function, caller, scope)
                                  : caller;
    if (callee != caller && is_traced)
        assign_values(caller, callee, line);
    note_callee(rebuild, &scope, is_traced && callee != caller);
}

/* A callee that has debug=True and yet no scope was optimised away whole. It gets a scope without
 * ranges. */
static bool add_eliminated(struct rebuild *rebuild, struct instance *caller,
                           const struct source_call *call)
{
    FOR_EACH (function, &caller->source->functions) {
        if (!caller->function || !(*function)->has_debug ||
            strcmp((*function)->name, call->name) != 0)
            continue;
        add_instance(rebuild, caller->function, caller,
                     (struct model_scope){.kind = MODEL_SCOPE_INLINED,
                                          .evidence = EVIDENCE_SOURCE,
                                          .name = builder_text(rebuild->builder, call->name),
                                          .file = caller->scope->file,
                                          .line = (*function)->line,
                                          .call_file = caller->scope->file,
                                          .call_line = call->line});
        return true;
    }
    return false;
}

void find_callees_of(struct rebuild *rebuild, struct instance *caller)
{
    const struct source_function *definition =
        rebuild->language->has_signatures ? caller->definition : NULL;
    for (size_t i = 0; definition && i < definition->calls.count; i++) {
        const struct source_call *call = &definition->calls.items[i];
        bool is_alone = (i == 0 || call[-1].line != call->line) &&
                        (i + 1 == definition->calls.count || call[1].line != call->line);
        if (is_compiled(rebuild, caller, call->name) &&
            !has_scope(rebuild, caller, call->name, call->line) &&
            !add_eliminated(rebuild, caller, call))
            add_callee(rebuild, caller, call->name, call->line, is_alone);
    }
}

void find_nodebug_callees(struct rebuild *rebuild, struct machine_function *function)
{
    for (size_t i = 0; i < function->instances.count; i++)
        find_callees_of(rebuild, function->instances.items[i]);
}

static bool is_anywhere(const struct rebuild *rebuild, const char *name)
{
    FOR_EACH (function, &rebuild->functions)
        FOR_EACH (instance, &(*function)->instances)
            if ((*instance)->scope->name && strcmp((*instance)->scope->name, name) == 0)
                return true;
    return false;
}

void note_other_callees(struct rebuild *rebuild, struct machine_function *function)
{
    struct instance *root = function->instances.items[0];
    FOR_EACH (name, &rebuild->sources->numba_functions.names) {
        if (function != rebuild->kernel && !root->scope->file &&
            strcmp(*name, root->scope->name) == 0)
            note_callee(rebuild, root->scope, true);
        /* Its caller is not known, or was itself built without debug information. */
        if (is_python_kernel(rebuild, root) && !is_anywhere(rebuild, *name))
            add_callee(rebuild, root, *name, 0, false);
    }
}
