/* The `.visaasm` file of a kernel or of one stack-call function. */
#ifndef IGC_DUMP_VISA_TEXT_H
#define IGC_DUMP_VISA_TEXT_H

#include <stdint.h>

#include "base/array.h"

/* A variable such as V0057, by its number. An alias is a view of part of its `root`. */
struct visa_variable {
    uint32_t number;
    /* Its own number and 0, unless it is an alias. Root 0 is a predefined variable, such as %fp. */
    uint32_t root, root_offset;
    uint32_t size, element_size;
    bool is_float, is_frame_pointer;
    uint32_t input_offset; /* where a kernel's thread finds it in the registers; 0 if it does not */
};

struct visa_instruction {
    uint32_t index;
    const char *file;        /* of the last FILE before it; null if there is none */
    uint32_t line;           /* of the last LOC before it in its subroutine; 0 if there is none */
    uint32_t block_start;    /* the index after the last instruction before its label */
    bool sets_frame_pointer; /* that of the front-end stack, which holds the variables */
    bool is_return;
    const char *text; /* without the comment */
};

struct visa_text {
    const char *name;                            /* null if absent */
    ARRAY(struct visa_variable) variables;       /* ascending by number */
    ARRAY(struct visa_instruction) instructions; /* ascending by index */
};

/* What an instruction writes. */
struct visa_result {
    char opcode[16];                      /* up to its first dot */
    const struct visa_variable *variable; /* null if it writes no general variable */
    uint32_t row, column, stride;         /* `(row,column)<stride>`: registers, then elements */
    uint32_t first_lane, lane_count;
    bool ignores_mask, is_message;
    bool is_copy; /* a plain move of a constant, or of a variable with the same kind of elements */
};

/* Cuts `text`, which may be null, into lines. Fills the zeroed `visa` with memory from `arena`. */
bool visa_text_parse(char *text, struct arena *arena, struct visa_text *visa, struct error *error);

/* Null if no instruction has that index: labels and source marks take up indices too. */
const struct visa_instruction *visa_text_find(const struct visa_text *visa, uint32_t index);
/* The position of the first instruction whose index is at least that. */
size_t visa_text_seek(const struct visa_text *visa, uint32_t index);
/* Of a name such as "V0057", at which `text` starts; null if there is none. */
const struct visa_variable *visa_text_variable(const struct visa_text *visa, const char *text);
struct visa_result visa_text_result(const struct visa_text *visa,
                                    const struct visa_instruction *instruction);

#endif
