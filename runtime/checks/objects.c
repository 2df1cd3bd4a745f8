#include "runtime/checks/objects.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "runtime/heap.h"

/* An address this close to zero comes from a null pointer. */
#define NULL_RANGE (INT64_C(1) << 32)
/* Local addresses wrap round after this many bits. */
#define LOCAL_ADDRESS_BITS 28

struct search {
    const struct launch *launch;
    const struct kernel_facts *facts;
    int64_t address;
    struct object best;
    uint64_t distance;
    /* That of the thread which faulted. */
    uint64_t private_address;
};

/* Returns whether the range is the nearest so far. If so, the caller names it. */
static bool consider(struct search *search, uint64_t address, uint64_t size)
{
    int64_t offset = (int64_t)((uint64_t)search->address - address);
    uint64_t distance = offset < 0                ? -(uint64_t)offset
                        : (uint64_t)offset < size ? 0
                                                  : (uint64_t)offset - size + 1;
    if (search->best.name[0] && distance >= search->distance)
        return false;
    search->distance = distance;
    search->best.offset = offset;
    search->best.size = size;
    search->best.is_argument = false;
    search->best.image = NULL;
    return true;
}

#define NAME(object, ...) snprintf((object)->name, sizeof(object)->name, __VA_ARGS__)

static enum zeinfo_argument_kind kind_of(const struct search *search, size_t argument)
{
    return search->launch->kernel->info->arguments.items[argument].kind;
}

static bool is_buffer(const struct search *search, size_t argument)
{
    return kind_of(search, argument) == ZEINFO_ARGUMENT_GLOBAL ||
           kind_of(search, argument) == ZEINFO_ARGUMENT_CONSTANT ||
           kind_of(search, argument) == ZEINFO_ARGUMENT_IMAGE;
}

static size_t argument_count(const struct search *search)
{
    return search->launch->kernel->info->arguments.count;
}

/* Numba passes an array as several arguments, so their numbers would mean nothing to its user. */
static void name_argument(struct search *search, size_t argument)
{
    const char *name = search->facts->argument_names[argument];
    size_t arrays = 0;
    search->best.is_argument = true;
    search->best.image = search->launch->arguments[argument].image;
    for (size_t i = 0; i <= argument; i++)
        arrays += kind_of(search, i) != ZEINFO_ARGUMENT_VALUE;
    if (search->launch->is_tritons && kind_of(search, argument) == ZEINFO_ARGUMENT_LOCAL)
        NAME(&search->best, "the local memory that Triton allocates");
    else if (name)
        NAME(&search->best, "argument '%s'", name);
    else if (search->facts->is_numbas)
        NAME(&search->best, "the kernel's array number %zu", arrays);
    else
        NAME(&search->best, "argument %zu", argument);
}

/* Names the first buffer argument that points into the range. */
static bool name_by_argument(struct search *search, uint64_t address, uint64_t size)
{
    for (size_t i = 0; i < argument_count(search); i++)
        if (is_buffer(search, i) && search->launch->arguments[i].address - address < size) {
            name_argument(search, i);
            return true;
        }
    return false;
}

static void search_heap(struct search *search)
{
    const struct heap *heap = search->launch->heap;
    const struct range *freed = emu_memory_find(heap->memory, search->address)
                                    ? NULL
                                    : heap_find_freed(heap, search->address);
    if (freed) {
        consider(search, freed->address, freed->size);
        search->best.is_freed = true;
        if (!name_by_argument(search, freed->address, freed->size))
            NAME(&search->best, "an allocation");
        return;
    }
    for (size_t i = 0; i < argument_count(search); i++) {
        const struct launch_argument *argument = &search->launch->arguments[i];
        if (is_buffer(search, i) && argument->address && argument->size &&
            consider(search, argument->address, argument->size))
            name_argument(search, i);
    }
    FOR_EACH (range, &heap->ranges.taken) {
        struct search other = *search;
        if (consider(&other, range->address, range->size) &&
            !name_by_argument(&other, range->address, range->size)) {
            NAME(&other.best, "an allocation that is no argument");
            *search = other;
        }
    }
}

static void search_global(struct search *search)
{
    const struct emu_setup *setup = &search->launch->setup;
    if (search->address > -NULL_RANGE && search->address < NULL_RANGE) {
        search->best = (struct object){.offset = search->address, .is_null = true};
        if (!search->launch->is_tritons)
            name_by_argument(search, 0, 1);
    } else if ((uint64_t)search->address - setup->private_address / 2 < setup->private_address) {
        search->best.space = EMU_SPACE_PRIVATE;
        consider(search, search->private_address, setup->private_size);
        NAME(&search->best, "the sub-group's private memory");
    } else {
        search_heap(search);
    }
}

