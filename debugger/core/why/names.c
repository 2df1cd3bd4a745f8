#include "debugger/core/why/names.h"

#include <ctype.h>
#include <inttypes.h>

#include "debugger/core/array-layout.h"
#include "debugger/core/expression/expression.h"

/* Of a variable that is searched for in registers. */
#define REGISTER_VARIABLE_LIMIT 256

/* ---- Parts of a type ---- */

/* The number that has a byte of some type. */
struct part {
    struct buffer path;
    enum dtype dtype;
    /* How far into it the byte is. */
    uint64_t offset;
    size_t size;
};

static void part_deinit(struct part *part)
{
    buffer_deinit(&part->path);
}

static const struct model_member *member_at(const struct model_type *type, uint64_t offset)
{
    for (size_t i = 0; i < type->member_count; i++) {
        const struct model_member *member = &type->members[i];
        const struct model_type *inner = model_strip_type(member->type);
        if (inner && member->name && !member->bit_size && offset - member->value < inner->size)
            return member;
    }
    return NULL;
}

/* Triton's blocks are indexed as NumPy's arrays are. */
static bool find_part(const struct model_type *type, uint64_t offset, struct part *part)
{
    type = model_strip_type(type);
    bool is_block = type && (type->form == MODEL_FORM_BLOCK || type->form == MODEL_FORM_POINTERS);
    for (unsigned axis = 0; type && dtype_of_type(type) == DTYPE_NONE; axis++) {
        const struct model_type *element = model_strip_type(type->target);
        const struct model_member *member =
            type->kind == MODEL_TYPE_ARRAY ? NULL : member_at(type, offset);
        if (type->kind == MODEL_TYPE_POINTER)
            break;
        if (member) {
            buffer_printf(&part->path, ".%s", member->name);
            return find_part(member->type, offset - member->value, part);
        }
        if (type->kind != MODEL_TYPE_ARRAY || !element || !element->size)
            return false;
        if (is_block && axis)
            buffer_truncate(&part->path, part->path.size - 1);
        buffer_printf(&part->path, "%s%" PRIu64 "]", is_block && axis ? ", " : "[",
                      offset / element->size);
        offset %= element->size;
        type = element;
    }
    if (!type || offset >= type->size)
        return false;
    *part = (struct part){part->path, dtype_of_type(type), offset, type->size};
    return !part->path.failed;
}

/* `byte` is where the part's byte is. */
static bool take_part(const struct part *part, const char *stem, struct storage byte,
                      struct arena *arena, struct named *named)
{
    byte.address -= part->offset;
    *named = (struct named){arena_printf(arena, "%s%s", stem, buffer_text(&part->path)),
                            part->dtype, byte, .size = part->size};
    return named->name;
}

/* ---- The variables in scope ---- */

struct search {
    const struct namer *namer;
    const struct frame *frame;
    /* One of these is sought. */
    const struct storage *storage;
    uint32_t value;
    struct named best;
    unsigned rank;
};

/* What a name has for it, the weightiest last. */
enum {
    RANK_ANY = 1,
    RANK_PARAMETER = 2,
    RANK_ON_LINE = 4,
    /* The place is the variable's own. */
    RANK_OWN = 8,
};

static bool is_name_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c & 0x80;
}

bool name_is_on_line(const char *line, const char *name)
{
    size_t size = 0;
    while (is_name_character(name[size]))
        size++;
    for (const char *at = line; size && *at; at++)
        if (strncmp(at, name, size) == 0 && (at == line || !is_name_character(at[-1])) &&
            !is_name_character(at[size]))
            return true;
    return false;
}

static unsigned rank_of(const struct search *search, const struct model_variable *variable)
{
    return RANK_ANY | (variable->is_parameter ? RANK_PARAMETER : 0) |
           (name_is_on_line(search->namer->line, variable->name) ? RANK_ON_LINE : 0);
}

static void offer(struct search *search, const struct value *value, const struct part *part,
                  struct storage byte, unsigned rank)
{
    struct named named;
    if (rank <= search->rank ||
        !take_part(part, value->variable->name, byte, search->namer->arena, &named))
        return;
    named.is_parameter = rank & RANK_OWN && value->variable->is_parameter;
    search->best = named;
    search->rank = rank;
}

/* A number that is kept in another type is shown in that. */
static void offer_own(struct search *search, const struct value *value, uint64_t offset,
                      struct storage byte)
{
    SCOPED(part) part = {0};
    const struct model_location *location =
        model_location_at(value->variable, value->frame->offset);
    if (find_part(location->stored_type ? location->stored_type : value->type, offset, &part))
        offer(search, value, &part, byte, RANK_OWN | rank_of(search, value->variable));
}

