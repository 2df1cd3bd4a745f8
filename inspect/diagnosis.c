#include "inspect/diagnosis.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "igc-dump/dump-name.h"
#include "igc-dump/llvm-metadata.h"
#include "igc-dump/spirv.h"
#include "igc-dump/symbol-name.h"
#include "inspect/library-scopes.h"

#define NONE_KNOWN "None is known."
#define NONE_NEEDED "None is needed."

/* `call void @llvm.dbg.value(metadata i64 %5, metadata !27, ...` gives 27, the variable's node.
 * Numba fills a variable that has no value with zeros, so only a value with a name counts. */
static uint32_t valued_node(const char *line)
{
    static const char mark[] = ", metadata !";
    const char *call = strstr(line, "@llvm.dbg.");
    const char *node = call ? strstr(call, mark) : NULL;
    const char *value = node ? memrchr(call, ' ', node - call) : NULL;
    return value && value[1] == '%' ? text_number(node + strlen(mark), NULL) : LLVM_NONE;
}

static void take_variable(struct llvm_module *module, uint32_t node, struct arena *arena,
                          struct input_variables *variables)
{
    const char *name =
        metadata_is(module, node, "DILocalVariable") ? metadata_field(module, node, "name") : "";
    if (*name++ != '"')
        return;
    if ((name = arena_strndup(arena, name, strcspn(name, "\"$"))))
        ARRAY_APPEND(arena, &variables->valued_names, name);
    module->metadata.items[node] = NULL; /* so that it is taken once */
}

bool input_variables_read(const struct dump_variant *variant, struct arena *arena,
                          struct input_variables *variables, struct error *error)
{
    const struct dump_file *file = &variant->files[DUMP_BEFORE_LL];
    SCOPED(buffer) text = {0};
    SCOPED(arena) scratch = {0};
    struct llvm_module module = {0};
    if (!file->path || !dump_read(file, &text, error))
        return !file->path;
    bool are_in_memory = strstr(buffer_text(&text), "call void @llvm.dbg.declare(") &&
                         !strstr(buffer_text(&text), "call void @llvm.dbg.value(");
    llvm_parse_module((char *)text.data, &scratch, &module);
    arena->failed |= scratch.failed;
    if (!scratch.failed && !llvm_check_whole(&module, text.size, true, error))
        return error_context(error, "%s", file->path);
    *variables = (struct input_variables){.is_known = true, .are_in_memory = are_in_memory};
    const struct llvm_function *kernel = llvm_find_function(&module, variant->name);
    const char *list = kernel && kernel->lines.count ? strchr(kernel->lines.items[0], '@') : NULL;
    variables->has_arguments = list && !text_starts_with(strchrnul(list, '('), "()");
    FOR_EACH (function, &module.functions)
        FOR_EACH (line, &function->lines)
            take_variable(&module, valued_node(*line), arena, variables);
    return true;
}

/* Numba's `x$2`, and the `x` of a closure, count as `x`. */
static bool had_value(const struct input_variables *variables, const char *name)
{
    for (size_t i = 0; i < variables->valued_names.count; i++) {
        const char *known = variables->valued_names.items[i];
        size_t prefix = text_ends_with(known, name) ? strlen(known) - strlen(name) : 1;
        if (prefix == 0 || (prefix > 1 && known[prefix - 1] == '_' && strstr(known, "_v")))
            return true;
    }
    return false;
}

const char *stage_name(enum stage stage)
{
    static const char *const names[] = {[STAGE_NUMBA] = "Numba",
                                        [STAGE_TRITON] = "Triton",
                                        [STAGE_SPIRV] = "SPIR-V",
                                        [STAGE_IGC] = "IGC",
                                        [STAGE_FILES] = "files"};
    return names[stage];
}

bool finding_lacks_cure(const char *cure)
{
    return strcmp(cure, NONE_KNOWN) == 0 || strcmp(cure, NONE_NEEDED) == 0;
}

