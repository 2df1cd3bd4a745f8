#include "debugger/core/breakpoints.h"

#include <stdlib.h>

void breakpoints_deinit(struct breakpoints *breakpoints)
{
    for (size_t i = 0; i < breakpoints->all.count; i++)
        buffer_deinit(&breakpoints->all.items[i].condition);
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
    for (size_t i = 0; i < breakpoints->all.count; i++)
        set_mark(breakpoints, breakpoints->all.items[i].address, true);
    return breakpoints->marks;
}

struct breakpoint *breakpoints_insert(struct breakpoints *breakpoints, uint64_t address)
{
    breakpoints_remove(breakpoints, address);
    struct breakpoint *breakpoint = ARRAY_PUSH(NULL, &breakpoints->all);
    if (breakpoint) {
        breakpoint->address = address;
        set_mark(breakpoints, address, true);
    }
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
    for (size_t i = 0; i < breakpoints->all.count; i++)
        if (breakpoints->all.items[i].address == address)
            return &breakpoints->all.items[i];
    return NULL;
}
