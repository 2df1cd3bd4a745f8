#include "runtime/checks/standstill.h"

#include <inttypes.h>
#include <stdlib.h>

#include "runtime/checks/report.h"

/* How many instructions a thread may run to come to a source line. */
#define STEP_LIMIT 10000
#define SHOWN_LIMIT 8

enum activity {
    RUNNING,
    AT_BARRIER,
    /* Lanes move together, so one that has left a loop goes no further until all have. */
    MASKED_OFF,
};

/* The work items that do the same at one source position. */
struct crowd {
    enum activity activity;
    const char *position;
    uint64_t count;
    struct spot lowest;
};

struct census {
    const struct launch *launch;
    const struct kernel_facts *facts;
    ARRAY(struct crowd) crowds;
    struct arena arena;
};

static void run_to_a_line(const struct census *census, struct emu_thread *thread)
{
    for (unsigned i = 0; i < STEP_LIMIT && emu_thread_state(thread) == EMU_THREAD_READY; i++) {
        struct site site = site_make(thread, emu_thread_ip(thread), EMU_MAX_CALL_DEPTH);
        struct emu_fault fault;
        if (report_has_line(census->facts, &site) ||
            emu_thread_run(thread, &(struct emu_control){.budget = 1}, &fault) != EMU_STOP_BUDGET)
            return;
    }
}

static void count(struct census *census, enum activity activity, const struct spot *spot)
{
    SCOPED(buffer) position = {0};
    /* Without lines, each thread of a loop would be a crowd of its own. */
    if (activity != RUNNING || report_has_line(census->facts, &spot->site))
        report_put_position(census->facts, &spot->site, &position);
    FOR_EACH (crowd, &census->crowds)
        if (crowd->activity == activity && strcmp(crowd->position, buffer_text(&position)) == 0) {
            crowd->count++;
            if (spot_compare(spot, &crowd->lowest) < 0)
                crowd->lowest = *spot;
            return;
        }
    const char *kept = arena_strdup(&census->arena, buffer_text(&position));
    if (kept)
        ARRAY_APPEND(&census->arena, &census->crowds, {activity, kept, 1, *spot});
}

static void count_thread(struct census *census, struct emu_thread *thread)
{
    run_to_a_line(census, thread);
    enum emu_thread_state state = emu_thread_state(thread);
    struct spot spot = {.group = emu_thread_group_number(thread),
                        .thread = emu_thread_index(thread)};
    for (struct work_item item;
         state != EMU_THREAD_DONE &&
         launch_work_item(census->launch, spot.group, spot.thread, spot.lane, &item);
         spot.lane++) {
        unsigned depth;
        uint32_t offset = emu_thread_lane_ip(thread, spot.lane, &depth);
        spot.site = site_make(thread, offset, depth);
        bool is_enabled = emu_thread_active_lanes(thread) >> spot.lane & 1;
        count(census,
              !is_enabled                 ? MASKED_OFF
              : state == EMU_THREAD_READY ? RUNNING
                                          : AT_BARRIER,
              &spot);
    }
}

static int compare_crowds(const void *left, const void *right)
{
    const struct crowd *a = left, *b = right;
    return a->activity != b->activity ? COMPARE(a->activity, b->activity)
                                      : spot_compare(&a->lowest, &b->lowest);
}

static void put_crowd(const struct census *census, const struct crowd *crowd, struct buffer *text)
{
    bool is_one = crowd->count == 1, is_tritons = census->launch->is_tritons;
    buffer_printf(text, "\n  %" PRIu64 " %s%s ", crowd->count, is_tritons ? "lane" : "work item",
                  is_one ? "" : "s");
    if (crowd->activity == RUNNING)
        buffer_puts(text, is_one ? "is running" : "are running");
    else if (crowd->activity == AT_BARRIER)
        buffer_printf(text, "%s at a barrier", is_one ? "waits" : "wait");
    else
        buffer_printf(text, "%s for the rest of the %s", is_one ? "waits" : "wait",
                      is_tritons ? "warp" : "sub-group");
    buffer_puts(text, is_one ? ": " : ", such as ");
    report_put_spot(census->launch, census->facts, &crowd->lowest, text);
}

void standstill_describe(const struct launch *launch, const struct kernel_facts *facts,
                         const struct schedule *schedule, struct buffer *text)
{
    struct census census = {.launch = launch, .facts = facts};
    uint64_t done = schedule_groups_done(schedule), begun = 0;
    for (struct emu_group *group; (group = schedule_stopped_group(schedule, begun)); begun++)
        for (unsigned i = 0; i < emu_group_thread_count(group); i++)
            count_thread(&census, emu_group_thread(group, i));
    if (launch->group_total > 1)
        buffer_printf(text,
                      "\n  of %" PRIu64 " %s, %" PRIu64 " had ended and %" PRIu64 " had not begun",
                      launch->group_total, launch->is_tritons ? "programs" : "work-groups", done,
                      launch->group_total - done - begun);
    ARRAY_SORT(&census.crowds, compare_crowds);
    for (size_t i = 0; i < census.crowds.count && i < SHOWN_LIMIT; i++)
        put_crowd(&census, &census.crowds.items[i], text);
    if (census.crowds.count > SHOWN_LIMIT)
        buffer_printf(text, "\n  places left out: %zu", census.crowds.count - SHOWN_LIMIT);
    arena_deinit(&census.arena);
}
