/* What the screen keeps of the accesses to a cell of memory: one word, which is enough to tell that
 * there is no race, but not to describe one.
 *
 * Accesses are nested: those of the launch, of one work-group, of one thread since the group's last
 * barrier, and of one lane since the thread's last sub-group barrier. At each level a tag has the
 * latest owner, or that there were several, and the kinds of access by all that are unordered. Two
 * owners are at peace only if both read, or both are atomic. */
#ifndef RUNTIME_CHECKS_TAGS_H
#define RUNTIME_CHECKS_TAGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Kinds are merged by `|`, so a read and an atomic operation count as a write. */
enum {
    TAG_READ = 1,
    TAG_ATOMIC = 2,
    TAG_WRITE = 3,
};

/* From the lowest bit: the kinds among lanes, among threads and among groups; the lane; the thread;
 * the clock of the host thread that ran the group, and that one's number. */
enum {
    TAG_THREAD_KIND_SHIFT = 2,
    TAG_GROUP_KIND_SHIFT = 4,
    TAG_LANE_SHIFT = 6,
    TAG_THREAD_SHIFT = 13,
    TAG_CLOCK_SHIFT = 21,
    TAG_RUNNER_SHIFT = 53,
};

#define TAG_LANE_KIND ((uint64_t)TAG_WRITE)
#define TAG_THREAD_KIND (TAG_LANE_KIND << TAG_THREAD_KIND_SHIFT)
#define TAG_GROUP_KIND (TAG_LANE_KIND << TAG_GROUP_KIND_SHIFT)
#define TAG_EACH_LEVEL UINT64_C(0x15)
#define TAG_LANE (UINT64_C(0x7f) << TAG_LANE_SHIFT)
#define TAG_THREAD (UINT64_C(0xff) << TAG_THREAD_SHIFT)
/* Lanes from 32 on stand for a store that all lanes from that one on share. */
#define TAG_SHARED_STORE (UINT64_C(32) << TAG_LANE_SHIFT)
#define TAG_SEVERAL_LANES TAG_LANE
#define TAG_SEVERAL_THREADS TAG_THREAD
/* Runners count from 1, so this is in no group. */
#define TAG_SEVERAL_GROUPS (UINT64_C(1) << TAG_CLOCK_SHIFT)
#define TAG_RUNNER_LIMIT (1U << (64 - TAG_RUNNER_SHIFT))
/* No cell ever has this. */
#define TAG_CLASH UINT64_MAX

/* Each is a tag with only a runner and a clock. */
struct tag_times {
    uint64_t group_start, barrier, sub_group_barrier, now;
};

static inline bool tag_is_of_group(uint64_t tag, const struct tag_times *times)
{
    return tag - times->group_start < times->now - times->group_start + TAG_SEVERAL_GROUPS;
}

static inline bool tag_has_change(uint64_t tag)
{
    return tag >> TAG_GROUP_KIND_SHIFT & TAG_ATOMIC;
}

static inline bool tag_kinds_clash(uint64_t tag, uint64_t access, uint64_t level)
{
    return ((tag | access) & level) == level;
}

/* `access` is the tag that it would give to an untouched cell. One that cannot race with the other
 * lanes of its thread has no kind among lanes. */
static inline uint64_t tag_after_own_group(uint64_t tag, uint64_t access,
                                           const struct tag_times *times)
{
    uint64_t kinds = access & (TAG_GROUP_KIND | TAG_THREAD_KIND | TAG_LANE_KIND);
    if (tag < times->barrier)
        return access | (tag & TAG_GROUP_KIND);
    if ((tag ^ access) & TAG_THREAD)
        return tag_kinds_clash(tag, access, TAG_THREAD_KIND) ? TAG_CLASH
                                                             : tag | kinds | TAG_SEVERAL_THREADS;
    if (tag < times->sub_group_barrier || !(tag & TAG_LANE_KIND))
        return access | (tag & (TAG_GROUP_KIND | TAG_THREAD_KIND));
    bool is_same_lane = !((tag ^ access) & TAG_LANE) && (tag & TAG_LANE) != TAG_SEVERAL_LANES;
    if (is_same_lane || !(access & TAG_LANE_KIND))
        return tag | kinds;
    return tag_kinds_clash(tag, access, TAG_LANE_KIND) ? TAG_CLASH
                                                       : tag | kinds | TAG_SEVERAL_LANES;
}

static inline uint64_t tag_after_other_group(uint64_t tag, uint64_t access)
{
    return tag_kinds_clash(tag, access, TAG_GROUP_KIND)
               ? TAG_CLASH
               : TAG_SEVERAL_GROUPS | (tag & TAG_GROUP_KIND);
}

/* The tags of a range of memory. One serves as many bytes as all accesses have kept together. */
struct cells {
    uint64_t *tags;
    uint8_t shift;
};

#define CELL_SHIFT_LIMIT 6

/* Fills in the tags of smaller cells, for a range of that size. */
static inline void cells_refine(const struct cells *coarse, const struct cells *fine, size_t size)
{
    for (size_t i = 0; coarse->tags && i << fine->shift < size; i++)
        fine->tags[i] = coarse->tags[i >> (coarse->shift - fine->shift)];
}

#endif
