/* One side of a comparison, as a list of kernels, and which of them is which of the other side. */
#ifndef INSPECT_COMPARE_BUILD_H
#define INSPECT_COMPARE_BUILD_H

#include "inspect/compare/figures.h"
#include "inspect/offload/offload.h"

enum item_kind {
    ITEM_KERNEL,
    /* Only in NVIDIA's and AMD's code. */
    ITEM_FUNCTION,
    ITEM_DATA,
    ITEM_UNREAD,
};

enum trait {
    TRAIT_NAME, /* as in the source */
    TRAIT_SIGNATURE,
    TRAIT_DEVICE,
    TRAIT_FOLDER,
    TRAIT_SOURCE,
    TRAIT_OPTIONS,
    TRAIT_CODE, /* 0 if no file has its bytes */
    TRAIT_COUNT
};

struct build_item {
    enum item_kind kind;
    const char *symbol;           /* for an unread entry, what it is */
    const char *device;           /* may be null */
    const char *folder;           /* of a dump, below the path that was given; else empty */
    uint64_t traits[TRAIT_COUNT]; /* hashes */
    /* The first two for IGC's kernels, and else the third, whose `part` an unread entry lacks. */
    struct dump_variant *variant;
    const struct summary *summary;
    struct offload_part offloaded;
    struct build_item *partner;
    bool has_lone_device; /* the other build has nothing for it */
    bool has_namesake;    /* in its own build, on any device */
};

/* A zeroed one is empty. A failed allocation is left in `arena`. */
struct build {
    ARRAY(struct build_item) items; /* on the heap */
    struct arena arena;
};

/* Both keep pointers to what they are given. `code` may be empty; `kernel` may be null for all. */
void build_add_variant(struct build *build, struct dump_variant *variant,
                       const struct summary *summary, const char *folder,
                       const struct buffer *code);
void build_add_offload(struct build *build, const struct offload *offload, const char *folder,
                       const char *kernel);
void build_deinit(struct build *build);

/* Sets the partners. Hashes and compile counters play no part. */
void build_pair(struct build builds[2]);

#endif
