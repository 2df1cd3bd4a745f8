/* Names the frames of each chain from the source, and fills in the calls that the IR has lost.
 * Those come from MLIR, or else from the paths of calls that the source allows. A frame gets only
 * what all paths agree on. */
#include "base/file.h"
#include "base/text.h"
#include "dwarf/rebuild/chains.h"
#include "dwarf/rebuild/sources.h"
#include "igc-dump/mlir-locations.h"

enum {
    SEARCH_LIMIT = 1 << 16, /* pairs of a call and a function that are tried for one chain */
    LOST_FRAME_LIMIT = 4,   /* that are looked for where not even their number is known */
};

struct known_file {
    const struct model_file *file;
    const struct source *source; /* null if it is missing or has changed */
};

struct completer {
    struct rebuild *rebuild;
    const struct nameless_calls *rules;
    const struct chains *chains;
    ARRAY(struct known_file) files;
    bool has_read_mlir;
    struct mlir_chains mlir;
};

/* The paths through the frames whose line is not known. */
struct search {
    struct completer *completer;
    const struct chain *chain;
    struct chain_frame path[CHAIN_LIMIT + LOST_FRAME_LIMIT];
    struct chain_frame agreed[CHAIN_LIMIT + LOST_FRAME_LIMIT];
    size_t path_count, steps;
};

static const struct source *source_of(const struct completer *completer,
                                      const struct model_file *file)
{
    FOR_EACH (known, &completer->files)
        if (known->file == file)
            return known->source;
    return NULL;
}

static const struct source_function *definition_at(const struct completer *completer,
                                                   const struct model_file *file, uint32_t line)
{
    const struct source *source = source_of(completer, file);
    return source ? source_function_at(source, line) : NULL;
}

/* The machine's functions must be defined where the DWARF says, and all code must be on a statement
 * of some function. */
static uint32_t find_misfit(void *context, const struct model_file *file,
                            const struct source *source)
{
    const struct completer *completer = context;
    FOR_EACH (function, &completer->rebuild->builder->functions) {
        const struct model_scope *scope = function->scope;
        const struct source_function *definition = source_function_at(source, scope->line);
        if (scope->file == file && scope->line &&
            (!definition || scope->line > definition->line ||
             !completer->rules->may_have_symbol(
                 source, definition, scope->linkage_name ? scope->linkage_name : scope->name)))
            return scope->line;
    }
    FOR_EACH (chain, completer->chains)
        FOR_EACH (frame, &(*chain)->frames)
            if (frame->file == file && frame->line &&
                (!source_function_at(source, frame->line) || !source_line_at(source, frame->line)))
                return frame->line;
    return 0;
}

static void read_file(struct completer *completer, const struct model_file *file)
{
    FOR_EACH (known, &completer->files)
        if (known->file == file)
            return;
    struct source_check check = {find_misfit, completer, "its functions have no names"};
    APPEND(completer->rebuild, &completer->files,
           {file, read_checked_source(completer->rebuild, file, &check)});
}

static void read_mlir(struct completer *completer)
{
    struct rebuild *rebuild = completer->rebuild;
    const char *kernel = rebuild->model->name;
    const char *header = arena_printf(rebuild->scratch, " @%s(", kernel);
    completer->has_read_mlir = true;
    for (const char *const *suffix = completer->rules->mlir_suffixes;
         *suffix && header && rebuild->sources->variant && !completer->mlir.count; suffix++) {
        const char *name = arena_printf(rebuild->scratch, "/%s%s", kernel, *suffix);
        const char *path =
            name ? dump_find_source(rebuild->sources->variant, name, rebuild->scratch) : NULL;
        SCOPED(buffer) text = {0};
        struct error ignored;
        if (path && file_read(path, &text, &ignored) && strstr(buffer_text(&text), header))
            completer->mlir = mlir_read_chains((char *)text.data, rebuild->scratch);
    }
}

static uint32_t statement_of(const struct completer *completer, const struct chain_frame *frame)
{
    const struct source_line *line = source_line_at(source_of(completer, frame->file), frame->line);
    return line ? line->first_line : 0;
}

static void add_choice(const struct completer *completer, struct chain_frame *agreed,
                       const struct chain_frame *frame)
{
    FOR_EACH (known, &agreed->choices)
        if (known->line == frame->line)
            return;
    APPEND(completer->rebuild, &agreed->choices, {frame->line, statement_of(completer, frame)});
}

