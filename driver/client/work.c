#include "driver/client/work.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

static void add_memory(struct launch_request *request, struct allocation allocation)
{
    if (allocation.size && !ARRAY_APPEND(NULL, &request->memory, allocation))
        request->bytes.failed = true;
}

/* A struct may hold a pointer at any offset, also to the end of an allocation. */
static void add_pointers(struct launch_request *request, const struct buffer *value)
{
    for (size_t i = 0; i + sizeof(uintptr_t) <= value->size; i++) {
        uintptr_t word;
        memcpy(&word, value->data + i, sizeof word);
        if (!connection_has_address(word))
            continue;
        struct allocation allocation = memory_find((void *)word);
        add_memory(request, allocation.size ? allocation : memory_find((void *)(word - 1)));
    }
}

static void add_argument(struct launch_request *request, const struct kernel_argument *argument)
{
    add_pointers(request, &argument->value);
    if (!argument->address)
        return;
    /* A buffer is no allocation of memory.h's, unless it was made from one. */
    struct allocation own = {argument->address - argument->lead,
                             .size = argument->lead + argument->size};
    struct allocation whole = memory_find((void *)own.address);
    add_memory(request, whole.size ? whole : own);
}

void launch_request_fill(struct launch_request *request, const struct kernel *kernel,
                         const struct nd_range *range)
{
    kernel_encode_launch(kernel, range, &request->bytes);
    for (size_t i = 0; i < kernel->info->arguments.count; i++)
        add_argument(request, &kernel->arguments[i]);
    request->prints = zebin_kernel_prints(kernel->module->zebin, kernel->info);
}

void launch_request_deinit(struct launch_request *request)
{
    buffer_deinit(&request->bytes);
    free(request->memory.items);
    *request = (struct launch_request){0};
}

bool launch_request_uses(const struct launch_request *request, struct allocation allocation)
{
    FOR_EACH (own, &request->memory)
        if (own->address - allocation.address < allocation.size)
            return true;
    return request->reaches_indirectly;
}

bool launch_request_shares_memory(const struct launch_request *request)
{
    FOR_EACH (own, &request->memory)
        if (own->kind == MEMORY_HOST || own->kind == MEMORY_SHARED)
            return true;
    return request->has_mapping || (request->reaches_indirectly && memory_has_shared());
}

uint64_t work_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
