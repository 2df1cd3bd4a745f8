/* Where a pointer points: it is followed back through casts and indexing to a variable. */
#ifndef DRIVER_COMPILER_TRAPS_REACH_H
#define DRIVER_COMPILER_TRAPS_REACH_H

#include "driver/compiler/traps/rewrite.h"

#define REACH_MAX_TERMS 8

/* From the start of `variable`: a constant, plus each term's index times its stride. */
struct reach {
    uint32_t variable;
    /* If it may be any of several variables that are alike: the parameter that they come in. */
    uint32_t parameter;
    /* If it is not 0, the distance counts from this pointer, which is somewhere in the variable. */
    uint32_t start;
    uint64_t constant;
    struct {
        uint32_t index;
        uint64_t stride;
    } terms[REACH_MAX_TERMS];
    unsigned term_count;
};

/* In bytes; 0 if it is not known. */
uint64_t reach_size_of(const struct spirv_index *index, const uint32_t *type);
uint64_t reach_pointee_size(const struct spirv_index *index, uint32_t pointer);
SpvStorageClass reach_storage_of(const struct spirv_index *index, uint32_t pointer);

bool reach_add_term(const struct spirv_index *index, struct reach *reach, uint32_t value,
                    uint64_t stride);
/* If the pointer is cast or indexed from another, adds the distance and returns that; else 0. */
uint32_t reach_step_back(const struct spirv_index *index, uint32_t pointer, struct reach *reach);
/* Adds the whole way from the variable. False if there is none, or it is not certain. */
bool reach_trace(const struct rewrite *rewrite, uint32_t pointer, struct reach *reach);
/* The 64-bit offset of the reach's `start` in its variable. */
uint32_t reach_measure_start(struct rewrite *rewrite, const struct reach *reach);

#endif
