/* The adapter writes records about each scope, as the names of the members of a type:
 *
 *     states x 0*4 1*9 3*2   what the home of x holds in each state, as runs
 *     free n 1               n is a variable of the scope that is so many calls further out
 *     lines fixed 7 8 10     the scope's `fixed_lines`
 *     empty item 1           a variable with no data, and its number if it is a parameter
 *     constant N 1000...     a constant's bytes; the member has its type
 *     captured n 0400...     the same for a variable of a function that has returned
 */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "dwarf/rebuild/kept.h"
#include "dwarf/rebuild/scopes.h"
#include "dwarf/rebuild/types.h"
#include "igc-dump/llvm-metadata.h"

#define GUARD_SUFFIX " guard"
/* `x#1` is a further home of x, for values that the type of the first cannot show. */
#define VARIANT_MARK '#'

enum {
    STATE_LIMIT = 1 << 15,
    /* The guard must be read. */
    HOLDS_UNKNOWN = MODEL_GUARD_HIDDEN + 1,
};

/* Code of one scope, or of the calls in it, that is all in one state. */
struct stretch {
    struct model_range range;
    uint32_t state;
};

struct publisher {
    struct rebuild *rebuild;
    struct instance *instance;
    ARRAY(struct stretch) stretches;
    uint8_t *holds; /* by state, for the variable at hand */
    uint32_t state_count;
    bool has_variants;
};

ARRAY_STRUCT(locations, struct model_location);

static void find_stretches(struct publisher *publisher)
{
    struct rebuild *rebuild = publisher->rebuild;
    const struct instance *instance = publisher->instance;
    uint32_t prologue_end = instance->function->base->scope->prologue_end;
    for (uint32_t i = instance->code.begin; i < instance->code.end; i++) {
        const struct instruction *instruction = &rebuild->code[i];
        if (instruction->offset < prologue_end || instruction->kept_state >= STATE_LIMIT ||
            !line_in(instance, instruction->instance, 1))
            continue;
        struct stretch *last = ARRAY_LAST(&publisher->stretches);
        if (last && last->range.end == instruction->offset &&
            last->state == instruction->kept_state)
            last->range.end = instruction[1].offset;
        else
            APPEND(rebuild, &publisher->stretches,
                   {{instruction->offset, instruction[1].offset}, instruction->kept_state});
        if (instruction->kept_state >= publisher->state_count)
            publisher->state_count = instruction->kept_state + 1;
    }
}

/* The link to the variable of that name, or the null one that ends the list. */
static struct model_variable **link_to(struct model_scope *scope, const char *name)
{
    struct model_variable **link = &scope->variables;
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    return link;
}

static void append(struct model_scope *scope, struct model_variable *variable)
{
    struct model_variable **link = variable ? link_to(scope, variable->name) : NULL;
    if (link && !*link)
        *link = variable;
}

static void read_runs(struct publisher *publisher, char *text)
{
    memset(publisher->holds, HOLDS_UNKNOWN, publisher->state_count);
    for (uint32_t state = 0; *text && state < publisher->state_count;) {
        unsigned long held = strtoul(text, &text, 10);
        if (*text != '*')
            return;
        for (unsigned long count = strtoul(text + 1, &text, 10);
             count && state < publisher->state_count; count--)
            publisher->holds[state++] = held < HOLDS_UNKNOWN ? held : HOLDS_UNKNOWN;
    }
}

static void add_location(struct rebuild *rebuild, struct locations *locations,
                         struct model_location location)
{
    struct model_location *last = ARRAY_LAST(locations);
    if (last && last->range.end == location.range.begin && last->pieces == location.pieces &&
        last->guard == location.guard)
        last->range.end = location.range.end;
    else
        ARRAY_APPEND(&rebuild->model->arena, locations, location);
}

/* Adds the variable's locations within a range, each with the guard's if that is not null. False if
 * they do not cover it. */
static bool add_range(struct rebuild *rebuild, struct locations *locations,
                      const struct model_variable *variable, const struct model_variable *guard,
                      struct model_range range)
{
    while (range.begin < range.end) {
        const struct model_location *home = model_location_at(variable, range.begin);
        const struct model_location *test = guard ? model_location_at(guard, range.begin) : home;
        if (!home || !test)
            return false;
        struct model_location location = *home;
        location.range = range_intersection(range_intersection(home->range, test->range), range);
        location.guard = guard ? test->pieces : home->guard;
        add_location(rebuild, locations, location);
        range.begin = location.range.end;
    }
    return true;
}

