/* Where IGC builds a kernel with another sub-group size than its source requires, the zebin often
 * does not show it. The driver then leaves a file among the dumps, with a line for each such
 * kernel: the size that it requires, the size that was built, and its name. */
#ifndef RUNTIME_PROTOCOL_WRONG_SIZES_H
#define RUNTIME_PROTOCOL_WRONG_SIZES_H

#include <stdlib.h>
#include <string.h>

#define WRONG_SIZES_FILE "igcdbg.sub-groups"
#define WRONG_SIZES_LINE "%u %u %s\n"

/* Zeros if the size is right. */
struct wrong_size {
    unsigned required, built;
};

static inline struct wrong_size wrong_size_find(const char *lines, const char *kernel)
{
    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1) {
        char *rest;
        struct wrong_size size = {.required = (unsigned)strtoul(lines, &rest, 10)};
        size.built = (unsigned)strtoul(rest, &rest, 10);
        if (end - rest == (long)strlen(kernel) + 1 && memcmp(rest + 1, kernel, strlen(kernel)) == 0)
            return size;
    }
    return (struct wrong_size){0};
}

#endif
