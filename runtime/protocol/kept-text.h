/* Source that is in no file of the user's, such as a notebook's cell or a generated program, is
 * kept by the driver where a debugger can list it. Its path tells reports that this is so. */
#ifndef RUNTIME_PROTOCOL_KEPT_TEXT_H
#define RUNTIME_PROTOCOL_KEPT_TEXT_H

#include <string.h>

/* The text's name follows this in its path. */
#define KEPT_TEXT_FOLDER "/igcdbg-text/"
/* A generated program's name is that of its first kernel, a slash and this. */
#define KEPT_TEXT_GENERATED "source.cl"
/* In the dump folder of a generated program. Line N of it is empty, or is the "FILE:LINE" of the
 * template that line N of the program came from. */
#define KEPT_TEXT_TEMPLATES "source.from"

/* NULL for the path of any other file. */
static inline const char *kept_text_name(const char *path)
{
    const char *folder = strstr(path, KEPT_TEXT_FOLDER);
    return folder ? folder + strlen(KEPT_TEXT_FOLDER) : NULL;
}

#endif
