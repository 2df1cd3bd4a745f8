/* How each function of a kernel is called and where it keeps its caller's registers, and that as
 * call-frame information for Intel's GDB. */
#ifndef DWARF_WRITE_ONEAPI_FRAMES_H
#define DWARF_WRITE_ONEAPI_FRAMES_H

#include "base/buffer.h"
#include "dwarf/read/saved-registers.h"
#include "dwarf/write/oneapi-payload.h"

struct oneapi_frame {
    enum {
        /* The kernel, or a function whose caller cannot be found. */
        FRAME_OUTERMOST,
        FRAME_SUBROUTINE,
        FRAME_STACK,
    } kind;
    struct model_range range;
    /* The register with the return address, and the byte in it. */
    uint32_t link, link_offset;
    /* Where the frame pointer is a stack call's own. */
    struct model_range body;
};

struct oneapi_frames {
    const struct model *model;
    const uint8_t *code;
    /* One for each of the model's functions. */
    struct oneapi_frame *all;
    /* The register that holds the stack pointers; 0 if there are no stack calls. */
    uint32_t descriptor;
    /* Without a .dbg it is not known which registers are saved. */
    bool knows_saves;
    struct saved_registers by_callees, by_callers;
    /* As in struct oneapi_repair_options. */
    uint64_t entry_offset;
    /* Used where that is 0. */
    struct oneapi_payload payload;
};

/* Borrows the model and the code. `dbg` may be null, and so may `code`, which is as long as the
 * model says; then no caller is found. False if memory ran out. */
bool oneapi_frames_init(struct oneapi_frames *frames, const struct model *model,
                        const uint8_t *code, const struct dbg_file *dbg);
void oneapi_frames_deinit(struct oneapi_frames *frames);

/* Appends an expression that pushes bytes of a general register. */
void oneapi_put_register_bytes(struct buffer *expression, uint32_t reg, uint32_t offset,
                               uint32_t size);
/* The same for the address that the descriptor's field at `field` stands for. */
void oneapi_put_stack_address(struct buffer *expression, const struct oneapi_frames *frames,
                              uint32_t field);

/* Writes all of .debug_frame. */
void oneapi_frames_write(const struct oneapi_frames *frames, uint64_t load_address,
                         struct buffer *section);

#endif
