#include "cli/run-json.h"

#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/json.h"

/* It changes if a field is removed or gets another meaning. */
#define FORMAT_VERSION 1
/* Different reports. */
#define REPORT_LIMIT 10000

bool run_json_begin(struct run_json *json, struct error *error)
{
    struct stat status;
    SCOPED(arena) arena = {0};
    char *copy = arena_strdup(&arena, json->path);
    if (!copy || !(json->reports = json_object()))
        return error_no_memory(error);
    /* A new file takes its place, which would be the end of a link such as /dev/stdout. */
    if (!*file_base_name(json->path) ||
        (lstat(json->path, &status) == 0 && !S_ISREG(status.st_mode)))
        return error_set(error, "cannot write %s: not a regular file", json->path);
    return access(dirname(copy), W_OK | X_OK) == 0 ||
           error_errno(error, "cannot write %s", json->path);
}

/* Releases the item, and on failure the list too. */
static json_t *append(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

/* The same for the fields of two objects. */
static json_t *join(json_t *object, json_t *more)
{
    if (json_object_update_new(object, more) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *describe_id(const struct launch *launch, const uint64_t id[3])
{
    json_t *list = json_array();
    for (unsigned i = 0; i < launch->dimensions; i++)
        list = append(list, json_integer((json_int_t)id[i]));
    return list;
}

static json_t *describe_frame(const char *function, const char *file, uint32_t line)
{
    return json_pack("{so so so}", "function", json_text(function), "file", json_text(file), "line",
                     json_line_number(line));
}

static json_t *describe_frames(const struct kernel_facts *facts, const struct site *site)
{
    struct model_frame frames[REPORT_FRAME_LIMIT];
    json_t *list = json_array();
    for (size_t i = 0, count = report_find_frames(facts, site, frames); i < count; i++)
        list = append(list, describe_frame(frames[i].function, frames[i].file, frames[i].line));
    return list;
}

static json_t *describe_access(const char *verb, uint32_t size)
{
    return verb ? json_pack("{ss# so}", "type", verb, (int)strcspn(verb, " "), "size",
                            json_number_if(size, size))
                : json_null();
}

static json_t *describe_racing_access(const struct finding *finding,
                                      const struct emu_access *access)
{
    return describe_access(finding->kind == FINDING_RACE ? report_verb(access) : NULL,
                           access->size);
}

static json_t *describe_spot(const struct issued_report *report, const struct spot *spot,
                             json_t *access)
{
    const struct launch *launch = report->launch;
    struct work_item item = report_work_item(launch, spot);
    return json_pack("{so s{so so so} so so}", "access", access, "work_item", "global_id",
                     describe_id(launch, item.global_id), "local_id",
                     describe_id(launch, item.local_id), "group_id",
                     describe_id(launch, item.group_id), "frames",
                     describe_frames(report->facts, &spot->site), "code_offset",
                     json_number_if(spot->site.count, spot->site.offsets[0]));
}

static json_t *describe_object(const struct object *object)
{
    /* A tensor's view need not be the allocation that the offset and the size are of. */
    bool has_place = !object->tensor.argument && !object->is_null;
    if (!object->name[0])
        return json_null();
    return json_pack("{so so so}", "name", json_text(object->name), "offset",
                     json_number_if(has_place, object->offset), "size",
                     json_number_if(has_place, (int64_t)object->size));
}

static json_t *describe_symptom(const struct issued_report *report, const struct symptom *symptom)
{
    const struct finding *finding = symptom->finding;
    const struct report *words = &symptom->report;
    json_t *access = words->access ? describe_access(words->access, words->access_size)
                                   : describe_racing_access(finding, &finding->fault.access);
    json_t *other = finding->kind == FINDING_RACE ||
                            (words->kind == KIND_BARRIER && !finding->fault.is_of_named_barrier)
                        ? describe_spot(report, &finding->other,
                                        describe_racing_access(finding, &finding->other_access))
                        : json_null();
    return join(describe_spot(report, &finding->spot, access),
                json_pack("{so so so}", "memory", json_text(report_memory(words)), "object",
                          describe_object(&words->object), "other", other));
}

static json_t *describe_related(const struct issued_report *report)
{
    json_t *list = json_array();
    for (const struct symptom *next = report->symptom->next; next; next = next->next)
        list =
            append(list, join(json_pack("{ss so}", "kind", kind_name(next->report.kind), "summary",
                                        json_text(buffer_text(&next->report.summary))),
                              describe_symptom(report, next)));
    return list;
}

static json_t *describe_suppressions(const struct issued_report *report)
{
    SCOPED(buffer) lines = {0};
    json_t *list = json_array();
    reporter_put_suppressions(report->facts, report->symptom, "\n", &lines);
    for (char *rest = (char *)lines.data, *line; rest && (line = strtok_r(rest, "\n", &rest));)
        list = append(list, json_text(line));
    return list;
}

/* The texts of one name become lines. NULL if there are none. */
static json_t *describe_details(const struct buffer *details)
{
    json_t *object = details->size ? json_object() : NULL;
    for (struct cursor rest = cursor_make(details->data, details->size);
         cursor_remaining(&rest) && !rest.failed;) {
        const char *name = cursor_string(&rest), *text = cursor_string(&rest);
        const char *earlier = json_string_value(json_object_get(object, name));
        SCOPED(buffer) lines = {0};
        buffer_printf(&lines, "%s%s%s", earlier ? earlier : "", earlier ? "\n" : "", text);
        object = join(object, json_pack("{so}", name, json_text(buffer_text(&lines))));
    }
    return object;
}

static json_t *describe_cause(const struct issued_report *report)
{
    if (!report->symptom)
        return json_pack("{sn sn s[] sn sn sn sn s[] s[]}", "access", "work_item", "frames",
                         "code_offset", "memory", "object", "other", "related", "suppressions");
    return join(describe_symptom(report, report->symptom),
                json_pack("{so so so*}", "related", describe_related(report), "suppressions",
                          describe_suppressions(report), "details",
                          describe_details(&report->symptom->report.details)));
}

static json_t *describe_origin(const struct launch *launch)
{
    json_t *frames = json_array();
    if (launch)
        FOR_EACH (frame, &launch->origin.frames)
            frames = append(frames, describe_frame(frame->function, frame->file, frame->line));
    return json_pack("{so so}", "launch",
                     json_number_if(launch, launch ? (int64_t)launch->origin.number : 0),
                     "host_frames", frames);
}

static json_t *describe_report(const struct issued_report *report)
{
    SCOPED(buffer) summary = {0};
    buffer_append(&summary, report->summary, strcspn(report->summary, "\n"));
    json_t *head = json_pack("{ss so so si si}", "kind", kind_name(report->kind), "kernel",
                             json_text(report->facts ? report->facts->name : NULL), "summary",
                             json_text(buffer_text(&summary)), "count", 0, "launches", 0);
    return join(join(join(head, describe_cause(report)), describe_origin(report->launch)),
                json_pack("{so}", "text", json_text(report->text)));
}

static void increase(json_t *report, const char *field, uint64_t amount)
{
    json_t *number = json_object_get(report, field);
    json_integer_set(number, json_integer_value(number) + (json_int_t)amount);
}

void run_json_add(void *context, const struct issued_report *report)
{
    struct run_json *json = context;
    uint64_t count = report->symptom ? report->symptom->count : 1;
    json_t *known = json_object_get(json->reports, report->summary);
    if (!known && json_object_size(json->reports) == REPORT_LIMIT) {
        json->left_out += count;
        return;
    }
    if (!known && json_object_set_new_nocheck(json->reports, report->summary,
                                              known = describe_report(report)) != 0) {
        json->failed = true;
        return;
    }
    increase(known, "count", count);
    increase(known, "launches", 1);
}

static json_t *list_reports(json_t *reports)
{
    json_t *list = json_array();
    for (void *at = json_object_iter(reports); at; at = json_object_iter_next(reports, at))
        list = append(list, json_incref(json_object_iter_value(at)));
    return list;
}

static json_t *list_suppressed(const struct suppressions *suppressions)
{
    json_t *list = json_array();
    FOR_EACH (used, &suppressions->all)
        if (used->count)
            list = append(list, json_pack("{so so sb sI sI}", "pattern", json_text(used->text),
                                          "origin", json_text(used->origin), "default",
                                          used->is_default, "count", (json_int_t)used->count,
                                          "launches", (json_int_t)used->launches));
    return list;
}

bool run_json_write(const struct run_json *json, const struct reporter *reporter, int exit_status,
                    struct error *error)
{
    uint64_t left_out = json->left_out + reporter->lost;
    json_t *root =
        json_pack("{si si so sI so}", "version", FORMAT_VERSION, "exit_status", exit_status,
                  "reports", list_reports(json->reports), "left_out", (json_int_t)left_out,
                  "suppressed", list_suppressed(reporter->suppressions));
    char *text = root ? json_dumps(root, JSON_ENSURE_ASCII | JSON_INDENT(2)) : NULL;
    SCOPED(buffer) contents = {0};
    buffer_printf(&contents, "%s\n", text ? text : "");
    bool ok = text && !json->failed && !contents.failed
                  ? file_write(json->path, contents.data, contents.size, error)
                  : error_set(error, "cannot write %s: out of memory", json->path);
    free(text);
    json_decref(root);
    return ok;
}

void run_json_deinit(struct run_json *json)
{
    json_decref(json->reports);
}
