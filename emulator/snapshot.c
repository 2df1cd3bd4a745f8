/* Copies of a whole group. One walk over its parts serves to measure, to save and to restore, so
 * the three cannot disagree. */
#include <stdlib.h>
#include <string.h>

#include "emulator/thread.h"

struct emu_snapshot {
    size_t size;
    uint8_t bytes[];
};

struct walk {
    enum {
        WALK_MEASURE,
        WALK_SAVE,
        WALK_RESTORE
    } purpose;
    uint8_t *bytes;
    size_t position;
};

static void visit(struct walk *walk, void *part, size_t size)
{
    if (walk->purpose == WALK_SAVE)
        memcpy(walk->bytes + walk->position, part, size);
    else if (walk->purpose == WALK_RESTORE)
        memcpy(part, walk->bytes + walk->position, size);
    walk->position += size;
}

/* Most of a stack is never used, though a debugger has been allowed to write there. */
static size_t size_without_final_zeros(const struct segment *segment)
{
    static const uint8_t zeros[256];
    size_t size = segment->used;
    while (size >= sizeof zeros &&
           !memcmp(segment->bytes + size - sizeof zeros, zeros, sizeof zeros))
        size -= sizeof zeros;
    return size;
}

static void visit_segment(struct walk *walk, struct segment *segment)
{
    size_t used = walk->purpose == WALK_RESTORE ? 0 : size_without_final_zeros(segment);
    visit(walk, &used, sizeof used);
    visit(walk, segment->bytes, used);
    if (walk->purpose != WALK_RESTORE)
        return;
    if (segment->used > used)
        memset(segment->bytes + used, 0, segment->used - used);
    segment->used = used;
}

static void visit_thread(struct walk *walk, struct emu_thread *thread)
{
    visit(walk, &thread->registers.active, thread->group->register_bytes);
    visit(walk, &thread->next,
          offsetof(struct emu_thread, private) - offsetof(struct emu_thread, next));
    visit(walk, thread->lanes_inside, (thread->depth + 1) * sizeof *thread->lanes_inside);
    visit(walk, thread->calls, thread->depth * sizeof *thread->calls);
    visit_segment(walk, &thread->private);
    visit_segment(walk, &thread->scratch);
}

/* Changes the group only to restore it. Returns the size of the snapshot's bytes. */
static size_t visit_group(struct walk walk, struct emu_group *group)
{
    visit(&walk, &group->thread_count, sizeof group->thread_count);
    visit(&walk, group->barriers, sizeof group->barriers);
    visit_segment(&walk, &group->local);
    for (unsigned i = 0; i < group->thread_count; i++)
        visit_thread(&walk, &group->threads[i]);
    return walk.position;
}

struct emu_snapshot *emu_group_save(const struct emu_group *group, struct error *error)
{
    size_t size = sizeof(struct emu_snapshot) +
                  visit_group((struct walk){.purpose = WALK_MEASURE}, (struct emu_group *)group);
    struct emu_snapshot *snapshot = malloc(size);
    if (!snapshot) {
        error_format(error, "out of memory for a copy of a work-group");
        return NULL;
    }
    snapshot->size = size;
    visit_group((struct walk){WALK_SAVE, snapshot->bytes, 0}, (struct emu_group *)group);
    return snapshot;
}

void emu_snapshot_destroy(struct emu_snapshot *snapshot)
{
    free(snapshot);
}

size_t emu_snapshot_size(const struct emu_snapshot *snapshot)
{
    return snapshot->size;
}

void emu_group_restore(struct emu_group *group, const struct emu_snapshot *snapshot)
{
    visit_group((struct walk){WALK_RESTORE, (uint8_t *)snapshot->bytes, 0}, group);
}
