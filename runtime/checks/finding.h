/* Something that went wrong in a launch, recorded when it happens and formatted later. */
#ifndef RUNTIME_CHECKS_FINDING_H
#define RUNTIME_CHECKS_FINDING_H

#include "base/array.h"
#include "emulator/guard.h"
#include "runtime/nan/story.h"

struct loaded_kernel;
struct model;

/* Of one launch. Further ones are only counted. */
#define FINDINGS_LIMIT 200

enum finding_kind {
    FINDING_FAULT,
    FINDING_RACE,
    /* A read of memory that nothing has written, whose value is used. */
    FINDING_UNWRITTEN,
    FINDING_NAN,
};

/* What a work item does that is missing at a barrier. */
enum absence {
    ABSENT_ENDS,
    ABSENT_WAITS,
    ABSENT_GOES_ON,
};

struct finding {
    enum finding_kind kind;
    /* For the other kinds, only its access is set. */
    struct emu_fault fault;
    struct spot spot;
    /* The earlier access of a race, or the work item that is missing at a barrier. For a read of
     * unwritten memory, its site is that of the use. */
    struct spot other;
    struct emu_access other_access;
    enum absence absence;
    /* Of a fault: how many calls the thread is inside. */
    unsigned depth;
    /* A barrier between a race's accesses whose flags leave that memory out. It may be empty. */
    struct site unfenced_barrier;
    /* Of FINDING_NAN; borrowed. `spot` is where it was made, and `other` where it was stored. */
    const struct nan_story *story;
    /* Races with the same number here have one cause. */
    unsigned cause;
    /* How often it happened; for a barrier, in how many work-groups. One that is suppressed has 0,
     * and is kept only because it may explain others. */
    uint64_t count;
};

/* `depth` is how many of the thread's calls the instruction is inside. */
struct site site_make(const struct emu_thread *thread, uint32_t offset, unsigned depth);
bool site_equals(const struct site *a, const struct site *b);

/* The group must still be as it was at the fault. */
struct finding finding_from_fault(const struct emu_program *program, struct emu_thread *thread,
                                  uint64_t group, const struct emu_fault *fault);
struct finding finding_from_story(const struct nan_story *story);
/* Whether its report has the frames of `other` too. */
bool finding_has_two_sites(const struct finding *finding);
/* For a kernel that has a `wrong_size`: the fault of its first work item, at its first line. The
 * model may be NULL. */
struct emu_fault finding_wrong_size(const struct loaded_kernel *kernel, const struct model *model);
bool finding_precedes(const struct finding *a, const struct finding *b);

/* Those of one launch: for each site, that of the lowest work item. A zeroed struct is empty. */
struct findings {
    ARRAY(struct finding) all;
    uint64_t left_out;
};

void findings_add(struct findings *findings, const struct finding *finding);

#endif