static struct finding *add(struct diagnosis *diagnosis, const char *kind, enum stage stage,
                           const char *problem, const char *cure)
{
    struct finding wanted = {.kind = kind, .stage = stage, .problem = problem, .cure = cure};
    struct finding *added =
        problem && cure ? ARRAY_APPEND(diagnosis->arena, &diagnosis->findings, wanted) : NULL;
    return added ? added : &diagnosis->spare;
}

static enum stage front_end(const struct diagnosis *diagnosis)
{
    return diagnosis->summary->is_python ? STAGE_NUMBA : STAGE_SPIRV;
}

static bool is_dppy(const struct diagnosis *diagnosis)
{
    return text_starts_with(diagnosis->variant->name, "dppy");
}

static bool has_option(const char *options, const char *option)
{
    for (const char *at = options; at && (at = strstr(at, option)); at++)
        if ((at == options || at[-1] == ' ') && strchr(" ", at[strlen(option)]))
            return true;
    return false;
}

static bool spirv_lacks_debug_info(const struct dump_variant *variant)
{
    SCOPED(buffer) spirv = {0};
    struct error ignored;
    return dump_read(&variant->files[DUMP_SPIRV], &spirv, &ignored) && spirv.size &&
           !spirv_debug_set(&spirv);
}

/* Without debug information nothing names Triton, but few others ask for this extension. */
static bool may_be_tritons(const struct diagnosis *diagnosis)
{
    static const char extension[] = "SPV_INTEL_kernel_attributes";
    SCOPED(buffer) spirv = {0};
    struct error ignored;
    return !symbol_is_sycl_kernel(diagnosis->variant->name) && !diagnosis->summary->is_python &&
           dump_read(&diagnosis->variant->files[DUMP_SPIRV], &spirv, &ignored) &&
           memmem(buffer_text(&spirv), spirv.size, extension, sizeof extension);
}

static const char *debug_cure(const struct diagnosis *diagnosis)
{
    if (symbol_is_sycl_kernel(diagnosis->variant->name))
        return "Build with -g, and with -O0 to keep every variable.";
    return diagnosis->summary->is_python
               ? "Put debug=True in the decorator of the kernel, and of each function it calls."
               : "Build with -g, and with -cl-opt-disable to keep every variable.";
}

/* False if IGC made no code for the kernel, so that no other check applies. A dump that has the
 * module's options or its binary was not pruned by hand. */
static bool check_code(struct diagnosis *diagnosis)
{
    const struct dump_variant *variant = diagnosis->variant;
    if (dump_has_code(variant) || variant->resources.is_known)
        return true;
    bool is_whole = variant->files[DUMP_BINARY].path || variant->files[DUMP_COMMAND].path ||
                    variant->files[DUMP_OPTIONS].path;
    const char *name = diagnosis->summary->name;
    add(diagnosis, "no-code", is_whole ? STAGE_IGC : STAGE_FILES,
        arena_printf(diagnosis->arena, "The entry point %s got no code: %s.", name,
                     variant->files[DUMP_BINARY].path
                         ? "IGC's input defines it, but the binary does not have it"
                         : "IGC failed before it wrote any, or those files were not kept"),
        "Look in the build log for IGC's error. If it has none, compile again with "
        "IGC_ShaderDumpEnable=1, and keep the whole folder.")
        ->function = name;
    return !is_whole;
}

