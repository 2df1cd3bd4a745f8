#include "runtime/protocol/backlog.h"

#include <string.h>

#include "base/cursor.h"
#include "runtime/protocol/protocol.h"

#define CAPACITY (BACKLOG_SIZE - sizeof(struct backlog))

struct backlog *backlog_map(const struct window *window, struct error *error)
{
    void *bytes =
        window_map(window, PROTOCOL_WINDOW_SIZE - BACKLOG_SIZE, BACKLOG_SIZE, NULL, error);
    return bytes;
}

/* A handle is the position of the record's flag. */
uint64_t backlog_add(struct backlog *backlog, const struct buffer *launch)
{
    if (backlog->launch_count++ == 0)
        backlog->size = 0;
    uint64_t used = backlog->size;
    const uint32_t header[] = {launch ? (uint32_t)launch->size : 0, false};
    if (!launch || used > CAPACITY || sizeof header + launch->size > CAPACITY - used)
        return BACKLOG_NO_RECORD;
    memcpy(backlog->records + used, header, sizeof header);
    memcpy(backlog->records + used + sizeof header, launch->data, launch->size);
    backlog->size = used + sizeof header + launch->size;
    return used + sizeof *header;
}

void backlog_withdraw(struct backlog *backlog, uint64_t handle)
{
    if (handle < CAPACITY)
        backlog->records[handle] = true;
    backlog->launch_count--;
}

void backlog_end_transit(struct backlog *backlog)
{
    uint64_t handle = atomic_exchange(&backlog->in_transit, 0);
    if (handle)
        backlog_withdraw(backlog, handle);
}

bool backlog_read(const struct backlog *backlog, uint64_t *position, struct buffer *launch)
{
    uint64_t used = backlog->size;
    if (used > CAPACITY || *position > used)
        return false;
    struct cursor records = cursor_make(backlog->records + *position, used - *position);
    while (cursor_remaining(&records)) {
        uint32_t size = cursor_u32(&records);
        bool is_withdrawn = cursor_u32(&records);
        const uint8_t *bytes = cursor_bytes(&records, size);
        if (!bytes)
            break;
        if (is_withdrawn)
            continue;
        *position = used - cursor_remaining(&records);
        buffer_append(launch, bytes, size);
        return true;
    }
    return false;
}
