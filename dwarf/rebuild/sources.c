/* Finds the source files. A Python source that has changed since the dump was made is refused. */
#include "dwarf/rebuild/sources.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "dwarf/language/library.h"
#include "dwarf/rebuild/types.h"
#include "igc-dump/llvm-metadata.h"

enum {
    SOURCE_SIZE_LIMIT = 64 << 20
};

struct source_file {
    const struct model_file *file;
    const struct python_source *source; /* null if it is missing or stale */
    const struct c_source *c_source;    /* likewise */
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
                             const struct python_source *source)
{
    const char *last = NULL;
    FOR_EACH (instruction, &rebuild->sources->listing->instructions) {
        uint32_t line = instruction->line;
        if (!instruction->source || instruction->source == last || !line || !instruction->file ||
            strcmp(instruction->file, file->path) != 0)
            continue;
        last = instruction->source;
        if (line > source->lines.count || !is_same_text(last, source->lines.items[line - 1].text))
            return line;
    }
    return 0;
}

static const struct python_function *definition_at(const struct python_source *source,
                                                   const char *name, uint32_t line)
{
    const struct python_function *function = python_function_at(source, line);
    return function && name && line <= function->statement->line &&
                   strcmp(function->name, name) == 0
               ? function
               : NULL;
}

/* Numba declares a variable's first version on the line that assigns it, or on the `return` of an
 * inlined call. */
static bool is_declared_rightly(const struct python_source *source,
                                const struct python_function *function, const char *name,
                                uint32_t line)
{
    if (strchr(name, '$') || strstr(name, "_v") || is_temporary(name))
        return true;
    if (!python_is_local(function, name))
        return false;
    if (line < function->body_line || python_function_at(source, line) != function)
        return true;
    const struct python_statement *statement = python_statement_at(source, line);
    FOR_EACH (assignment, &function->assignments)
        if (assignment->statement == statement && strcmp(assignment->name, name) == 0)
            return true;
    /* Inside a nested block, Numba may lower the variable's `del` before its assignment, and
     * declare it there. */
    return statement && statement->line > function->body_line &&
           statement->parent != function->statement;
}

static uint32_t check_metadata(struct rebuild *rebuild, const struct model_file *file,
                               const struct python_source *source)
{
    const struct llvm_module *module = rebuild->module;
    for (uint32_t node = 0; rebuild->metadata && node < module->metadata.count; node++) {
        bool is_variable = metadata_is(module, node, "DILocalVariable");
        uint32_t subprogram = is_variable ? metadata_link(module, node, "scope") : node;
        if (!metadata_is(module, subprogram, "DISubprogram") ||
            file_of(rebuild, metadata_link(module, subprogram, "file")) != file)
            continue;
        const char *name = metadata_string(module, subprogram, "name", rebuild->scratch);
        uint32_t line = metadata_number(module, subprogram, "line");
        const struct python_function *function = definition_at(source, name, line);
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
                                const struct python_source *source)
{
    FOR_EACH (function, &rebuild->builder->functions) {
        const struct model_scope *scope = function->scope;
        if (scope->file == file && scope->line && *scope->name != '<' &&
            !definition_at(source, scope->name, scope->line))
            return scope->line;
    }
    return 0;
}

static const char *read_text(struct rebuild *rebuild, const struct dump_file *file)
{
    SCOPED(buffer) contents = {0};
    struct error ignored;
    return file->path && dump_read(file, &contents, &ignored) && contents.size < SOURCE_SIZE_LIMIT
               ? arena_strdup(rebuild->scratch, buffer_text(&contents))
               : NULL;
}

static const struct python_source *read_source(struct rebuild *rebuild, const char *path)
{
    const char *text = read_text(rebuild, &(struct dump_file){.path = path});
    struct python_source *source = text ? NEW(rebuild, struct python_source) : NULL;
    if (source)
        python_parse(text, rebuild->scratch, source);
    return has_failed(rebuild) ? NULL : source;
}

const struct python_source *read_source_at(struct rebuild *rebuild, const char *recorded_path)
{
    return read_source(
        rebuild, dump_find_source(rebuild->sources->variant, recorded_path, rebuild->scratch));
}

static const struct python_source *load_source(struct rebuild *rebuild,
                                               const struct model_file *file)
{
    if (is_library_file(file->path))
        return NULL;
    struct arena *arena = &rebuild->model->arena;
    const char *path = dump_find_source(rebuild->sources->variant, file->path, rebuild->scratch);
    const struct python_source *source = read_source(rebuild, path);
    if (!source) {
        add_note(rebuild,
                 (struct model_note){
                     .kind = MODEL_NOTE_SOURCE_MISSING,
                     .file = file,
                     .text = arena_printf(arena,
                                          "the source %s was not found, so closures have no "
                                          "call lines and fewer values are shown",
                                          file->path),
                     .cure = "name its folder with --source, or put it beside the dump"});
        return NULL;
    }
    uint32_t line;
    if (!(line = check_functions(rebuild, file, source)) &&
        !(line = check_quotes(rebuild, file, source)) &&
        !(line = check_metadata(rebuild, file, source)))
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

static const struct python_source *find_source(struct rebuild *rebuild,
                                               const struct model_file *file)
{
    if (!file || !rebuild->model->is_python || !rebuild->sources->variant)
        return NULL;
    FOR_EACH (known, &rebuild->source_files)
        if (known->file == file)
            return known->source;
    const struct python_source *source = load_source(rebuild, file);
    APPEND(rebuild, &rebuild->source_files, {file, source, NULL});
    return source;
}

const struct c_source *find_c_source(struct rebuild *rebuild, const struct model_file *file)
{
    const struct dump_variant *variant = rebuild->sources->variant;
    if (!file || !variant)
        return NULL;
    FOR_EACH (known, &rebuild->source_files)
        if (known->file == file)
            return known->c_source;
    /* The dump's copy is what was compiled. It is of no use if `#line` has shifted its lines, or if
     * it only includes the real file. */
    const char *text = file == rebuild->builder->functions.items->scope->file
                           ? read_text(rebuild, &variant->files[DUMP_OPENCL_C])
                           : NULL;
    if (!text || !*text || strstr(text, "#line") ||
        (strstr(text, "#include") && !strchr(text, '{')))
        text = read_text(rebuild, &(struct dump_file){.path = dump_find_source(variant, file->path,
                                                                               rebuild->scratch)});
    struct c_source *source = text ? NEW(rebuild, struct c_source) : NULL;
    if (source)
        c_parse(text, rebuild->scratch, source);
    APPEND(rebuild, &rebuild->source_files, {file, NULL, source});
    return source;
}

void attach_source(struct rebuild *rebuild, struct instance *instance)
{
    const struct model_scope *scope = instance->scope;
    const struct python_source *source =
        instance->function->is_kept ? NULL : find_source(rebuild, scope->file);
    instance->definition = source ? definition_at(source, scope->name, scope->line) : NULL;
    instance->source = instance->definition ? source : NULL;
}

bool is_temporary(const char *name)
{
    return *name == '$' || *name == '.' || text_starts_with(name, "__ocl_dbg_") ||
           (text_starts_with(name, "bool") && isdigit((unsigned char)name[strlen("bool")]));
}
