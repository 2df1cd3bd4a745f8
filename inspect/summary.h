/* A kernel in figures, from whichever of its files there are. It needs no model, so it is quick. */
#ifndef INSPECT_SUMMARY_H
#define INSPECT_SUMMARY_H

#include "igc-dump/dump-variant.h"
#include "isa/gpu.h"

/* A figure that none of the files gives. */
#define SUMMARY_UNKNOWN (-1)

/* Texts are null where none of the files says. */
struct summary {
    const char *name; /* as in the source; never null, like the next */
    const char *signature;
    struct gpu device;
    const char *options; /* of the build */
    const char *source;  /* the path of the main source file, as the compiler saw it */

    int64_t simd_width, code_size, instructions;
    int64_t registers;      /* that a thread has */
    int64_t registers_used; /* that the listing gives to some variable */
    /* In bytes. Local memory is for a work group, and the others for a hardware thread. Spills and
     * the back-end stack are parts of the scratch. */
    int64_t spill_size, scratch_size, private_size, local_size;

    bool is_python;
    bool is_unoptimised; /* IGC ran under -cl-opt-disable */
    bool has_dwarf, has_dbg;
    bool has_ir;    /* the IR that the code was made from, if it has debug information */
    bool has_lines; /* in any file */
};

/* Fills `summary` with texts in `arena`. An error about a file starts with its path.
 *
 * A skim is several times faster, since it reads neither the instructions nor the DWARF where it
 * need not. After one, do not rely on `source`, `is_python` or any size but that of the spills. */
bool summary_read(const struct dump_variant *variant, bool is_skim, struct arena *arena,
                  struct summary *summary, struct error *error);

/* With only what the name says. */
struct summary summary_of_name(const struct dump_variant *variant, struct arena *arena);

/* The device alone, for those who have the listing's platform, or null, at hand. */
struct gpu summary_device(const struct dump_variant *variant, const char *platform,
                          struct arena *arena);

#endif
