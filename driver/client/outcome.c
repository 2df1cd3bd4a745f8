#include "driver/client/outcome.h"

#include <stdio.h>

#include "base/message.h"
#include "driver/host/handover.h"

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

static bool fail(const struct launch_reply *reply, struct error *error)
{
    if (reply->kind == PROTOCOL_FAULTED && !reply->has_mail)
        message_print("%s", buffer_text(&reply->text));
    return error_set(error, "%s", buffer_text(&reply->text));
}

bool outcome_deliver(const struct launch_reply *reply, struct error *error)
{
    deliver_output_and_mail(reply);
    if (reply->kind == PROTOCOL_DONE)
        return true;
    bool is_unseen = reply->kind == PROTOCOL_FAULTED && !reply->has_mail;
    return (reply->kind != PROTOCOL_FAILED &&
            handover_raise(buffer_text(&reply->text), is_unseen)) ||
           fail(reply, error);
}

void outcome_deliver_refusal(const struct launch_reply *reply, struct error *error)
{
    deliver_output_and_mail(reply);
    fail(reply, error);
}
