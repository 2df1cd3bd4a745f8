#include "driver/client/outcome.h"

#include <stdatomic.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/message.h"
#include "driver/host/handover.h"

#define URGENCY_MS 1000

struct kept_outcome {
    struct outcome outcome;
    /* As from clock_milliseconds; 0 for none. */
    int64_t deadline;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Oldest first. */
static ARRAY(struct kept_outcome) kept;
static atomic_bool has_kept;

static void deliver_output_and_mail(const struct launch_reply *reply)
{
    /* It goes to the program's own output, wherever that leads by now. */
    if (reply->output.size && !handover_output(&reply->output)) {
        fwrite(reply->output.data, 1, reply->output.size, stdout);
        fflush(stdout);
    }
    if (reply->has_mail)
        handover_mail();
}

static bool wants_exception(const struct outcome *outcome)
{
    return outcome->reply.kind != PROTOCOL_DONE &&
           (outcome->reply.kind != PROTOCOL_FAILED || outcome->is_late);
}

/* Frees the reply. Returns whether it has raised. */
static bool deliver(struct outcome *outcome, bool may_raise)
{
    SCOPED(launch_reply) reply = outcome->reply;
    deliver_output_and_mail(&reply);
    bool is_unseen = reply.kind == PROTOCOL_FAULTED && !reply.has_mail;
    if (may_raise && wants_exception(outcome) &&
        handover_raise(buffer_text(&reply.text), is_unseen))
        return true;
    if (is_unseen)
        message_print("%s", buffer_text(&reply.text));
    return false;
}

static bool keep(const struct outcome *outcome)
{
    bool is_pressed =
        outcome->is_urgent && wants_exception(outcome) && handover_is_main(outcome->thread);
    pthread_mutex_lock(&lock);
    bool ok =
        ARRAY_APPEND(NULL, &kept, {*outcome, is_pressed ? clock_milliseconds() + URGENCY_MS : 0});
    has_kept = kept.count;
    pthread_mutex_unlock(&lock);
    return ok;
}

bool outcome_deliver(struct outcome *outcome, struct error *error)
{
    const struct launch_reply *reply = &outcome->reply;
    bool is_done = reply->kind == PROTOCOL_DONE;
    if (is_done && !reply->output.size && !reply->has_mail) {
        launch_reply_deinit(&outcome->reply);
        return true;
    }
    error_format(error, "%s", buffer_text(&reply->text));
    if (pthread_equal(outcome->thread, pthread_self()))
        outcome_collect(false);
    else if (outcome->is_for_python && handover_can_raise() && keep(outcome))
        return is_done || wants_exception(outcome);
    return deliver(outcome, true) || is_done;
}

static void deliver_those(bool (*is_chosen)(const struct kept_outcome *each), bool may_raise)
{
    if (!has_kept)
        return;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < kept.count;) {
        struct kept_outcome each = kept.items[i++];
        if (!is_chosen(&each))
            continue;
        ARRAY_REMOVE(&kept, i - 1);
        has_kept = kept.count;
        pthread_mutex_unlock(&lock);
        deliver(&each.outcome, may_raise);
        pthread_mutex_lock(&lock);
        i = 0;
    }
    pthread_mutex_unlock(&lock);
}

static bool is_any(const struct kept_outcome *each)
{
    (void)each;
    return true;
}

static bool is_own(const struct kept_outcome *each)
{
    return pthread_equal(each->outcome.thread, pthread_self());
}

static bool is_due(const struct kept_outcome *each)
{
    return each->deadline && each->deadline <= clock_milliseconds();
}

void outcome_collect(bool for_all)
{
    deliver_those(for_all && handover_is_in_python() ? is_any : is_own, true);
}

void outcome_flush(void)
{
    deliver_those(is_any, false);
}

int64_t outcome_next_deadline(void)
{
    int64_t deadline = 0;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; !deadline && i < kept.count; i++)
        deadline = kept.items[i].deadline;
    pthread_mutex_unlock(&lock);
    return deadline;
}

void outcome_press(void)
{
    deliver_those(is_due, true);
}

void outcome_forget(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    kept.count = 0;
    has_kept = false;
}