/* An offset into a surface has 32 bits, so a negative one has wrapped round. */
static void search_surface(struct search *search, unsigned surface)
{
    for (size_t i = 0; i < argument_count(search); i++) {
        const struct launch_argument *argument = &search->launch->arguments[i];
        const struct emu_surface *bound = &search->launch->setup.surfaces[surface];
        if (!is_buffer(search, i) || argument->surface != surface ||
            argument->address - argument->offset != bound->address || bound->size == 0 ||
            !emu_memory_find(search->launch->heap->memory, bound->address))
            continue;
        if (bound->size <= INT32_MAX)
            search->address =
                (int64_t)bound->address + (int32_t)((uint64_t)search->address - bound->address);
        consider(search, argument->address, argument->size);
        consider(search, bound->address, bound->size);
        name_argument(search, i);
        return;
    }
    search_global(search);
}

static void search_scope(struct search *search, const struct model_scope *scope)
{
    for (const struct model_variable *variable = scope->variables; variable;
         variable = variable->next) {
        const struct model_location *location =
            variable->location_count ? variable->locations : NULL;
        const struct place *place =
            location && location->piece_count ? location->pieces->lower : NULL;
        const struct model_type *type = variable->type;
        while (type && type->size == 0 && type->kind != MODEL_TYPE_POINTER)
            type = type->target;
        if (place && type && place->space == PLACE_LOCAL && !place->terms[0] &&
            consider(search, place->offset, type->size))
            NAME(&search->best, "local variable '%s'", variable->name);
    }
    for (const struct model_scope *child = scope->children; child; child = child->next)
        search_scope(search, child);
}

static void search_local(struct search *search)
{
    const struct model *model = search->facts->model;
    uint32_t declared = search->launch->kernel->info->local_size;
    unsigned unused = 64 - LOCAL_ADDRESS_BITS;
    search->address = (int64_t)((uint64_t)search->address << unused) >> unused;
    for (size_t i = 0; model && i < model->function_count; i++)
        search_scope(search, model->functions[i]);
    if (declared && consider(search, 0, declared))
        NAME(&search->best, "the local memory that the kernel declares");
    for (size_t i = 0; i < argument_count(search); i++) {
        const struct launch_argument *argument = &search->launch->arguments[i];
        if (kind_of(search, i) == ZEINFO_ARGUMENT_LOCAL &&
            consider(search, argument->address, argument->size))
            name_argument(search, i);
    }
}

/* The tensor from whose pointer the instruction's address derives; NULL if that is not known. */
static const struct launch_argument *origin_at(const struct search *search, uint32_t offset)
{
    if (!search->facts->model)
        return NULL;
    FOR_EACH (access, &search->facts->model->accesses) {
        if (access->offset != offset || access->argument >= argument_count(search))
            continue;
        const struct launch_argument *argument = &search->launch->arguments[access->argument];
        return argument->description.item_size && argument->address ? argument : NULL;
    }
    return NULL;
}

/* Makes the offset agree with the coordinates. An access that is in no texel of an image, such as
 * a buffer's that strays into one, is told by its offset. */
static void locate_texel(struct object *object, const struct emu_fault *fault)
{
    if (fault->is_outside_image) {
        memcpy(object->texel, fault->texel, sizeof object->texel);
        object->offset = image_offset(object->image, object->texel);
    } else if (object->is_freed ||
               !image_find_texel(object->image, object->offset, object->texel)) {
        object->image = NULL;
    }
}

struct object object_near(const struct launch *launch, const struct kernel_facts *facts,
                          const struct emu_fault *fault, uint64_t size)
{
    enum emu_space space = fault->access.space;
    struct search search = {launch, facts, (int64_t)fault->access.address, .best.space = space,
                            .private_address = fault->private_address};
    if (space == EMU_SPACE_SCRATCH)
        search.best.space = EMU_SPACE_PRIVATE;
    else if (space == EMU_SPACE_LOCAL)
        search_local(&search);
    else if (fault->has_surface && fault->surface < launch->setup.surface_count)
        search_surface(&search, fault->surface);
    else
        search_global(&search);
    struct object *best = &search.best;
    if (best->image)
        locate_texel(best, fault);
    const struct launch_argument *origin =
        fault->kind == EMU_FAULT_ACCESS && space == EMU_SPACE_GLOBAL
            ? origin_at(&search, fault->offset)
            : NULL;
    if (origin)
        *best = (struct object){.is_argument = true, .space = EMU_SPACE_GLOBAL};
    if (best->space == EMU_SPACE_GLOBAL && best->is_argument && !best->is_freed && !best->is_null)
        best->tensor = tensor_place_of(launch, (uint64_t)search.address, size, origin);
    if (best->tensor.argument)
        NAME(best, "argument '%s'", best->tensor.argument->description.name);
    return *best;
}

/* Clang puts the function's name and a dot before that of a local array. LLVM's inliner adds ".i"
 * to what it inlines, and Numba's names have no letters. */
