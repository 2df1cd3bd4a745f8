#include "debugger/gdb/breakpoints.h"

#include <stdlib.h>

#include "base/cursor.h"
#include "debugger/gdb/connection.h"
#include "emulator/emulator.h"

void breakpoints_deinit(struct breakpoints *breakpoints)
{
    for (size_t i = 0; i < breakpoints->all.count; i++)
        buffer_deinit(&breakpoints->all.items[i].conditions);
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

bool breakpoints_insert(struct breakpoints *breakpoints, uint64_t address, const char *conditions)
{
    breakpoints_remove(breakpoints, address);
    struct breakpoint *breakpoint = ARRAY_PUSH(NULL, &breakpoints->all);
    if (!breakpoint)
        return false;
    breakpoint->address = address;
    set_mark(breakpoints, address, true);
    packet_take(&conditions, ";");
    while (packet_take(&conditions, "X")) {
        uint64_t size = packet_take_number(&conditions);
        packet_take(&conditions, ",");
        buffer_uint(&breakpoint->conditions, size, 4);
        packet_take_hex(&conditions, &breakpoint->conditions, size);
    }
    return !breakpoint->conditions.failed;
}

void breakpoints_remove(struct breakpoints *breakpoints, uint64_t address)
{
    const struct breakpoint *found = breakpoints_find(breakpoints, address);
    if (!found)
        return;
    size_t index = (size_t)(found - breakpoints->all.items);
    buffer_deinit(&breakpoints->all.items[index].conditions);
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

uint32_t breakpoint_may_stop(const struct breakpoint *breakpoint,
                             const struct bytecode_target *target, uint32_t lanes)
{
    struct cursor cursor = cursor_make(breakpoint->conditions.data, breakpoint->conditions.size);
    uint32_t passing = breakpoint->conditions.size ? lanes : 0;
    while (passing && cursor_remaining(&cursor)) {
        uint32_t size = cursor_u32(&cursor);
        const uint8_t *code = cursor_bytes(&cursor, size);
        uint64_t results[EMU_MAX_LANES];
        passing = code ? bytecode_evaluate(code, size, target, passing, results) : 0;
        for (uint32_t left = passing; left; left &= left - 1)
            if (results[__builtin_ctz(left)])
                passing &= ~(left & -left);
    }
    return lanes & ~passing;
}
