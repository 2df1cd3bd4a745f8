/* Finds the source files. A Python source that has changed since the dump was made is refused. */
#include "dwarf/rebuild/sources.h"

#include <string.h>

#include "base/text.h"
#include "dwarf/rebuild/types.h"
#include "igc-dump/llvm-metadata.h"

enum {
    SOURCE_SIZE_LIMIT = 64 << 20
};

struct source_file {
    const struct model_file *file;
    const struct source *source; /* null if it is missing or stale */
};

static bool is_same_text(const char *quoted, const char *line)
{
    for (;; quoted++, line++) {
        quoted += strspn(quoted, " \t\f");
        line += strspn(line, " \t\f");
        if (!*quoted || *quoted != *line)
            return !*quoted && (!*line || *line == '\r' || *line == '\n');
    }
}

/* IGC's listing quotes the source, if it could read it. Like the other checks, this returns a line
 * that differs, or 0. */
static uint32_t check_quotes(const struct rebuild *rebuild, const struct model_file *file,
                             const struct source *source)
{
    const struct asm_text *listing = rebuild->sources->listing;
    const char *last = NULL;
    if (!listing)
        return 0;
    FOR_EACH (instruction, &listing->instructions) {
        /* In the code that loads the payload, IGC can quote a line under the wrong file's name. */
        uint32_t line = instruction->offset < listing->payload_end ? 0 : instruction->line;
        if (!instruction->source || instruction->source == last || !line || !instruction->file ||
            strcmp(instruction->file, file->path) != 0)
            continue;
        last = instruction->source;
        if (line > source->lines.count || !is_same_text(last, source->lines.items[line - 1].text))
            return line;
    }
    return 0;
}

/* Numba declares a variable's first version on the line that assigns it, or on the `return` of an
 * inlined call. */
static bool is_declared_rightly(const struct source *source, const struct source_function *function,
                                const char *name, uint32_t line)
{
    if (strchr(name, '$') || strstr(name, "_v") || numba_language.is_temporary(name, NULL))
        return true;
    /* A closure that is never called stays a variable. */
    bool is_bound = source_is_local(function, name);
    for (size_t i = 0; !is_bound && i < function->assignments.count; i++)
        is_bound = strcmp(function->assignments.items[i].name, name) == 0;
    if (!is_bound)
        return false;
    if (line < function->body_line || source_function_at(source, line) != function)
        return true;
    const struct source_line *own = source_line_at(source, line);
    /* Inside a nested block, Numba may lower the variable's `del` before its assignment, and
     * declare it there. */
    if (own && own->is_nested)
        return true;
    FOR_EACH (assignment, &function->assignments)
        if (assignment->first_line <= line && line <= assignment->last_line &&
            strcmp(assignment->name, name) == 0)
            return true;
    return false;
}

static uint32_t check_metadata(struct rebuild *rebuild, const struct model_file *file,
                               const struct source *source)
{
    const struct llvm_module *module = rebuild->module;
    for (uint32_t node = 0; rebuild->metadata && node < module->metadata.count; node++) {
        bool is_variable = metadata_is(module, node, "DILocalVariable");
        uint32_t subprogram = is_variable ? metadata_link(module, node, "scope") : node;
        if (!metadata_is(module, subprogram, "DISubprogram") ||
            file_of(rebuild, metadata_link(module, subprogram, "file")) != file)
            continue;
        const char *name = builder_function_name(
            rebuild->builder, metadata_string(module, subprogram, "name", rebuild->scratch));
        uint32_t line = metadata_number(module, subprogram, "line");
        const struct source_function *function = source_find_function(source, name, line);
        if (!function && name && *name != '<')
            return line ? line : 1;
        name = is_variable ? metadata_string(module, node, "name", rebuild->scratch) : NULL;
        line = metadata_number(module, node, "line");
        if (function && name && !is_declared_rightly(source, function, name, line))
            return line ? line : 1;
    }
    return 0;
}

static uint32_t check_functions(const struct rebuild *rebuild, const struct model_file *file,
                                const struct source *source)
{
    FOR_EACH (function, &rebuild->builder->functions) {
        const struct model_scope *scope = function->scope;
        if (scope->file == file && scope->line && *scope->name != '<' &&
            !source_find_function(source, scope->name, scope->line))
            return scope->line;
    }
    return 0;
}

/* Null if it cannot be read. */
static const struct source *parse(struct rebuild *rebuild, const struct dump_file *file,
                                  struct arena *arena)
{
    SCOPED(buffer) contents = {0};
    struct error ignored;
    const char *text =
        file->path && dump_read(file, &contents, &ignored) && contents.size < SOURCE_SIZE_LIMIT
            ? arena_strdup(arena, buffer_text(&contents))
            : NULL;
    struct source *source = text ? ARENA_NEW(arena, struct source) : NULL;
    if (source)
        rebuild->language->read_source(text, arena, source);
    return arena->failed ? NULL : source;
}

