#include "runtime/protocol/window.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "runtime/protocol/protocol.h"

static uint8_t *map(int file, uint64_t offset, uint64_t size, void *place, int flags)
{
    void *bytes = mmap(place, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE | flags,
                       file, (off_t)offset);
    if (bytes == MAP_FAILED)
        return NULL;
    madvise(bytes, size, MADV_DONTDUMP);
    return bytes;
}

bool window_init(struct window *window, int file, void *hint, struct error *error)
{
    *window = (struct window){0};
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        window->file = fcntl(file, F_DUPFD_CLOEXEC, 0);
        window->has_file = window->file >= 0;
        return window->has_file || error_errno(error, "cannot keep the device's memory open");
    }
    window->whole = map(file, 0, PROTOCOL_WINDOW_SIZE, hint, 0);
    return window->whole ||
           error_errno(error, "cannot reserve %u GiB of addresses for the device's memory",
                       (unsigned)(PROTOCOL_WINDOW_SIZE >> 30));
}

void window_deinit(struct window *window)
{
    if (window->whole)
        munmap(window->whole, PROTOCOL_WINDOW_SIZE);
    if (window->has_file)
        close(window->file);
    *window = (struct window){0};
}

uint8_t *window_map(const struct window *window, uint64_t offset, uint64_t size, void *place,
                    struct error *error)
{
    if (window->whole)
        return window->whole + offset;
    uint8_t *bytes = map(window->file, offset, size, place, place ? MAP_FIXED_NOREPLACE : 0);
    if (!bytes)
        error_errno(error, "cannot map %" PRIu64 " bytes of device memory under 'ulimit -v'", size);
    return bytes;
}

void window_unmap(const struct window *window, void *bytes, uint64_t size)
{
    if (!window->whole)
        munmap(bytes, size);
}
