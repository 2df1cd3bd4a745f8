#include "driver/client/work.h"

#include <string.h>
#include <time.h>

#include "driver/client/outcome.h"

bool work_launch(const struct buffer *launch, struct error *error)
{
    SCOPED(launch_reply) reply = {0};
    connection_launch(launch, &reply);
    return outcome_deliver(&reply, error);
}

void work_explain_refusal(const struct buffer *launch, struct error *error)
{
    SCOPED(launch_reply) reply = {0};
    connection_launch(launch, &reply);
    outcome_deliver_refusal(&reply, error);
}

/* A struct may hold a pointer at any offset, so the whole request is searched. */
bool work_launch_uses(const struct buffer *launch, struct allocation allocation)
{
    for (size_t i = 0; i + sizeof(uint64_t) <= launch->size; i++) {
        uint64_t word;
        memcpy(&word, launch->data + i, sizeof word);
        if (word - allocation.address < allocation.size)
            return true;
    }
    return false;
}

uint64_t work_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
