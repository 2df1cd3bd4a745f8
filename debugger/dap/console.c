/* Hovers, watches, the debug console, and changing a value. All take Python expressions. */
#include "base/text.h"
#include "debugger/core/why/why.h"
#include "debugger/core/work-item.h"
#include "debugger/dap/requests.h"
#include "debugger/dap/values.h"

static json_t *plain_result(const char *text)
{
    return json_pack("{so si}", "result", wire_text(text), "variablesReference", 0);
}

/* What follows a command's name, if the text is that command; else NULL. */
static const char *arguments_of(const char *text, const char *command)
{
    const char *rest = text_starts_with(text, command) ? text + strlen(command) : NULL;
    return rest && (*rest == ' ' || *rest == '\t') ? text_skip_blanks(rest) : NULL;
}

static json_t *go_to_work_item(struct session *session, struct request *request,
                               const struct handle *frame, const char *text)
{
    const struct execution *execution = session->debugger->execution;
    struct move move = {.kind = MOVE_TO_GOAL};
    uint64_t id[3];
    struct error error;
    if (!execution)
        return request_fail(request, "no kernel is running");
    if (!work_item_parse(execution, text, id, &error))
        return request_fail_with(request, &error);
    enum work_item_reach reach =
        work_item_find(session->debugger,
                       frame->has_frame ? frame->lane : session->arrival.stop.lane, id, &move.goal);
    if (reach == WORK_ITEM_FORGOTTEN)
        return request_fail(request, "it has finished, and history does not reach back to it");
    if (reach == WORK_ITEM_IN_FLIGHT) {
        run_select(session, move.goal.lane);
        return plain_result("");
    }
    run_begin(session, move);
    editor_event(&session->editor, "continued",
                 json_pack("{si sb}", "threadId", HOST_THREAD, "allThreadsContinued", true));
    return plain_result(move.goal.is_past ? "It has finished, so the launch goes back to it."
                                          : "It has not started, so the launch runs on to it.");
}

/* An expression that is wrong for all lanes gets one message. */
static json_t *show_lanes(struct session *session, struct request *request, struct handle handle,
                          const char *text)
{
    SCOPED(evaluated) value = {0};
    handle.text = text;
    values_evaluate(session, &handle, &value);
    if (!value.frame)
        return request_fail(request, "no work item is selected");
    if (!value.object && (!value.expression || expression_error_is_unknown_name(&value.error)))
        return request_fail_with(request, &value.error);
    return values_describe_lanes(session, request, "result", &handle);
}

static json_t *explain(const struct session *session, struct request *request,
                       const struct handle *handle, const char *text)
{
    SCOPED(buffer) answer = {0};
    struct frame storage;
    struct error error;
    return why_explain(session->debugger, values_frame(session, handle, &storage), text, &answer,
                       &error)
               ? plain_result(buffer_text(&answer))
               : request_fail_with(request, &error);
}

static bool has_variable(const struct session *session, const struct handle *handle,
                         const char *name)
{
    struct frame frame;
    return values_frame(session, handle, &frame) && value_of_name(&frame, name, &(struct value){0});
}

static bool assign(struct session *session, struct request *request, const struct handle *frame,
                   struct expression *assignment)
{
    struct frame storage;
    struct error error;
    return expression_assign(assignment, values_frame(session, frame, &storage), session->debugger,
                             &error) ||
           request_fail_with(request, &error);
}

/* The console and the clipboard have room for what Python would print. */
static json_t *show_value(struct session *session, struct request *request,
                          const struct handle *handle, const struct evaluated *value, bool is_whole)
{
    SCOPED(buffer) text = {0};
    struct error error;
    if (is_whole && !object_print(value->object, 0, &text, &error))
        return request_fail_with(request, &error);
    json_t *body = values_describe(session, request, "result", handle, value->object, NULL);
    if (is_whole)
        json_object_set_new(body, "result", wire_text(buffer_text(&text)));
    return body;
}

json_t *console_evaluate(struct session *session, struct request *request)
{
    const char *context = request_text(request, request->arguments, "context", "");
    const char *text = request_text(request, request->arguments, "expression", NULL), *rest;
    bool is_console = strcmp(context, "repl") == 0;
    struct handle handle;
    if (!stack_read_frame(session, request, &handle))
        return NULL;
    handle.text = text = text_skip_blanks(text);
    if (is_console && (rest = arguments_of(text, "work-item")))
        return go_to_work_item(session, request, &handle, rest);
    if (is_console && (rest = arguments_of(text, "why")) && !has_variable(session, &handle, "why"))
        return explain(session, request, &handle, rest);
    if ((rest = arguments_of(text, "lanes")) && !has_variable(session, &handle, "lanes"))
        return show_lanes(session, request, handle, rest);

    SCOPED(evaluated) value = {0};
    if (values_evaluate(session, &handle, &value))
        return show_value(session, request, &handle, &value,
                          is_console || strcmp(context, "clipboard") == 0);
    if (is_console && value.expression && expression_assigns(value.expression))
        return assign(session, request, &handle, value.expression) ? plain_result("") : NULL;
    return request_fail_with(request, &value.error);
}

static json_t *set(struct session *session, struct request *request, const struct handle *target)
{
    const char *given = request_text(request, request->arguments, "value", NULL);
    if (request->has_failed)
        return NULL;
    if (!target->text)
        return request_fail(request,
                            "only a variable of one work item, or a part of one, can be set");
    struct error error = {"out of memory"};
    const char *text = arena_printf(&request->arena, "%s = %s", target->text, given);
    struct expression *assignment = text ? expression_parse(text, &error) : NULL;
    bool is_set = assignment ? assign(session, request, target, assignment)
                             : !!request_fail_with(request, &error);
    expression_destroy(assignment);
    if (!is_set)
        return NULL;
    SCOPED(evaluated) value = {0};
    values_evaluate(session, target, &value);
    return values_describe(session, request, "value", target, value.object, &value.error);
}

json_t *console_set_variable(struct session *session, struct request *request)
{
    struct handle target;
    return values_read_child(session, request, &target) ? set(session, request, &target) : NULL;
}

json_t *console_set_expression(struct session *session, struct request *request)
{
    struct handle target;
    if (!stack_read_frame(session, request, &target))
        return NULL;
    target.text = request_text(request, request->arguments, "expression", NULL);
    return set(session, request, &target);
}
