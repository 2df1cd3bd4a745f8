/* Makes scopes and lines of the places. Each instance of a frame is a scope. A variable of the
 * model has one type, so those that have several are in blocks: one for each combination of types
 * in the frame.
 */
#include "dwarf/marked/marked.h"

#include "dwarf/marked/description.h"

struct scope {
    struct model_scope *made;
    ARRAY(struct model_range) ranges;
    struct scope *parent;
    const json_t *homes;          /* of a block */
    ARRAY(struct scope *) blocks; /* of a frame */
};

struct making {
    struct builder *builder;
    const struct description *description;
    const struct function *kernel;
    ARRAY(struct scope *) all;
    ARRAY(struct model_line) lines;
};

static void add_variable(struct making *making, struct model_variable ***link,
                         const struct model_variable *home)
{
    if ((**link = arena_copy(making->builder->arena, home, sizeof *home)))
        *link = &(**link)->next;
}

static struct scope *add_scope(struct making *making, struct scope *parent,
                               struct model_scope *made)
{
    struct scope *scope = made ? ARENA_NEW(&making->builder->scratch, struct scope) : NULL;
    if (!scope || !ARRAY_APPEND(&making->builder->scratch, &making->all, scope))
        return NULL;
    *scope = (struct scope){made, .parent = parent};
    made->evidence = EVIDENCE_SPIRV;
    if (parent) {
        struct model_scope **link = &parent->made->children;
        while (*link)
            link = &(*link)->next;
        *link = made;
        made->parent = parent->made;
    }
    return scope;
}

static struct scope *scope_of_place(struct making *making, struct marked_instance *instance,
                                    const struct marked_place *place);

static struct scope *scope_of_instance(struct making *making, struct marked_instance *instance)
{
    const struct marked_frame *frame = instance->frame;
    struct scope **scope = &instance->scope;
    if (*scope)
        return *scope;
    struct scope *parent =
        frame->call ? scope_of_place(making, instance->caller, frame->call) : NULL;
    struct model_scope *made = !frame->call ? making->kernel->scope
                               : parent     ? ARENA_NEW(making->builder->arena, struct model_scope)
                                            : NULL;
    if (!made || !(*scope = add_scope(making, parent, made)))
        return NULL;
    made->name = frame->name;
    made->file = frame->file;
    made->line = frame->line;
    made->fixed_lines = frame->lines.items;
    made->fixed_line_count = frame->lines.count;
    if (frame->call) {
        made->kind = MODEL_SCOPE_INLINED;
        made->call_file = frame->call->frame->file;
        made->call_line = frame->call->line;
    }
    struct model_variable **link = &made->variables;
    FOR_EACH (name, &frame->names)
        if (name->count == 1)
            add_variable(making, &link, name->homes);
    *link = frame->constants;
    return *scope;
}

static struct scope *add_block(struct making *making, struct scope *frame,
                               const struct marked_place *place)
{
    struct scope *block =
        add_scope(making, frame, ARENA_NEW(making->builder->arena, struct model_scope));
    if (!block || !ARRAY_APPEND(&making->builder->scratch, &frame->blocks, block))
        return NULL;
    block->homes = place->homes;
    block->made->kind = MODEL_SCOPE_BLOCK;
    struct model_variable **link = &block->made->variables;
    size_t position = 0;
    FOR_EACH (name, &place->frame->names) {
        if (name->count == 1)
            continue;
        size_t home = json_integer_value(json_array_get(place->homes, position++));
        if (home < name->count)
            add_variable(making, &link, &name->homes[home]);
    }
    return block;
}

/* Null if memory ran out. */
static struct scope *scope_of_place(struct making *making, struct marked_instance *instance,
                                    const struct marked_place *place)
{
    struct scope *frame = scope_of_instance(making, instance);
    if (!frame || json_array_size(place->homes) == 0)
        return frame;
    FOR_EACH (block, &frame->blocks)
        if (json_equal((*block)->homes, place->homes))
            return *block;
    return add_block(making, frame, place);
}