/* False if the kernel was built with no debug information, so that no other check applies. */
static bool check_build(struct diagnosis *diagnosis)
{
    const struct dump_variant *variant = diagnosis->variant;
    const struct summary *summary = diagnosis->summary;
    bool has_g = has_option(summary->options, "-g"),
         has_any = summary->has_dwarf || summary->has_dbg;
    if (summary->has_lines && (has_any || has_g || !summary->options))
        return true;
    if (spirv_lacks_debug_info(variant) && may_be_tritons(diagnosis))
        add(diagnosis, "no-debug-info", STAGE_SPIRV,
            "The SPIR-V has no debug information, so there are no lines, scopes or variables.",
            "If Triton made it, unset TRITON_DISABLE_LINE_INFO. Else pass -g to the compiler that "
            "did.");
    else if (spirv_lacks_debug_info(variant) && (summary->is_python || has_g))
        add(diagnosis, "no-debug-info", front_end(diagnosis),
            "The SPIR-V has no debug information, so there are no lines, scopes or variables.",
            summary->is_python ? debug_cure(diagnosis)
                               : "Pass -g also to the compiler that makes the SPIR-V.");
    else if (summary->options && !has_g && !has_any && summary->is_python)
        add(diagnosis, "no-debug-info", STAGE_IGC,
            "IGC ran without -g, so it wrote no scopes or variables.",
            "Put debug=True in the kernel's decorator: NUMBA_DEBUGINFO=1 does not reach IGC. If "
            "NUMBA_DPEX_BUILD_KERNEL_OPTIONS is set, it must have '-g -cl-opt-disable'.");
    else if (!has_g && !has_any && (summary->options || variant->files[DUMP_ASM].path))
        add(diagnosis, "no-debug-info", summary->is_python ? STAGE_NUMBA : STAGE_IGC,
            "It was built without -g, so there are no scopes or variables.", debug_cure(diagnosis));
    else if (!summary->has_lines && (variant->files[DUMP_ASM].path || summary->has_dwarf))
        add(diagnosis, "no-debug-info", front_end(diagnosis),
            "IGC's input has no debug information for it, so there are no lines, scopes or "
            "variables.",
            summary->is_python ? debug_cure(diagnosis)
                               : "Pass -g also to the compiler that makes the SPIR-V.");
    else
        return true;
    return false;
}

/* The `.dbg` lists the functions. Each has its IR, and one that is called through the stack has its
 * vISA text too. */
static void put_missing_function_files(const struct dump_variant *variant, struct buffer *text)
{
    struct dbg_file *dbg;
    struct error ignored;
    if (!dump_read_dbg(variant, &dbg, &ignored) || !dbg)
        return;
    size_t wanted[] = {
        [DUMP_VISAASM] = dbg->object_count - 1, [DUMP_VISA_LL] = dbg->object_count - 1};
    for (size_t i = 0; i < dbg->object_count; i++)
        wanted[DUMP_VISA_LL] += dbg->objects[i].subroutine_count;
    for (enum dump_kind kind = DUMP_VISAASM; kind <= DUMP_VISA_LL; kind++)
        if (variant->files[kind].path && variant->function_files[kind].count < wanted[kind])
            buffer_printf(text, "%sthe _f<N>%s of %zu of its %zu called functions",
                          text->size ? ", " : "", dump_kind_suffix(kind),
                          wanted[kind] - variant->function_files[kind].count, wanted[kind]);
    dbg_destroy(dbg);
}

