/* Decoded code. It is never changed afterwards, so many host threads can run it at once. */
#ifndef EMULATOR_PROGRAM_H
#define EMULATOR_PROGRAM_H

#include "base/arena.h"
#include "emulator/lower.h"
#include "emulator/message.h"
#include "emulator/x86-code.h"

enum outcome {
    OUTCOME_NEXT,
    /* After the rest, emu_thread_run may return. */
    OUTCOME_CALLED,
    OUTCOME_OBSERVED,
    OUTCOME_ENDED,
    /* After these two the thread stays at the instruction. */
    OUTCOME_BLOCKED,
    OUTCOME_FAULT,
};

/* The branches that translated code does itself, while the lanes agree. */
enum __attribute__((packed)) branch_rule {
    BRANCH_OTHER,
    BRANCH_JOIN,
    BRANCH_FORWARD,
    BRANCH_FORWARD_ON_FALSE,
    BRANCH_BACKWARD,
    /* jmpi, which all lanes follow. */
    BRANCH_JUMP,
};

struct instruction;

/* Where translated code has stopped, and the budget that is left: below 0 if it has run over. */
struct progress {
    const struct instruction *next;
    int64_t budget;
};

/* Runs an instruction. The thread already points at the one after it. */
typedef enum outcome instruction_handler(struct emu_thread *thread,
                                         const struct instruction *instruction);

/* One cache line, so that a long loop stays in the cache. */
struct instruction {
    _Alignas(64) instruction_handler *run;
    uint32_t offset;
    /* Lanes that a branch has switched off may reconverge here. */
    bool is_join_point;
    /* A block is the arithmetic instructions between two others of a basic block, which run as one
     * list of uops. This many are left in this one's block, itself included; 0 if it is not
     * arithmetic. */
    uint8_t block_length;
    /* Its own uops in the partial list. */
    uint8_t partial_count;
    /* Both lists begin with one uop that does the whole block, in the host's own code. */
    bool is_translated;
    union {
        /* These describe the instruction and the rest of its block. */
        struct {
            /* For the program's usual mode: if `lanes` are all active, and if they are not. */
            const struct uop *whole, *partial;
            uint32_t lanes, mode_used;
        } arithmetic;
        /* Where the thread goes when no lane is left, and where the lanes that branch go. */
        struct {
            const struct instruction *jip, *uip;
            enum branch_rule rule;
            /* The instruction before it works out a return address. */
            bool saves_ip;
        } branch;
        /* Unless a descriptor is in a register. */
        struct {
            const struct message *message;
            direct_access *access;
        } send;
        /* Why it cannot be run. */
        const char *refusal;
    };
    /* A copy, for the instructions that need no more of `decoded` when they run. */
    struct isa_channels channels;
    struct decoded *decoded;
    const char *text;
};

/* What is cleared of the GRFs is noted in lines of this many bytes. */
#define GRF_LINE_SIZE MAX_GRF_SIZE
#define GRF_LINES MAX_GRF_COUNT

/* In bytes. An empty one ends a list. */
struct grf_range {
    uint16_t offset, size;
};

struct emu_program {
    const struct gpu *gpu;
    uint32_t address, size;
    /* In order, and then one that faults. */
    struct instruction *instructions;
    struct decoded *decoded;
    size_t instruction_count;
    /* For each EMU_CODE_ALIGNMENT bytes, the instruction that begins there, or NULL. */
    struct instruction **by_offset;
    /* The cr0.0 that the code sets when it begins. */
    uint32_t mode;
    struct constants *constants;
    struct x86_mapping host_code;
    /* See x86-flow.c. Both are NULL if there is no such code. For each instruction there is an
     * address at which `resume` may begin, or NULL. */
    struct progress (*resume)(struct emu_thread *thread, int64_t budget, const void *address);
    const void **resumptions;
    /* How many struct cached_window that code uses. */
    size_t window_count;
    /* The lines that the code may write, and one that it does not. */
    bool is_written[GRF_LINES + 1];
    /* Those, and those of them that a thread with all its lanes may read first. */
    struct grf_range written[GRF_LINES / 2 + 1], exposed[GRF_LINES / 2 + 1];
    /* Some instruction may wait for another thread of the work-group. */
    bool has_barrier;
    struct arena arena;
};

/* NULL if no instruction begins there. */
struct instruction *emu_program_at(const struct emu_program *program, uint32_t offset);

/* `lines` ends with one that is false. */
void emu_list_grf_ranges(const bool *lines, struct grf_range *ranges);
bool emu_instruction_is_refused(const struct instruction *instruction);

/* One for each kind of instruction. It sets the handler and its data, or says why the instruction
 * cannot be run. If the program's arena fails, the result is not used. */
typedef bool instruction_decoder(struct emu_program *program, struct instruction *instruction,
                                 struct error *error);
instruction_decoder emu_decode_arithmetic, emu_decode_barrier, emu_decode_branch, emu_decode_matrix,
    emu_decode_send;

/* False for a branch that the emulator lacks. */
bool emu_branch_knows(const struct decoded *decoded);

/* For a load that all lanes share: whether the code straight after it is sure to compute with its
 * result at or after that byte. */
bool emu_load_is_used_from(const struct emu_program *program, const struct instruction *load,
                           size_t byte);

/* Joins the uops of arithmetic instructions, once all instructions are decoded. */
void emu_program_make_blocks(struct emu_program *program);
/* After that, makes the host's own code of the blocks, if the host has AVX2 and allows it. */
void emu_program_translate(struct emu_program *program);

#endif
