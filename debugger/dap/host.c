#include "debugger/dap/host.h"

#include <signal.h>

#include "debugger/dap/requests.h"
#include "runtime/protocol/kept-text.h"

enum {
    /* Leaves room for what is around an answer. */
    ANSWER_LIMIT = WIRE_BODY_LIMIT - 1024,
    KEY_SIZE = 24,
};

void host_init(struct host *host)
{
    *host = (struct host){HOST_LINK_CLOSED, .verdicts = json_object(), .waiting = json_object()};
}

void host_deinit(struct host *host)
{
    host_link_close(&host->link);
    json_decref(host->verdicts);
    json_decref(host->waiting);
    json_decref(host->stop);
}

static const char *key_of(json_int_t number, char key[KEY_SIZE])
{
    snprintf(key, KEY_SIZE, "%" JSON_INTEGER_FORMAT, number);
    return key;
}

static const char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static void command(struct host *host, const char *name, json_t *arguments)
{
    host_link_send(&host->link, json_pack("{ss so}", "command", name, "arguments", arguments));
}

static json_t *describe_wish(const struct trigger *trigger)
{
    const struct trigger_wish *wish = &trigger->wish;
    struct hit_rule rule = HIT_RULE_ALWAYS;
    struct error ignored;
    /* The host never runs the copy that is kept of a notebook's cell. */
    if ((wish->kind != TRIGGER_LINE && wish->kind != TRIGGER_FUNCTION) ||
        kept_text_name(wish->name) ||
        (*wish->hit_rule && !hit_rule_parse(wish->hit_rule, &rule, &ignored)))
        return NULL;
    return json_pack("{sI so so* ss ss s[fff]}", "id", (json_int_t)trigger->id, "name",
                     wire_text(wish->name), "line",
                     wish->kind == TRIGGER_LINE ? json_integer((json_int_t)wish->number) : NULL,
                     "condition", wish->condition, "message", wish->message, "hits",
                     (double)rule.first, (double)rule.last, (double)rule.period);
}

void host_configure(struct session *session)
{
    struct host *host = &session->host;
    if (host->link.peer < 0)
        return;
    json_t *wishes = json_array();
    FOR_EACH (each, &session->triggers.all)
        json_array_append_new(wishes, describe_wish(*each));
    command(host, "configure",
            json_pack("{so sb sb sb si si si si}", "breakpoints", wishes, "uncaught",
                      host->stops_on_uncaught, "raised", host->stops_on_raised, "justMyCode",
                      !host->steps_in_libraries, "firstId", FIRST_HOST_ID, "firstLine",
                      !session->editor.lines_start_at_0, "firstColumn",
                      !session->editor.columns_start_at_0, "sizeLimit", ANSWER_LIMIT));
    host->has_news = session->debugger->execution;
}

const json_t *host_verdict(const struct host *host, uint32_t id)
{
    return json_object_get(host->verdicts, key_of(id, (char[KEY_SIZE]){0}));
}

static void take_verdict(struct session *session, json_t *verdict)
{
    json_int_t id = json_integer_value(json_object_get(verdict, "id"));
    FOR_EACH (each, &session->triggers.all) {
        if ((*each)->id != id || host_verdict(&session->host, (*each)->id))
            continue;
        json_object_set(session->host.verdicts, key_of(id, (char[KEY_SIZE]){0}), verdict);
        breakpoints_announce_verdict(session, *each);
    }
}

static void clear_stop(struct host *host)
{
    json_decref(host->stop);
    host->stop = NULL;
    host->is_told = false;
}

void host_resume(struct host *host, const char *how, json_int_t thread)
{
    command(host, how, json_pack("{sI}", "threadId", thread));
    clear_stop(host);
}

static void take_stop(struct host *host, json_t *stop)
{
    const char *reason = text_in(stop, "reason");
    /* A pause in a long call is told at once, and again when the call returns. */
    bool is_wanted = host->is_pausing || host->stop;
    clear_stop(host);
    host->stop = json_incref(stop);
    if (!is_wanted &&
        (strcmp(reason, "pause") == 0 || (strcmp(reason, "step") == 0 && !host->step)))
        host_resume(host, "continue", HOST_THREAD);
}

static void use_editors_paths(const struct sources *sources, const json_t *frames)
{
    for (size_t i = 0; i < json_array_size(frames); i++) {
        json_t *source = json_object_get(json_array_get(frames, i), "source");
        const char *path = json_string_value(json_object_get(source, "path"));
        if (path)
            json_object_set_new(source, "path", json_string(sources_editors_path(sources, path)));
    }
}