static void add_range(struct making *making, struct scope *scope, struct model_range range)
{
    for (; scope && scope->parent; scope = scope->parent) {
        struct model_range *last = ARRAY_LAST(&scope->ranges);
        if (last && last->end == range.begin)
            last->end = range.end;
        else
            ARRAY_APPEND(making->builder->arena, &scope->ranges, range);
    }
}

/* A statement goes on from its event as far as the code is that event's. The kernel's entry counts
 * as the statement of its `def`. */
static void add_instructions(struct making *making, const struct whereabouts *whereabouts)
{
    const struct asm_text *listing = making->builder->sources->listing;
    const struct marked_frame *kernel = making->description->frames;
    struct model_range range = making->kernel->range;
    struct arena *arena = making->builder->arena;
    struct whereabouts last = {0};
    struct scope *scope = NULL;
    ARRAY_APPEND(arena, &making->lines, {range.begin, kernel->file, .line = kernel->line});
    for (size_t i = ARRAY_SEEK(&listing->instructions, offset, range.begin + 1);
         i < listing->instructions.count && listing->instructions.items[i].offset < range.end;
         i++) {
        const struct asm_instruction *listed = &listing->instructions.items[i];
        struct whereabouts here = whereabouts[i].place ? whereabouts[i] : last;
        const struct marked_place *place = here.place;
        if (!place)
            continue;
        bool has_moved = place != last.place || here.instance != last.instance;
        if (has_moved)
            scope = scope_of_place(making, here.instance, place);
        uint32_t end = listed->offset + listed->size;
        add_range(making, scope,
                  (struct model_range){listed->offset, end < range.end ? end : range.end});
        bool is_event = whereabouts[i].is_mark && place->is_event;
        if (is_event || has_moved)
            ARRAY_APPEND(arena, &making->lines,
                         {listed->offset, place->frame->file, place->line, .is_not_stmt = !is_event,
                          .is_event = is_event, .later_lines = is_event ? place->later_lines : 0});
        if (!last.place)
            making->kernel->scope->prologue_end = listed->offset;
        last = here;
    }
    ARRAY_APPEND(arena, &making->lines, {.offset = range.end});
}

/* Before the first mark, the homes and their guards are still those of another program instance. */
static void hide_leftovers(const struct marked_frame *kernel, const struct model_range *prologue)
{
    FOR_EACH (name, &kernel->names) {
        for (size_t i = 0; i < name->count; i++) {
            name->homes[i].unassigned = prologue;
            name->homes[i].unassigned_count = 1;
        }
    }
}

static bool make_model(struct builder *builder, const struct description *description)
{
    const struct function *kernel = builder->functions.items;
    const struct whereabouts *whereabouts = kernel->visa && builder->sources->listing
                                                ? marked_locate(builder, kernel, description)
                                                : NULL;
    struct making making = {builder, description, .kernel = kernel};
    struct model_range *prologue = ARENA_NEW(builder->arena, struct model_range);
    if (!whereabouts || !prologue)
        return false;
    hide_leftovers(description->frames, prologue);
    add_instructions(&making, whereabouts);
    *prologue = (struct model_range){0, kernel->scope->prologue_end};
    FOR_EACH (scope, &making.all) {
        if (!(*scope)->parent)
            continue;
        (*scope)->made->ranges = (*scope)->ranges.items;
        (*scope)->made->range_count = (*scope)->ranges.count;
    }
    struct model *model = builder->model;
    model->lines = making.lines.items;
    model->line_count = making.lines.count;
    model->is_python = true;
    model->homes = description->begin;
    model->homes_size = description->size;
    return true;
}

bool marked_build(struct builder *builder)
{
    const char *text = builder->sources->description;
    if (!text || builder->functions.count == 0)
        return false;
    SCOPED(description) description = {0};
    if (description_read(builder, text, &description))
        return make_model(builder, &description);
    builder_fail(builder, builder->sources->variant->files[DUMP_SPIRV].path, 0,
                 "its description of a marked build is malformed");
    return false;
}
