/* A stand-in for a launch, so that expressions can be evaluated on any variables with no emulator
 * and no compiler. It has one hardware thread, and one memory in which all is kept. It takes the
 * place of the core's execution.c, frame.c, storage.c and debugger.c. */
#ifndef TESTS_UNIT_EXPRESSION_WORLD_H
#define TESTS_UNIT_EXPRESSION_WORLD_H

#include "debugger/core/expression/expression.h"

enum {
    WORLD_LANES = 8,
    WORLD_SIZE = 1 << 21,
};

#define WORLD_BASE RUNTIME_HEAP_BASE

extern uint8_t world_memory[WORLD_SIZE];

/* Forgets all variables and memory. The launch has 6 by 8 work items in groups of 2 by 4, and
 * the thread is that of group (2, 1). */
void world_begin(bool is_python);
struct frame world_frame(unsigned lane);

/* Copies bytes to new memory, and gives their address. */
uint64_t world_store(const void *bytes, size_t size);

/* A copy that the model owns, and finds by its name. */
const struct model_type *world_type(struct model_type type);
/* As Numba describes a scalar. */
const struct model_type *world_number_type(enum dtype dtype);
const struct model_type *world_array_type(const struct model_type *element, uint64_t count);
const struct model_type *world_pointer_type(const struct model_type *target);

/* `values` has one for all lanes, or one for each. If it is NULL, the variable has no location. */
struct model_variable *world_variable(const char *name, const struct model_type *type,
                                      const void *values, bool varies);
/* An array as numba-dpex passes it. `order` is 'C', 'F' or 'A'; only the last gets its true
 * strides. */
struct model_variable *world_ndarray(const char *name, enum dtype dtype, char order,
                                     const struct array_layout *layout, uint64_t data);

/* Begins a world with variables of every kind, which expression-world.c lists. */
void world_begin_sample(bool is_python);

/* Whether expression_test agrees in each lane with expression_evaluate. */
bool world_lanes_agree(struct expression *expression);

#endif