static void check_files(struct diagnosis *diagnosis)
{
    static const struct {
        enum dump_kind kind;
        bool is_for_python;
        const char *loss;
    } needed[] = {
        {DUMP_ELF, false, "IGC's own scopes, types and locations"},
        {DUMP_DBG, false, "the extent of each function, and the registers of vISA variables"},
        {DUMP_ASM, false, "IGC's listing"},
        {DUMP_VISAASM, false, "the link from the IR to registers"},
        {DUMP_VISA_LL, false, "the link from the IR to the code"},
        {DUMP_CODEGEN_LL, false, "the scopes and variables that IGC's DWARF leaves out"},
        {DUMP_SPIRV, true, "the names of functions built without debug information"},
    };
    const struct dump_variant *variant = diagnosis->variant;
    const struct summary *summary = diagnosis->summary;
    SCOPED(buffer) text = {0};
    bool is_vector = dump_module_is_vector(variant->module);
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        enum dump_kind kind = needed[i].kind;
        /* The vector compiler writes no IR that can be tied to the code. */
        if (variant->files[kind].path || (is_vector && kind >= DUMP_VISA_LL) ||
            (needed[i].is_for_python && !summary->is_python))
            continue;
        buffer_printf(&text, "%s%s (%s)", text.size ? ", " : "",
                      is_vector && kind == DUMP_DBG ? "_gen.dump" : dump_kind_suffix(kind),
                      needed[i].loss);
    }
    if (!is_vector)
        put_missing_function_files(variant, &text);
    if (text.size)
        add(diagnosis, "files-missing", STAGE_FILES,
            arena_printf(diagnosis->arena, "The dump lacks %s.", buffer_text(&text)),
            "Compile with IGC_ShaderDumpEnable=1, and keep the whole folder.");
    if (variant->files[DUMP_DAT].size && !variant->files[DUMP_ELF].path &&
        !variant->files[DUMP_ASM].path && has_option(summary->options, "-g"))
        add(diagnosis, "binary-without-dwarf", STAGE_IGC,
            "It was built with -g, but the binary has no DWARF for it. IGC 1 leaves that out of a "
            "zebin with several kernels.",
            "Use the dump's .elf, or compile the kernel alone or with IGC 2.");
}

static bool has_note(const struct model *model, enum model_note_kind kind,
                     const struct model_file *file, const char *function)
{
    for (const struct model_note *note = model->notes; note; note = note->next)
        if (note->kind == kind &&
            (function ? note->function && strcmp(note->function, function) == 0
                      : !note->file || note->file == file))
            return true;
    return false;
}

/* Python gives a name such as `<string>` to code that is in no file, so no folder has it. */
static const char *missing_source_cure(const struct diagnosis *diagnosis,
                                       const struct model_file *file, const char *usual)
{
    if (!file || file_base_name(file->path)[0] != '<')
        return usual;
    return text_starts_with(diagnosis->summary->name, "__dpex_")
               ? "Run it under 'igcdbg gdb' without --optimized, which gives a prange loop its own "
                 "file and names."
               : "Put the function in a file.";
}

static void check_sources(struct diagnosis *diagnosis)
{
    const struct model *model = diagnosis->model;
    for (size_t i = 0; i < model->file_count; i++) {
        const struct source_text *source = &diagnosis->listing->sources[i];
        const struct model_file *file = model->files[i];
        if (!source->found_at && !has_note(model, MODEL_NOTE_SOURCE_MISSING, file, NULL))
            add(diagnosis, "source-missing", STAGE_FILES,
                arena_printf(diagnosis->arena, "%s was not found%s.", file->path,
                             source->has_quotations ? "; the .asm quotes the lines with code" : ""),
                missing_source_cure(
                    diagnosis, file,
                    "Name its folder with --source DIR, or put it beside the dump."));
        else if (source->changed_line && !has_note(model, MODEL_NOTE_SOURCE_STALE, file, NULL))
            add(diagnosis, "source-changed", STAGE_FILES,
                arena_printf(diagnosis->arena, "%s has changed since it was compiled, at line %u.",
                             source->found_at, source->changed_line),
                "Compile again, or name the old version's folder with --source DIR.")
                ->line = source->changed_line;
    }
}

static void check_notes(struct diagnosis *diagnosis)
{
    static const struct {
        const char *kind;
        enum stage stage;
    } kinds[] = {
        [MODEL_NOTE_SOURCE_MISSING] = {"source-missing", STAGE_FILES},
        [MODEL_NOTE_SOURCE_STALE] = {"source-changed", STAGE_FILES},
        [MODEL_NOTE_CALL_UNTRACED] = {"call-untraced", STAGE_NUMBA},
        [MODEL_NOTE_CALLEE_NO_DEBUG] = {"callee-without-debug-info", STAGE_NUMBA},
        [MODEL_NOTE_NOT_REBUILT] = {"not-rebuilt", STAGE_FILES},
    };
    for (const struct model_note *note = diagnosis->model->notes; note; note = note->next) {
        bool is_listed = (size_t)note->kind < COUNT_OF(kinds);
        enum stage stage = is_listed ? kinds[note->kind].stage : STAGE_IGC;
        const char *cure = note->kind == MODEL_NOTE_SOURCE_MISSING
                               ? missing_source_cure(diagnosis, note->file, note->cure)
                               : note->cure;
        struct finding *finding = add(diagnosis, is_listed ? kinds[note->kind].kind : "other",
                                      stage == STAGE_NUMBA ? front_end(diagnosis) : stage,
                                      note->text, cure ? cure : NONE_KNOWN);
        finding->function = note->function;
        finding->line = note->line;
    }
}