static void agree_on_path(struct search *search)
{
    for (size_t i = 0; i < search->chain->frames.count; i++) {
        const struct chain_frame *frame = &search->path[i];
        struct chain_frame *agreed = &search->agreed[i];
        if (search->path_count == 0)
            *agreed = *frame;
        add_choice(search->completer, agreed, frame);
        agreed->line = agreed->line == frame->line ? frame->line : 0;
        agreed->file = agreed->file == frame->file ? frame->file : NULL;
        agreed->definition = agreed->definition == frame->definition ? frame->definition : NULL;
    }
    search->path_count++;
}

static bool fits_mlir(const struct chain *chain, const struct mlir_chain *positions)
{
    if (positions->count != chain->frames.count ||
        (chain->column && chain->column != positions->items[positions->count - 1].column))
        return false;
    for (size_t i = 0; i < positions->count; i++) {
        const struct chain_frame *frame = &chain->frames.items[i];
        if ((frame->line && frame->line != positions->items[i].line) ||
            (frame->file && strcmp(frame->file->path, positions->items[i].file) != 0))
            return false;
    }
    return true;
}

static void search_mlir(struct search *search)
{
    struct completer *completer = search->completer;
    if (!completer->has_read_mlir)
        read_mlir(completer);
    FOR_EACH (positions, &completer->mlir) {
        if (!fits_mlir(search->chain, positions))
            continue;
        for (size_t i = 0; i < positions->count; i++) {
            struct chain_frame *frame = &search->path[i];
            *frame = search->chain->frames.items[i];
            if (!frame->file)
                read_file(completer, frame->file = builder_file(completer->rebuild->builder,
                                                                positions->items[i].file));
            frame->line = positions->items[i].line;
            frame->definition = definition_at(completer, frame->file, frame->line);
        }
        agree_on_path(search);
    }
}

static bool is_defined(const struct completer *completer, const char *name)
{
    FOR_EACH (known, &completer->files)
        for (size_t i = 0; known->source && i < known->source->functions.count; i++)
            if (strcmp(known->source->functions.items[i]->name, name) == 0)
                return true;
    return false;
}

/* Whether its name does not tell what it calls: it is a parameter or another name for a function,
 * or it is passed a function. */
static bool is_indirect(const struct completer *completer, const struct source_function *caller,
                        const struct source_call *call)
{
    return completer->rules->calls_its_argument(call->name) ||
           (!call->is_method &&
            (source_is_local(caller, call->name) ||
             !(is_defined(completer, call->name) || completer->rules->is_builtin(call->name))));
}

/* A call over several lines may have any of them. */
static bool is_in_statement(const struct source *source, const struct source_call *call,
                            uint32_t line)
{
    const struct source_line *own = source_line_at(source, call->line),
                             *other = source_line_at(source, line);
    return own && other && own->first_line == other->first_line;
}

static void search_from(struct search *search, size_t level);

static void try_callee(struct search *search, size_t level, const struct source_call *call,
                       const struct known_file *known, const struct source_function *callee)
{
    const struct chain_frame *wanted = &search->chain->frames.items[level + 1];
    const struct source_function *caller = search->path[level].definition;
    if ((wanted->line && wanted->definition != callee) || !callee->is_decorated ||
        ++search->steps > SEARCH_LIMIT)
        return;
    /* Where even the number of frames is open, an indirect call would fit every path. */
    if (strcmp(call->name, callee->name) != 0 &&
        (search->chain->may_lack_frames || !is_indirect(search->completer, caller, call)))
        return;
    search->path[level + 1] = *wanted;
    search->path[level + 1].file = known->file;
    search->path[level + 1].definition = callee;
    search_from(search, level + 1);
}

/* The path has its function at that level. */
static void search_from(struct search *search, size_t level)
{
    const struct chain *chain = search->chain;
    if (level + 1 == chain->frames.count) {
        agree_on_path(search);
        return;
    }
    struct chain_frame *frame = &search->path[level];
    const struct source *source = source_of(search->completer, frame->file);
    const struct model_file *next_file = chain->frames.items[level + 1].file;
    uint32_t known_line = chain->frames.items[level].line;
    FOR_EACH (call, &frame->definition->calls) {
        if (known_line && !is_in_statement(source, call, known_line))
            continue;
        frame->line = known_line ? known_line : call->line;
        FOR_EACH (known, &search->completer->files) {
            if (next_file && known->file != next_file)
                continue;
            for (size_t i = 0; known->source && i < known->source->functions.count; i++)
                try_callee(search, level, call, known, known->source->functions.items[i]);
        }
    }
}

/* Without the callee's source, any call of the caller may lead to it. */
static size_t count_readable(const struct completer *completer, const struct chain *chain)
{
    size_t count = 0;
    while (count < chain->frames.count && (!chain->frames.items[count].file ||
                                           source_of(completer, chain->frames.items[count].file)))
        count++;
    return count;
}

