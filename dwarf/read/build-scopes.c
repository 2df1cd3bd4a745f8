/* Builds the inlined functions, blocks and variables below one function. */
#include <dwarf.h>

#include "dwarf/read/address-list.h"

/* A scope under construction, with the ends of its two lists. */
struct open_scope {
    struct model_scope *scope;
    struct model_variable **variable_link;
    struct model_scope **child_link;
};

ARRAY_STRUCT(ranges, struct model_range);

/* Ranges must arrive in ascending order; those that touch are joined. */
static void add_range(struct arena *arena, struct ranges *ranges, struct model_range range)
{
    if (range.begin >= range.end)
        return;
    struct model_range *last = ARRAY_LAST(ranges);
    if (!last || range.begin > last->end)
        ARRAY_APPEND(arena, ranges, range);
    else if (range.end > last->end)
        last->end = range.end;
}

static struct ranges read_ranges(struct builder *builder, const struct die *die)
{
    struct ranges listed = {0}, sorted = {0};
    if (!die_attribute(die, DW_AT_ranges)) {
        add_range(&builder->scratch, &sorted, builder_pc_range(builder, die));
        return sorted;
    }
    struct address_list list = address_list_open(builder, die, DW_AT_ranges);
    for (struct address_entry entry; address_list_next(&list, &entry);)
        ARRAY_APPEND(&builder->scratch, &listed, entry.range);
    ARRAY_SORT_BY(&listed, begin);
    for (size_t i = 0; i < listed.count; i++)
        add_range(&builder->scratch, &sorted, listed.items[i]);
    return sorted;
}

static void set_ranges(struct builder *builder, struct model_scope *scope, const struct die *die)
{
    struct ranges own = read_ranges(builder, die), kept = {0};
    const struct model_scope *parent = scope->parent;
    struct model_range real_code = {builder->payload_end, UINT32_MAX};
    for (size_t i = 0, j = 0; i < own.count && j < parent->range_count;) {
        struct model_range common = range_intersection(own.items[i], parent->ranges[j]);
        add_range(builder->arena, &kept, range_intersection(common, real_code));
        if (own.items[i].end < parent->ranges[j].end)
            i++;
        else
            j++;
    }
    scope->ranges = kept.items;
    scope->range_count = kept.count;
}

static bool is_variable(const struct die *die)
{
    return die->tag == DW_TAG_variable || die->tag == DW_TAG_formal_parameter;
}

static struct model_variable *add_variable(struct builder *builder, struct open_scope *open,
                                           const struct die *die)
{
    const char *name = builder_string(builder, die, DW_AT_name);
    struct model_variable *variable =
        name ? ARENA_NEW(builder->arena, struct model_variable) : NULL;
    if (!variable)
        return NULL;
    *variable = (struct model_variable){
        .name = name,
        .type = build_type_of(builder, die_holder(builder->tree, die, DW_AT_type)),
        .file = builder_die_file(builder, die, DW_AT_decl_file),
        .line = builder_number(builder, die, DW_AT_decl_line),
        .is_parameter = die->tag == DW_TAG_formal_parameter,
        .reason = "IGC recorded no location",
    };
    *open->variable_link = variable;
    open->variable_link = &variable->next;
    return variable;
}

/* The abstract instance lists every variable in source order, including those that a concrete
 * instance has lost. */
static void add_abstract_variables(struct builder *builder, struct open_scope *open,
                                   const struct die *die)
{
    const struct die *origin = die_reference(builder->tree, die, DW_AT_abstract_origin);
    for (const struct die *child = origin ? origin->children : NULL; child; child = child->next) {
        if (is_variable(child)) {
            builder->uses[child->index].variable = add_variable(builder, open, child);
            builder->uses[child->index].instance = open->scope;
        }
    }
}

