/* The races of a launch: one record for each pair of accessors, and then their causes. */
#ifndef RUNTIME_CHECKS_CONFLICTS_H
#define RUNTIME_CHECKS_CONFLICTS_H

#include "runtime/checks/accessors.h"
#include "runtime/checks/kernel-facts.h"
#include "runtime/checks/replicas.h"

struct conflict {
    /* The later access, and the earlier. */
    uint32_t accessors[2];
    /* It is between a load and a store of one of Triton's programs; see replicas.h. */
    bool may_be_replica;
    /* The offset of the last barrier that ordered this memory, or 0. */
    uint32_t last_barrier;
    /* The next in its bucket, counted from 1. */
    uint32_t next;
    struct finding finding;
};

#define CONFLICT_BUCKETS 1024

/* The owner sets the first field and zeroes the rest. */
struct conflicts {
    const struct accessors *accessors;
    struct replicas replicas;
    ARRAY(struct conflict) all;
    uint32_t buckets[CONFLICT_BUCKETS];
    uint64_t left_out;
};

void conflicts_deinit(struct conflicts *conflicts);

/* Counts that many more. Returns the record if it is a new one, for the caller to describe. */
struct conflict *conflicts_count(struct conflicts *conflicts, uint32_t later, uint32_t earlier,
                                 bool may_be_replica, unsigned count);
/* Whether the accessor takes part in a race that is reported. */
bool conflicts_involve(const struct conflicts *conflicts, uint32_t accessor);
/* Adds one finding for each pair of source lines that race, with the number of its cause. False if
 * memory ran out. */
bool conflicts_report(const struct conflicts *conflicts, const struct kernel_facts *facts,
                      struct findings *findings);

#endif