static const struct source *read_source(struct rebuild *rebuild, const char *path)
{
    struct parsed_sources *parsed = rebuild->sources->parsed;
    if (!path)
        return NULL;
    FOR_EACH (known, &parsed->files)
        if (known->language == rebuild->language && strcmp(known->path, path) == 0)
            return known->source;
    const struct source *source = parse(rebuild, &(struct dump_file){.path = path}, &parsed->arena);
    const char *copy = arena_strdup(&parsed->arena, path);
    if (copy)
        ARRAY_APPEND(&parsed->arena, &parsed->files, {copy, rebuild->language, source});
    rebuild->scratch->failed |= parsed->arena.failed;
    return source;
}

static const struct source *read_copy(struct rebuild *rebuild, const struct dump_file *copy)
{
    struct program_files *program = rebuild->sources->program;
    if (!program->has_read_copy)
        program->copy = parse(rebuild, copy, &program->arena);
    program->has_read_copy = true;
    rebuild->scratch->failed |= program->arena.failed;
    return program->copy;
}

const struct source *read_source_at(struct rebuild *rebuild, const char *recorded_path)
{
    return read_source(
        rebuild, dump_find_source(rebuild->sources->variant, recorded_path, rebuild->scratch));
}

const struct source *read_checked_source(struct rebuild *rebuild, const struct model_file *file,
                                         const struct source_check *check)
{
    if (!file || !rebuild->sources->variant)
        return NULL;
    struct arena *arena = &rebuild->model->arena;
    const char *path = dump_find_source(rebuild->sources->variant, file->path, rebuild->scratch);
    const struct source *source = read_source(rebuild, path);
    if (!source) {
        add_note(rebuild, (struct model_note){
                              .kind = MODEL_NOTE_SOURCE_MISSING,
                              .file = file,
                              .text = arena_printf(arena, "the source %s was not found, so %s",
                                                   file->path, check->loss),
                              .cure = "name its folder with --source, or put it beside the dump"});
        return NULL;
    }
    uint32_t line;
    if (!(line = check->find_misfit(check->context, file, source)) &&
        !(line = check_quotes(rebuild, file, source)))
        return source;
    add_note(rebuild, (struct model_note){
                          .kind = MODEL_NOTE_SOURCE_STALE,
                          .file = file,
                          .line = line,
                          .text = arena_printf(arena,
                                               "the source %s no longer matches the dump at line "
                                               "%u: it has changed, and was not used",
                                               path, line),
                          .cure = "dump the kernel again, or name the folder of the old source "
                                  "with --source"});
    return NULL;
}

static uint32_t find_misfit(void *context, const struct model_file *file,
                            const struct source *source)
{
    uint32_t line = check_functions(context, file, source);
    /* A quotation that differs is nearer to the change than a declaration that has moved. */
    line = line ? line : check_quotes(context, file, source);
    return line ? line : check_metadata(context, file, source);
}

static const struct source *load_source(struct rebuild *rebuild, const struct model_file *file)
{
    if (rebuild->language->is_library_file && rebuild->language->is_library_file(file->path))
        return NULL;
    struct source_check check = {find_misfit, rebuild,
                                 "closures have no call lines and fewer values are shown"};
    return read_checked_source(rebuild, file, &check);
}

/* A null file stands for the dump's copy of what was compiled. Any other is read only if that copy
 * or its name shows that it is OpenCL C, and not C++. */
static const struct source *load_declared(struct rebuild *rebuild, const struct model_file *file)
{
    const struct dump_file *copy = &rebuild->sources->variant->files[DUMP_OPENCL_C];
    if (!file)
        return read_copy(rebuild, copy);
    return copy->path || text_ends_with(file->path, ".cl") ? read_source_at(rebuild, file->path)
                                                           : NULL;
}

static const struct source *find_source(struct rebuild *rebuild, const struct model_file *file)
{
    FOR_EACH (known, &rebuild->source_files)
        if (known->file == file)
            return known->source;
    const struct source *source =
        (rebuild->language->is_declared ? load_declared : load_source)(rebuild, file);
    APPEND(rebuild, &rebuild->source_files, {file, source});
    return source;
}

static bool attach_from(struct rebuild *rebuild, struct instance *instance,
                        const struct model_file *file)
{
    const struct model_scope *scope = instance->scope;
    const struct source *source = find_source(rebuild, file);
    instance->definition = source ? source_find_function(source, scope->name, scope->line) : NULL;
    instance->source = instance->definition ? source : NULL;
    return instance->definition;
}

void attach_source(struct rebuild *rebuild, struct instance *instance)
{
    bool is_declared = rebuild->language->is_declared;
    if (!instance->scope->file || !rebuild->sources->variant ||
        (instance->function && instance->function->is_kept) ||
        (is_declared && rebuild->sources->listing->header.is_unoptimised))
        return;
    if (!is_declared || !attach_from(rebuild, instance, NULL))
        attach_from(rebuild, instance, instance->scope->file);
}
