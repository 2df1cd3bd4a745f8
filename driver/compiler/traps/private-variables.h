/* Finds the private variables that may be read before they are written, and keeps a record of the
 * written parts of each while the kernel runs. For undefined.c.
 *
 * Only accesses whose pointer is indexed or cast straight from the variable are seen. Any other use
 * of such a pointer, such as passing it to a function, counts as a write of the whole variable. */
#ifndef DRIVER_COMPILER_TRAPS_PRIVATE_VARIABLES_H
#define DRIVER_COMPILER_TRAPS_PRIVATE_VARIABLES_H

#include "driver/compiler/traps/address.h"

struct private_variable {
    uint64_t size;
    /* Every access is made of whole units of 2 to this power bytes. */
    unsigned shift;
    bool is_loaded, has_parts, escapes;
    /* It is used in a way that leaves no place for code. */
    bool is_opaque;
    /* The block in which it is declared, until its first access; and whether that wrote it all. */
    uint32_t fresh_in;
    bool is_initialised;
    /* The variable that holds the record, or 0: a bit for each unit, or without `has_parts` the
     * origin of its value. */
    uint32_t record;
};

struct private_variables {
    struct rewrite *rewrite;
    uint32_t debug_set, word_pointer_type;
    /* By id: for a variable, what is known of it; for a pointer, its variable or 0. */
    struct private_variable *of_id;
    uint32_t *root;
};

/* False if memory ran out. It must be deinited either way. */
bool private_variables_init(struct private_variables *variables, struct rewrite *rewrite);
void private_variables_deinit(struct private_variables *variables);

/* The variable that the pointer is into; NULL unless a record of it would be of use. */
struct private_variable *private_variable_at(const struct private_variables *variables,
                                             uint32_t pointer);

/* These add code, for rewrite_add_code. An origin is an id of a 32-bit integer, which is zero while
 * the value is defined, and otherwise the id of what has made it undefined. */
uint32_t private_variables_declare_word(const struct private_variables *variables);
/* Both go among the variables of the function's first block, and give no first value. */
void private_variable_declare(const struct private_variables *variables, uint32_t id);
/* Records that nothing of it is written. */
void private_variable_clear(const struct private_variables *variables, uint32_t id);
/* Returns the origin of an OpLoad's value. */
uint32_t private_variable_load(const struct private_variables *variables, const uint32_t *load);
/* `origin` is 0 for a value that is always defined. */
void private_variable_store(const struct private_variables *variables, uint32_t pointer,
                            uint32_t origin);
/* For any instruction but those two. */
void private_variables_note_others(const struct private_variables *variables, const uint32_t *at);

#endif
