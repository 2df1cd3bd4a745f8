/* Numbers the instructions that access memory in a launch, each with the calls that led to it. */
#ifndef RUNTIME_CHECKS_ACCESSORS_H
#define RUNTIME_CHECKS_ACCESSORS_H

#include "runtime/checks/finding.h"

struct accessor {
    struct site site;
    struct emu_access access;
    /* As from emu_batch_used_bytes; 0 if all are. */
    uint64_t used_bytes;
    bool compares;
    /* It loads the first expected value of a compare-and-swap loop. */
    bool feeds_cas;
    /* The next with the same instruction, counted from 1. */
    uint32_t next;
};

struct accessors {
    /* Fewer than STAMP_SITE_LIMIT. */
    ARRAY(struct accessor) all;
    /* For each EMU_CODE_ALIGNMENT bytes of code, its first accessor, counted from 1. */
    uint32_t *first_at;
};

/* These return false if memory ran out. */
bool accessors_init(struct accessors *accessors, size_t code_size);
void accessors_deinit(struct accessors *accessors);
bool accessors_find(struct accessors *accessors, const struct emu_batch *batch, uint32_t *number);

#endif