/* Numba's entry point and IGC's built-in functions never have debug information, and are skipped.
 */
static void check_callees(struct diagnosis *diagnosis)
{
    const struct model *model = diagnosis->model;
    for (size_t i = 1; diagnosis->summary->has_dwarf && i < model->function_count; i++) {
        const struct model_scope *function = model->functions[i];
        if (function->file || text_starts_with(function->name, "__") ||
            has_note(model, MODEL_NOTE_CALLEE_NO_DEBUG, NULL, function->name))
            continue;
        add(diagnosis, "callee-without-debug-info", front_end(diagnosis),
            arena_printf(diagnosis->arena, "%s has code, but no lines or variables.",
                         function->name),
            diagnosis->summary->is_python
                ? "Put debug=True in its decorator, or set NUMBA_DEBUGINFO=1."
                : "Build it with -g.")
            ->function = function->name;
    }
}

/* Null if every setting is already as good as it gets. */
static const char *variable_cure(const struct diagnosis *diagnosis)
{
    const struct summary *summary = diagnosis->summary;
    if (summary->is_python && !diagnosis->inputs.are_in_memory)
        return arena_printf(diagnosis->arena, "Set %s=0, which keeps every variable in memory%s.",
                            is_dppy(diagnosis) ? "NUMBA_OPT" : "NUMBA_DPEX_OPT",
                            summary->is_unoptimised
                                ? ""
                                : ", and give IGC '-g -cl-opt-disable', as debug=True does");
    if (summary->is_unoptimised)
        return NULL;
    if (symbol_is_sycl_kernel(diagnosis->variant->name))
        return "Build with '-g -O0'.";
    return summary->is_python ? "Give IGC '-g -cl-opt-disable', as debug=True does."
                              : "Build with '-g -cl-opt-disable'.";
}

static enum stage stage_of(const struct diagnosis *diagnosis, const struct model_variable *variable)
{
    if (diagnosis->inputs.is_known)
        return had_value(&diagnosis->inputs, variable->name) ? STAGE_IGC : front_end(diagnosis);
    bool blames_numba = variable->reason && text_starts_with(variable->reason, "Numba");
    return blames_numba ? STAGE_NUMBA : STAGE_IGC;
}

/* Variables with the same stage, problem and cure share a finding. */
static void add_variable(struct diagnosis *diagnosis, struct finding wanted,
                         struct named_variable variable)
{
    struct finding *finding = NULL;
    FOR_EACH (known, &diagnosis->findings)
        if (wanted.problem && wanted.cure && known->stage == wanted.stage &&
            strcmp(known->problem, wanted.problem) == 0 && strcmp(known->cure, wanted.cure) == 0)
            finding = known;
    if (!finding)
        finding = add(diagnosis, wanted.kind, wanted.stage, wanted.problem, wanted.cure);
    FOR_EACH (known, &finding->variables)
        if (strcmp(known->name, variable.name) == 0 &&
            strcmp(known->function, variable.function) == 0)
            return;
    ARRAY_APPEND(diagnosis->arena, &finding->variables, variable);
}

