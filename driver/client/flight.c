#include "driver/client/flight.h"

#include "base/clock.h"

/* Another thread may take the signal that is to interrupt a launch. */
#define SIGNAL_CHECK_MS 50
/* A launch that ends within this time is left alone by signals. */
#define IMMUNITY_MS 100

bool flight_begin(struct flight *flight, const struct task *task)
{
    *flight = (struct flight){.since_start = signals_mark(), .start = clock_milliseconds()};
    /* Each of a long queue of launches may be too short to be interrupted. */
    if (!signals_have_cancelled(&task->since_submission))
        return !connection_send_launch(&task->launch->bytes, &flight->reply);
    flight->reply.kind = PROTOCOL_STOPPED;
    buffer_puts(&flight->reply.text, "a launch was interrupted before it began");
    return flight->is_interrupted = true;
}

bool flight_follow(struct flight *flight)
{
    if (connection_hear_of_launch(SIGNAL_CHECK_MS, &flight->reply)) {
        if (flight->reply.kind != PROTOCOL_RUNNING)
            return true;
        flight->is_long = true;
        flight->server_start = connection_server_time();
    }
    if (flight->is_long && !flight->is_interrupted && signals_have_arrived(&flight->since_start) &&
        clock_milliseconds() - flight->start >= IMMUNITY_MS) {
        flight->is_interrupted = true;
        connection_interrupt_launch();
    }
    return false;
}
