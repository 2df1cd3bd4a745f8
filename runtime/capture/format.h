/* A capture is a ZIP archive, which docs/capture.md describes. These are its names and limits. */
#ifndef RUNTIME_CAPTURE_FORMAT_H
#define RUNTIME_CAPTURE_FORMAT_H

#include <stdint.h>

#include "base/arena.h"

#define CAPTURE_FORMAT "igcdbg capture"
#define CAPTURE_VERSION 1

#define CAPTURE_MANIFEST "manifest.json"
/* Folders at the top. A module's has its number, counted from 1, after that. */
#define CAPTURE_MEMORY "memory"
#define CAPTURE_MODULES "modules"
#define CAPTURE_SOURCES "sources"
/* In a module's folder. */
#define CAPTURE_BINARY "zebin"
#define CAPTURE_DUMPS "dumps"

/* In bytes, unpacked: all files, which is also the most for one launch; and one that is not
 * memory. */
#define CAPTURE_SIZE_LIMIT (UINT64_C(4) << 30)
#define CAPTURE_FILE_LIMIT (UINT64_C(256) << 20)
#define CAPTURE_MANIFEST_LIMIT (UINT64_C(32) << 20)
#define CAPTURE_FILE_COUNT_LIMIT 100000
#define CAPTURE_NAME_LIMIT 1024
/* Folders in one name. */
#define CAPTURE_DEPTH_LIMIT 64

/* Why a file of that name might not stay inside the folder that it is unpacked to, as a phrase;
 * NULL if it will. */
const char *capture_name_problem(const char *name);

/* Where the source file with that absolute path is kept. NULL if memory ran out. */
const char *capture_source_name(struct arena *arena, const char *path);

#endif
