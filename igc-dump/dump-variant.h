/* One compiled kernel, as the files that describe it. Any of them may be missing. */
#ifndef IGC_DUMP_DUMP_VARIANT_H
#define IGC_DUMP_DUMP_VARIANT_H

#include "base/buffer.h"
#include "igc-dump/asm-text.h"
#include "igc-dump/elf-file.h"
#include "igc-dump/visa-dbg.h"

enum dump_kind {
    /* The kernel's own. */
    DUMP_ASM,
    DUMP_DAT,
    DUMP_DBG,
    DUMP_ELF,
    DUMP_VISAASM,
    DUMP_VISA_LL,
    /* Its module's. */
    DUMP_CODEGEN_LL, /* of the same retry */
    DUMP_BEFORE_LL,  /* _beforeUnification.ll */
    DUMP_AFTER_LL,   /* _afterUnification.ll */
    DUMP_SPIRV,
    DUMP_OPENCL_C,
    DUMP_OPTIONS,
    DUMP_COMMAND, /* _cmd.txt */
    DUMP_ZEINFO,
    DUMP_BINARY,
    DUMP_KIND_COUNT,
};

/* A file, or a part of one: a binary holds code, DWARF, SPIR-V and options. */
struct dump_file {
    const char *path;      /* null if there is none */
    uint64_t offset, size; /* of the part; size 0 is the whole file */
};

/* The registers and memory that a kernel needs, from a binary or a `.zeinfo`. Sizes are in bytes.
 */
struct dump_resources {
    bool is_known;
    uint32_t product_family, core_family; /* IGC's numbers; 0 where the file does not say */
    uint32_t simd_width, grf_count;
    uint32_t spill_size;   /* 0 in formats that count it only as a part of the scratch */
    uint32_t scratch_size; /* for each hardware thread, like the next */
    uint64_t private_size;
    uint32_t local_size;
    /* A hash of the program's constants, global variables and printf formats. Two can be compared
     * only if they are of the same form, which is 0 where there is no binary. */
    uint64_t data_digest;
    uint32_t data_form;
};

enum dump_status {
    DUMP_SHIPPED,
    DUMP_RETRIED,   /* IGC compiled it twice, after a spill, and shipped the other */
    DUMP_ABANDONED, /* IGC shipped another SIMD width */
    DUMP_COPY,      /* a binary's kernel whose dump was found as well */
};

/* IGC may try a kernel at several SIMD widths, and again after a spill, and ships one of them. */
struct dump_variant {
    const char *name; /* in the binary; its label, if no file says */
    /* Tells a SYCL kernel from others with its name in the source; null if there are none. */
    const char *distinct_name;
    const char *folder;  /* that holds its files */
    const char *module;  /* such as "OCL_asm" and a hash */
    const char *label;   /* "entry_0001", or in 2021 the start of the name; may be empty */
    uint32_t retry;      /* 0 for the first compile */
    uint32_t simd_width; /* from the file's name; 0 if that does not say */
    enum dump_status status;
    bool is_status_inferred;   /* there are other variants, and no binary says which shipped */
    const char *source_folder; /* where the user says that the sources are; may be null */
    struct dump_resources resources; /* of the shipped variant only */
    struct dump_file files[DUMP_KIND_COUNT];
    /* The `.visaasm` and `.visa.ll` files of its stack-call functions, and of its subroutines. */
    ARRAY(struct dump_file) function_files[DUMP_VISA_LL + 1];
    /* Only the search's `read_other` sets these: when its file was written, in seconds, and the
     * code if it is NVIDIA's or AMD's. */
    int64_t built_at;
    const struct offload_part *offloaded;
};

/* The name to show for it, which may be in `arena`; null if memory ran out. */
const char *dump_source_name(const struct dump_variant *variant, struct arena *arena);

/* Whether any of its files has machine code. */
bool dump_has_code(const struct dump_variant *variant);

/* One of its files, by which a user can name it. */
const char *dump_path(const struct dump_variant *variant);

/* Appends the bytes to `contents`; a missing file has none. Errors start with the path. */
bool dump_read(const struct dump_file *file, struct buffer *contents, struct error *error);

/* Reads an ELF file into a zeroed `elf`, which the caller deinits, and applies the relocations of
 * its DWARF. A missing file has no sections. Errors start with the path. */
bool dump_read_elf(const struct dump_file *file, struct elf_file *elf, struct error *error);

/* Parses the variant's `.dbg`, without its variables; `*dbg` is null if it has none. Errors start
 * with the path. */
bool dump_read_dbg(const struct dump_variant *variant, struct dbg_file **dbg, struct error *error);

/* Parses its `.asm`, which must be there, into a zeroed `listing`. That points into `text`, an
 * empty buffer. */
bool dump_read_listing(const struct dump_variant *variant, struct buffer *text, struct arena *arena,
                       struct asm_text *listing, struct error *error);

/* Appends the machine code, unrelocated, from whichever file has it; nothing if none has. */
bool dump_read_code(const struct dump_variant *variant, struct buffer *code, struct error *error);

/* The path under which a source file that the dump records can be read, in `arena`; null if it is
 * not found. Tries `source_folder`, the recorded path, and the dump's folder and those just above.
 */
const char *dump_find_source(const struct dump_variant *variant, const char *recorded_path,
                             struct arena *arena);

#endif