static void answer(struct session *session, const char *key, const char *failure, json_t *body)
{
    const char *name = json_string_value(json_object_get(session->host.waiting, key));
    SCOPED(request) request = {strtoll(key, NULL, 10), .command = name};
    if (!name)
        return;
    if (failure)
        request_fail(&request, "%s", failure);
    use_editors_paths(&session->sources, json_object_get(body, "stackFrames"));
    editor_respond(&session->editor, &request, json_incref(body));
    json_object_del(session->host.waiting, key);
}

static void take_message(struct session *session, const json_t *message)
{
    const json_t *seq = json_object_get(message, "request_seq");
    json_t *body = json_object_get(message, "body");
    const char *event = text_in(message, "event");
    if (seq)
        answer(session, key_of(json_integer_value(seq), (char[KEY_SIZE]){0}),
               body ? NULL : text_in(message, "message"), body);
    else if (strcmp(event, "ability") == 0)
        session->host.can_stop = json_is_true(json_object_get(body, "canStop"));
    else if (strcmp(event, "verdict") == 0)
        take_verdict(session, body);
    else if (strcmp(event, "output") == 0)
        editor_output(&session->editor, "console", json_incref(json_object_get(body, "output")));
    else if (strcmp(event, "stopped") == 0)
        take_stop(&session->host, body);
}

void host_forget(struct session *session)
{
    struct host *host = &session->host;
    for (void *first; (first = json_object_iter(host->waiting));)
        answer(session, json_object_iter_key(first), "the program has ended", NULL);
    clear_stop(host);
    host->can_stop = host->is_pausing = false;
    host->step = HOST_STEP_NONE;
}

static void tell_stop(struct session *session)
{
    struct host *host = &session->host;
    output_forward(&session->output, false);
    host->is_told = true;
    host->is_pausing = session->wants_pause = false;
    host->step = HOST_STEP_NONE;
    editor_event(&session->editor, "stopped", json_incref(host->stop));
}

void host_serve(struct session *session)
{
    struct host *host = &session->host;
    if (session->phase == PHASE_SETTING_UP)
        return;
    for (json_t *message; (message = host_link_receive(&host->link)); json_decref(message))
        take_message(session, message);
    if (host->link.peer < 0)
        host_forget(session);
    if (host_link_accept(&host->link))
        host_configure(session);
    if (host->stop && !host->is_told && session->phase == PHASE_RUNNING &&
        !session->debugger->execution)
        tell_stop(session);
}

bool host_is_shown(const struct session *session)
{
    return session->host.is_told && session->phase == PHASE_RUNNING;
}

bool host_is_evaluating(const struct host *host)
{
    for (void *at = json_object_iter(host->waiting); at;
         at = json_object_iter_next(host->waiting, at)) {
        const char *name = json_string_value(json_object_iter_value(at));
        if (strcmp(name, "threads") != 0 && strcmp(name, "stackTrace") != 0)
            return host->is_told;
    }
    return false;
}

bool host_pause(struct host *host)
{
    if (host->can_stop && !host->is_pausing)
        command(host, "pause", json_pack("{si}", "threadId", HOST_THREAD));
    return host->is_pausing = host->can_stop;
}

void host_note_kernel_stop(struct host *host)
{
    if (strcmp(text_in(host->stop, "reason"), "pause") == 0 && !host_is_evaluating(host))
        host_resume(host, "continue", HOST_THREAD);
    host->is_pausing = host->is_told = false;
    if (host->step == HOST_STEP_INTO)
        host->step = HOST_STEP_OVER;
}

void host_note_launch_end(struct host *host)
{
    /* Its handler holds the main thread until the news is read. */
    if (host->has_news && host->can_stop && host->link.process > 0)
        kill(host->link.process, SIGURG);
    host->has_news = false;
}

void host_ask(struct host *host, struct request *request, json_t *arguments)
{
    char key[KEY_SIZE];
    if (json_object_get(host->waiting, key_of(request->seq, key)))
        request_fail(request, "'seq' is that of a request which is not answered yet");
    if (request->has_failed)
        return;
    json_object_set_new(host->waiting, key, json_string(request->command));
    host_link_send(&host->link, json_pack("{ss sO sI}", "command", request->command, "arguments",
                                          arguments, "seq", request->seq));
    request->is_deferred = true;
}