static bool same_memory(const struct storage *a, const struct storage *b)
{
    return storage_is_in(a, b->space) &&
           (a->space == EMU_SPACE_GLOBAL || a->space == EMU_SPACE_LOCAL || a->thread == b->thread);
}

static void try_own_memory(struct search *search, const struct value *value)
{
    struct storage storage;
    for (uint64_t offset = 0, size;
         offset < value->type->size && (size = value_find_source(value, offset, &storage));
         offset += size) {
        uint64_t distance = search->storage->address - storage.address;
        size = size < value->type->size - offset ? size : value->type->size - offset;
        if (same_memory(&storage, search->storage) && distance < size)
            offer_own(search, value, offset + distance, *search->storage);
        if (storage.kind != STORAGE_MEMORY)
            return;
    }
}

/* Local memory has several arrays, and private memory has temporaries between them. */
static bool may_reach(const struct search *search, const struct storage *start, unsigned rank)
{
    const struct storage *storage = search->storage;
    const struct launch *launch = search->frame->execution->launch;
    if (!same_memory(start, storage))
        return false;
    if (storage->space == EMU_SPACE_GLOBAL)
        return emu_memory_find(launch->setup.memory, start->address) ==
               emu_memory_find(launch->setup.memory, storage->address);
    for (size_t i = 0;
         storage->space == EMU_SPACE_LOCAL && i < launch->kernel->info->arguments.count; i++) {
        const struct launch_argument *argument = &launch->arguments[i];
        if (launch->kernel->info->arguments.items[i].kind == ZEINFO_ARGUMENT_LOCAL &&
            storage->address - argument->address < argument->size)
            return start->address - argument->address < argument->size;
    }
    return rank & RANK_ON_LINE && storage->address >= start->address;
}

static void try_pointer(struct search *search, const struct value *value)
{
    const struct model_type *target = model_strip_type(value->type->target);
    unsigned rank = rank_of(search, value->variable);
    uint64_t pointer = 0;
    if (!target || !target->size || value->type->size > sizeof pointer ||
        !value_read(value, &pointer))
        return;
    struct storage start =
        storage_of_pointer(search->frame->execution, search->frame->lane.thread, pointer);
    int64_t distance = (int64_t)(search->storage->address - start.address);
    int64_t size = (int64_t)target->size, offset = (distance % size + size) % size;
    if (!may_reach(search, &start, rank))
        return;
    SCOPED(part) part = {0};
    buffer_printf(&part.path, "[%" PRId64 "]", (distance - offset) / size);
    if (find_part(target, (uint64_t)offset, &part))
        offer(search, value, &part, *search->storage, rank);
}

/* The axis with the longest stride goes first. Returns the bytes that are left over, or -1. */
static int64_t find_indices(const struct array_layout *layout, int64_t distance,
                            int64_t indices[ARRAY_RANK_LIMIT])
{
    for (unsigned i = 0; i < layout->rank; i++)
        distance -= layout->strides[i] < 0 ? layout->strides[i] * (layout->shape[i] - 1) : 0;
    for (unsigned done = 0; done != (1U << layout->rank) - 1 && distance >= 0;) {
        unsigned axis = __builtin_ctz(~done);
        for (unsigned i = axis; i < layout->rank; i++)
            if (!(done >> i & 1) && imaxabs(layout->strides[i]) > imaxabs(layout->strides[axis]))
                axis = i;
        int64_t stride = imaxabs(layout->strides[axis]), size = layout->shape[axis];
        int64_t index = stride && size > 1 ? distance / stride : 0;
        distance = index < size ? distance - index * stride : -1;
        indices[axis] = layout->strides[axis] < 0 ? size - 1 - index : index;
        done |= 1U << axis;
    }
    return distance < layout->item_size ? distance : -1;
}

static void try_array(struct search *search, const struct value *value)
{
    SCOPED(arena) arena = {0};
    const struct object *object =
        object_of_variable(search->frame, value->variable, &arena, &(struct error){0});
    if (!object)
        return;
    struct object_description array = object_describe(object);
    int64_t indices[ARRAY_RANK_LIMIT] = {0};
    if (array.class != OBJECT_CLASS_ARRAY || !array.is_in_memory || !array.element_count ||
        !same_memory(&array.storage, search->storage))
        return;
    int64_t offset = find_indices(
        &array.layout, (int64_t)(search->storage->address - array.storage.address), indices);
    SCOPED(part)
    part = {
        .dtype = array.dtype, .offset = (uint64_t)offset, .size = (size_t)array.layout.item_size};
    for (unsigned i = 0; i < array.layout.rank; i++)
        buffer_printf(&part.path, "%s%" PRId64, i ? ", " : "[", indices[i]);
    buffer_puts(&part.path, array.layout.rank ? "]" : "[()]");
    if (offset >= 0)
        offer(search, value, &part, *search->storage, rank_of(search, value->variable));
}

