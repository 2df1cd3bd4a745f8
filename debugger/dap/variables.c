/* The request "variables": what is in a scope or a value. */
#include <inttypes.h>

#include "debugger/core/expression/outline.h"
#include "debugger/core/work-item.h"
#include "debugger/dap/requests.h"
#include "debugger/dap/values.h"

enum {
    /* Of parts in one response. The rest are behind one more entry, for editors that do not page.
     */
    PAGE_LIMIT = 1000
};

struct listing {
    struct session *session;
    struct request *request;
    const struct handle *parent;
    json_t *variables;
};

/* It takes the fields. The expression may be NULL. */
static void add(struct listing *listing, const char *name, const char *expression, json_t *fields)
{
    json_object_set_new(fields, "name", wire_text(name));
    json_object_set_new(fields, "evaluateName", wire_text(expression));
    json_array_append_new(listing->variables, fields);
}

static void add_text(struct listing *listing, const char *name, const char *text, int reference)
{
    add(listing, name, NULL,
        json_pack("{so si}", "value", wire_text(text), "variablesReference", reference));
}

static void add_object(struct listing *listing, const char *name, const char *expression,
                       const struct object *object, const struct error *error)
{
    struct handle handle = *listing->parent;
    handle.text = expression;
    add(listing, name, expression,
        values_describe(listing->session, listing->request, "value", &handle, object, error));
}

static void add_result(struct listing *listing)
{
    const struct arrival *arrival = &listing->session->arrival;
    if (arrival->result && lane_equals(listing->parent->lane, arrival->stop.lane) &&
        listing->parent->level == arrival->hidden_frames)
        add_text(listing,
                 arena_printf(&listing->request->arena, "(return) %s", arrival->returned_from),
                 arrival->result, 0);
}

static void list_locals(struct listing *listing, const struct frame *frame)
{
    struct arena *arena = &listing->request->arena;
    struct handle handle = *listing->parent;
    struct frame_variables locals = frame_locals(frame, arena);
    FOR_EACH (variable, &locals) {
        struct error error;
        handle.text = (*variable)->name;
        if (handle.kind == HANDLE_LANES)
            add(listing, handle.text, NULL,
                values_describe_lanes(listing->session, listing->request, "value", &handle));
        else
            add_object(listing, handle.text, handle.text,
                       object_of_variable(frame, *variable, arena, &error), &error);
    }
}

static void add_id(struct listing *listing, const char *name, const uint64_t id[3])
{
    unsigned dimensions = listing->session->debugger->execution->launch->dimensions;
    SCOPED(buffer) text = {0};
    for (unsigned i = 0; i < dimensions; i++)
        buffer_printf(&text, "%s%" PRIu64, i ? ", " : "(", id[i]);
    buffer_puts(&text, dimensions == 1 ? ",)" : ")");
    add_text(listing, name, buffer_text(&text), 0);
}

static void list_work_item(struct listing *listing, const struct frame *frame)
{
    const struct launch *launch = frame->execution->launch;
    struct work_item item = {0};
    execution_work_item(frame->execution, frame->lane, &item);
    add_id(listing, "global_id", item.global_id);
    add_id(listing, "local_id", item.local_id);
    add_id(listing, "group_id", item.group_id);
    add_id(listing, "global_size", launch->global_size);
    add_id(listing, "local_size", launch->local_size);
    add_text(listing, "lane", arena_printf(&listing->request->arena, "%u", frame->lane.index), 0);
}

static void list_lane_values(struct listing *listing)
{
    struct session *session = listing->session;
    const struct execution *execution = session->debugger->execution;
    bool is_active = execution_lane_is_active(execution, listing->parent->lane);
    struct handle lane;
    for (unsigned index = 0; values_next_lane(session, listing->parent, &index, &lane);) {
        SCOPED(buffer) name = {0};
        SCOPED(evaluated) value = {0};
        work_item_name(execution, lane.lane, &name);
        if (!lane.has_frame) {
            add_text(listing, buffer_text(&name),
                     is_active ? "<masked off>" : "<in another branch>", 0);
            continue;
        }
        values_evaluate(session, &lane, &value);
        add(listing, buffer_text(&name), NULL,
            values_describe(session, listing->request, "value", &lane, value.object, &value.error));
    }
}

