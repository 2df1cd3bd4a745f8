#include "runtime/restrictions.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "runtime/protocol/protocol.h"

/* IGC cuts a wider access into pieces of this size. */
#define MAX_ALIGNMENT 16

struct search {
    struct launch *launch;
    const struct emu_region *allocation;
    /* The arguments that lie in it, and the flags of any of them. */
    ARRAY(const struct launch_argument *) arguments;
    uint64_t flags;
    ARRAY(struct emu_restriction) found;
};

static void add(struct search *search, struct emu_restriction restriction)
{
    ARRAY_APPEND(&search->launch->arena, &search->found, restriction);
}

/* Restricts the bytes from `address` up to where an argument next begins or ends, and returns that.
 */
static uint64_t restrict_part(struct search *search, uint64_t address)
{
    uint64_t end = search->allocation->address + search->allocation->size;
    bool is_readable = false, is_writable = false;
    FOR_EACH (each, &search->arguments) {
        uint64_t first = (*each)->address - (*each)->lead, after = (*each)->address + (*each)->size;
        bool holds = address >= first && address < after;
        is_readable |= holds;
        is_writable |= holds && !((*each)->flags & PROTOCOL_READ_ONLY);
        end = first > address ? MIN(end, first) : holds ? MIN(end, after) : end;
    }
    if (!is_writable && (is_readable || search->flags & PROTOCOL_SUB_BUFFER))
        add(search,
            (struct emu_restriction){address, end - address,
                                     .violation = is_readable ? EMU_READ_ONLY : EMU_OUT_OF_BOUNDS});
    return end;
}

/* For a pointer to one of OpenCL's own types, such as "float4*"; 1 for any other. */
static uint32_t alignment_of(const char *type)
{
    static const struct {
        const char *name;
        uint32_t size;
    } scalars[] = {{"char", 1},  {"short", 2}, {"half", 2},  {"int", 4},
                   {"float", 4}, {"long", 8},  {"double", 8}};
    type += text_starts_with(type, "u");
    for (size_t i = 0; i < COUNT_OF(scalars); i++) {
        if (!text_starts_with(type, scalars[i].name))
            continue;
        char *rest;
        unsigned long count = strtoul(type + strlen(scalars[i].name), &rest, 10);
        count = count == 3 ? 4 : MAX(count, 1);
        if (text_is(rest, "*") && count <= 16)
            return MIN(scalars[i].size * count, MAX_ALIGNMENT);
    }
    return 1;
}

/* That of the argument's type, if it lacks it; or else 0. Only a pointer into an allocation can. */
static uint32_t missed_alignment(const struct launch *launch, size_t argument)
{
    const char *type = launch->kernel->info->arguments.items[argument].type_name;
    uint32_t alignment = type && launch->arguments[argument].lead ? alignment_of(type) : 1;
    return launch->arguments[argument].address % alignment ? alignment : 0;
}

/* False if the allocation has been dealt with, for an argument before `first`. */
static bool gather_arguments(struct search *search, size_t first)
{
    struct launch *launch = search->launch;
    search->arguments.count = search->flags = 0;
    for (size_t i = 0; i < launch->kernel->info->arguments.count; i++) {
        const struct launch_argument *other = &launch->arguments[i];
        if (other->address - search->allocation->address >= search->allocation->size)
            continue;
        if (i < first && other->flags)
            return false;
        search->flags |= other->flags;
        ARRAY_APPEND(&launch->arena, &search->arguments, other);
    }
    return true;
}

static void restrict_allocation(struct search *search, size_t argument)
{
    const struct launch_argument *own = &search->launch->arguments[argument];
    uint32_t alignment = missed_alignment(search->launch, argument);
    if (!own->flags && !alignment)
        return;
    const struct emu_region *whole = search->allocation =
        emu_memory_find(search->launch->memory, own->address);
    if (!whole || !gather_arguments(search, argument))
        return;
    if (alignment && search->arguments.count == 1)
        add(search,
            (struct emu_restriction){whole->address, whole->size, EMU_MISALIGNED, alignment});
    for (uint64_t at = whole->address; own->flags && at < whole->address + whole->size;)
        at = restrict_part(search, at);
}

static int compare_violations(const void *left, const void *right)
{
    const struct emu_restriction *a = left, *b = right;
    return COMPARE(a->violation, b->violation);
}

/* oneMKL's generated kernels, which load their own fields, read past the ends of their buffers. */
bool restrictions_find(struct launch *launch, struct error *error)
{
    struct search search = {.launch = launch};
    for (size_t i = 0; i < launch->kernel->info->arguments.count && !launch->kernel->loads_fields;
         i++)
        restrict_allocation(&search, i);
    ARRAY_SORT(&search.found, compare_violations);
    launch->setup.restrictions = search.found.items;
    launch->setup.restriction_count = search.found.count;
    FOR_EACH (restriction, &search.found)
        launch->setup.load_restriction_count += restriction->violation != EMU_READ_ONLY;
    return !launch->arena.failed || error_no_memory(error);
}