static void try_registers(struct search *search, const struct value *value)
{
    const struct rerun *rerun = search->namer->rerun;
    const struct emu_value *sought = emu_trace_value(rerun->trace, search->value);
    for (uint64_t offset = 0; offset < value->type->size && offset < REGISTER_VARIABLE_LIMIT;
         offset += sought->size) {
        struct storage storage;
        if (!value_find_source(value, offset, &storage))
            continue;
        /* An argument is where the launch put it for as long as nothing has written there. */
        if (storage.kind == STORAGE_ENTRY_REGISTERS && sought->kind == EMU_VALUE_INITIAL &&
            moment_starts_group(rerun->start))
            storage.kind = STORAGE_REGISTERS;
        if (storage.kind == STORAGE_REGISTERS &&
            rerun_value_in(rerun, &storage, 1) == search->value)
            offer_own(search, value, offset, storage);
    }
}

static void try_variable(struct search *search, const struct model_variable *variable)
{
    struct value value;
    if (!variable->name || variable->role == MODEL_ROLE_RETURN_VALUE ||
        !value_of_variable(search->frame, value_current_variable(search->frame, variable), &value))
        return;
    if (!search->storage) {
        try_registers(search, &value);
        return;
    }
    try_own_memory(search, &value);
    if (value.type->kind == MODEL_TYPE_POINTER)
        try_pointer(search, &value);
    else if (array_type_of(value.type, &(struct array_type){0}))
        try_array(search, &value);
}

static void search_scope(struct search *search, const struct model_scope *scope)
{
    for (const struct model_scope *block = scope->children; block; block = block->next)
        if (block->kind == MODEL_SCOPE_BLOCK && model_scope_holds(block, search->frame->offset))
            search_scope(search, block);
    for (const struct model_variable *variable = scope->variables; variable;
         variable = variable->next)
        try_variable(search, variable);
}

/* A rerun does not keep the callers' registers, so it sees only functions that are inlined. */
static bool search_frames(struct search *search, struct named *named)
{
    const struct execution *execution = search->namer->rerun->execution;
    struct lane lane = search->namer->lane;
    struct frame frame;
    search->frame = &frame;
    for (unsigned level = 0; frame_find(execution, lane, level, &frame) &&
                             frame.depth == execution_call_depth(execution, lane.thread);
         level++)
        if (frame.source.scope)
            search_scope(search, frame.source.scope);
    search->frame = NULL;
    *named = search->best;
    return search->rank;
}

bool name_memory(const struct namer *namer, const struct storage *storage, struct named *named)
{
    return search_frames(&(struct search){namer, .storage = storage}, named);
}

bool name_value(const struct namer *namer, uint32_t value, struct named *named)
{
    return search_frames(&(struct search){namer, .value = value}, named);
}

/* ---- Triton's homes, which stay at one address ---- */

static bool try_home(const struct model_variable *variable, uint64_t address, struct arena *arena,
                     struct named *named)
{
    const struct place *place =
        variable->location_count ? variable->locations->pieces->lower : NULL;
    const struct model_type *type = model_strip_type(variable->type);
    SCOPED(part) part = {0};
    if (!place || !type || place->space != PLACE_GLOBAL || address - place->offset >= type->size ||
        !find_part(type, address - place->offset, &part) ||
        !take_part(&part, variable->name, (struct storage){.address = address}, arena, named))
        return false;
    named->is_parameter = variable->is_parameter;
    return true;
}

static bool find_home(const struct model_scope *scope, uint64_t address, struct arena *arena,
                      struct named *named)
{
    for (const struct model_variable *variable = scope->variables; variable;
         variable = variable->next) {
        for (size_t i = 0; i < variable->alternative_count; i++)
            if (try_home(&variable->alternatives[i], address, arena, named))
                return true;
        if (try_home(variable, address, arena, named))
            return true;
    }
    for (const struct model_scope *child = scope->children; child; child = child->next)
        if (find_home(child, address, arena, named))
            return true;
    return false;
}

bool name_home(const struct model *model, uint64_t address, struct arena *arena,
               struct named *named)
{
    for (size_t i = 0; i < model->function_count; i++)
        if (find_home(model->functions[i], address, arena, named))
            return true;
    return false;
}
