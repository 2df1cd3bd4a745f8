/* A reader is told neither where a function begins nor what its call-frame information says. So the
 * code is read from the frame's address on: what is still to come of the function's prologue and
 * epilogue shows where the return address is. That address is accepted only if a call with the same
 * link register precedes it. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "dwarf/model/oneapi-dialect.h"
#include "dwarf/read/frame-scan.h"
#include "jit-reader/reader.h"
#include "jit-reader/registers.h"
#include "jit-reader/swap/folder-name.h"

enum {
    LARGEST_GRF = 64,
    CHUNK_SIZE = 4096,
    /* Of one function's code. */
    SCAN_LIMIT = 16 << 20,
};

struct unwinder {
    struct gdb_unwind_callbacks *gdb;
    uint32_t ip, grf_count, grf_size;
    bool has_scratch;
    uint64_t scratch_base, state_base, code_base;
    struct frame_scan scan;
    /* As it is in this frame, and then as the caller had it. */
    uint8_t link[LARGEST_GRF];
    uint32_t return_ip;
};

static bool was_swapped(uint32_t ip)
{
    char path[64];
    snprintf(path, sizeof path, SWAP_FOLDER_FORMAT "/" SWAP_RANGES_FILE, (int)getpid());
    FILE *stream = fopen(path, "re");
    bool found = false;
    for (struct swap_range range; stream && !found && fread(&range, sizeof range, 1, stream);)
        found = ip - range.ip < range.size;
    if (stream)
        fclose(stream);
    return found;
}

/* Reads a base address, which the caller shares. */
static bool take_base(struct gdb_unwind_callbacks *gdb, int number, uint64_t *base)
{
    return register_exists(gdb, number) &&
           register_get(gdb, number, base, sizeof *base) == sizeof *base &&
           register_set(gdb, number, base, sizeof *base);
}

static bool examine_target(struct unwinder *unwinder)
{
    struct gdb_unwind_callbacks *gdb = unwinder->gdb;
    for (uint32_t count = GRF_LIMIT; count >= GRF_LIMIT / 2 && !unwinder->grf_count; count /= 2)
        if (register_exists(gdb, ONEAPI_REGISTER_GRF + (int)count - 1))
            unwinder->grf_count = count;
    if (!unwinder->grf_count || !register_exists(gdb, ONEAPI_REGISTER_GRF))
        return false;
    unwinder->grf_size = register_get(gdb, ONEAPI_REGISTER_GRF, unwinder->link, LARGEST_GRF);
    if (unwinder->grf_size < sizeof(struct frame_descriptor))
        return false;
    unwinder->has_scratch = take_base(gdb, ONEAPI_REGISTER_SCRATCH_BASE, &unwinder->scratch_base);
    take_base(gdb, ONEAPI_REGISTER_STATE_BASE, &unwinder->state_base);
    return register_set(gdb, ONEAPI_REGISTER_GRF, unwinder->link, unwinder->grf_size);
}

static bool scan_function(struct unwinder *unwinder)
{
    struct frame_scan *scan = &unwinder->scan;
    uint8_t code[CHUNK_SIZE];
    *scan = (struct frame_scan){0};
    /* A read fails as a whole if it runs past the end of the code. */
    for (size_t size = CHUNK_SIZE;
         size >= INSTRUCTION_SIZE && scan->outcome == SCAN_UNFINISHED && scan->size < SCAN_LIMIT;) {
        uint64_t address = unwinder->code_base + unwinder->ip + scan->size;
        if (unwinder->gdb->target_read(address, code, (int)size) == GDB_SUCCESS)
            frame_scan_code(scan, code, size);
        else
            size /= 4;
    }
    return scan->outcome == SCAN_RETURNS || scan->outcome == SCAN_ENDS_THREAD;
}

/* No DWARF register holds the base of the code. Intel's driver has that and the general state in
 * the same 4 GiB heap, or in two heaps side by side. */
static bool find_code(struct unwinder *unwinder)
{
    const uint64_t heap = UINT64_C(1) << 32, state = unwinder->state_base;
    const uint64_t bases[] = {state, state - heap, state + heap, 0};
    for (size_t i = 0; i < COUNT_OF(bases); i++) {
        unwinder->code_base = bases[i];
        if (scan_function(unwinder))
            return true;
    }
    return false;
}

