/* What a function's own machine code says about its frame, from Xe-HP on.
 *
 * A call leaves the return address in a register, the link. A subroutine keeps it there. A function
 * that is called through the stack gets the last register, which also holds the stack pointers.
 * It copies that to the top of the scratch stack, points its frame there, and undoes this before
 * it returns. */
#ifndef DWARF_READ_FRAME_SCAN_H
#define DWARF_READ_FRAME_SCAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    /* Of an instruction that is not compacted. A call never is. */
    INSTRUCTION_SIZE = 16,
    GRF_LIMIT = 256,
};

/* The start of a stack call's link register. The first two pointers are offsets into scratch. */
struct frame_descriptor {
    uint32_t return_ip, return_lanes, stack_pointer, frame_pointer;
    uint64_t private_frame_pointer, private_stack_pointer;
};

/* Start with a zeroed struct. Offsets count from the first byte that was given. */
struct frame_scan {
    enum {
        SCAN_UNFINISHED,
        SCAN_ENDS_THREAD,
        SCAN_RETURNS,
        SCAN_NOT_CODE,
    } outcome;
    uint32_t size;
    /* Of the return. `link_part` is as the instruction has it: see frame_scan_link_offset. */
    uint8_t link, link_part;
    /* Just after the frame pointer is set; 0 if it is not. */
    uint32_t frame_begin;
    /* For each register, just after its first bytes are last written, but by a call; else 0. */
    uint32_t last_write[GRF_LIMIT];
};

/* Reads on to the first return or the end of the thread. `code` is what follows the `scan->size`
 * bytes that were read so far; an instruction that is cut off is left for the next call. */
void frame_scan_code(struct frame_scan *scan, const uint8_t *code, size_t size);

/* In bytes. */
uint32_t frame_scan_link_offset(const struct frame_scan *scan, uint32_t grf_size);

/* The first register that a stack call with that link must leave as it found it. */
uint32_t frame_scan_first_kept(uint32_t link);

/* The link register of a call, or -1 for another instruction. */
int frame_scan_call_link(const uint8_t instruction[INSTRUCTION_SIZE]);

/* The link register of the first call by address, which is always a stack call; 0 if there is none.
 */
uint32_t frame_scan_far_link(const uint8_t *code, size_t size);

#endif
