#include "dwarf/rebuild/rebuild.h"

void add_note(struct rebuild *rebuild, struct model_note note)
{
    struct model_note *added =
        note.text && note.cure ? arena_copy(&rebuild->model->arena, &note, sizeof note) : NULL;
    if (!added)
        return;
    *rebuild->note_link = added;
    rebuild->note_link = &added->next;
}

static void find_all_callees(struct rebuild *rebuild, struct machine_function *function)
{
    for (size_t i = 0; i < function->instances.count; i++)
        find_nodebug_callees(rebuild, function->instances.items[i]);
}

static void track_all_registers(struct rebuild *rebuild, struct machine_function *function)
{
    if (function == rebuild->functions.items[0])
        track_registers(rebuild);
}

static void leave_alone(void *variable)
{
    (void)variable;
}

/* Each stage runs over all units before the next begins. */
static void (*const stages[])(struct rebuild *, struct machine_function *) = {
    find_instances,         find_versions,      find_closures,
    group_versions,         find_slots,         place_closures,
    find_all_callees,       note_other_callees, find_loops,
    assign_lines,           describe_variables, bind_arguments,
    recover_split_integers, find_valid_bits,    find_updates,
    bind_variables,         find_definitions,   track_all_registers,
    locate_variables,       publish_variables,
};

void rebuild_model(struct builder *builder)
{
    const struct model_sources *sources = builder->sources;
    struct model *model = builder->model;
    struct rebuild rebuild = {.builder = builder,
                              .model = model,
                              .scratch = &builder->scratch,
                              .sources = sources,
                              .module = sources->ir,
                              .grf_size = model->grf_size,
                              .simd_width = model->simd_width,
                              .note_link = &model->notes};
    if (!sources->listing || !sources->ir || !model->grf_size ||
        model->simd_width - 1 >= 2 * PLACE_HALF_LANES)
        return;
    read_code(&rebuild);
    if (!rebuild.kernel && !has_failed(&rebuild))
        rebuild_without_ir(&rebuild);
    if (rebuild.functions.count == 0)
        return;
    rebuild.metadata =
        NEW_ARRAY(&rebuild, struct metadata_cache, rebuild.module->metadata.count + 1);
    find_inputs(&rebuild);
    for (size_t i = 0; i < COUNT_OF(stages); i++)
        for (size_t j = 0; j < rebuild.functions.count && !has_failed(&rebuild); j++)
            stages[i](&rebuild, rebuild.functions.items[j]);
    if (!has_failed(&rebuild))
        rewrite_line_table(&rebuild);
    tdestroy(rebuild.variables_by_name, leave_alone);
}