static bool accept_return(struct unwinder *unwinder, uint32_t return_ip)
{
    uint8_t call[INSTRUCTION_SIZE];
    unwinder->return_ip = return_ip;
    return return_ip >= sizeof call &&
           unwinder->gdb->target_read(unwinder->code_base + return_ip - sizeof call, call,
                                      sizeof call) == GDB_SUCCESS &&
           frame_scan_call_link(call) == unwinder->scan.link;
}

static struct frame_descriptor descriptor_in(const uint8_t *bytes)
{
    struct frame_descriptor descriptor;
    memcpy(&descriptor, bytes, sizeof descriptor);
    return descriptor;
}

/* A function copies the descriptor to where the stack pointer in it points. */
static bool accept_copy(struct unwinder *unwinder, uint32_t offset)
{
    uint8_t copy[sizeof(struct frame_descriptor)];
    if (!unwinder->has_scratch ||
        unwinder->gdb->target_read(unwinder->scratch_base + offset, copy, sizeof copy) !=
            GDB_SUCCESS ||
        descriptor_in(copy).stack_pointer != offset ||
        !accept_return(unwinder, descriptor_in(copy).return_ip))
        return false;
    memcpy(unwinder->link, copy, sizeof copy);
    return true;
}

static bool accept_stack_call(struct unwinder *unwinder)
{
    const struct frame_scan *scan = &unwinder->scan;
    struct frame_descriptor live = descriptor_in(unwinder->link);
    if (scan->link_part != 0 || scan->link + 3U < unwinder->grf_count)
        return false;
    if (scan->frame_begin)
        return accept_return(unwinder, live.return_ip);
    return accept_copy(unwinder,
                       scan->last_write[scan->link] ? live.frame_pointer : live.stack_pointer);
}

static bool accept_subroutine(struct unwinder *unwinder)
{
    const struct frame_scan *scan = &unwinder->scan;
    uint32_t return_ip, offset = frame_scan_link_offset(scan, unwinder->grf_size);
    if (offset + sizeof return_ip > unwinder->grf_size ||
        (scan->link_part == 0 && scan->last_write[scan->link]))
        return false;
    memcpy(&return_ip, unwinder->link + offset, sizeof return_ip);
    return accept_return(unwinder, return_ip);
}

static bool pass_on(struct unwinder *unwinder, uint32_t reg)
{
    uint8_t bytes[LARGEST_GRF];
    int number = ONEAPI_REGISTER_GRF + (int)reg;
    size_t size = register_get(unwinder->gdb, number, bytes, sizeof bytes);
    return size == 0 || register_set(unwinder->gdb, number, bytes, size);
}

/* What a stack call may have overwritten is left unknown. A subroutine keeps out of its caller's
 * live registers. */
static bool find_caller(struct unwinder *unwinder, uint64_t *identity)
{
    int link = ONEAPI_REGISTER_GRF + unwinder->scan.link;
    if (unwinder->scan.link >= unwinder->grf_count ||
        !register_get(unwinder->gdb, link, unwinder->link, LARGEST_GRF))
        return false;
    if (accept_stack_call(unwinder)) {
        *identity = (uint64_t)descriptor_in(unwinder->link).stack_pointer << 32;
        return register_set(unwinder->gdb, link, unwinder->link, unwinder->grf_size);
    }
    bool ok = accept_subroutine(unwinder);
    for (uint32_t reg = 1; ok && reg < unwinder->grf_count; reg++)
        ok = pass_on(unwinder, reg);
    return ok;
}

bool unwind_gpu_frame(struct gdb_unwind_callbacks *gdb, uint32_t ip, uint64_t *identity)
{
    struct unwinder unwinder = {.gdb = gdb, .ip = ip};
    *identity = 0;
    if (!examine_target(&unwinder) || was_swapped(ip) || !find_code(&unwinder))
        return false;
    /* The kernel's frame is taken too, since GDB needs its id. Its caller is at address 0. */
    if (unwinder.scan.outcome == SCAN_RETURNS && !find_caller(&unwinder, identity))
        return false;
    *identity |= unwinder.return_ip | 1;
    return register_set(gdb, ONEAPI_REGISTER_IP, &unwinder.return_ip, sizeof unwinder.return_ip);
}
