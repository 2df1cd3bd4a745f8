/* The files in which IGC and ocloc ship kernels, as a table of where each kernel's parts are. */
#ifndef IGC_DUMP_BINARY_H
#define IGC_DUMP_BINARY_H

#include "igc-dump/dump-variant.h"

enum binary_format {
    BINARY_NONE,
    BINARY_ZEBIN,
    BINARY_PATCH_TOKENS,
    BINARY_DEBUG_DATA, /* ocloc's .dbg: an ELF file with DWARF for each kernel */
    BINARY_OCLOC,      /* an ELF file around patch tokens, debug data and SPIR-V */
    BINARY_ARCHIVE,    /* a binary for each of several devices */
};

/* Bytes of the file; absent if `size` is 0. */
struct binary_part {
    uint64_t offset, size;
};

struct binary_kernel {
    const char *name;
    const char *member; /* of an archive; null elsewhere */
    struct binary_part code, elf, spirv, options;
    struct dump_resources resources;
};

struct binary {
    /* Set by the caller: leave a zebin's `.ze_info` unread, and so its kernels' resources unknown.
     */
    bool skims;
    bool has_skipped_dummy; /* in a skim, which cannot tell whether that holds functions */
    enum binary_format format;
    ARRAY(struct binary_kernel) kernels; /* without IGC's dummy kernel */
};

/* 8 or 16: every generation has the bit that tells them apart in the same place. */
uint32_t binary_instruction_size(const uint8_t *code, size_t size, size_t offset);

/* Looks at the first 20 bytes only. */
enum binary_format binary_format_of(const void *bytes, size_t size);

/* Both fill a zeroed `binary` with records in `arena`. After an error, which gives the offset but
 * not the file, it holds the kernels before the damage. */
bool binary_parse(const void *bytes, size_t size, struct arena *arena, struct binary *binary,
                  struct error *error);
/* A `.zeinfo` file is a binary with no code. */
bool binary_parse_zeinfo(const void *text, size_t size, struct arena *arena, struct binary *binary,
                         struct error *error);

#endif
