/* A kernel's instructions, each with its source line and its innermost function. */
#ifndef INSPECT_KERNEL_LISTING_H
#define INSPECT_KERNEL_LISTING_H

#include "inspect/source-text.h"
#include "isa/gpu.h"
#include "isa/instruction.h"

struct listed_instruction {
    uint32_t offset, size;
    const char *text;                   /* with single spaces, and no comment */
    const char *label;                  /* that stands before it; may be null */
    const char *message;                /* the listing's words for what a send does; may be null */
    bool is_spill;                      /* or a fill, by the comment in an `.asm` */
    const struct model_scope *function; /* the innermost; null where the model has none */
    const struct model_file *file;      /* null, with line 0, where it has no source line */
    uint32_t line;
    const char *source; /* the text of that line; may be null */
};

struct listed_label {
    struct isa_text name;
    uint32_t offset;
};

enum listing_syntax {
    SYNTAX_INTEL,
    SYNTAX_NVIDIA,
    SYNTAX_AMD
};

struct kernel_listing {
    ARRAY(struct listed_instruction) instructions; /* none if no file has the code */
    struct gpu device;
    enum listing_syntax syntax;
    /* Of IGC's files only an `.asm` gives these three, which are otherwise empty or 0. */
    ARRAY(struct listed_label) labels; /* sorted for kernel_listing_resolve */
    uint32_t payload_end;              /* code before this offset loads the inputs */
    uint64_t inputs_hash;              /* of the registers that the inputs are in */
    /* Why the texts are only the bytes, as ".word 0x..."; null if they are assembly. */
    const char *undecoded_because;
    struct source_text *sources; /* one for each of the model's files */
};

/* From the `.asm`, or else by decoding the code. The listing lives in `arena` and points into the
 * model. An error about a file starts with its path. */
bool kernel_listing_read(const struct dump_variant *variant, const struct model *model,
                         struct arena *arena, struct kernel_listing *listing, struct error *error);

/* The last two steps of that, for instructions from elsewhere, which have their files and lines.
 * A failure is left in `arena`. */
void kernel_listing_index_labels(struct kernel_listing *listing, struct arena *arena);
void kernel_listing_add_sources(struct kernel_listing *listing, const struct dump_variant *variant,
                                const struct model *model, const struct asm_text *parsed,
                                struct arena *arena);

/* The offset that a branch's label or distance stands for; false for any other operand. */
bool kernel_listing_resolve(const struct kernel_listing *listing,
                            const struct listed_instruction *branch,
                            const struct isa_operand *operand, uint32_t *target);
/* Where a `call` goes; false for any other instruction, and if that cannot be told. */
bool kernel_listing_call_target(const struct kernel_listing *listing,
                                const struct listed_instruction *instruction, uint32_t *target);

#endif
