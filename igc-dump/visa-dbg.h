/* The vISA `.dbg` file, with every field kept. visa-dbg.c describes the format. */
#ifndef IGC_DUMP_VISA_DBG_H
#define IGC_DUMP_VISA_DBG_H

#include <stdint.h>

#include "base/array.h"

#define DBG_MAGIC 0xdeadd010U

enum dbg_layout {
    DBG_LAYOUT_A, /* from IGC 1.0.5884 */
    DBG_LAYOUT_B, /* from 1.0.17791: the count of caller saves has 32 bits */
    DBG_LAYOUT_C, /* from 2.2.1: adds the saved channel mask */
};

enum dbg_kind {
    DBG_ADDRESS,
    DBG_FLAG,
    DBG_GRF,
    DBG_MEMORY
};

enum {
    DBG_NO_SAVED_MASK = 0xffff
};

struct dbg_place {
    enum dbg_kind kind;
    uint16_t reg;
    uint16_t subregister; /* in bytes for a GRF */
    bool is_absolute;     /* in memory: from the start of scratch, not from the frame pointer */
    int32_t offset;
};

/* Bounds are vISA indices for variables and subroutines, and code offsets for frame registers. */
struct dbg_interval {
    uint32_t begin, end;
    enum dbg_kind virtual_kind;
    struct dbg_place place;
};

struct dbg_intervals {
    struct dbg_interval *items;
    size_t count;
};

struct dbg_pair {
    uint32_t visa;   /* an index, or a byte offset in the byte map */
    uint32_t offset; /* in the code, from the object's start */
};

struct dbg_map {
    struct dbg_pair *items;
    size_t count;
};

struct dbg_variable {
    const char *name;
    struct dbg_intervals intervals;
};

struct dbg_subroutine {
    const char *name;
    uint32_t first_index, last_index;
    struct dbg_intervals return_address;
};

struct dbg_frame_register {
    bool is_present;
    struct dbg_intervals intervals;
};

struct dbg_saved_bytes {
    uint16_t register_offset, size;
    struct dbg_place place;
};

/* All that is saved from `offset` on. */
struct dbg_save {
    uint32_t offset;
    struct dbg_saved_bytes *items;
    size_t count;
};

struct dbg_saves {
    struct dbg_save *items;
    size_t count;
};

/* The kernel, or one stack-call function. */
struct dbg_object {
    const char *name;
    uint32_t start;
    struct dbg_map byte_map;
    struct dbg_map index_map; /* ascending by offset; the last pair marks the end */
    struct dbg_variable *variables;
    size_t variable_count;
    struct dbg_subroutine *subroutines;
    size_t subroutine_count;
    uint16_t frame_size;
    struct dbg_frame_register frame_pointer, caller_frame_pointer, return_address;
    uint16_t mask_frame_offset; /* DBG_NO_SAVED_MASK if none, and before layout C */
    uint16_t mask_code_offset;
    struct dbg_saves callee_saves, caller_saves;
};

struct dbg_file {
    enum dbg_layout layout;
    struct dbg_object *objects; /* the kernel first; the rest are not in address order */
    size_t object_count;
    struct arena arena;
};

/* Keeps no reference to `bytes`. Errors give the offset; the caller adds the file's name. */
struct dbg_file *dbg_parse(const void *bytes, size_t size, struct error *error);
/* The same, but it steps over each object's `variables` and leaves them empty. */
struct dbg_file *dbg_parse_without_variables(const void *bytes, size_t size, struct error *error);
void dbg_destroy(struct dbg_file *file);

/* Where an object's own code begins, from its start. From DG2 on a kernel opens with code that
 * loads its payload, which has no vISA instruction. IGC's index map wrongly attributes it to the
 * object's last one. */
uint32_t dbg_payload_prologue_size(const struct dbg_object *object);

#endif