static void add_concrete_variable(struct builder *builder, const struct function *function,
                                  struct open_scope *open, const struct die *die)
{
    const struct die *origin = die_reference(builder->tree, die, DW_AT_abstract_origin);
    const struct die_use *use = origin ? &builder->uses[origin->index] : NULL;
    struct model_variable *variable =
        use && use->instance == open->scope ? use->variable : add_variable(builder, open, die);
    if (variable && variable->location_count == 0)
        build_locations(builder, function, die, variable);
}

/* IGC 1.0.12504 puts a kernel's local-memory variables in an inlined call of the kernel to itself.
 */
static bool is_false_instance(const struct builder *builder, const struct function *function,
                              const struct die *die)
{
    const struct die *origin = die_reference(builder->tree, die, DW_AT_abstract_origin);
    return !builder->inlines_as_kernel && die->tag == DW_TAG_inlined_subroutine &&
           function->range.begin == 0 && origin &&
           (origin == function->die ||
            origin == die_reference(builder->tree, function->die, DW_AT_abstract_origin));
}

static void fill_scope(struct builder *builder, const struct function *function,
                       struct model_scope *scope, const struct die *die);

static void add_child(struct builder *builder, const struct function *function,
                      struct open_scope *open, const struct die *die)
{
    struct model_scope *scope = ARENA_NEW(builder->arena, struct model_scope);
    if (!scope)
        return;
    *scope = (struct model_scope){
        .kind = MODEL_SCOPE_BLOCK, .evidence = EVIDENCE_DWARF, .parent = open->scope};
    if (die->tag == DW_TAG_inlined_subroutine) {
        scope->kind = MODEL_SCOPE_INLINED;
        scope->name = "?";
        builder_describe_function(builder, scope, die);
        scope->call_file = builder_die_file(builder, die, DW_AT_call_file);
        scope->call_line = die_number(die, DW_AT_call_line);
    }
    set_ranges(builder, scope, die);
    *open->child_link = scope;
    open->child_link = &scope->next;
    fill_scope(builder, function, scope, die);
}

/* Variables are read before child scopes, because a nested instance of the same function overwrites
 * the `die_use` of each abstract variable. */
static void add_contents(struct builder *builder, const struct function *function,
                         struct open_scope *open, const struct die *die)
{
    for (const struct die *child = die->children; child; child = child->next)
        if (is_variable(child))
            add_concrete_variable(builder, function, open, child);
    for (const struct die *child = die->children; child; child = child->next) {
        if (is_false_instance(builder, function, child))
            add_contents(builder, function, open, child);
        else if (child->tag == DW_TAG_inlined_subroutine || child->tag == DW_TAG_lexical_block)
            add_child(builder, function, open, child);
    }
}

static void fill_scope(struct builder *builder, const struct function *function,
                       struct model_scope *scope, const struct die *die)
{
    struct open_scope open = {scope, &scope->variables, &scope->children};
    add_abstract_variables(builder, &open, die);
    add_contents(builder, function, &open, die);
}

/* The last instructions of a stack-call function, after it has restored the caller's frame pointer.
 * IGC's frame-relative locations still cover them, and would read the caller's frame. */
static struct model_range find_epilogue(const struct function *function)
{
    struct model_range epilogue = {function->range.end, function->range.end};
    const struct dbg_object *object = function->object;
    if (!function->visa || object->start == 0)
        return epilogue;
    uint32_t restored = epilogue.begin;
    for (size_t i = 0; i + 1 < object->index_map.count; i++) {
        const struct visa_instruction *instruction =
            visa_text_find(function->visa, object->index_map.items[i].visa);
        uint32_t after = object->start + object->index_map.items[i + 1].offset;
        if (instruction && instruction->sets_frame_pointer && after > function->scope->prologue_end)
            restored = after;
        if (instruction && instruction->is_return && restored < after)
            epilogue = (struct model_range){restored, after};
    }
    return epilogue;
}

void build_scopes(struct builder *builder, struct function *function)
{
    function->epilogue = find_epilogue(function);
    if (function->die)
        fill_scope(builder, function, function->scope, function->die);
}
