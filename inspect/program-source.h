/* The whole source of a kernel, and the key that all builds of it share. */
#ifndef INSPECT_PROGRAM_SOURCE_H
#define INSPECT_PROGRAM_SOURCE_H

#include "inspect/kernel-listing.h"
#include "inspect/summary.h"

struct program_source {
    const char *path; /* as the compiler saw it; may be null */
    /* With line feeds and no byte order mark. Null if it is not found or has changed since. */
    const char *text;
    bool is_newer;        /* as in source-text.h */
    const char *language; /* "python", "opencl", "cuda", "hip" or null */
    const char *key;
    const char *key_basis; /* besides the signature: "text", "path" or "name" for nothing */
};

/* A source file's text, in the form of the member `text`. The path may be null. */
const char *program_source_text(const char *path, struct arena *arena);

/* The result lives in `arena`, where a failure is left, and points into the model and summary. */
struct program_source program_source_read(const struct dump_variant *variant,
                                          const struct summary *summary, const struct model *model,
                                          const struct kernel_listing *listing,
                                          struct arena *arena);

#endif
