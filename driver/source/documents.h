/* The files and notebook cells that a program's OpenCL C may have come from. Each is read once,
 * and again only if it changes. They last as long as the process, and one thread at a time may use
 * them. */
#ifndef DRIVER_SOURCE_DOCUMENTS_H
#define DRIVER_SOURCE_DOCUMENTS_H

#include <sys/stat.h>

#include "driver/source/literals.h"

/* A larger file is not looked at. */
#define DOCUMENT_SIZE_LIMIT (4 << 20)

struct document {
    /* A real path, or the name of a cell. */
    const char *name;
    /* NULL for a file. */
    char *cell_text;
    bool is_python;
    /* Any other file counts as one literal, with no statement; and as another without its
     * #includes. */
    struct literals literals;

    struct stat status;
};

/* NULL unless it is a regular file of at most `size_limit` bytes. One that is not text is empty. */
const struct document *document_of_file(const char *path, bool is_python, size_t size_limit);
const struct document *document_of_cell(const char *name, const char *text);

ARRAY_STRUCT(documents, const struct document *);

/* The files on the process's command line. */
const struct documents *documents_on_command_line(void);
/* The .py and .cl files up to two folders below those and the working folder, as they were at the
 * first call. */
const struct documents *documents_nearby(void);

#endif
