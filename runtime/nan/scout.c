#include "runtime/nan/scout.h"

#include "runtime/rehearsal.h"

static void note_any(void *has_any, const struct suspect *suspect)
{
    (void)suspect;
    *(bool *)has_any = true;
}

struct scout {
    struct rehearsal rehearsal;
    struct emu_setup setup;
    struct emu_group *group;
};

struct scout *scout_create(const struct launch *launch)
{
    struct scout *scout = malloc(sizeof *scout);
    if (!scout)
        return NULL;
    *scout = (struct scout){.setup = launch->setup};
    rehearsal_admit(&scout->rehearsal, &scout->setup);
    if ((scout->group = emu_group_create(&scout->setup, &(struct error){0})))
        return scout;
    free(scout);
    return NULL;
}

void scout_destroy(struct scout *scout)
{
    if (!scout)
        return;
    emu_group_destroy(scout->group);
    rehearsal_deinit(&scout->rehearsal);
    free(scout);
}

bool scout_finds_suspect(struct scout *scout, const struct examination *examination,
                         uint64_t budget, bool *is_cut)
{
    const struct launch *launch = examination->rules->launch;
    bool has_any = false;
    /* A snapshot has all threads started, and does not say so. */
    (examination->snapshot ? launch_start_group : launch_start_unobserved_group)(
        launch, scout->group, examination->group);
    if (examination->snapshot)
        emu_group_restore(scout->group, examination->snapshot);
    *is_cut = emu_group_run(scout->group, budget, &(struct emu_fault){0}) == EMU_STOP_BUDGET;
    if (!*is_cut)
        suspects_visit(examination->rules, &scout->rehearsal.journal, note_any, &has_any);
    rehearsal_undo(&scout->rehearsal);
    return has_any;
}