struct object object_declared(const struct kernel_facts *facts, uint32_t id)
{
    const uint32_t *variable = spirv_definition(&facts->spirv, id);
    uint32_t storage = opcode(variable) == SpvOpVariable ? word(variable, OPERAND) : UINT32_MAX;
    const char *name = facts->is_numbas ? "" : spirv_name(&facts->spirv, id);
    const char *dot = strrchr(name, '.');
    const char *kind = storage == SpvStorageClassWorkgroup         ? "local"
                       : storage == SpvStorageClassFunction        ? "private"
                       : storage == SpvStorageClassUniformConstant ? "constant"
                                                                   : "declared";
    struct object object = {0};
    name = dot && storage != SpvStorageClassFunction ? dot + 1 : name;
    if (*name && opcode(variable) == SpvOpFunctionParameter)
        NAME(&object, "the array passed as '%s'", name);
    else if (*name)
        NAME(&object, "%s array '%.*s'", kind, (int)strcspn(name, "."), name);
    else
        NAME(&object, "a %s array", kind);
    return object;
}

static bool is_numbered_form(const char *name, const char *stem)
{
    return *stem && text_starts_with(name, stem) &&
           !name[strlen(stem) + strspn(name + strlen(stem), "0123456789")];
}

/* Clang names a member's address after the member, and LLVM adds a number to each repeat. This is
 * the one string of the debug information that fits; NULL if there is none, or there are several.
 */
static const char *find_member_name(const struct kernel_facts *facts, const char *name)
{
    const char *found = NULL;
    for (const uint32_t *at = NULL;
         (at = spirv_next(&facts->spirv_bytes, at)) && opcode(at) != SpvOpName;) {
        if (opcode(at) != SpvOpString || !is_numbered_form(name, spirv_string(at, 2)))
            continue;
        if (found && !text_is(found, spirv_string(at, 2)))
            return NULL;
        found = spirv_string(at, 2);
    }
    return found;
}

/* Clang names a parameter's stack slot "NAME.addr". */
struct object object_inner(const struct kernel_facts *facts, uint32_t id)
{
    uint32_t code = opcode(spirv_definition(&facts->spirv, id));
    const char *name = spirv_name(&facts->spirv, id);
    struct object object = {0};
    bool is_member = code == SpvOpInBoundsPtrAccessChain || code == SpvOpPtrAccessChain;
    const char *member = is_member ? find_member_name(facts, name) : NULL;
    if (member)
        NAME(&object, "array '%s' of a struct", member);
    else if (is_member)
        NAME(&object, "an array in a struct");
    else if (code == SpvOpFunctionParameter || text_ends_with(name, ".addr"))
        NAME(&object, "a row of '%.*s'", (int)strcspn(name, "."), name);
    else if (code == SpvOpVariable)
        NAME(&object, "a row of %.140s", object_declared(facts, id).name);
    else
        NAME(&object, "a row of an array");
    return object;
}

struct object object_at_pointer(const struct launch *launch, const struct kernel_facts *facts,
                                uint64_t pointer)
{
    bool is_local =
        (pointer & GENERIC_TAG_MASK) == GENERIC_TAG_LOCAL || pointer < RUNTIME_CODE_BASE;
    struct emu_fault fault = {
        EMU_FAULT_ACCESS,
        .access = {is_local ? EMU_SPACE_LOCAL : EMU_SPACE_GLOBAL, pointer & ~GENERIC_TAG_MASK}};
    struct object object = object_near(launch, facts, &fault, 1);
    /* Each thread has its own. */
    return object.space == EMU_SPACE_PRIVATE ? (struct object){0} : object;
}

static void put_bytes(struct buffer *text, uint64_t count)
{
    buffer_printf(text, "%" PRIu64 " byte%s", count, count == 1 ? "" : "s");
}

static void put_texel(const struct object *object, struct buffer *text)
{
    for (unsigned i = 0; i < image_kind_find(object->image->type)->axes; i++)
        buffer_printf(text, "%s%" PRId32, i ? ", " : "at texel (", object->texel[i]);
    buffer_printf(text, ") of %s (", object->name);
    image_describe(object->image, text);
    buffer_puts(text, ")");
}

void object_put_description(const struct object *object, uint64_t size, struct buffer *text)
{
    uint64_t offset = (uint64_t)object->offset;
    if (object->image) {
        put_texel(object, text);
        return;
    }
    if (object->is_null) {
        buffer_printf(text, "at offset %" PRId64 " from a null pointer", object->offset);
        if (object->name[0])
            buffer_printf(text, "; %s is null", object->name);
        return;
    }
    buffer_printf(text, "at offset %" PRId64 " of %s (", object->offset, object->name);
    put_bytes(text, object->size);
    buffer_puts(text, object->is_freed ? "), which has been freed" : ")");
    if (object->offset >= 0 && offset + size <= object->size)
        return;
    buffer_puts(text, object->offset >= 0 && offset < object->size ? ": ends " : ": ");
    put_bytes(text, object->offset < 0      ? -offset
                    : offset < object->size ? offset + size - object->size
                                            : offset - object->size);
    buffer_puts(text, object->offset < 0 ? " before its start" : " past its end");
}
