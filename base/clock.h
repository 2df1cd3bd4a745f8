/* Time that only goes forwards. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

/* 0 if the clock cannot be read. */
static inline int64_t clock_milliseconds_of(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline int64_t clock_milliseconds(void)
{
    return clock_milliseconds_of(CLOCK_MONOTONIC);
}

#endif