/* Whether a whole row of the line table, below the variable's own line, lies in the range. */
static bool holds_later_line(const struct model *model, const struct model_scope *scope,
                             const struct model_variable *variable, struct model_range range)
{
    size_t row = array_seek(model->lines, model->line_count, sizeof *model->lines,
                            offsetof(struct model_line, offset), range.begin);
    for (; row + 1 < model->line_count && model->lines[row + 1].offset <= range.end; row++) {
        struct model_range code = {model->lines[row].offset, model->lines[row + 1].offset};
        if (!model->lines[row].is_not_stmt && model_scope_holds(scope, code.begin) &&
            scope_lines_in(model, scope_function(scope), code, NULL).first > variable->line)
            return true;
    }
    return false;
}

/* Whether a variable that has had a place is without one on a later line, or a part of it is. */
static bool has_gaps(const struct model *model, const struct model_scope *scope,
                     const struct model_variable *variable)
{
    uint32_t end = scope->range_count ? scope->ranges[scope->range_count - 1].end : 0;
    for (size_t i = 0; i < variable->location_count; i++) {
        const struct model_location *location = &variable->locations[i];
        struct model_range gap = {location->range.end,
                                  i + 1 < variable->location_count ? location[1].range.begin : end};
        for (size_t j = 0; j < location->piece_count; j++)
            if (!location->pieces[j].lower)
                gap.begin = location->range.begin;
        if (gap.begin < gap.end && holds_later_line(model, scope, variable, gap))
            return true;
    }
    return false;
}

static void check_variable(struct diagnosis *diagnosis, const struct model_scope *scope,
                           const struct model_variable *variable)
{
    diagnosis->has_variables = true;
    if (variable->reason && text_ends_with(variable->reason, "holds no data"))
        return;
    bool is_in_dwarf = false;
    for (size_t i = 0; i < variable->location_count; i++)
        is_in_dwarf |= variable->locations[i].evidence == EVIDENCE_DWARF;
    diagnosis->variable_count++;
    diagnosis->located_count += variable->location_count > 0;
    struct named_variable named = {variable->name, scope_function(scope)->name};
    struct finding finding = {.stage = stage_of(diagnosis, variable),
                              .cure = variable_cure(diagnosis)};
    if (has_gaps(diagnosis->model, scope, variable))
        add_variable(
            diagnosis,
            (struct finding){"variables-partial", finding.stage,
                             "These have a place on some lines only, or only parts of them "
                             "have. 'igcdbg vars' says where.",
                             .cure = finding.cure ? finding.cure : NONE_KNOWN},
            named);
    if (is_in_dwarf)
        return;
    if (!finding.cure)
        finding.cure = variable->location_count ? NONE_NEEDED : NONE_KNOWN;
    if (variable->location_count) {
        finding.kind = "variables-rebuilt";
        finding.problem = "These places come from the other files or are inferred, and not from "
                          "IGC's DWARF. 'igcdbg repair' gives them to other debuggers.";
    } else {
        finding.kind = "variables-lost";
        finding.problem =
            arena_printf(diagnosis->arena, "These have no place: %s.", variable->reason);
    }
    add_variable(diagnosis, finding, named);
}

static void note_codeless(struct diagnosis *diagnosis, const struct model_scope *function)
{
    FOR_EACH (known, &diagnosis->codeless)
        if (strcmp(*known, function->name) == 0)
            return;
    if (!scope_is_library(diagnosis->model, function) &&
        !has_note(diagnosis->model, MODEL_NOTE_CALL_UNTRACED, NULL, function->name))
        ARRAY_APPEND(diagnosis->arena, &diagnosis->codeless, function->name);
}

static void check_codeless(struct diagnosis *diagnosis)
{
    SCOPED(buffer) names = {0};
    FOR_EACH (name, &diagnosis->codeless)
        buffer_printf(&names, "%s%s", names.size ? ", " : "", *name);
    const char *cure = variable_cure(diagnosis);
    if (names.size)
        add(diagnosis, "calls-lost", STAGE_IGC,
            arena_printf(diagnosis->arena, "No code is left of a call of %s.", buffer_text(&names)),
            cure ? cure : NONE_KNOWN);
}

