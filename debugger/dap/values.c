#include "debugger/dap/values.h"

#include <ctype.h>
#include <inttypes.h>

#include "debugger/core/expression/outline.h"
#include "debugger/core/work-item.h"

const struct frame *values_frame(const struct session *session, const struct handle *handle,
                                 struct frame *frame)
{
    return handle->has_frame &&
                   frame_find(session->debugger->execution, handle->lane, handle->level, frame)
               ? frame
               : NULL;
}

bool values_evaluate(const struct session *session, const struct handle *handle,
                     struct evaluated *value)
{
    value->frame = values_frame(session, handle, &value->storage);
    value->expression = expression_parse(handle->text, &value->error);
    if (value->expression)
        value->object = expression_evaluate(value->expression, value->frame, MEANING_PYTHON,
                                            &value->arena, &value->error);
    return value->object;
}

void evaluated_deinit(struct evaluated *value)
{
    arena_deinit(&value->arena);
    expression_destroy(value->expression);
}

static json_t *describe_text(const char *key, const struct buffer *text, int reference)
{
    return json_pack("{so si}", key, wire_text(buffer_text(text)), "variablesReference", reference);
}

static int add_handle(struct session *session, struct request *request, const struct handle *like,
                      enum handle_kind kind)
{
    return handles_add(
        &session->handles, request,
        (struct handle){kind, like->has_frame, like->lane, like->level, .text = like->text});
}

json_t *values_describe(struct session *session, struct request *request, const char *key,
                        const struct handle *handle, const struct object *object,
                        const struct error *error)
{
    SCOPED(buffer) text = {0}, type = {0};
    if (!object) {
        outline_failure(error, &text);
        return describe_text(key, &text, 0);
    }
    struct frame storage;
    const struct frame *frame = values_frame(session, handle, &storage);
    struct outline_parts parts = outline_parts(object, frame);
    outline_value(object, frame, &text);
    outline_type(object, &type);
    bool opens = parts.count && handle->text;
    json_t *fields =
        describe_text(key, &text, opens ? add_handle(session, request, handle, HANDLE_VALUE) : 0);
    json_object_set_new(fields, "type", wire_text(buffer_text(&type)));
    if (opens)
        json_object_set_new(fields, parts.have_names ? "namedVariables" : "indexedVariables",
                            json_integer(parts.count < INT32_MAX ? parts.count : INT32_MAX));
    return fields;
}

bool values_next_lane(const struct session *session, const struct handle *handle, unsigned *index,
                      struct handle *lane)
{
    const struct execution *execution = session->debugger->execution;
    *lane = *handle;
    lane->lane.index = (*index)++;
    if (!execution_work_item(execution, lane->lane, &(struct work_item){0}))
        return false;
    unsigned depth, own_depth;
    lane->has_frame = execution_lane_offset(execution, lane->lane, &depth) ==
                          execution_lane_offset(execution, handle->lane, &own_depth) &&
                      depth == own_depth;
    return true;
}

static void put_lane_value(const struct session *session, const struct handle *lane,
                           struct buffer *text)
{
    SCOPED(evaluated) value = {0};
    if (!lane->has_frame)
        buffer_puts(text, "-");
    else if (values_evaluate(session, lane, &value))
        outline_value(value.object, value.frame, text);
    else
        outline_failure(&value.error, text);
}

/* A value that all lanes share, as an array does, is given once. */
json_t *values_describe_lanes(struct session *session, struct request *request, const char *key,
                              const struct handle *handle)
{
    SCOPED(buffer) each = {0}, first = {0};
    bool is_uniform = true;
    struct handle lane;
    for (unsigned index = 0; values_next_lane(session, handle, &index, &lane);) {
        buffer_puts(&each, each.size ? " | " : "");
        size_t start = each.size;
        put_lane_value(session, &lane, &each);
        const char *own = each.failed ? "" : buffer_text(&each) + start;
        if (lane.has_frame && !first.size)
            buffer_puts(&first, own);
        is_uniform &= !lane.has_frame || strcmp(own, buffer_text(&first)) == 0;
    }
    return describe_text(key, is_uniform ? &first : &each,
                         add_handle(session, request, handle, HANDLE_LANE_VALUES));
}

/* Whether it is a name, with only members and plain indices after it. */
static bool is_path(const char *text)
{
    for (const char *at = text; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("_.[]", *at) && (unsigned char)*at < 0x80)
            return false;
    return true;
}

const char *values_part_text(struct arena *arena, const char *whole, const char *member,
                             int64_t index)
{
    const char *open = is_path(whole) ? "" : "(", *close = *open ? ")" : "";
    return member ? arena_printf(arena, "%s%s%s.%s", open, whole, close, member)
                  : arena_printf(arena, "%s%s%s[%" PRId64 "]", open, whole, close, index);
}

static bool find_lane(const struct session *session, const struct handle *parent, const char *name,
                      struct handle *lane)
{
    for (unsigned index = 0; values_next_lane(session, parent, &index, lane);) {
        SCOPED(buffer) own = {0};
        work_item_name(session->debugger->execution, lane->lane, &own);
        if (strcmp(buffer_text(&own), name) == 0)
            return lane->has_frame;
    }
    return false;
}

bool values_read_child(const struct session *session, struct request *request, struct handle *child)
{
    struct handle parent;
    const char *name = request_text(request, request->arguments, "name", NULL);
    if (!handles_find(&session->handles, request, "variablesReference", &parent))
        return false;
    *child = parent;
    const char *digits = name + (*name == '[');
    if (parent.kind == HANDLE_LOCALS)
        child->text = name;
    else if (parent.kind == HANDLE_VALUE)
        child->text = values_part_text(&request->arena, parent.text,
                                       isdigit((unsigned char)*digits) ? NULL : name,
                                       strtoll(digits, NULL, 10));
    else if (parent.kind != HANDLE_LANE_VALUES || !find_lane(session, &parent, name, child))
        child->text = NULL;
    return true;
}
