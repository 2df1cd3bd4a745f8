/* Reaching definitions, approximated by one pass in address order, with the last writer of each
 * cell. In a loop that gives the writer of the first iteration, in both builds alike. Where the
 * code before an instruction does not lead to it, what that code wrote becomes unknown, as does
 * what a call may change. */
#include "inspect/compare/flow.h"

#include "base/hash.h"

enum {
    DEFAULT_GRF_SIZE = 32,
    ORIGIN_LIMIT = 64,
    /* A stack call has its return address in one of a thread's last three registers. */
    FIRST_LINK_REGISTER = 125,
};

struct tracer {
    struct flow *flow;
    struct origin *cells;
    int32_t *first_branch_to; /* for each instruction, plus 1; 0 if none before it goes there */
    bool *is_callees;         /* for each cell: some called function may write it */
    uint32_t grf_size;
};

static int32_t find_target(const struct kernel_listing *listing, const struct form *form)
{
    size_t index =
        form->has_target ? ARRAY_SEEK(&listing->instructions, offset, form->target) : SIZE_MAX;
    return index < listing->instructions.count &&
                   listing->instructions.items[index].offset == form->target
               ? (int32_t)index
               : FLOW_UNKNOWN;
}

static void forget_from(struct tracer *tracer, int32_t writer)
{
    for (size_t i = 0; i < FORM_CELL_COUNT; i++)
        if (tracer->cells[i].writer >= writer)
            tracer->cells[i].writer = FLOW_UNKNOWN;
}

static size_t cell_at(const struct form_access *access, size_t index)
{
    return access->cell + index / access->size * access->stride + index % access->size;
}

/* Called functions follow the kernel. */
static void find_callees_cells(struct tracer *tracer)
{
    const struct flow *flow = tracer->flow;
    int32_t first = (int32_t)flow->count;
    for (size_t i = 0; i < flow->count; i++)
        if (flow->nodes[i].form.is_call && flow->nodes[i].target < first)
            first = flow->nodes[i].target;
    if (first <= 0) {
        memset(tracer->is_callees, true, FORM_CELL_COUNT);
        return;
    }
    for (size_t i = first; i < flow->count; i++) {
        const struct form *form = &flow->nodes[i].form;
        for (const struct form_access *next = form->accesses;
             next < form->accesses + form->access_count; next++)
            for (size_t j = 0; next->is_write && j < (size_t)next->count * next->size; j++)
                if (cell_at(next, j) < FORM_CELL_COUNT)
                    tracer->is_callees[cell_at(next, j)] = true;
    }
}

/* A stack call keeps the registers from r60 on, or from r124 on if a thread has 256. */
static void forget_at_call(struct tracer *tracer, const struct form *call)
{
    size_t link = 0;
    for (size_t i = 0; i < call->access_count; i++)
        if (call->accesses[i].is_write)
            link = call->accesses[i].cell / tracer->grf_size;
    size_t kept_end = link >= FIRST_LINK_REGISTER ? ((link | 3) + 1) * tracer->grf_size : 0;
    size_t kept = kept_end ? kept_end / 2 - 4 * (size_t)tracer->grf_size : 0;
    for (size_t i = 0; i < FORM_CELL_COUNT; i++)
        if (tracer->is_callees[i] && (i < kept || i >= kept_end))
            tracer->cells[i].writer = FLOW_UNKNOWN;
}

/* An operand's first element stands for all of it, but each register of a message counts. */
static size_t read_operands(const struct tracer *tracer, const struct form *form,
                            struct origin *origins)
{
    size_t count = 0;
    for (size_t i = 0; i < form->access_count; i++) {
        const struct form_access *access = &form->accesses[i];
        size_t elements = access->is_write ? 0 : form->is_message ? access->count : 1;
        for (size_t j = 0; j < elements && count < ORIGIN_LIMIT; j++) {
            size_t cell = access->cell + j * access->stride;
            origins[count] = tracer->cells[cell < FORM_CELL_COUNT ? cell : access->cell];
            origins[count++].is_address = access->is_address;
        }
    }
    return count;
}