/* Gives the frames what the paths agree on. False if there is no path. */
static bool complete(struct completer *completer, struct chain *chain)
{
    struct search search = {.completer = completer, .chain = chain};
    search_mlir(&search);
    enum evidence evidence = search.path_count ? EVIDENCE_IR : EVIDENCE_INFERRED;
    struct chain readable = *chain;
    search.path[0] = chain->frames.items[0];
    if (!search.path_count && search.path[0].definition) {
        readable.frames.count = count_readable(completer, chain);
        search.chain = &readable;
        search_from(&search, 0);
    }
    if (!search.path_count || search.steps > SEARCH_LIMIT)
        return false;
    for (size_t i = 0; i + 1 < chain->frames.count && i < readable.frames.count; i++) {
        struct chain_frame *frame = &chain->frames.items[i];
        if (frame->line)
            continue;
        *frame = search.agreed[i];
        frame->evidence = evidence;
        if (frame->line)
            frame[1].evidence = evidence;
    }
    return true;
}

/* Takes the one number of lost frames for which there is a path. */
static void find_lost_frames(struct completer *completer, struct chain *chain)
{
    struct chain found = {0};
    size_t found_count = 0;
    for (size_t lost = 0; lost <= LOST_FRAME_LIMIT; lost++) {
        struct chain longer = {
            .function = chain->function, .column = chain->column, .may_lack_frames = true};
        APPEND(completer->rebuild, &longer.frames, chain->frames.items[0]);
        for (size_t i = 0; i < lost; i++)
            APPEND(completer->rebuild, &longer.frames, {0});
        APPEND(completer->rebuild, &longer.frames, chain->frames.items[1]);
        if (!has_failed(completer->rebuild) && source_of(completer, chain->frames.items[1].file) &&
            complete(completer, &longer)) {
            found = longer;
            found_count++;
        }
    }
    if (found_count == 1)
        *chain = found;
    else
        chain->frames.items[1].evidence = EVIDENCE_INFERRED;
}

/* A callee whose source is missing has the name of the only call in its caller's statement. */
static const char *name_from_call(const struct completer *completer,
                                  const struct chain_frame *caller)
{
    const struct source_call *only = NULL;
    if (!caller->definition || !caller->line)
        return NULL;
    FOR_EACH (call, &caller->definition->calls) {
        if (!is_in_statement(source_of(completer, caller->file), call, caller->line))
            continue;
        if (only && strcmp(only->name, call->name) != 0)
            return NULL;
        only = call;
    }
    return only && !completer->rules->calls_its_argument(only->name) &&
                   !source_is_local(caller->definition, only->name)
               ? only->name
               : NULL;
}

/* For code that has no calls, though its line is in another function than that of the machine code.
 */
static void add_lost_caller(struct completer *completer, struct chain *chain)
{
    const struct model_scope *function = chain->function;
    struct chain_frame own = chain->frames.items[0],
                       caller = {function->file, .definition = definition_at(
                                                     completer, function->file, function->line)};
    if (!own.definition || !caller.definition || own.definition == caller.definition ||
        !APPEND(completer->rebuild, &chain->frames, own))
        return;
    chain->frames.items[0] = caller;
    chain->may_lack_frames = true;
}

static void complete_chain(struct completer *completer, struct chain *chain)
{
    bool has_gaps = false;
    FOR_EACH (frame, &chain->frames) {
        frame->definition = definition_at(completer, frame->file, frame->line);
        has_gaps |= !frame->line;
    }
    if (chain->frames.count == 1)
        add_lost_caller(completer, chain);
    if (chain->may_lack_frames)
        find_lost_frames(completer, chain);
    else if (has_gaps)
        complete(completer, chain);
    for (size_t i = 1; i < chain->frames.count; i++) {
        struct chain_frame *frame = &chain->frames.items[i];
        frame->statement = statement_of(completer, frame);
        if (frame->definition)
            frame->name = frame->definition->name;
        else if (!chain->may_lack_frames && (frame->name = name_from_call(completer, frame - 1)))
            frame->evidence = EVIDENCE_INFERRED;
    }
}

void complete_chains(struct rebuild *rebuild, const struct chains *chains)
{
    struct completer completer = {rebuild, rebuild->language->nameless_calls, .chains = chains};
    FOR_EACH (chain, chains)
        FOR_EACH (frame, &(*chain)->frames)
            read_file(&completer, frame->file);
    FOR_EACH (chain, chains)
        complete_chain(&completer, *chain);
    FOR_EACH (function, &rebuild->builder->functions) {
        struct model_scope *scope = function->scope;
        const struct source_function *definition =
            definition_at(&completer, scope->file, scope->line);
        const char *name = definition ? builder_text(rebuild->builder, definition->name) : NULL;
        scope->name = name ? name : scope->name;
    }
}
