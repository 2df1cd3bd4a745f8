/* The `.visaasm` file of a kernel or of one stack-call function. */
#ifndef IGC_DUMP_VISA_TEXT_H
#define IGC_DUMP_VISA_TEXT_H

#include <stdint.h>

#include "base/array.h"

struct visa_instruction {
    uint32_t index;
    const char *file;        /* of the last FILE before it; null if there is none */
    uint32_t line;           /* of the last LOC before it in its subroutine; 0 if there is none */
    bool sets_frame_pointer; /* that of the front-end stack, which holds the variables */
    bool is_return;
};

struct visa_text {
    const char *name;                            /* null if absent */
    ARRAY(struct visa_instruction) instructions; /* ascending by index */
};

/* Cuts `text`, which may be null, into lines. Fills the zeroed `visa` with memory from `arena`. */
bool visa_text_parse(char *text, struct arena *arena, struct visa_text *visa, struct error *error);

/* Null if no instruction has that index: labels and source marks take up indices too. */
const struct visa_instruction *visa_text_find(const struct visa_text *visa, uint32_t index);

#endif
