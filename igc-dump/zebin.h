/* A zebin: the ELF file in which IGC ships a module.
 *
 * Each kernel's code is a section ".text.NAME". It opens with a prologue that loads the payload
 * into registers; the symbol "_entry" follows that. Program-scope variables are in ".data.*" and
 * ".bss.*", and code finds them through relocations. ".ze_info" describes the kernels. */
#ifndef IGC_DUMP_ZEBIN_H
#define IGC_DUMP_ZEBIN_H

#include "igc-dump/elf-file.h"
#include "igc-dump/zeinfo.h"

struct zebin_kernel {
    const struct zeinfo_kernel *info;
    const struct elf_section *text;
    /* The offset of the first instruction after the prologue. */
    uint32_t entry;
    /* Code that IGC did not make, such as oneMKL's, has no "_entry". Its entry is then inside the
     * prologue, where that loads the fields from memory. */
    bool loads_fields;
};

struct zebin {
    struct elf_file elf;
    struct zeinfo info;
    struct zebin_kernel *kernels;
    size_t kernel_count;
    /* IGC's numbers for what it was compiled for; 0 where the file does not say. */
    uint32_t product_family, core_family;
    /* Of the implicit arguments that its functions read. */
    uint32_t implicit_version;
};

/* Keeps no reference to `bytes`. Errors do not name the file: the caller adds that. */
struct zebin *zebin_parse(const void *bytes, size_t size, struct error *error);
void zebin_destroy(struct zebin *zebin);

/* Fills in the two families from `elf`, as zebin_parse does. */
void zebin_read_device(struct zebin *zebin);

/* Whether the section holds program-scope variables or constants. */
bool zebin_is_data(const struct elf_section *section);
/* Bytes of those that are not constants. */
size_t zebin_variables_size(const struct zebin *zebin);

/* Applies a section's relocations, from offset `first` on, to `bytes`, a copy of it. `addresses`
 * gives where each section of the file is loaded; 0 means that it is not. */
bool zebin_relocate(const struct zebin *zebin, const struct elf_section *section, uint32_t first,
                    const uint64_t *addresses, uint8_t *bytes, struct error *error);

/* Whether the kernel may call printf. */
bool zebin_kernel_prints(const struct zebin *zebin, const struct zeinfo_kernel *info);

#endif
