/* A module that igcdbg has loaded, and its kernels with the arguments for their next launch. */
#ifndef DRIVER_CLIENT_MODULE_H
#define DRIVER_CLIENT_MODULE_H

#include "driver/client/connection.h"
#include "igc-dump/zebin.h"

/* Zeroed while nothing is loaded. */
struct device_module {
    struct zebin *zebin;
    uint64_t id;
};

/* Whether the bytes are a zebin for the emulated GPU. */
bool device_module_fits(const struct buffer *zebin, struct error *error);
/* `dump_folder` may be NULL. Fails if the module refers to a symbol that it does not define. */
bool device_module_load(struct device_module *module, const struct buffer *zebin,
                        const char *dump_folder, struct error *error);
void device_module_unload(struct device_module *module);
/* Whether that is why it would fail. `error` then names the symbol. */
bool device_module_imports(const struct buffer *zebin, struct error *error);
bool device_module_find_kernel(const struct device_module *module, const char *name, size_t *index);
/* A program-scope variable, by its symbol or by the name that the host knows it by. NULL if there
 * is none. */
void *device_module_find_variable(const struct device_module *module, const char *name,
                                  size_t *size);

struct kernel_argument {
    bool is_set;
    /* As in PROTOCOL_LAUNCH. */
    uint64_t address, size, lead, flags;
    struct buffer value;
    /* The front end's own object for that memory, or NULL. Nothing here looks at it. */
    void *handle;
};

/* Its module must outlive it. One thread uses it at a time. */
struct kernel {
    const struct device_module *module;
    size_t index;
    const struct zeinfo_kernel *info;
    /* As many as `info` declares. The front end checks that each is of the declared kind. */
    struct kernel_argument *arguments;
    /* What ends a PROTOCOL_LAUNCH; empty unless the program describes the arguments. */
    struct buffer descriptions;
};

/* These four return false if memory ran out. kernel_deinit is needed even then. */
bool kernel_init(struct kernel *kernel, const struct device_module *module, size_t index);
bool kernel_copy_arguments(struct kernel *kernel, const struct kernel *original);
bool kernel_set_value(struct kernel_argument *argument, const void *value, size_t size);
/* As Intel's driver does, cuts the value to the declared size, or fills it up with zeros. */
bool kernel_fit_value(struct kernel *kernel, size_t index, const void *value, size_t size);
/* Tells the user that an argument that is a pipe cannot be set. */
void kernel_refuse_pipe(const struct kernel *kernel, size_t index);
/* For local memory, `bytes` is NULL. */
void kernel_set_memory(struct kernel_argument *argument, const void *bytes, size_t size,
                       void *handle);
/* For a pointer to anywhere in what memory_allocate gave, or in a module's variables. */
void kernel_set_pointer(struct kernel_argument *argument, const void *pointer);
void kernel_deinit(struct kernel *kernel);

bool kernel_has_all_arguments(const struct kernel *kernel);
/* Its own variables, and its arguments as they are set now. */
uint64_t kernel_local_memory_size(const struct kernel *kernel);
size_t kernel_max_group_size(const struct kernel *kernel);
/* Whether it has a barrier across work-groups, and the range more than one of them. */
bool kernel_lacks_cooperation(const struct kernel *kernel, const struct nd_range *range);
/* Scratch bytes of one hardware thread that hold spilled registers. `dump_folder` may be NULL. */
uint64_t kernel_spill_size(const struct kernel *kernel, const char *dump_folder);
/* Bytes of one work item. */
uint64_t kernel_private_size(const struct kernel *kernel, const char *dump_folder);
/* Sets the local size from the global size, for a program that leaves it open. */
void kernel_choose_group_size(const struct kernel *kernel, struct nd_range *range);
/* Appends a request for connection_send_launch, which later changes of the arguments do not affect.
 * It has the Python frames of the calling thread. */
void kernel_encode_launch(const struct kernel *kernel, const struct nd_range *range,
                          struct buffer *launch);

#endif