static void write_operands(struct tracer *tracer, int32_t index)
{
    const struct flow *flow = tracer->flow;
    const struct form *form = &flow->nodes[index].form;
    bool loads_input =
        form->is_message && flow->listing->instructions.items[index].offset < flow->payload_end;
    for (size_t i = 0; i < form->access_count; i++) {
        const struct form_access *access = &form->accesses[i];
        for (size_t j = 0; access->is_write && j < (size_t)access->count * access->size; j++) {
            size_t cell = cell_at(access, j);
            if (cell < FORM_CELL_COUNT)
                tracer->cells[cell] = (struct origin){.writer = loads_input ? FLOW_INPUT : index,
                                                      .part = loads_input ? cell : j};
        }
    }
}

static void find_value(const struct flow *flow, struct flow_node *node)
{
    node->value = hash_number(node->form.operation, node->form.constants);
    node->is_loaded = node->form.is_message && node->form.is_per_lane;
    for (size_t i = 0; i < node->origin_count; i++) {
        struct origin origin = node->origins[i];
        if (origin.writer >= 0) {
            node->value = hash_number(node->value, flow->nodes[origin.writer].value);
            node->is_loaded |= flow->nodes[origin.writer].is_loaded;
        }
        if (origin.writer >= 0 || (origin.writer == FLOW_INPUT && !flow->has_moved_inputs))
            node->value = hash_number(node->value, origin.part);
    }
}

static void trace_instruction(struct tracer *tracer, int32_t index, struct arena *arena)
{
    struct flow_node *node = &tracer->flow->nodes[index];
    struct origin origins[ORIGIN_LIMIT];
    size_t count = read_operands(tracer, &node->form, origins);
    node->origins = arena_copy(arena, origins, count * sizeof *origins);
    node->origin_count = node->origins ? count : 0;
    find_value(tracer->flow, node);
    write_operands(tracer, index);
    if (node->target > index && !node->form.is_call && !tracer->first_branch_to[node->target])
        tracer->first_branch_to[node->target] = index + 1;
    int32_t branch = tracer->first_branch_to[index + 1];
    if (node->form.is_call)
        forget_at_call(tracer, &node->form);
    else if (node->form.never_falls_through)
        forget_from(tracer, branch ? branch : FLOW_INPUT);
}

static void find_uses(struct flow *flow)
{
    for (size_t i = flow->count; i-- > 0;) {
        struct flow_node *node = &flow->nodes[i];
        const struct form *form = &node->form;
        node->may_find_slot = !form->is_message && !node->is_loaded && !node->feeds_data &&
                              (node->feeds_address || !form->is_per_lane);
        for (size_t j = 0; j < node->origin_count; j++) {
            struct origin origin = node->origins[j];
            if (origin.writer < 0)
                continue;
            struct flow_node *writer = &flow->nodes[origin.writer];
            writer->feeds_address |= form->is_message ? origin.is_address : node->feeds_address;
            writer->feeds_data |= form->is_message ? !origin.is_address && form->is_per_lane
                                                   : form->is_branch || node->feeds_data;
        }
    }
}

bool flow_trace(struct flow *flow, struct arena *arena)
{
    const struct kernel_listing *listing = flow->listing;
    flow->count = listing->instructions.count;
    flow->nodes = arena_alloc(arena, flow->count, sizeof *flow->nodes);
    struct tracer tracer = {
        .flow = flow,
        .cells = arena_alloc(arena, FORM_CELL_COUNT, sizeof *tracer.cells),
        .first_branch_to = arena_alloc(arena, flow->count + 1, sizeof *tracer.first_branch_to),
        .is_callees = arena_alloc(arena, FORM_CELL_COUNT, sizeof *tracer.is_callees),
        .grf_size = listing->device.grf_size ? listing->device.grf_size : DEFAULT_GRF_SIZE,
    };
    if (arena->failed)
        return false;
    for (size_t i = 0, branches = 0; i < flow->count; i++) {
        flow->nodes[i].form = form_parse(listing, &listing->instructions.items[i], tracer.grf_size);
        flow->nodes[i].target = find_target(listing, &flow->nodes[i].form);
        flow->nodes[i].branches_before = branches;
        branches += flow->nodes[i].form.is_branch;
    }
    find_callees_cells(&tracer);
    for (size_t i = 0; i < FORM_CELL_COUNT; i++)
        tracer.cells[i] = (struct origin){.writer = FLOW_INPUT, .part = i};
    for (size_t i = 0; i < flow->count; i++)
        trace_instruction(&tracer, (int32_t)i, arena);
    find_uses(flow);
    return !arena->failed;
}
