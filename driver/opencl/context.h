/* Contexts. All of a process's contexts share one device memory. */
#ifndef DRIVER_OPENCL_CONTEXT_H
#define DRIVER_OPENCL_CONTEXT_H

#include "base/buffer.h"
#include "driver/opencl/icd.h"

struct _cl_context {
    struct object object;
    struct buffer properties;
    void (*notify)(const char *message, const void *details, size_t size, void *data);
    void *notify_data;
};

/* Passes the reason for an error to the program, if it asked to be told. */
void context_notify(cl_context context, const struct error *error);
/* The same, and tells the user too. */
void context_complain(cl_context context, const struct error *error);

/* Copies a list of pairs of 64-bit words that ends with 0. A NULL list stays empty. */
void properties_copy(struct buffer *copy, const void *list);

#endif
