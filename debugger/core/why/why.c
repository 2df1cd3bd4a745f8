#include "debugger/core/why/why.h"

#include <inttypes.h>

#include "base/file.h"
#include "debugger/core/expression/expression.h"
#include "debugger/core/expression/number-text.h"
#include "debugger/core/why/inputs.h"
#include "debugger/core/work-item.h"

enum {
    /* Levels below the first line. */
    DEPTH_LIMIT = 5,
    /* Sources of the first line, and of any other. */
    FIRST_WIDTH = 8,
    LATER_WIDTH = 5,
    /* Those that are shown if there are more, as in a sum. */
    SAMPLE_WIDTH = 3,
    /* After so many lines, no more sources are added. */
    LINE_LIMIT = 32,
    /* Stretches of history that one answer may trace. */
    STRETCH_LIMIT = 16,
};

/* One line of the answer. */
struct node {
    const char *name, *value;
    /* Who wrote it; NULL until that is known. */
    const char *origin;
    /* The text of the line that it names, or NULL. */
    const char *quote;
    struct source_line line;
    /* Where and when it had that value. */
    struct storage storage;
    size_t size;
    struct moment moment;
    bool is_parameter;
    /* What is computed once for a whole thread is told of this work item, if it took part. */
    struct lane reader;
    unsigned depth;
    /* In the present trace, if that has its write. */
    uint32_t writer;
    struct node *children, *next;
    /* Follows its children. */
    const char *footnote;
};

struct inquiry {
    const struct history *history;
    struct arena arena;
    /* In the order in which they were made, so nearer ones get their sources first. */
    ARRAY(struct node *) nodes;
    unsigned stretch_count;
};

/* The work on one trace. */
struct chapter {
    struct inquiry *inquiry;
    struct notes notes;
    struct input_finder finder;
    /* The definitions whose sources are shown already. */
    ARRAY(uint32_t) told;
};

static const char *const TOO_LONG_AGO = "written too long before to be traced";
static const char *const FORGOTTEN =
    "unchanged as far as history goes back; see 'help history-limit'";
static const char *const BY_USER = "set in the debugger";

static const char *keep(struct inquiry *inquiry, const struct buffer *text)
{
    return arena_strdup(&inquiry->arena, buffer_text(text));
}

static struct node *add_node(struct inquiry *inquiry, struct node node)
{
    struct node *kept = arena_copy(&inquiry->arena, &node, sizeof node);
    return kept && ARRAY_APPEND(&inquiry->arena, &inquiry->nodes, kept) ? kept : NULL;
}

/* ---- One write ---- */

static bool is_own_memory(const struct storage *storage)
{
    return !storage_is_in(storage, EMU_SPACE_GLOBAL) && !storage_is_in(storage, EMU_SPACE_LOCAL);
}

static struct lane put_writer(const struct chapter *chapter, const struct node *node,
                              const struct emu_value *value, struct buffer *text)
{
    const struct execution *execution = chapter->notes.rerun.execution;
    unsigned thread = emu_trace_step_at(chapter->notes.rerun.trace, value->step)->thread;
    uint32_t lanes = value->lane == EMU_ALL_LANES ? notes_active_lanes(&chapter->notes, value->step)
                                                  : UINT32_C(1) << value->lane;
    if (is_own_memory(&node->storage) && thread == node->reader.thread &&
        (lanes & lane_bit(node->reader) || !lanes))
        lanes = lane_bit(node->reader);
    struct lane lane = {thread, lanes ? (unsigned)__builtin_ctz(lanes) : 0};
    if (lanes & (lanes - 1) || !lanes)
        buffer_puts(text, model_is_marked(execution->model) ? "" : "the sub-group of ");
    work_item_name(execution, lane, text);
    return lane;
}

static void put_line(struct chapter *chapter, struct node *node, uint32_t step, struct buffer *text)
{
    struct source_line line = node->line = notes_line_of(&chapter->notes, step);
    node->quote = notes_quote(&chapter->notes, line);
    if (line.number)
        buffer_printf(text, " at %s:%" PRIu32, file_base_name(line.path), line.number);
    else
        buffer_printf(text, " at offset 0x%" PRIx32 ", which has no line",
                      emu_trace_step_at(chapter->notes.rerun.trace, step)->offset);
}

static const char *value_of(struct inquiry *inquiry, const struct note *note)
{
    SCOPED(buffer) text = {0};
    uint64_t bits = 0;
    memcpy(&bits, note->bytes, note->named.size < sizeof bits ? note->named.size : sizeof bits);
    if (note->named.dtype == DTYPE_NONE)
        buffer_printf(&text, "0x%" PRIx64, bits);
    else
        number_print(number_load(note->bytes, note->named.dtype), &text);
    return keep(inquiry, &text);
}

static const char *footnote_of(struct inquiry *inquiry, const struct inputs *sources, size_t shown)
{
    size_t more = sources->all.count - shown;
    if (more)
        return arena_printf(&inquiry->arena, "and %s%zu more",
                            sources->is_partial ? "at least " : "", more);
    return sources->is_partial ? "and perhaps others, which were not traced" : NULL;
}

