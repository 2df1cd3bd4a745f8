#include "driver/client/fresh.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver/client/connection.h"
#include "driver/client/fork.h"
#include "runtime/protocol/written.h"

/* Each costs one of the 65,530 mappings that Linux allows a process. */
#define MAX_TRACKED_ALLOCATIONS 8192

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* A search tree of struct written. */
static void *tracked;
static atomic_uint tracked_count;

FORK_TAKES(lock, FORK_RANK_LEAF)

/* Ranges that overlap are equal, so a byte finds the one that holds it. */
static int compare(const void *left, const void *right)
{
    const struct written *a = left, *b = right;
    return (a->address >= b->address + b->size) - (b->address >= a->address + a->size);
}

/* Once igcdbg has the bits, every write must be noted. So it is told last. */
static bool share(struct written *written, int file)
{
    struct error ignored;
    if (ftruncate(file, (off_t)written_size_of_bits(written->size)) != 0 ||
        !written_map(written, file, &ignored))
        return false;
    pthread_mutex_lock(&lock);
    bool ok = tsearch(written, &tracked, compare);
    tracked_count += ok;
    pthread_mutex_unlock(&lock);
    if (ok)
        connection_track(written->address, file);
    else
        written_unmap(written);
    return ok;
}

static void track(const void *bytes, size_t size)
{
    struct written *written = malloc(sizeof *written);
    int file = memfd_create("igcdbg-written", MFD_CLOEXEC);
    if (written)
        *written = (struct written){(uintptr_t)bytes, size, NULL};
    if (!written || file < 0 || !share(written, file))
        free(written);
    if (file >= 0)
        close(file);
}

void fresh_begin(void *bytes, size_t size, bool is_tracked)
{
    const char *fill = getenv(PROTOCOL_FILL_VARIABLE);
    if (fill)
        memset(bytes, (int)strtoul(fill, NULL, 10), size);
    if (is_tracked && getenv(PROTOCOL_RACES_VARIABLE) && tracked_count < MAX_TRACKED_ALLOCATIONS)
        track(bytes, size);
}

/* The caller has the lock. */
static struct written *find(const void *pointer)
{
    struct written **node =
        tfind(&(struct written){(uintptr_t)pointer, 1, NULL}, &tracked, compare);
    return node ? *node : NULL;
}

void fresh_end(const void *bytes)
{
    if (!tracked_count)
        return;
    pthread_mutex_lock(&lock);
    struct written *written = find(bytes);
    if (written) {
        tdelete(written, &tracked, compare);
        tracked_count--;
        written_unmap(written);
    }
    pthread_mutex_unlock(&lock);
    free(written);
}

void fresh_note_write(const void *pointer, size_t size)
{
    if (!tracked_count)
        return;
    pthread_mutex_lock(&lock);
    const struct written *written = find(pointer);
    if (written)
        written_add(written, (uintptr_t)pointer, size);
    pthread_mutex_unlock(&lock);
}
