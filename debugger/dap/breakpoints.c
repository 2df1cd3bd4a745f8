/* The requests that set breakpoints. Each replaces all of its kind, or of its file. */
#include <inttypes.h>

#include "debugger/dap/requests.h"
#include "debugger/dap/values.h"

/* A kernel's code for a breakpoint counts first, and then what the host has said of it. */
static json_t *describe(const struct session *session, const struct trigger *trigger,
                        const char *if_unplaced)
{
    const json_t *verdict = trigger->is_placed ? NULL : host_verdict(&session->host, trigger->id);
    const char *problem =
        verdict ? json_string_value(json_object_get(verdict, "problem")) : trigger->problem;
    bool is_verified = trigger->is_placed || (verdict && !problem);
    uint32_t line =
        verdict ? (uint32_t)json_integer_value(json_object_get(verdict, "line")) : trigger->line;
    if (!line || problem)
        line = (uint32_t)trigger->wish.number;
    return json_pack(
        "{sI sb so* so* ss*}", "id", (json_int_t)trigger->id, "verified", is_verified, "line",
        trigger->wish.kind == TRIGGER_LINE ? json_integer(editor_line(&session->editor, line))
                                           : NULL,
        "message",
        wire_text(problem       ? problem
                  : is_verified ? NULL
                                : if_unplaced),
        "reason",
        problem       ? "failed"
        : is_verified ? NULL
                      : "pending");
}

static bool acts_on_host(const struct session *session, const struct trigger *trigger)
{
    const json_t *verdict = host_verdict(&session->host, trigger->id);
    const json_t *problem = json_object_get(verdict, "problem");
    return verdict && !json_is_string(problem);
}

static void tell_change(struct session *session, json_t *breakpoint)
{
    editor_event(&session->editor, "breakpoint",
                 json_pack("{ss so}", "reason", "changed", "breakpoint", breakpoint));
}

void breakpoints_announce(struct session *session)
{
    FOR_EACH (each, &session->triggers.all) {
        if ((*each)->has_news && !acts_on_host(session, *each))
            tell_change(session, describe(session, *each, NULL));
        (*each)->has_news = false;
    }
}

void breakpoints_announce_verdict(struct session *session, const struct trigger *trigger)
{
    if (!trigger->is_placed)
        tell_change(session, describe(session, trigger, NULL));
}

void breakpoints_announce_unplaced(struct session *session)
{
    FOR_EACH (each, &session->triggers.all) {
        const struct trigger_wish *wish = &(*each)->wish;
        if ((*each)->is_placed || (*each)->problem || !*wish->name || session->only_runs ||
            acts_on_host(session, *each))
            continue;
        const char *problem = json_string_value(
            json_object_get(host_verdict(&session->host, (*each)->id), "problem"));
        SCOPED(buffer) text = {0};
        buffer_printf(&text, "No kernel that ran had code for the breakpoint at %s", wish->name);
        if (wish->kind == TRIGGER_LINE)
            buffer_printf(&text, ":%" PRIu64, wish->number);
        if (problem)
            buffer_printf(&text, ". %s", problem);
        buffer_puts(&text, "\n");
        editor_say(&session->editor, buffer_text(&text));
    }
}

static enum watch_kind read_access(struct request *request, const json_t *given)
{
    static const char *const names[] = {
        [WATCH_WRITES] = "write", [WATCH_READS] = "read", [WATCH_ACCESSES] = "readWrite"};
    const char *name = request_text(request, given, "accessType", names[WATCH_WRITES]);
    for (size_t kind = 0; kind < COUNT_OF(names); kind++)
        if (strcmp(name, names[kind]) == 0)
            return (enum watch_kind)kind;
    request_fail(request, "'accessType' must be \"read\", \"write\" or \"readWrite\"");
    return WATCH_WRITES;
}

static struct trigger_wish read_wish(const struct session *session, struct request *request,
                                     const json_t *given, enum trigger_kind kind, const char *path)
{
    struct trigger_wish wish = {kind, path,
                                .condition = request_text(request, given, "condition", ""),
                                .hit_rule = request_text(request, given, "hitCondition", ""),
                                .message = request_text(request, given, "logMessage", "")};
    bool is_from_0 = session->editor.lines_start_at_0;
    if (kind == TRIGGER_LINE)
        wish.number =
            (uint64_t)request_integer(request, given, "line", !is_from_0, REQUIRED) + is_from_0;
    if (kind == TRIGGER_FUNCTION)
        wish.name = request_text(request, given, "name", NULL);
    if (kind == TRIGGER_INSTRUCTION)
        wish.number = editor_read_address(request, given, "instructionReference");
    if (kind == TRIGGER_DATA) {
        wish.number = strtoull(request_text(request, given, "dataId", NULL), NULL, 10);
        wish.access = read_access(request, given);
    }
    return wish;
}

