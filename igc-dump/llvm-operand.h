/* Names, types and operands in a line of LLVM IR. */
#ifndef IGC_DUMP_LLVM_OPERAND_H
#define IGC_DUMP_LLVM_OPERAND_H

#include "igc-dump/llvm-text.h"

struct llvm_operands {
    ARRAY(struct llvm_operand) list;
    struct llvm_type type; /* the last one given, which holds for an operand without any */
};

/* The name at `*text` without its sigil and quotes, and its length. Steps over it. */
const char *llvm_take_name(const char **text, size_t *length);

/* Copies the name at `*text` without its sigil and quotes, and steps over it. Never null. */
const char *llvm_copy_name(struct arena *arena, const char **text);

/* The end of the word at `text`, such as a type, with all that is in its brackets and quotes. */
const char *llvm_word_end(const char *text);

/* The type that `text` starts with, after keywords such as `nsw` or `spir_func`. */
struct llvm_type llvm_read_type(const char *text);

/* Appends the operands up to a closing bracket, an attachment or the end. A value is left as the
 * place of its name in `text`. */
void llvm_read_operands(struct arena *arena, const char *text, struct llvm_operands *operands);

#endif
