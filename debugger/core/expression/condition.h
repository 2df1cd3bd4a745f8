/* An expression as a breakpoint's condition, which is tested each time that a thread arrives. */
#ifndef DEBUGGER_CORE_EXPRESSION_CONDITION_H
#define DEBUGGER_CORE_EXPRESSION_CONDITION_H

#include "base/array.h"
#include "debugger/core/expression/syntax.h"
#include "debugger/core/frame.h"

/* What it means at one place in the code. */
struct binding {
    uint64_t kernel_id;
    const struct model *model;
    uint32_t offset;
    struct model_frame source;
    const struct node *tree;
    bool is_c;
    /* NULL if each lane has to be evaluated by itself. */
    struct term *term;
};

/* A zeroed struct is bound nowhere. */
struct condition {
    struct arena arena;
    ARRAY(struct binding) bindings;
};

void condition_deinit(struct condition *condition);

/* The binding for where a lane is; NULL if there is none yet. It is good until the next is made. */
const struct binding *condition_find(const struct condition *condition,
                                     const struct execution *execution, struct lane lane);
/* NULL if memory ran out. */
const struct binding *condition_bind(struct condition *condition, const struct frame *frame,
                                     const struct node *tree, bool is_c);

/* As expression_test. */
uint32_t condition_test_lanes(const struct binding *binding, const struct execution *execution,
                              unsigned thread, uint32_t lanes, int64_t effort, uint32_t *failed,
                              struct error *error);

#endif