static void add_sources(struct chapter *chapter, struct node *node, uint32_t definition,
                        struct lane writer)
{
    struct inquiry *inquiry = chapter->inquiry;
    SCOPED(inputs) sources = {0};
    const struct named written = {node->name, .storage = node->storage, .size = node->size};
    inquiry->arena.failed |= !inputs_find(&chapter->finder, definition, &written, &sources);
    bool has_room = node->depth < DEPTH_LIMIT && inquiry->nodes.count < LINE_LIMIT;
    size_t width = node->depth ? LATER_WIDTH : FIRST_WIDTH;
    size_t shown = !has_room ? 0 : sources.all.count > width ? SAMPLE_WIDTH : sources.all.count;
    struct node **link = &node->children;
    inputs_sort(&sources, shown);
    for (size_t i = 0; i < shown; i++) {
        const struct note *note = &sources.all.items[i];
        *link = add_node(inquiry, (struct node){note->named.name, value_of(inquiry, note),
                                                .storage = note->named.storage, note->named.size,
                                                moment_after(chapter->notes.start, note->step - 1),
                                                note->named.is_parameter, writer, node->depth + 1,
                                                .writer = note->writer});
        link = *link ? &(*link)->next : link;
    }
    node->footnote = has_room            ? footnote_of(inquiry, &sources, shown)
                     : sources.all.count ? "..."
                                         : NULL;
}

static bool is_told(struct chapter *chapter, uint32_t definition)
{
    FOR_EACH (told, &chapter->told)
        if (*told == definition)
            return true;
    ARRAY_APPEND(&chapter->inquiry->arena, &chapter->told, definition);
    return false;
}

/* Nothing in the trace has written it. Memory can be asked about again, further back. */
static const char *origin_before(const struct chapter *chapter, const struct node *node,
                                 uint32_t value)
{
    if (rerun_is_change(&chapter->notes.rerun, value))
        return BY_USER;
    if (node->storage.kind == STORAGE_MEMORY && value == node->writer)
        return NULL;
    if (!moment_starts_group(chapter->notes.start))
        return TOO_LONG_AGO;
    return emu_trace_value(chapter->notes.rerun.trace, value)->is_in_memory
               ? "copied from memory, on no line of the source"
               : "as the launch set it";
}

static void tell_write(struct chapter *chapter, struct node *node)
{
    const struct notes *notes = &chapter->notes;
    uint32_t definition = inputs_definition(notes, node->writer);
    if (node->storage.kind == STORAGE_REGISTERS)
        definition = inputs_assignment(&chapter->notes, definition, node->name);
    const struct emu_value *value = emu_trace_value(notes->rerun.trace, definition);
    if (node->is_parameter && inputs_is_from_launch(notes, node->writer)) {
        node->origin = "an argument of the launch";
        return;
    }
    if (value->kind == EMU_VALUE_INITIAL) {
        node->origin = origin_before(chapter, node, definition);
        return;
    }
    SCOPED(buffer) text = {0};
    buffer_puts(&text,
                value->kind == EMU_VALUE_ATOMIC ? "last changed atomically by " : "written by ");
    struct lane writer = put_writer(chapter, node, value, &text);
    put_line(chapter, node, value->step, &text);
    node->origin = keep(chapter->inquiry, &text);
    if (!is_told(chapter, definition))
        add_sources(chapter, node, definition, writer);
    if (value->kind == EMU_VALUE_ATOMIC && !node->footnote)
        node->footnote = "and what it held before";
}

/* ---- Finding the stretch that has the write ---- */

/* False if the stretch has no write of it; the node's moment is then its start. */
static bool tell_from_stretch(struct inquiry *inquiry, struct node *node)
{
    struct chapter chapter = {inquiry, .notes.arena = &inquiry->arena,
                              .finder.notes = &chapter.notes};
    struct notes *notes = &chapter.notes;
    bool ok = notes_take(notes, inquiry->history, &node->storage, node->size, node->moment);
    inquiry->arena.failed |= !ok;
    bool is_before = ok && !rerun_is_change(&notes->rerun, notes->root) &&
                     emu_trace_value(notes->rerun.trace, notes->root)->kind == EMU_VALUE_INITIAL;
    size_t next = inquiry->nodes.count;
    if (ok && !is_before) {
        node->writer = notes->root;
        tell_write(&chapter, node);
        for (; next < inquiry->nodes.count; next++)
            tell_write(&chapter, inquiry->nodes.items[next]);
    }
    node->moment = notes->start;
    input_finder_deinit(&chapter.finder);
    notes_deinit(notes);
    return !is_before;
}