/* A request that is malformed changes nothing. */
static json_t *replace(struct session *session, struct request *request, enum trigger_kind kind,
                       const char *path)
{
    const json_t *given = request_list(request, request->arguments, "breakpoints", JSON_OBJECT);
    ARRAY(struct trigger_wish) wishes = {0};
    for (size_t i = 0; i < json_array_size(given); i++)
        ARRAY_APPEND(&request->arena, &wishes,
                     read_wish(session, request, json_array_get(given, i), kind, path));
    if (request->has_failed || request->arena.failed)
        return NULL;

    ARRAY(struct trigger *) made = {0};
    triggers_begin_change(&session->triggers, kind, path);
    FOR_EACH (wish, &wishes) {
        struct trigger *trigger = triggers_add(&session->triggers, wish);
        request->arena.failed |= !trigger || !ARRAY_APPEND(&request->arena, &made, trigger);
    }
    triggers_end_change(&session->triggers);
    host_configure(session);
    json_t *list = json_array();
    FOR_EACH (each, &made) {
        json_array_append_new(list,
                              describe(session, *each, "No kernel with code for it has run yet"));
        (*each)->has_news = false;
    }
    return json_pack("{so}", "breakpoints", list);
}

json_t *breakpoints_on_lines(struct session *session, struct request *request)
{
    return replace(session, request, TRIGGER_LINE, sources_read_path(&session->sources, request));
}

json_t *breakpoints_on_functions(struct session *session, struct request *request)
{
    return replace(session, request, TRIGGER_FUNCTION, "");
}

json_t *breakpoints_on_instructions(struct session *session, struct request *request)
{
    return replace(session, request, TRIGGER_INSTRUCTION, "");
}

json_t *breakpoints_on_data(struct session *session, struct request *request)
{
    return replace(session, request, TRIGGER_DATA, "");
}

/* A fault always stops, so these are for the host alone. */
json_t *breakpoints_list_exception_filters(void)
{
    return json_pack("[{ss ss sb} {ss ss sb}]", "filter", "raised", "label",
                     "Raised Exceptions (host)", "default", false, "filter", "uncaught", "label",
                     "Uncaught Exceptions (host)", "default", true);
}

static bool has_filter(const json_t *filters, const char *name)
{
    for (size_t i = 0; i < json_array_size(filters); i++)
        if (strcmp(json_string_value(json_array_get(filters, i)), name) == 0)
            return true;
    return false;
}

json_t *breakpoints_on_exceptions(struct session *session, struct request *request)
{
    const json_t *filters = request_list(request, request->arguments, "filters", JSON_STRING);
    if (request->has_failed)
        return NULL;
    session->host.stops_on_raised = has_filter(filters, "raised");
    session->host.stops_on_uncaught = has_filter(filters, "uncaught");
    host_configure(session);
    return NULL;
}

json_t *breakpoints_describe_data(struct session *session, struct request *request)
{
    struct handle target;
    if (request_integer(request, request->arguments, "variablesReference", 0, 0))
        values_read_child(session, request, &target);
    else if (stack_read_frame(session, request, &target))
        target.text = request_text(request, request->arguments, "name", NULL);
    if (request->has_failed)
        return NULL;
    struct frame frame;
    struct error error = {"only a value of a work item can be watched"};
    uint64_t number = target.text && values_frame(session, &target, &frame)
                          ? triggers_name_data(&session->triggers, target.text, &frame, &error)
                          : 0;
    if (!number)
        return json_pack("{sn so}", "dataId", "description", wire_text(error.message));
    bool shows_reads =
        watched_shows_reads(&triggers_find_data(&session->triggers, number)->watched);
    return json_pack("{so so s[s s* s*]}", "dataId", json_sprintf("%" PRIu64, number),
                     "description", wire_text(target.text), "accessTypes", "write",
                     shows_reads ? "read" : NULL, shows_reads ? "readWrite" : NULL);
}
