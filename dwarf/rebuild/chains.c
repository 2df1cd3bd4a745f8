/* Reads the chain of calls of each stretch of code, from the IR or else from IGC's DWARF. */
#include "dwarf/rebuild/chains.h"

#include "dwarf/rebuild/types.h"
#include "igc-dump/llvm-metadata.h"

struct reader {
    struct rebuild *rebuild;
    struct chains chains;
    const struct model_scope *function; /* that is being read */
    struct chain **by_node;             /* by the number of a DILocation */
};

static const struct model_file *file_of_scope(struct rebuild *rebuild, uint32_t scope)
{
    return file_of(rebuild, metadata_link(rebuild->module, scope, "file"));
}

/* Each DILexicalBlockFile around the innermost stands for a frame of which only the file is known.
 */
static void add_outer_blocks(struct rebuild *rebuild, struct chain *chain, uint32_t scope,
                             int depth)
{
    uint32_t outer = metadata_link(rebuild->module, scope, "scope");
    if (depth > CHAIN_LIMIT || !metadata_is(rebuild->module, outer, "DILexicalBlockFile"))
        return;
    add_outer_blocks(rebuild, chain, outer, depth + 1);
    APPEND(rebuild, &chain->frames, {file_of_scope(rebuild, outer), .evidence = EVIDENCE_IR});
}

static void add_location(struct rebuild *rebuild, struct chain *chain, uint32_t node, int depth)
{
    const struct llvm_module *module = rebuild->module;
    uint32_t call = metadata_link(module, node, "inlinedAt");
    uint32_t scope = metadata_link(module, node, "scope");
    if (call != LLVM_NONE && depth <= CHAIN_LIMIT && chain->frames.count <= CHAIN_LIMIT) {
        add_location(rebuild, chain, call, depth + 1);
        add_outer_blocks(rebuild, chain, scope, 0);
    }
    APPEND(rebuild, &chain->frames,
           {file_of_scope(rebuild, scope), metadata_number(module, node, "line"),
            .site = depth ? node + 1 : 0, .evidence = EVIDENCE_IR});
}

/* Null unless it is of use. */
static struct chain *keep(struct reader *reader, const struct chain *chain)
{
    bool is_whole = chain->frames.count - 1 < CHAIN_LIMIT && chain->frames.items[0].line &&
                    ARRAY_LAST(&chain->frames)->line;
    FOR_EACH (frame, &chain->frames)
        is_whole &= frame->file != NULL;
    struct chain *kept =
        is_whole ? arena_copy(reader->rebuild->scratch, chain, sizeof *chain) : NULL;
    if (kept && APPEND(reader->rebuild, &reader->chains, kept))
        kept->function = reader->function;
    return kept;
}

static const struct chain *chain_of_value(struct reader *reader, const struct llvm_value *value)
{
    struct rebuild *rebuild = reader->rebuild;
    if (!value || !metadata_is(rebuild->module, value->location, "DILocation"))
        return NULL;
    struct chain **known = &reader->by_node[value->location];
    if (!*known && metadata_number(rebuild->module, value->location, "line")) {
        struct chain chain = {.column =
                                  metadata_number(rebuild->module, value->location, "column")};
        add_location(rebuild, &chain, value->location, 0);
        *known = keep(reader, &chain);
    }
    return *known;
}

/* Triton gives no location to a dpas or a 2-D block access. The value that makes its operand has
 * one, and may have no code of its own. */
static const struct chain *chain_before(struct reader *reader, const struct llvm_function *ir,
                                        const struct llvm_value *value)
{
    bool has_predecessor = value && value->block && value->position > value->block->begin;
    return has_predecessor ? chain_of_value(reader, &ir->values[value->position - 1]) : NULL;
}

static bool ends_alike(const struct chain *callee, const struct chain *bare)
{
    const struct chain_frame *own = &bare->frames.items[0];
    return callee && callee->frames.count > 1 &&
           callee->frames.items[callee->frames.count - 1].file == own->file &&
           callee->frames.items[callee->frames.count - 1].line == own->line;
}

/* Triton gives the code that reports a failed tl.device_assert its line, but none of its calls. The
 * test before it, or the barrier after it, has them. */
static void restore_calls(struct spans *spans)
{
    for (size_t begin = 0, end; begin < spans->count; begin = end) {
        const struct chain *own = spans->items[begin].chain;
        for (end = begin; end < spans->count && spans->items[end].chain == own;)
            end++;
        if (!own || own->frames.count > 1)
            continue;
        const struct chain *before = begin ? spans->items[begin - 1].chain : NULL,
                           *after = end < spans->count ? spans->items[end].chain : NULL;
        own = ends_alike(after, own) ? after : ends_alike(before, own) ? before : own;
        for (size_t i = begin; i < end; i++)
            spans->items[i].chain = own;
    }
}