static void check_variables(struct diagnosis *diagnosis, const struct model_scope *scope)
{
    if (scope->kind == MODEL_SCOPE_INLINED && scope->range_count == 0)
        note_codeless(diagnosis, scope);
    for (const struct model_variable *next = scope->variables; next; next = next->next)
        if (next->role != MODEL_ROLE_GLOBAL)
            check_variable(diagnosis, scope, next);
    for (const struct model_scope *child = scope->children; child; child = child->next)
        check_variables(diagnosis, child);
}

/* A kernel such as `void empty(void) {}` rightly has no variables. */
static bool lacks_variables(const struct diagnosis *diagnosis)
{
    const struct summary *summary = diagnosis->summary;
    bool may_have_arguments = diagnosis->inputs.is_known
                                  ? diagnosis->inputs.has_arguments
                                  : !diagnosis->variant->files[DUMP_OPENCL_C].path;
    return may_have_arguments || summary->is_python || !has_option(summary->options, "-g") ||
           strstr(summary->options, "-gline-tables-only");
}

static void check_triton_scope(struct diagnosis *diagnosis, const struct model_scope *scope)
{
    static const char calls_cure[] =
        "The kernel's .ttgir from Triton's cache may, if it is beside the dump. A dump from "
        "'igcdbg run --dump-dir' always does.";
    static const char variables_cure[] =
        "Run the program under 'igcdbg gdb', which builds it so that it shows whole tensors. No "
        "option of Triton or IGC helps.";
    struct finding finding = {"no-variables", STAGE_TRITON,
                              "Triton gives lines, but no true place of any variable.",
                              .cure = variables_cure};
    if (!scope->parent && !scope->variables && !diagnosis->has_variables)
        add(diagnosis, finding.kind, finding.stage, finding.problem, finding.cure);
    diagnosis->has_variables = true;
    for (const struct model_variable *next = scope->variables; next; next = next->next) {
        diagnosis->variable_count++;
        add_variable(diagnosis, finding, (struct named_variable){next->name, scope->name});
    }
    bool is_named =
        scope->parent && !text_is(scope->name, "?") && !text_is(scope->parent->name, "?");
    if (is_named && !scope->call_line && !scope_is_library(diagnosis->model, scope->parent)) {
        const char *problem =
            arena_printf(diagnosis->arena, "The dump does not show on which line %s calls %s.",
                         scope->parent->name, scope->name);
        bool is_new = problem != NULL;
        FOR_EACH (known, &diagnosis->findings)
            is_new = is_new && strcmp(known->problem, problem) != 0;
        if (is_new)
            add(diagnosis, "call-untraced", STAGE_TRITON, problem, calls_cure)->function =
                scope->name;
    }
    for (const struct model_scope *child = scope->children; child; child = child->next)
        check_triton_scope(diagnosis, child);
}

static void check_triton(struct diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->model->function_count; i++)
        if (diagnosis->model->functions[i]->file)
            check_triton_scope(diagnosis, diagnosis->model->functions[i]);
    check_notes(diagnosis);
    check_sources(diagnosis);
    check_files(diagnosis);
}

void diagnose(struct diagnosis *diagnosis)
{
    if (!check_code(diagnosis) || !check_build(diagnosis))
        return;
    if (diagnosis->model->is_triton) {
        check_triton(diagnosis);
        return;
    }
    check_notes(diagnosis);
    check_callees(diagnosis);
    for (size_t i = 0; i < diagnosis->model->function_count; i++)
        check_variables(diagnosis, diagnosis->model->functions[i]);
    check_codeless(diagnosis);
    if (!diagnosis->has_variables && diagnosis->summary->has_dwarf && lacks_variables(diagnosis))
        add(diagnosis, "no-variables", front_end(diagnosis),
            "The DWARF has lines, but no variables.",
            diagnosis->summary->is_python ? variable_cure(diagnosis)
                                          : "Build with -g, and not with -gline-tables-only.");
    check_sources(diagnosis);
    check_files(diagnosis);
}
