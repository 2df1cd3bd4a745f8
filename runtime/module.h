/* A compiled program on the device: its variables in memory, and its kernels ready to run. */
#ifndef RUNTIME_MODULE_H
#define RUNTIME_MODULE_H

#include "base/buffer.h"
#include "runtime/heap.h"
#include "runtime/launch.h"

/* What the modules of all processes share. */
struct machine {
    const struct gpu *gpu;
    struct ranges code;
    /* The last id given to a module. */
    uint64_t last_id;
    uint64_t launch_count;
    /* Ids of kernels that are gone. The owner takes them out. */
    ARRAY(uint64_t) unloaded;
};

bool machine_init(struct machine *machine, const char *device, struct error *error);
void machine_deinit(struct machine *machine);

struct module {
    uint64_t id;
    /* What a replay needs to load it in the same way: the zebin, and the addresses of its variables
     * in the order in which they were allocated. */
    const uint8_t *bytes;
    size_t size;
    ARRAY(uint64_t) allocations;

    /* For module_create_like; or NULL. */
    const struct module *original;
    struct machine *machine;
    struct heap *heap;
    struct zebin *zebin;
    const char *dump_folder;
    /* By section: where data is, and where code is for the kernel that is being loaded. */
    uint64_t *addresses;
    struct emu_surface segments[ZEINFO_SEGMENT_COUNT];
    struct kernel_slot *slots;
    struct arena arena;
};

/* The machine and the heap must outlive the module. `dump_folder` may be NULL. */
struct module *module_create(struct machine *machine, struct heap *heap, const void *zebin,
                             size_t size, const char *dump_folder, struct error *error);
/* Another build of `original`'s program, which shares its program-scope variables. Fails unless
 * both builds lay them out alike. */
struct module *module_create_like(const struct module *original, struct machine *machine,
                                  struct heap *heap, const struct buffer *zebin,
                                  const char *dump_folder, struct error *error);
void module_destroy(struct module *module);

/* Loads and decodes the kernel if this is its first use. It lives as long as the module. */
const struct loaded_kernel *module_kernel(struct module *module, uint64_t index,
                                          struct error *error);

/* As quote_file_line, for a source file of the kernel. A capture has its own copies, and no file of
 * this machine is taken for one of them. */
const char *kernel_quote_line(const struct loaded_kernel *kernel, struct arena *arena,
                              const char *path, uint32_t line);

#endif
