#include "debugger/crosscheck/sandbox.h"

#include "runtime/module.h"

#define LARGE_SIZE (UINT64_C(64) << 20)

struct allocation_copy *sandbox_find(const struct sandbox *sandbox, uint64_t address)
{
    FOR_EACH (copy, &sandbox->copies)
        if (address - copy->address < copy->size)
            return copy;
    return NULL;
}

void allocation_copies_deinit(struct allocation_copies *copies)
{
    FOR_EACH (copy, copies) {
        free(copy->before);
        free(copy->now);
        free(copy->reference);
    }
    free(copies->items);
    *copies = (struct allocation_copies){0};
}

static bool duplicate(uint8_t **copy, const uint8_t *bytes, size_t size)
{
    *copy = *copy ? *copy : malloc(size + 1);
    return *copy && memcpy(*copy, bytes, size);
}

/* If none fits a large one, their room may be needed for it. */
static struct allocation_copy take_spare(struct allocation_copies *spares, uint64_t size)
{
    for (size_t i = 0; i < spares->count; i++) {
        struct allocation_copy spare = spares->items[i];
        if (spare.size == size) {
            ARRAY_REMOVE(spares, i);
            return spare;
        }
    }
    if (size >= LARGE_SIZE)
        allocation_copies_deinit(spares);
    return (struct allocation_copy){0};
}

/* True too if nothing is allocated there. */
static bool add(struct sandbox *sandbox, uint64_t address)
{
    const struct emu_region *region = emu_memory_find(sandbox->launch->heap->memory, address);
    if (!region || address < RUNTIME_HEAP_BASE || sandbox_find(sandbox, region->address))
        return true;
    struct allocation_copy *copy = ARRAY_PUSH(NULL, &sandbox->copies);
    if (!copy)
        return false;
    *copy = take_spare(sandbox->spares, region->size);
    copy->address = region->address;
    copy->size = region->size;
    copy->live = region->bytes;
    return duplicate(&copy->before, copy->live, copy->size) &&
           duplicate(&copy->now, copy->live, copy->size);
}

/* A struct may hold pointers. */
static bool add_argument(struct sandbox *sandbox, const struct launch_argument *argument)
{
    struct cursor words = cursor_make(argument->value, argument->value ? argument->size : 0);
    bool ok = add(sandbox, argument->address);
    while (ok && cursor_remaining(&words) >= sizeof(uint64_t))
        ok = add(sandbox, cursor_u64(&words));
    return ok;
}

bool sandbox_fill(struct sandbox *sandbox, bool takes_all, struct error *error)
{
    const struct launch *launch = sandbox->launch;
    bool ok = true;
    for (size_t i = 0; ok && i < launch->kernel->info->arguments.count; i++)
        ok = add_argument(sandbox, &launch->arguments[i]);
    FOR_EACH (address, &launch->kernel->module->allocations)
        ok = ok && add(sandbox, *address);
    if (takes_all)
        FOR_EACH (range, &launch->heap->ranges.taken)
            ok = ok && add(sandbox, range->address);
    return ok || error_set(error, "there is no room for copies of its memory");
}

void sandbox_deinit(struct sandbox *sandbox)
{
    allocation_copies_deinit(sandbox->spares);
    *sandbox->spares = sandbox->copies;
    sandbox->copies = (struct allocation_copies){0};
}

bool sandbox_matches_program(const struct sandbox *sandbox)
{
    FOR_EACH (copy, &sandbox->copies)
        if (memcmp(copy->now, copy->live, copy->size) != 0)
            return false;
    return true;
}

bool sandbox_keep_result(struct sandbox *sandbox, struct error *error)
{
    FOR_EACH (copy, &sandbox->copies)
        if (!duplicate(&copy->reference, copy->now, copy->size))
            return error_set(error, "there is no room for copies of its memory");
    sandbox_reset(sandbox);
    return true;
}

void sandbox_reset(struct sandbox *sandbox)
{
    FOR_EACH (copy, &sandbox->copies)
        memcpy(copy->now, copy->before, copy->size);
}