static void cut_to_states(struct publisher *publisher, const char *name, char *runs)
{
    struct rebuild *rebuild = publisher->rebuild;
    struct model_scope *scope = publisher->instance->scope;
    const char *guard_name = arena_printf(rebuild->scratch, "%s" GUARD_SUFFIX, name);
    struct model_variable *variable = *link_to(scope, name);
    if (!variable || !guard_name)
        return;
    const struct model_variable *guard = *link_to(scope, guard_name);
    read_runs(publisher, runs);
    publisher->has_variants |= strchr(name, VARIANT_MARK) != NULL;
    struct locations locations = {0};
    variable->is_complete = variable->location_count;
    /* The epilogue gives up the frame. */
    uint32_t end =
        variable->is_complete ? variable->locations[variable->location_count - 1].range.end : 0;
    FOR_EACH (stretch, &publisher->stretches) {
        uint8_t held = publisher->holds[stretch->state];
        bool is_guarded = held != MODEL_GUARD_ASSIGNED;
        if (held != MODEL_GUARD_UNASSIGNED && !(is_guarded && strchr(name, VARIANT_MARK)))
            variable->is_complete &=
                (guard || !is_guarded) &&
                add_range(rebuild, &locations, variable, is_guarded ? guard : NULL,
                          range_intersection(stretch->range, (struct model_range){0, end}));
    }
    if (variable->location_count && !locations.count)
        variable->reason = "no code of its scope runs while it has a value";
    variable->locations = locations.items;
    variable->location_count = locations.count;
    if (strcmp(name, MODEL_RETURN_VALUE) == 0)
        variable->role = MODEL_ROLE_RETURN_VALUE;
}

/* As in Python, a closure's frame also has the variables that it takes from around it. */
static void add_free_variable(struct publisher *publisher, const char *name, const char *calls)
{
    struct rebuild *rebuild = publisher->rebuild;
    const struct instance *owner = publisher->instance;
    for (unsigned long count = strtoul(calls, NULL, 10); owner && count; count--)
        owner = owner->parent;
    const struct model_variable *outer = owner ? *link_to(owner->scope, name) : NULL;
    struct model_variable *own =
        outer ? arena_copy(&rebuild->model->arena, outer, sizeof *outer) : NULL;
    if (!own)
        return;
    struct locations locations = {0};
    FOR_EACH (stretch, &publisher->stretches)
        add_range(rebuild, &locations, outer, NULL, stretch->range);
    own->locations = locations.items;
    own->location_count = locations.count;
    own->reason = locations.count ? NULL : "its own function has no value for it during this call";
    own->is_parameter = false;
    own->next = NULL;
    append(publisher->instance->scope, own);
}

static void add_constant(struct publisher *publisher, const char *name, const char *digits,
                         uint32_t type_node, enum model_role role)
{
    struct rebuild *rebuild = publisher->rebuild;
    struct arena *arena = &rebuild->model->arena;
    struct model_scope *scope = publisher->instance->scope;
    const struct model_type *type = type_of(rebuild, type_node);
    size_t size = strlen(digits) / 2;
    uint8_t *bytes = size && type && type->size == size ? arena_alloc(arena, size, 1) : NULL;
    if (!bytes || !scope->range_count)
        return;
    for (size_t i = 0; i < size; i++)
        bytes[i] = strtoul((char[]){digits[2 * i], digits[2 * i + 1], '\0'}, NULL, 16);
    const struct place *place =
        COPY(arena, struct place, .space = PLACE_CONSTANT, .size = size, .bytes = bytes);
    struct model_location *location =
        COPY(arena, struct model_location,
             .range = {scope->ranges->begin, scope->ranges[scope->range_count - 1].end},
             .pieces = COPY(arena, struct piece, .lower = place), .piece_count = 1,
             .evidence = EVIDENCE_IR);
    name = builder_text(rebuild->builder, name);
    if (!has_failed(rebuild))
        append(scope, COPY(arena, struct model_variable, .name = name, .type = type, .role = role,
                           .locations = location, .location_count = 1));
}

/* The member has the type of a handle, such as `Item<1>`, or else one that means nothing. */
static void add_empty_variable(struct publisher *publisher, const char *name, const char *number,
                               uint32_t type_node)
{
    struct rebuild *rebuild = publisher->rebuild;
    struct model_scope *scope = publisher->instance->scope;
    const struct model_type *type = type_of(rebuild, type_node);
    bool is_handle = type && type->size == 0;
    name = builder_text(rebuild->builder, name);
    struct model_variable *variable =
        name ? COPY(&rebuild->model->arena, struct model_variable, name, is_handle ? type : NULL,
                    scope->file, scope->line, .is_parameter = strcmp(number, "0") != 0,
                    .reason = is_handle ? "it is a handle that holds no data"
                                        : "it is None, a function or the like, which holds no data")
             : NULL;
    if (variable && strcmp(number, "1") == 0) {
        variable->next = scope->variables;
        scope->variables = variable;
    } else {
        append(scope, variable);
    }
}

