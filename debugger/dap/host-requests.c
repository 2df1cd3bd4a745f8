/* The requests that mean something else while the host is stopped. */
#include "debugger/dap/requests.h"

/* debugpy does not answer a request whose arguments are missing or of the wrong type, so it gets
 * only those that have been checked. */
static json_t *check_arguments(struct request *request)
{
    static const struct {
        const char *command, *numbers[3], *texts[2];
        /* How many of each must be there. */
        size_t needed_numbers, needed_texts;
    } forms[] = {
        {"stackTrace", {"threadId", "startFrame", "levels"}, {0}, 1, 0},
        {"exceptionInfo", {"threadId"}, {0}, 1, 0},
        {"scopes", {"frameId"}, {0}, 1, 0},
        {"source", {"sourceReference"}, {0}, 1, 0},
        {"variables", {"variablesReference", "start", "count"}, {"filter"}, 1, 0},
        {"evaluate", {"frameId"}, {"expression", "context"}, 0, 1},
        {"setVariable", {"variablesReference"}, {"name", "value"}, 1, 2},
        {"setExpression", {"frameId"}, {"expression", "value"}, 1, 2},
    };
    json_t *checked = json_object();
    for (size_t form = 0; form < COUNT_OF(forms); form++) {
        if (strcmp(forms[form].command, request->command) != 0)
            continue;
        for (size_t i = 0; i < COUNT_OF(forms->numbers) && forms[form].numbers[i]; i++) {
            const char *key = forms[form].numbers[i];
            bool is_needed = i < forms[form].needed_numbers;
            int64_t number = request_integer(request, request->arguments, key, is_needed,
                                             is_needed ? REQUIRED : 0);
            if (number)
                json_object_set_new(checked, key, json_integer(number));
        }
        for (size_t i = 0; i < COUNT_OF(forms->texts) && forms[form].texts[i]; i++) {
            const char *key = forms[form].texts[i];
            const char *text = i < forms[form].needed_texts
                                   ? request_text(request, request->arguments, key, NULL)
                                   : request_optional_text(request, request->arguments, key);
            json_object_set_new(checked, key, json_string(text));
        }
    }
    return checked;
}

json_t *host_forward(struct session *session, struct request *request)
{
    json_t *arguments = check_arguments(request);
    host_ask(&session->host, request, arguments);
    json_decref(arguments);
    return NULL;
}

json_t *host_source(struct session *session, struct request *request)
{
    bool is_hosts =
        request_integer(request, request->arguments, "sourceReference", 0, 0) > FIRST_HOST_ID;
    return is_hosts ? host_forward(session, request) : stack_source(session, request);
}

json_t *host_continue(struct session *session, struct request *request)
{
    (void)request;
    host_resume(&session->host, "continue", HOST_THREAD);
    return json_pack("{sb}", "allThreadsContinued", true);
}

json_t *host_step(struct session *session, struct request *request)
{
    struct host *host = &session->host;
    int64_t thread = request_integer(request, request->arguments, "threadId", 0, REQUIRED);
    if (thread != HOST_THREAD && thread <= FIRST_HOST_ID)
        return request_fail(request, "thread %d is not running", (int)thread);
    host->step = strcmp(request->command, "stepIn") == 0 ? HOST_STEP_INTO : HOST_STEP_OVER;
    host_resume(host, request->command, thread);
    return NULL;
}

json_t *host_refuse(struct session *session, struct request *request)
{
    (void)session;
    return request_fail(request, "'%s' works only in a kernel", request->command);
}

json_t *host_describe_data(struct session *session, struct request *request)
{
    (void)session, (void)request;
    return json_pack("{sn ss}", "dataId", "description",
                     "only a value of a work item can be watched");
}
