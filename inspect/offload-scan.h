/* Adds to a scan for IGC's dumps what other compilers leave: NVIDIA's and AMD's code, and the
 * entries of Triton's cache. */
#ifndef INSPECT_OFFLOAD_SCAN_H
#define INSPECT_OFFLOAD_SCAN_H

#include "igc-dump/dump-tree.h"
#include "inspect/offload/offload.h"

/* A zeroed one is empty. */
struct offload_scan {
    /* Set by the caller: Triton's SPIR-V is to be compiled, if its kernel has this name or the name
     * is null. Otherwise that kernel has no code. */
    bool compiles;
    const char *kernel;

    ARRAY(struct offload *) files; /* on the heap */
    size_t compiled_count;
};

/* Does the work of the search's `read_other`. A file that the user has not named is known by its
 * suffix. Each of NVIDIA's or AMD's kernels becomes a variant with only a name, a path and
 * `offloaded`, which lives as long as the scan. */
bool offload_scan_file(struct offload_scan *scan, const struct dump_search *search,
                       struct dump_tree *tree, const char *path, bool is_named);
void offload_scan_deinit(struct offload_scan *scan);
/* Whether a file's name is that of a vendor's code, or of an entry in Triton's cache. */
bool offload_is_named_so(const char *path);

/* Such a variant. It points to `part`. */
struct dump_variant offload_variant(const struct offload_part *part, const char *source_folder);

#endif
