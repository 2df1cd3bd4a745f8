/* The parts of the DWARF that are particular to Intel's GDB: how each function is called and where
 * it keeps its caller's registers, and locations in the operations that this GDB evaluates. */
#ifndef DWARF_WRITE_ONEAPI_H
#define DWARF_WRITE_ONEAPI_H

#include "dwarf/model/oneapi-dialect.h"
#include "dwarf/read/saved-registers.h"
#include "dwarf/write/op-writer.h"
#include "igc-dump/asm-text.h"

/* A GPU keeps no copy of the registers that a thread began with. But most of what they held is
 * still in the memory that r0 points to. A zeroed struct says that nothing can be found. */
struct oneapi_payload {
    /* No instruction writes to r0. */
    bool keeps_header;
    uint32_t simd_width, grf_size;
    /* The bytes of the register file that the prologue loads with the kernel's arguments. */
    uint32_t begin, end;
    /* Of the number in the code by which the driver moves those loads; 0 if there is none. */
    uint64_t patch_address;
};

struct oneapi_payload oneapi_payload_find(const struct asm_text *listing, uint32_t simd_width,
                                          uint64_t load_address);

/* Pushes the number of `size` bytes at a PLACE_ENTRY. False if it is no argument in memory. */
bool oneapi_payload_put_argument(const struct oneapi_payload *payload, struct buffer *expression,
                                 const struct place *place, uint64_t size);

/* Writes the whole location of a variable of at most 8 bytes whose place has an `index`. GDB shows
 * no value if the driver gave the kernel no implicit arguments. False if r0 is not kept. */
bool oneapi_payload_put_index(const struct oneapi_payload *payload, struct buffer *expression,
                              const struct place *place, uint8_t size);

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

/* Fills the empty `expression` for the location's range from `begin` on, and returns how far it
 * holds. It stays empty where the variable cannot be shown. `conversion` is null unless the
 * location has a stored type. */
uint32_t oneapi_write_location(const struct oneapi_frames *frames, struct buffer *expression,
                               const struct model_location *location, uint64_t size,
                               const struct conversion *conversion, uint32_t begin);

#endif
