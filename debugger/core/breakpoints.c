#include "debugger/core/breakpoints.h"

#include <stdlib.h>

void breakpoints_deinit(struct breakpoints *breakpoints)
{
    FOR_EACH (breakpoint, &breakpoints->all)
        buffer_deinit(&breakpoint->condition);
    free(breakpoints->all.items);
    free(breakpoints->marks);
    *breakpoints = (struct breakpoints){0};
}

static void set_mark(struct breakpoints *breakpoints, uint64_t address, bool marked)
{
    uint64_t offset = address - breakpoints->code_address;
    if (offset < breakpoints->code_size && offset % EMU_CODE_ALIGNMENT == 0)
        breakpoints->marks[offset / EMU_CODE_ALIGNMENT] = marked;
}

bool breakpoints_select_code(struct breakpoints *breakpoints, uint64_t address, uint64_t size)
{
    free(breakpoints->marks);
    breakpoints->marks = calloc(size / EMU_CODE_ALIGNMENT + 1, 1);
    breakpoints->code_address = address;
    breakpoints->code_size = breakpoints->marks ? size : 0;
    FOR_EACH (breakpoint, &breakpoints->all)
        set_mark(breakpoints, breakpoint->address, true);
    return breakpoints->marks;
}

struct breakpoint *breakpoints_insert(struct breakpoints *breakpoints, uint64_t address)
{
    breakpoints_remove(breakpoints, address);
    struct breakpoint *breakpoint = ARRAY_APPEND(NULL, &breakpoints->all, {.address = address});
    set_mark(breakpoints, address, breakpoint);
    return breakpoint;
}

void breakpoints_remove(struct breakpoints *breakpoints, uint64_t address)
{
    const struct breakpoint *found = breakpoints_find(breakpoints, address);
    if (!found)
        return;
    size_t index = (size_t)(found - breakpoints->all.items);
    buffer_deinit(&breakpoints->all.items[index].condition);
    ARRAY_REMOVE(&breakpoints->all, index);
    set_mark(breakpoints, address, false);
}

const struct breakpoint *breakpoints_find(const struct breakpoints *breakpoints, uint64_t address)
{
    FOR_EACH (breakpoint, &breakpoints->all)
        if (breakpoint->address == address)
            return breakpoint;
    return NULL;
}