/* Code without a line of its own goes with what is before it, and a `join` with what is after. */
static void read_from_ir(struct reader *reader, const struct machine_function *function,
                         struct spans *spans)
{
    struct rebuild *rebuild = reader->rebuild;
    const struct chain *last = NULL;
    struct model_scope *scope = function->base->scope;
    locate_builtins(rebuild, function);
    FOR_EACH_VALUE (value, function->ir)
        if (value->variable == LLVM_NONE)
            chain_of_value(reader, value);
    if (!scope->file) {
        scope->file = file_of_scope(rebuild, function->ir->subprogram);
        scope->line = metadata_number(rebuild->module, function->ir->subprogram, "line");
    }
    for (uint32_t i = function->code.begin; i < function->code.end; i++) {
        const struct instruction *instruction = &rebuild->code[i];
        const struct chain *own = instruction->offset < scope->prologue_end
                                      ? NULL
                                      : chain_of_value(reader, instruction->value);
        const struct chain *near =
            own || !last ? own : chain_before(reader, function->ir, instruction->value);
        last = near ? near : last;
        APPEND(rebuild, spans,
               {instruction->offset, last, .is_not_stmt = !own, .value = instruction->value});
    }
    restore_calls(spans);
    for (size_t i = spans->count; i-- > 1;)
        if (is_join(&rebuild->code[function->code.begin + i - 1]) && spans->items[i - 1].chain)
            spans->items[i - 1].chain = spans->items[i].chain;
}

static void add_claimed_calls(struct rebuild *rebuild, struct chain *chain,
                              const struct model_scope *scope)
{
    if (!scope || !scope->parent)
        return;
    add_claimed_calls(rebuild, chain, scope->parent);
    if (scope->kind == MODEL_SCOPE_INLINED)
        APPEND(rebuild, &chain->frames,
               {scope->call_file, scope->call_line, .evidence = EVIDENCE_DWARF});
}

/* IGC's DWARF has each `inlinedAt` as a call of the kernel itself, and none of the blocks. */
static void read_from_dwarf(struct reader *reader, const struct function *function,
                            struct spans *spans)
{
    struct rebuild *rebuild = reader->rebuild;
    const struct model *model = rebuild->model;
    for (const struct model_line *row = model->lines; row < model->lines + model->line_count;
         row++) {
        if (row->offset < function->range.begin || row->offset >= function->range.end)
            continue;
        struct chain chain = {.column = row->column};
        add_claimed_calls(rebuild, &chain, model_scope_within(function->scope, row->offset));
        chain.may_lack_frames = chain.frames.count == 1;
        APPEND(rebuild, &chain.frames, {row->file, row->line, .evidence = EVIDENCE_DWARF});
        bool is_prologue = row->offset < function->scope->prologue_end;
        APPEND(rebuild, spans, {row->offset, .chain = is_prologue ? NULL : keep(reader, &chain)});
    }
}

/* Null if it has no IR. */
static const struct machine_function *find_ir(const struct rebuild *rebuild,
                                              const struct function *function)
{
    FOR_EACH (other, &rebuild->functions)
        if ((*other)->base == function)
            return *other;
    return NULL;
}

static void read_spans(struct reader *reader, const struct function *function, struct spans *spans)
{
    const struct machine_function *with_ir = find_ir(reader->rebuild, function);
    reader->function = function->scope;
    if (with_ir)
        read_from_ir(reader, with_ir, spans);
    else
        read_from_dwarf(reader, function, spans);
    APPEND(reader->rebuild, spans, {.offset = function->range.end});
}

ARRAY_STRUCT(table, struct model_line);

static void add_rows(struct rebuild *rebuild, struct table *table, struct model_scope *function,
                     const struct spans *spans)
{
    /* A debugger would stop again at each further row of a line. */
    bool has_begun = false, keeps_columns = rebuild->sources->shows_library;
    FOR_EACH (span, spans) {
        struct model_line row = {span->offset, span->file, span->line,
                                 span->chain ? span->chain->column : 0,
                                 .is_not_stmt = span->is_not_stmt && span->chain};
        if (span->chain && !span->is_not_stmt && !has_begun) {
            function->prologue_end = span->offset;
            has_begun = true;
        }
        struct model_line *last = ARRAY_LAST(table);
        if (last && last->offset == row.offset)
            *last = row;
        else if (!last || last->file != row.file || last->line != row.line ||
                 (keeps_columns && last->column != row.column) ||
                 last->is_not_stmt != row.is_not_stmt || span == spans->items ||
                 span->scope != span[-1].scope || span->offset == function->prologue_end)
            ARRAY_APPEND(&rebuild->model->arena, table, row);
    }
}

void rebuild_from_chains(struct rebuild *rebuild)
{
    struct builder *builder = rebuild->builder;
    size_t node_count = rebuild->module ? rebuild->module->metadata.count : 0;
    struct reader reader = {rebuild, .by_node = NEW_ARRAY(rebuild, struct chain *, node_count + 1)};
    struct spans *spans = NEW_ARRAY(rebuild, struct spans, builder->functions.count);
    for (size_t i = 0; i < builder->functions.count && !has_failed(rebuild); i++)
        read_spans(&reader, &builder->functions.items[i], &spans[i]);
    if (!has_failed(rebuild))
        complete_chains(rebuild, &reader.chains);
    struct table table = {0};
    for (size_t i = 0; i < builder->functions.count && !has_failed(rebuild); i++) {
        const struct machine_function *with_ir = find_ir(rebuild, &builder->functions.items[i]);
        if (with_ir)
            choose_calls(rebuild, with_ir->ir, &spans[i], reader.by_node);
        find_chain_scopes(rebuild, &builder->functions.items[i], &spans[i]);
        mark_moved_spans(rebuild, &spans[i]);
        if (has_failed(rebuild))
            break;
        publish_chain_ranges(rebuild, &spans[i]);
        add_rows(rebuild, &table, builder->functions.items[i].scope, &spans[i]);
    }
    rebuild->model->lines = table.items;
    rebuild->model->line_count = table.count;
}
