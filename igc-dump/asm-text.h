/* The `.asm` file: IGC's own listing of a kernel's machine code. asm-text.c describes it. */
#ifndef IGC_DUMP_ASM_TEXT_H
#define IGC_DUMP_ASM_TEXT_H

#include <stdint.h>

#include "base/array.h"
#include "isa/type.h"

#define ASM_NO_INDEX UINT32_MAX

/* Texts are null and numbers 0 where the file does not say. */
struct asm_header {
    const char *kernel;
    const char *platform; /* such as "PVCXT" */
    uint32_t grf_size;    /* bytes per register; 0 for a platform that is not known */
    uint32_t grf_count;
    uint32_t instruction_count;
    uint32_t spill_size, private_size; /* in bytes */
    bool is_unoptimised;               /* vISA ran with -debug, as under -cl-opt-disable */
};

/* A vISA variable that was given general registers. */
struct asm_declaration {
    enum isa_type type; /* of its elements */
    uint32_t size;
    uint32_t reg, byte; /* where it starts */
    bool is_alias;
};

/* A variable that is in place when the kernel's own code starts. */
struct asm_input {
    const char *name;
    uint32_t size;
    uint32_t reg, byte;
};

struct asm_instruction {
    uint32_t offset, size;
    const char *text;    /* with the listing's own spacing */
    const char *comment; /* without the slashes; may be empty */
    const char *label;   /* the first that stands before it; may be null */
    uint32_t length;     /* of `text` */
    uint32_t visa_index; /* ASM_NO_INDEX if it has none */
    uint32_t line;       /* 0 before the first; IGC's claim, which is false in a payload prologue */
    const char *file;    /* may be null */
    const char *source;  /* the text of that line; null if IGC could not read the file */
};

/* Several may stand before one instruction. */
struct asm_label {
    const char *name;
    uint32_t instruction; /* its position in `instructions` */
};

struct asm_text {
    struct asm_header header;
    ARRAY(const char *) declarations; /* from the name on; each function has names of its own */
    ARRAY(struct asm_input) inputs;
    ARRAY(struct asm_instruction) instructions;
    ARRAY(struct asm_label) labels;
    uint32_t code_size;
    uint32_t payload_end; /* where the code that loads the payload ends; 0 if there is none */
};

/* Both cut `text` into lines, and their results point into it. Null is an empty text. The second
 * fills a zeroed `listing` with arrays in `arena`; its errors give the offset but not the file. */
struct asm_header asm_parse_header(char *text);
bool asm_parse(char *text, size_t size, struct arena *arena, struct asm_text *listing,
               struct error *error);

/* Half a listing is declarations and few are wanted, so each is read on demand. False if its
 * variable has no general registers. */
bool asm_read_declaration(const char *text, struct asm_declaration *declaration);
/* The 157 of a declaration of V0157; ASM_NO_INDEX for a name of another form. */
uint32_t asm_declared_number(const char *text);

#endif
