#include "debugger/dap/request.h"

#include <inttypes.h>
#include <string.h>

json_t *request_fail(struct request *request, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!request->has_failed)
        vsnprintf(request->error.message, sizeof request->error.message, format, arguments);
    va_end(arguments);
    request->has_failed = true;
    return NULL;
}

json_t *request_fail_with(struct request *request, const struct error *error)
{
    return request_fail(request, "%s", error->message);
}

static const char *const type_names[] = {
    [JSON_OBJECT] = "an object",   [JSON_ARRAY] = "a list",       [JSON_STRING] = "a string",
    [JSON_INTEGER] = "an integer", [JSON_TRUE] = "true or false",
};

static json_t *find(struct request *request, const json_t *object, const char *key, json_type type)
{
    json_t *value = json_object_get(object, key);
    if (!value || json_is_null(value))
        return NULL;
    return json_typeof(value) == type || (type == JSON_TRUE && json_is_false(value))
               ? value
               : request_fail(request, "'%s' must be %s", key, type_names[type]);
}

const char *request_optional_text(struct request *request, const json_t *object, const char *key)
{
    return json_string_value(find(request, object, key, JSON_STRING));
}

const char *request_text(struct request *request, const json_t *object, const char *key,
                         const char *fallback)
{
    const char *text = request_optional_text(request, object, key);
    if (!text && !fallback)
        request_fail(request, "'%s' is missing", key);
    return text ? text : fallback ? fallback : "";
}

int64_t request_integer(struct request *request, const json_t *object, const char *key,
                        int64_t least, int64_t fallback)
{
    const json_t *value = find(request, object, key, JSON_INTEGER);
    int64_t number = json_integer_value(value);
    if (value && number >= least && number <= INT32_MAX)
        return number;
    if (value)
        request_fail(request, "'%s' must be from %" PRId64 " to %d", key, least, INT32_MAX);
    else if (fallback == REQUIRED)
        request_fail(request, "'%s' is missing", key);
    return request->has_failed ? least : fallback;
}

bool request_flag(struct request *request, const json_t *object, const char *key)
{
    const json_t *value = find(request, object, key, JSON_TRUE);
    return json_is_true(value);
}

bool request_denies(struct request *request, const json_t *object, const char *key)
{
    const json_t *value = find(request, object, key, JSON_TRUE);
    return json_is_false(value);
}

json_t *request_object(struct request *request, const json_t *object, const char *key)
{
    return find(request, object, key, JSON_OBJECT);
}

json_t *request_list(struct request *request, const json_t *object, const char *key,
                     json_type item_type)
{
    json_t *list = find(request, object, key, JSON_ARRAY);
    if (json_array_size(list) > REQUEST_LIST_LIMIT)
        return request_fail(request, "'%s' may have at most %d items", key, REQUEST_LIST_LIMIT);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_typeof(json_array_get(list, i)) != item_type)
            return request_fail(request, "each of '%s' must be %s", key, type_names[item_type]);
    return list;
}

void request_parse(struct request *request, const char *body, size_t size)
{
    json_error_t problem;
    request->command = "";
    request->message = json_loadb(body, size, 0, &problem);
    bool has_nul = !request->message && json_error_code(&problem) == json_error_null_character;
    /* It is refused, since C would cut the string short, but its editor can be told which it is. */
    if (has_nul)
        request->message = json_loadb(body, size, JSON_ALLOW_NUL, &problem);
    if (!request->message) {
        request_fail(request, "a message is not valid JSON: %s", problem.text);
        return;
    }
    request->seq = request_integer(request, request->message, "seq", 0, REQUIRED);
    request->command = request_text(request, request->message, "command", NULL);
    request->arguments = request_object(request, request->message, "arguments");
    if (strcmp(request_text(request, request->message, "type", NULL), "request") != 0)
        request_fail(request, "'type' must be \"request\"");
    if (has_nul)
        request_fail(request, "a string holds a NUL");
}

void request_deinit(struct request *request)
{
    json_decref(request->message);
    arena_deinit(&request->arena);
}

json_t *request_response(const struct request *request, json_t *body)
{
    json_t *message = NULL;
    if (request->has_failed) {
        json_decref(body);
        message = wire_text(request->error.message);
        /* Braces in a format have a meaning, so the text is a variable. */
        body = request->tells_user
                   ? json_pack("{s{si ss s{sO} sb}}", "error", "id", 1, "format", "{text}",
                               "variables", "text", message, "showUser", 1)
                   : json_object();
    }
    return json_pack("{ss sI ss sb so* so*}", "type", "response", "request_seq", request->seq,
                     "command", request->command, "success", !request->has_failed, "message",
                     message, "body", body);
}
