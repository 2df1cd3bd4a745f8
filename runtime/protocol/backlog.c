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

uint8_t *backlog_add(struct backlog *backlog, const struct buffer *launch)
{
    const uint32_t header[] = {(uint32_t)launch->size, false};
    uint64_t used = backlog->size;
    if (launch->failed || used > CAPACITY || sizeof header + launch->size > CAPACITY - used)
        return NULL;
    uint8_t *record = backlog->records + used;
    memcpy(record, header, sizeof header);
    memcpy(record + sizeof header, launch->data, launch->size);
    backlog->size = used + sizeof header + launch->size;
    return record;
}

void backlog_withdraw(uint8_t *record)
{
    record[sizeof(uint32_t)] = true;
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
