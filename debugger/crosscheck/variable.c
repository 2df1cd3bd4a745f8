#include "debugger/crosscheck/variable.h"

#include "debugger/core/value.h"
#include "debugger/crosscheck/numbers.h"

/* A variable in registers may get its location some instructions after its value. */
#define LATER_STEPS 40
/* Of the pieces of one variable, and of one in registers, in bytes. */
#define PIECE_LIMIT 4096
#define REGISTER_VARIABLE_LIMIT 128

struct naming {
    const struct slice *slice;
    const struct member *member;
    const struct emu_value *made;
    struct execution *execution;
    struct named_value *named;
    /* Those that had its bits already. */
    ARRAY(const struct model_variable *) earlier;
    bool is_before;
    uint32_t next_step;
};

static void run_until(struct naming *naming, uint32_t end)
{
    struct emu_fault fault;
    for (; naming->next_step < end; naming->next_step++)
        execution_run(naming->execution,
                      emu_trace_step_at(naming->slice->run.trace, naming->next_step)->thread,
                      &(struct emu_control){.budget = 1}, &fault);
}

static bool find_by_address(const struct naming *naming, const struct value *value,
                            uint64_t *offset)
{
    uint64_t skip = 0;
    for (unsigned i = 0; i < PIECE_LIMIT && skip < value->type->size; i++) {
        struct storage storage;
        size_t size = value_find_storage(value, skip, &storage);
        if (!size)
            return false;
        *offset = skip + (naming->made->address - storage.address);
        if (storage_is_in(&storage, naming->made->space) &&
            naming->made->address - storage.address < size && *offset < value->type->size)
            return true;
        skip += size;
    }
    return false;
}

static bool find_by_bits(const struct naming *naming, const struct value *value, uint64_t *offset)
{
    unsigned size = naming->made->size;
    for (*offset = 0;
         value->type->size <= REGISTER_VARIABLE_LIMIT && *offset + size <= value->type->size;
         *offset += size) {
        uint64_t bits = 0;
        if (value_read_part(value, *offset, &bits, size) && bits == naming->made->bits)
            return true;
    }
    return false;
}

static bool was_earlier(const struct naming *naming, const struct model_variable *variable)
{
    FOR_EACH (earlier, &naming->earlier)
        if (*earlier == variable)
            return true;
    return false;
}

static bool try_variable(struct naming *naming, const struct frame *frame,
                         const struct model_variable *variable)
{
    struct named_value *named = naming->named;
    struct value value;
    uint64_t offset;
    bool is_stored = naming->made->kind == EMU_VALUE_STORED;
    if (variable->role != MODEL_ROLE_LOCAL || !value_of_variable(frame, variable, &value) ||
        was_earlier(naming, variable) ||
        !(is_stored ? find_by_address : find_by_bits)(naming, &value, &offset))
        return false;
    if (naming->is_before)
        return !ARRAY_APPEND(NULL, &naming->earlier, variable);
    struct element element = element_of_type(value.type, offset, NULL);
    uint64_t bits;
    if (element.is_padding || !value_read_part(&value, element.offset, &bits, element.size))
        return false;
    buffer_puts(&named->name, variable->name);
    element_of_type(value.type, offset, &named->name);
    named->element = element;
    named->element.offset = offset - element.offset;
    return true;
}

/* A store may go through a pointer to a caller's variable. */
static bool try_frames(struct naming *naming)
{
    unsigned width = naming->execution->launch->setup.simd_width;
    struct lane lane = {naming->member->item / width, naming->member->item % width};
    unsigned levels = naming->made->kind == EMU_VALUE_STORED ? SITE_MAX_DEPTH : 1;
    struct frame frame;
    for (unsigned level = 0; level < levels && frame_find(naming->execution, lane, level, &frame);
         level++) {
        frame.reads_leftovers = true;
        const struct model_scope *function = frame.source.scope;
        for (const struct model_scope *scope =
                 model_scope_at(naming->execution->model, frame.offset);
             scope; scope = scope == function ? NULL : scope->parent)
            for (const struct model_variable *variable = scope->variables; variable;
                 variable = variable->next)
                if (try_variable(naming, &frame, variable))
                    return true;
    }
    return false;
}

/* The other half of a long may be stored by the next instruction. */
static void search(struct naming *naming, uint32_t last_step)
{
    uint32_t step = naming->made->step;
    run_until(naming, step);
    naming->is_before = true;
    if (naming->made->kind != EMU_VALUE_STORED)
        try_frames(naming);
    naming->is_before = false;
    for (uint32_t end = step + 1; end <= last_step && end <= step + LATER_STEPS; end++) {
        run_until(naming, end);
        if (try_frames(naming))
            return;
    }
}

void variable_find(const struct slice *slice, const struct member *member,
                   struct named_value *named)
{
    struct twin *twin = slice->run.twin;
    const struct emu_trace *trace = slice->run.trace;
    struct naming naming = {slice, member, slice_value(slice, member->value), .named = named,
                            .next_step = 1};
    struct error ignored;
    bool is_global =
        naming.made->kind == EMU_VALUE_STORED && naming.made->space == EMU_SPACE_GLOBAL;
    if (!twin->facts->model || is_global ||
        !(naming.execution = execution_create(twin->launch, twin->facts->model, &ignored)))
        return;
    execution_start_group(naming.execution, slice->run.group);
    search(&naming, emu_trace_value(trace, emu_trace_value_count(trace) - 1)->step + 1);
    execution_destroy(naming.execution);
    free(naming.earlier.items);
    sandbox_reset(twin->sandbox);
}

void named_value_deinit(struct named_value *named)
{
    buffer_deinit(&named->name);
}