static void tell_of_memory(struct inquiry *inquiry, struct node *node)
{
    switch (rerun_find_write(inquiry->history, &node->storage, node->size, &node->moment)) {
    case WRITE_FOUND:
        if (inquiry->stretch_count++ >= STRETCH_LIMIT || !tell_from_stretch(inquiry, node))
            node->origin = "written earlier in this launch";
        break;
    case WRITE_BY_USER:
        node->origin = BY_USER;
        break;
    case WRITE_NONE:
        node->origin = storage_is_in(&node->storage, EMU_SPACE_GLOBAL) ? "from before this launch"
                                                                       : "never written";
        break;
    case WRITE_FORGOTTEN:
        node->origin = FORGOTTEN;
        break;
    case WRITE_NO_MEMORY:
        inquiry->arena.failed = true;
    }
}

/* Nothing logs the writes to a register, so one stretch after another is traced. */
static void tell_of_register(struct inquiry *inquiry, struct node *node)
{
    while (!node->origin && !tell_from_stretch(inquiry, node)) {
        const struct epoch *epoch = node->moment.epoch;
        if (moment_starts_group(node->moment))
            node->origin =
                node->is_parameter ? "an argument of the launch" : "as the launch set it";
        else if (node->moment.tick == 0 && !epoch->previous)
            node->origin = FORGOTTEN;
        else if (++inquiry->stretch_count >= STRETCH_LIMIT)
            node->origin = TOO_LONG_AGO;
    }
}

/* ---- The whole ---- */

/* A line is quoted only the first time. */
static void put_quote(struct inquiry *inquiry, const struct node *node, struct buffer *text)
{
    if (!node->quote || !*node->quote)
        return;
    buffer_printf(text, ": %s", node->quote);
    FOR_EACH (other, &inquiry->nodes)
        if ((*other)->line.number == node->line.number && (*other)->line.path == node->line.path)
            (*other)->quote = NULL;
}

static void put_node(struct inquiry *inquiry, const struct node *node, struct buffer *text)
{
    int indent = 2 * (int)node->depth;
    buffer_printf(text, "%s%*s%s = %s, %s", node->depth ? "\n" : "", indent, "", node->name,
                  node->value, node->origin ? node->origin : TOO_LONG_AGO);
    put_quote(inquiry, node, text);
    for (const struct node *child = node->children; child; child = child->next)
        put_node(inquiry, child, text);
    if (node->footnote)
        buffer_printf(text, "\n%*s%s", indent + 2, "", node->footnote);
}

static bool read_question(const struct object *object, struct inquiry *inquiry, struct node *root,
                          struct error *error)
{
    SCOPED(buffer) value = {0};
    if (!object_locate(object, &root->storage, &root->size))
        return error_set(error,
                         object_describe(object).class == OBJECT_CLASS_SCALAR
                             ? "'%s' is computed here; ask about a variable or an element"
                             : "'%s' is not one number; ask about an element or a member of it",
                         root->name);
    if (!object_print(object, 0, &value, error))
        return false;
    root->value = keep(inquiry, &value);
    root->is_parameter = object_variable(object) && object_variable(object)->is_parameter;
    if (!root->size)
        root->origin = "kept in no place of its own: a constant, or worked out from other values";
    else if (root->storage.kind == STORAGE_ENTRY_REGISTERS)
        root->origin = root->is_parameter ? "an argument of the launch" : "as the launch set it";
    return true;
}

static bool ask(struct inquiry *inquiry, const struct frame *frame, const char *text,
                struct error *error)
{
    const struct epoch *last = inquiry->history->last;
    struct expression *expression = expression_parse(text, error);
    const struct object *object =
        expression ? expression_evaluate(expression, frame, MEANING_PYTHON, &inquiry->arena, error)
                   : NULL;
    struct node root = {text, .moment = {last, last->length}, .reader = frame->lane};
    bool ok = object && read_question(object, inquiry, &root, error) &&
              (add_node(inquiry, root) || error_no_memory(error));
    expression_destroy(expression);
    return ok;
}

static void inquiry_deinit(struct inquiry *inquiry)
{
    arena_deinit(&inquiry->arena);
}

bool why_explain(const struct debugger *debugger, const struct frame *frame, const char *expression,
                 struct buffer *text, struct error *error)
{
    if (!*expression)
        return error_set(error, "Name a variable or an element, as in: why a[i]");
    if (!frame)
        return error_set(error, "No work item is selected: stop in a kernel first.");
    if (!debugger->history.last)
        return error_set(error, "This launch has no history.");
    SCOPED(inquiry) inquiry = {.history = &debugger->history};
    if (!ask(&inquiry, frame, expression, error))
        return false;
    for (size_t i = 0; i < inquiry.nodes.count && !inquiry.arena.failed; i++) {
        struct node *node = inquiry.nodes.items[i];
        if (!node->origin)
            (node->storage.kind == STORAGE_MEMORY ? tell_of_memory : tell_of_register)(&inquiry,
                                                                                       node);
    }
    if (inquiry.arena.failed)
        return error_no_memory(error);
    put_node(&inquiry, inquiry.nodes.items[0], text);
    return !text->failed || error_no_memory(error);
}