static void add_part(struct listing *listing, const struct evaluated *whole, int64_t index,
                     bool has_name)
{
    SCOPED(arena) arena = {0};
    struct error error;
    const char *member;
    const struct object *part =
        outline_part(whole->object, index, whole->frame, &member, &arena, &error);
    const char *name = !has_name ? arena_printf(&arena, "[%" PRId64 "]", index)
                       : member  ? member
                                 : "_";
    add_object(listing, name,
               has_name && !member ? NULL
                                   : values_part_text(&arena, listing->parent->text, member, index),
               part, &error);
}

struct page {
    const char *filter;
    int64_t start, count;
};

static void list_parts(struct listing *listing, struct page page)
{
    SCOPED(evaluated) whole = {0};
    if (!values_evaluate(listing->session, listing->parent, &whole)) {
        request_fail_with(listing->request, &whole.error);
        return;
    }
    struct outline_parts parts = outline_parts(whole.object, whole.frame);
    if (strcmp(page.filter, parts.have_names ? "indexed" : "named") == 0)
        return;
    struct handle rest = *listing->parent;
    rest.number += page.start;
    int64_t end = page.count && rest.number + page.count < parts.count ? rest.number + page.count
                                                                       : parts.count;
    for (int listed = 0; rest.number < end && listed < PAGE_LIMIT; listed++)
        add_part(listing, &whole, rest.number++, parts.have_names);
    if (rest.number < end)
        add_text(listing, "...",
                 arena_printf(&whole.arena, "%" PRId64 " more", parts.count - rest.number),
                 handles_add(&listing->session->handles, listing->request, rest));
}

/* All of these have names, and are few. */
static void list_named(struct listing *listing, const struct frame *frame)
{
    enum handle_kind kind = listing->parent->kind;
    if (kind == HANDLE_LOCALS)
        add_result(listing);
    if (kind == HANDLE_LOCALS || kind == HANDLE_LANES)
        list_locals(listing, frame);
    else if (kind == HANDLE_WORK_ITEM)
        list_work_item(listing, frame);
    else if (kind == HANDLE_LANE_VALUES)
        list_lane_values(listing);
    else if (kind == HANDLE_REGISTERS || kind == HANDLE_REGISTER)
        machine_list_registers(listing->session, listing->request, listing->parent,
                               listing->variables);
    else
        request_fail(listing->request, "'variablesReference' is that of a frame");
}

static json_t *cut_page(json_t *all, struct page page)
{
    json_t *cut = json_array();
    for (int64_t i = 0; !page.count || i < page.count; i++)
        if (json_array_append(cut, json_array_get(all, (size_t)(page.start + i))) != 0)
            break;
    json_decref(all);
    return cut;
}

json_t *variables_list(struct session *session, struct request *request)
{
    struct page page = {request_text(request, request->arguments, "filter", ""),
                        request_integer(request, request->arguments, "start", 0, 0),
                        request_integer(request, request->arguments, "count", 0, 0)};
    struct handle parent;
    struct frame frame;
    if (!handles_find(&session->handles, request, "variablesReference", &parent))
        return NULL;
    struct listing listing = {session, request, &parent, json_array()};
    if (parent.kind == HANDLE_VALUE) {
        list_parts(&listing, page);
    } else if (strcmp(page.filter, "indexed") != 0 && values_frame(session, &parent, &frame)) {
        list_named(&listing, &frame);
        listing.variables = cut_page(listing.variables, page);
    }
    return json_pack("{so}", "variables", listing.variables);
}
