/* Decomposes a pointer into a variable and an offset, by following it back through casts and
 * access chains. */
#ifndef DRIVER_COMPILER_TRAPS_ADDRESS_H
#define DRIVER_COMPILER_TRAPS_ADDRESS_H

#include "driver/compiler/traps/rewrite.h"

#define ADDRESS_MAX_TERMS 8

/* From the start of `variable`: a constant, plus each term's index times its stride. */
struct address {
    uint32_t variable;
    /* If it may be any of several variables that are alike: the parameter that they come in. */
    uint32_t parameter;
    /* If it is not 0, the distance counts from this pointer, which is somewhere in the variable. */
    uint32_t start;
    uint64_t constant;
    struct {
        uint32_t index;
        uint64_t stride;
    } terms[ADDRESS_MAX_TERMS];
    unsigned term_count;
};

/* In bytes; 0 if it is not known. */
uint64_t address_size_of(const struct spirv_index *index, const uint32_t *type);
uint64_t address_pointee_alignment(const struct spirv_index *index, uint32_t pointer);
const uint32_t *address_pointee_type(const struct spirv_index *index, uint32_t pointer);
uint64_t address_pointee_size(const struct spirv_index *index, uint32_t pointer);
SpvStorageClass address_storage_of(const struct spirv_index *index, uint32_t pointer);

bool address_add_term(const struct spirv_index *index, struct address *address, uint32_t value,
                      uint64_t stride);
/* If the pointer is cast or indexed from another, adds the distance and returns that; else 0. */
uint32_t address_base_of(const struct spirv_index *index, uint32_t pointer,
                         struct address *address);
/* Finds the variable, and adds the whole offset from it. False if either is not certain. */
bool address_trace(const struct rewrite *rewrite, uint32_t pointer, struct address *address);
/* Computes the offset of a traced address in its variable, in 64 bits. */
uint32_t address_compute_offset(struct rewrite *rewrite, const struct address *address);

#endif
