#include "debugger/dap/editor.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/file.h"

/* An editor that misses a message would wait for ever, so that ends the session. */
static void send_message(struct editor *editor, json_t *message)
{
    SCOPED(buffer) bytes = {0};
    json_object_set_new(message, "seq", json_integer(++editor->last_seq));
    wire_put(message, &bytes);
    json_decref(message);
    editor->has_left |= bytes.failed || !file_write_all(editor->output, bytes.data, bytes.size);
}

void editor_hold_events(struct editor *editor)
{
    editor->held_events = json_array();
}

void editor_respond(struct editor *editor, const struct request *request, json_t *body)
{
    if (!request->is_deferred)
        send_message(editor, request_response(request, body));
    for (size_t i = 0; i < json_array_size(editor->held_events); i++)
        send_message(editor, json_incref(json_array_get(editor->held_events, i)));
    json_decref(editor->held_events);
    editor->held_events = NULL;
}

void editor_event(struct editor *editor, const char *name, json_t *body)
{
    json_t *event = json_pack("{ss ss so*}", "type", "event", "event", name, "body", body);
    if (editor->held_events)
        json_array_append_new(editor->held_events, event);
    else
        send_message(editor, event);
}

void editor_output(struct editor *editor, const char *category, json_t *text)
{
    if (text)
        editor_event(editor, "output", json_pack("{ss so}", "category", category, "output", text));
}

void editor_say(struct editor *editor, const char *text)
{
    editor_output(editor, "console", wire_text(text));
}

json_t *editor_address(uint64_t address)
{
    return json_sprintf("0x%" PRIx64, address);
}

uint64_t editor_read_address(struct request *request, const json_t *object, const char *key)
{
    const char *text = request_text(request, object, key, NULL);
    char *end;
    uint64_t address = strtoull(text, &end, strncmp(text, "0x", 2) == 0 ? 16 : 10);
    if (!isdigit((unsigned char)*text) || *end)
        request_fail(request, "'%s' must be an address", key);
    return address + (uint64_t)request_integer(request, object, "offset", INT32_MIN, 0);
}
