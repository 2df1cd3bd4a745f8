#include "dwarf/rebuild/rebuild.h"

#include <search.h>

#include "dwarf/rebuild/access-origins.h"
#include "dwarf/rebuild/arguments.h"
#include "dwarf/rebuild/bindings.h"
#include "dwarf/rebuild/chains.h"
#include "dwarf/rebuild/kept.h"
#include "dwarf/rebuild/lines.h"
#include "dwarf/rebuild/locations.h"
#include "dwarf/rebuild/loop-steps.h"
#include "dwarf/rebuild/points.h"
#include "dwarf/rebuild/program-constants.h"
#include "dwarf/rebuild/records.h"
#include "dwarf/rebuild/recovery.h"
#include "dwarf/rebuild/registers.h"
#include "dwarf/rebuild/slots.h"
#include "dwarf/rebuild/unassigned.h"
#include "dwarf/rebuild/without-ir.h"

void add_note(struct rebuild *rebuild, struct model_note note)
{
    struct model_note *added =
        note.text && note.cure ? arena_copy(&rebuild->model->arena, &note, sizeof note) : NULL;
    if (!added)
        return;
    *rebuild->note_link = added;
    rebuild->note_link = &added->next;
}

static void leave_alone(void *variable)
{
    (void)variable;
}

/* Runs a stage on every function, before the next stage begins on any. */
static void run(struct rebuild *rebuild, void (*stage)(struct rebuild *, struct machine_function *))
{
    for (size_t i = 0; i < rebuild->functions.count && !has_failed(rebuild); i++)
        stage(rebuild, rebuild->functions.items[i]);
}

static void run_stages(struct rebuild *rebuild)
{
    /* The source's scopes and variables, and which of them each IR value belongs to. */
    run(rebuild, find_kept_function);
    run(rebuild, find_instances);
    run(rebuild, find_versions);
    run(rebuild, find_kept_instances);
    run(rebuild, find_closures);
    run(rebuild, group_versions);
    run(rebuild, find_slots);
    run(rebuild, place_closures);
    run(rebuild, find_nodebug_callees);
    run(rebuild, note_other_callees);

    /* The source's control flow, and where in it each IR value and machine instruction is. */
    run(rebuild, build_flow);
    run(rebuild, find_assignments);
    run(rebuild, read_records);
    run(rebuild, find_loops);
    run(rebuild, place_values);
    run(rebuild, assign_lines);
    run(rebuild, mark_loop_steps);

    /* The value of each variable at each IR instruction. */
    run(rebuild, describe_variables);
    run(rebuild, bind_arguments);
    run(rebuild, recover_split_integers);
    run(rebuild, find_valid_bits);
    run(rebuild, find_unassigned);
    run(rebuild, find_updates);
    run(rebuild, bind_variables);

    /* The registers that hold those values at each machine instruction. */
    run(rebuild, find_definitions);
    if (!has_failed(rebuild))
        track_registers(rebuild);

    /* The model's locations, variables and line table. */
    run(rebuild, locate_variables);
    run(rebuild, publish_variables);
    run(rebuild, publish_kept_variables);
    if (!has_failed(rebuild))
        publish_program_constants(rebuild);
    if (!has_failed(rebuild))
        rewrite_line_table(rebuild);
}

void rebuild_model(struct builder *builder, const struct language *language)
{
    const struct model_sources *sources = builder->sources;
    struct model *model = builder->model;
    struct rebuild rebuild = {.builder = builder,
                              .language = language,
                              .model = model,
                              .scratch = &builder->scratch,
                              .sources = sources,
                              .module = sources->ir,
                              .grf_size = model->grf_size,
                              .simd_width = model->simd_width,
                              .note_link = &model->notes};
    bool has_code = sources->listing && sources->ir && model->grf_size &&
                    model->simd_width - 1 < 2 * PLACE_HALF_LANES;
    if (has_code)
        read_code(&rebuild);
    if (rebuild.functions.count)
        rebuild.metadata =
            NEW_ARRAY(&rebuild, struct metadata_cache, rebuild.module->metadata.count + 1);
    if (model->is_triton && !has_failed(&rebuild))
        publish_access_origins(&rebuild);
    if (language->nameless_calls && !has_failed(&rebuild))
        rebuild_from_chains(&rebuild);
    if (language->nameless_calls || !has_code)
        return;
    if (!rebuild.kernel && !has_failed(&rebuild))
        rebuild_without_ir(&rebuild);
    if (rebuild.functions.count == 0)
        return;
    find_inputs(&rebuild);
    run_stages(&rebuild);
    tdestroy(rebuild.variables_by_name, leave_alone);
}