static void add_fixed_lines(struct publisher *publisher, char *numbers)
{
    ARRAY(uint32_t) lines = {0};
    for (uint32_t line; (line = strtoul(numbers, &numbers, 10));)
        ARRAY_APPEND(&publisher->rebuild->model->arena, &lines, line);
    publisher->instance->scope->fixed_lines = lines.items;
    publisher->instance->scope->fixed_line_count = lines.count;
}

static void read_record(struct publisher *publisher, uint32_t node)
{
    struct rebuild *rebuild = publisher->rebuild;
    const char *text = metadata_string(rebuild->module, node, "name", rebuild->scratch);
    char *rest = text ? arena_strdup(rebuild->scratch, text) : NULL;
    const char *kind = strsep(&rest, " "), *name = strsep(&rest, " ");
    if (!kind || !name || !rest)
        return;
    uint32_t type = metadata_link(rebuild->module, node, "baseType");
    if (strcmp(kind, "states") == 0)
        cut_to_states(publisher, name, rest);
    else if (strcmp(kind, "free") == 0)
        add_free_variable(publisher, name, rest);
    else if (strcmp(kind, "lines") == 0)
        add_fixed_lines(publisher, rest);
    else if (strcmp(kind, "constant") == 0)
        add_constant(publisher, name, rest, type, MODEL_ROLE_CONSTANT);
    else if (strcmp(kind, "captured") == 0)
        add_constant(publisher, name, rest, type, MODEL_ROLE_LOCAL);
    else if (strcmp(kind, "empty") == 0)
        add_empty_variable(publisher, name, rest, type);
}

/* A block with each further home that has a value at that offset; null if there is none. */
static struct model_scope *block_of_variants(struct publisher *publisher, struct model_range range)
{
    struct arena *arena = &publisher->rebuild->model->arena;
    struct model_scope *scope = publisher->instance->scope, *block = NULL;
    for (const struct model_variable *each = scope->variables; each; each = each->next) {
        const char *mark = strchr(each->name, VARIANT_MARK);
        struct locations locations = {0};
        if (!mark || text_ends_with(mark, GUARD_SUFFIX) ||
            !add_range(publisher->rebuild, &locations, each, NULL, range))
            continue;
        if (!block)
            block = COPY(arena, struct model_scope, MODEL_SCOPE_BLOCK, EVIDENCE_IR,
                         .ranges = arena_copy(arena, &range, sizeof range), .range_count = 1,
                         .parent = scope, .next = scope->children);
        const char *name = arena_strndup(arena, each->name, mark - each->name);
        if (block && name)
            append(block,
                   COPY(arena, struct model_variable, name, each->type, each->file, each->line,
                        .locations = locations.items, .location_count = locations.count));
    }
    return block;
}

/* A debugger's variable has one type. Where it has a value of another, a block hides it behind one
 * of that type. Blocks must not overlap, so they leave out the calls that were inlined. */
static void add_variants(struct publisher *publisher)
{
    const struct instance *instance = publisher->instance;
    const struct instruction *code = publisher->rebuild->code;
    for (uint32_t begin = instance->code.begin, end; begin < instance->code.end; begin = end) {
        for (end = begin + 1; end < instance->code.end; end++)
            if (code[end].instance != code[begin].instance ||
                code[end].kept_state != code[begin].kept_state)
                break;
        struct model_range range = {code[begin].offset, code[end].offset};
        struct model_scope *block =
            code[begin].instance == instance ? block_of_variants(publisher, range) : NULL;
        if (block)
            instance->scope->children = block;
    }
}

static void remove_helpers(struct model_scope *scope)
{
    for (struct model_variable **link = &scope->variables; *link;) {
        if (text_ends_with((*link)->name, GUARD_SUFFIX) || strchr((*link)->name, VARIANT_MARK))
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
}

void publish_kept_variables(struct rebuild *rebuild, struct machine_function *function)
{
    FOR_EACH (instance, &function->instances) {
        if (!(*instance)->is_kept)
            continue;
        struct publisher publisher = {.rebuild = rebuild, .instance = *instance};
        find_stretches(&publisher);
        publisher.holds = NEW_ARRAY(rebuild, uint8_t, publisher.state_count + 1);
        const char *records = (*instance)->records;
        for (uint32_t node; !has_failed(rebuild) && metadata_next(&records, &node);)
            read_record(&publisher, node);
        if (publisher.has_variants)
            add_variants(&publisher);
        remove_helpers((*instance)->scope);
    }
}
