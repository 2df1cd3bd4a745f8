#include "runtime/checks/report.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/quote.h"
#include "base/text.h"
#include "dwarf/language/library.h"
#include "runtime/checks/tensor-text.h"
#include "runtime/checks/trap-text.h"
#include "runtime/module.h"
#include "runtime/protocol/kept-text.h"
#include "runtime/protocol/trap.h"

#define MAX_FRAMES REPORT_FRAME_LIMIT
/* Of the host. GDB's backtrace has the rest. */
#define MAX_HOST_FRAMES 8

struct writer {
    struct report *report;
    struct buffer *text;
    const struct launch *launch;
    const struct kernel_facts *facts;
    const struct finding *finding;
};

static const char *verb_of(const struct emu_access *access)
{
    return access->atomic ? "atomic access" : access->writes ? "write" : "read";
}

static void put_access(struct buffer *text, const char *verb, uint64_t size)
{
    buffer_printf(text, "%s of %" PRIu64 " byte%s", verb, size, size == 1 ? "" : "s");
}

static void put_id(const struct writer *writer, const char *before, const uint64_t id[3])
{
    buffer_puts(writer->text, before);
    for (unsigned i = 0; i < writer->launch->dimensions; i++)
        buffer_printf(writer->text, "%s%" PRIu64, i ? ", " : "(", id[i]);
    buffer_puts(writer->text, ")");
}

struct work_item report_work_item(const struct launch *launch, const struct spot *spot)
{
    struct work_item item = {0};
    if (!launch_work_item(launch, spot->group, spot->thread, spot->lane, &item))
        launch_work_item(launch, spot->group, spot->thread, 0, &item);
    return item;
}

static void put_work_item(const struct writer *writer, const struct spot *spot)
{
    struct work_item item = report_work_item(writer->launch, spot);
    if (writer->launch->is_tritons) {
        put_id(writer, "program id ", item.group_id);
        buffer_printf(writer->text, ", warp %u, lane %u", spot->thread, spot->lane);
        return;
    }
    put_id(writer, "work item ", item.global_id);
    put_id(writer, ", local id ", item.local_id);
    put_id(writer, " of group ", item.group_id);
}

static const char *shorten(const char *path)
{
    if (kept_text_name(path))
        return kept_text_name(path);
    char here[PATH_MAX];
    size_t size = getcwd(here, sizeof here) ? strlen(here) : 0;
    return size > 1 && strncmp(path, here, size) == 0 && path[size] == '/' ? path + size + 1 : path;
}

static bool is_users(const struct model_frame *frame)
{
    return frame->file && frame->line && !is_library_file(frame->file);
}

size_t report_find_frames(const struct kernel_facts *facts, const struct site *site,
                          struct model_frame frames[MAX_FRAMES])
{
    size_t count = 0;
    for (unsigned i = 0; facts->model && i < site->count; i++) {
        struct model_frame *found = frames + count;
        size_t more = model_frames_at(facts->model, site->offsets[i], found, MAX_FRAMES - count);
        for (size_t k = 0; k < more; k++)
            if (is_users(&found[k]))
                frames[count++] = found[k];
    }
    return count;
}

static void put_position(const struct writer *writer, const struct site *site, size_t most,
                         struct buffer *text)
{
    if (text->failed)
        return;
    struct model_frame frames[MAX_FRAMES];
    size_t count = report_find_frames(writer->facts, site, frames);
    for (size_t i = 0; i < count && i < most; i++)
        buffer_printf(text, "%s%s:%" PRIu32, i ? " from " : "", shorten(frames[i].file),
                      frames[i].line);
    if (count == 0)
        buffer_printf(text, "offset 0x%" PRIx32, site->offsets[0]);
}

static void put_template(const struct writer *writer, uint32_t line, struct arena *arena)
{
    const char *path =
        arena_printf(arena, "%s/" KEPT_TEXT_TEMPLATES, writer->launch->kernel->dump_folder);
    SCOPED(buffer) places = {0};
    struct error ignored;
    if (!path || !file_read(path, &places, &ignored))
        return;
    const char *found = quote_find_line(buffer_text(&places), line);
    const char *place = arena_strndup(arena, found, strcspn(found, "\n"));
    if (place && *place)
        buffer_printf(writer->text, ", written at %s", shorten(place));
}

/* The user has no file in which to look such a line up. */
static void put_kept_line(const struct writer *writer, const struct model_frame *frame)
{
    const char *name = kept_text_name(frame->file);
    if (!name || strstr(frame->file, "/../"))
        return;
    SCOPED(arena) arena = {0};
    if (text_ends_with(name, "/" KEPT_TEXT_GENERATED))
        put_template(writer, frame->line, &arena);
    const char *line = kernel_quote_line(writer->launch->kernel, &arena, frame->file, frame->line);
    if (line && *line)
        buffer_printf(writer->text, "\n      %s", line);
}

static void put_frames(const struct writer *writer, const struct site *site)
{
    struct model_frame frames[MAX_FRAMES];
    size_t count = report_find_frames(writer->facts, site, frames);
    for (size_t i = 0; i < count; i++) {
        bool is_inferred = frames[i].scope && frames[i].scope->evidence == EVIDENCE_INFERRED;
        buffer_printf(writer->text, "\n    #%zu %s%s at %s:%" PRIu32, i, frames[i].function,
                      is_inferred ? " (inferred)" : "", shorten(frames[i].file), frames[i].line);
        put_kept_line(writer, &frames[i]);
    }
    if (count > 0)
        return;
    const struct model *model = writer->facts->model;
    bool has_lines = model && model->producer;
    buffer_printf(writer->text, "\n    #0 %s at offset 0x%" PRIx32 " (%s)", writer->facts->name,
                  site->offsets[0],
                  has_lines                  ? "IGC gave this instruction no source line"
                  : writer->facts->is_numbas ? "for its line, give the kernel debug=True or set "
                                               "NUMBA_DEBUGINFO=1"
                                             : "there is no debug information to give its line");
}

static void put_spot(const struct writer *writer, const struct spot *spot)
{
    if (writer->text->failed)
        return;
    put_work_item(writer, spot);
    put_frames(writer, &spot->site);
}

static void put_object(const struct writer *writer, const struct object *object, uint64_t size)
{
    writer->report->object = *object;
    if (writer->text->failed || (!object->name[0] && !object->is_null))
        return;
    buffer_puts(writer->text, "\n  ");
    if (object->tensor.argument)
        tensor_place_put(writer->launch, &object->tensor, writer->text);
    else
        object_put_description(object, size, writer->text);
    if (object->is_null)
        tensor_put_null_arguments(writer->launch, writer->text);
}

/* Puts what both the text and the summary say. */
static void put_both(const struct writer *writer, const char *phrase, const char *name)
{
    buffer_printf(writer->text, "%s%s", phrase, name);
    buffer_printf(&writer->report->summary, "%s%s", phrase, name);
}

static void begin_access(const struct writer *writer, const char *verb, uint64_t size)
{
    writer->report->access = verb;
    writer->report->access_size = (uint32_t)size;
    put_access(writer->text, verb, size);
    buffer_puts(&writer->report->summary, verb);
}

static void write_bad_access(const struct writer *writer)
{
    const struct emu_fault *fault = &writer->finding->fault;
    struct object object = object_near(writer->launch, writer->facts, fault, fault->access.size);
    const char *cause = strrchr(fault->cause, ',');
    writer->report->kind = fault->violation == EMU_READ_ONLY    ? KIND_READ_ONLY
                           : fault->violation == EMU_MISALIGNED ? KIND_MISALIGNED
                           : object.is_freed                    ? KIND_USE_AFTER_FREE
                           : object.is_null                     ? KIND_NULL_POINTER
                                                                : KIND_OUT_OF_BOUNDS;
    begin_access(writer, verb_of(&fault->access), fault->access.size);
    bool is_out_of_bounds = object.tensor.argument && !object.tensor.is_element;
    if (!is_out_of_bounds && !fault->is_outside_image)
        buffer_printf(writer->text, " at 0x%" PRIx64 ",", fault->access.address);
    put_both(writer,
             is_out_of_bounds                    ? " out of bounds"
             : fault->is_outside_image           ? " outside an image"
             : object.is_freed                   ? " in freed memory"
             : object.space == EMU_SPACE_PRIVATE ? " outside private memory"
             : cause                             ? cause + 1
                                                 : "",
             "");
    put_object(writer, &object, fault->access.size);
    if (object.name[0])
        buffer_printf(&writer->report->summary, ", near %s,", object.name);
    writer->report->may_follow_trap = object.space != EMU_SPACE_GLOBAL || !object.is_argument;
}

static void write_stack_overflow(const struct writer *writer)
{
    const struct emu_fault *fault = &writer->finding->fault;
    const struct emu_setup *setup = &writer->launch->setup;
    writer->report->kind = KIND_STACK_OVERFLOW;
    put_both(writer, "stack overflow", "");
    if (fault->kind != EMU_FAULT_ACCESS)
        buffer_printf(writer->text, "\n  %s", fault->cause);
    else
        buffer_printf(writer->text,
                      "\n  %u calls deep, where IGC has left %" PRIu64 " bytes for each sub-group",
                      writer->finding->depth,
                      fault->access.space == EMU_SPACE_SCRATCH ? setup->scratch_size
                                                               : setup->private_size);
}

static void write_assertion(const struct writer *writer)
{
    const struct spot *spot = &writer->finding->spot;
    struct model_frame frames[MAX_FRAMES];
    struct work_item item;
    const char *message = NULL;
    if (report_find_frames(writer->facts, &spot->site, frames) &&
        launch_work_item(writer->launch, spot->group, spot->thread, spot->lane, &item))
        message = launch_assertion_message(writer->launch, frames[0].line, &item);
    put_both(writer, "tl.device_assert failed", "");
    if (message && *message)
        buffer_printf(writer->text, ": %s", message);
}

static void write_absent(const struct writer *writer)
{
    static const char *const endings[] = {
        [ABSENT_ENDS] = ", ends without it",
        [ABSENT_WAITS] = ", waits at another barrier",
        [ABSENT_GOES_ON] = ", goes another way",
    };
    const struct finding *finding = writer->finding;
    buffer_puts(writer->text, "\n  but ");
    put_work_item(writer, &finding->other);
    buffer_puts(writer->text, endings[finding->absence]);
    if (finding->absence == ABSENT_WAITS)
        put_frames(writer, &finding->other.site);
}

/* The writer of an access or a trap knows better. */
static enum kind kind_of_fault(const struct emu_fault *fault)
{
    switch (fault->kind) {
    case EMU_FAULT_ACCESS:
        return KIND_OUT_OF_BOUNDS;
    case EMU_FAULT_DEADLOCK:
        return KIND_BARRIER;
    case EMU_FAULT_ASSERTION:
        return KIND_ASSERTION;
    case EMU_FAULT_SUB_GROUP_SIZE:
        return KIND_SUB_GROUP_SIZE;
    case EMU_FAULT_INSTRUCTION:
        break;
    }
    return KIND_INSTRUCTION;
}

static void write_fault(const struct writer *writer)
{
    const struct finding *finding = writer->finding;
    const struct emu_fault *fault = &finding->fault;
    enum trap_kind trap = trap_kind_at(fault->access.address);
    writer->report->kind = kind_of_fault(fault);
    if (fault->kind == EMU_FAULT_ASSERTION && writer->launch->is_tritons)
        write_assertion(writer);
    else if (fault->violation == EMU_STACK_OVERFLOW)
        write_stack_overflow(writer);
    else if (fault->kind != EMU_FAULT_ACCESS)
        put_both(writer, fault->cause, "");
    else if (trap != TRAP_NONE)
        trap_put_report(writer->report, writer->launch, writer->facts, fault);
    else
        write_bad_access(writer);
    buffer_puts(writer->text, "\n  in ");
    put_spot(writer, &finding->spot);
    const char *instruction = emu_program_text(writer->launch->kernel->program, fault->offset);
    if (fault->kind == EMU_FAULT_DEADLOCK && !fault->is_of_named_barrier)
        write_absent(writer);
    else if (fault->kind == EMU_FAULT_INSTRUCTION)
        buffer_printf(writer->text, "\n  at offset 0x%" PRIx32 ": %s", fault->offset,
                      instruction ? instruction : "no instruction");
}

static void put_racing_access(const struct writer *writer, const char *before,
                              const struct emu_access *access, const struct spot *spot)
{
    buffer_puts(writer->text, before);
    put_access(writer->text, verb_of(access), access->size);
    buffer_puts(writer->text, " in ");
    put_spot(writer, spot);
}

/* Which access came first is an accident of the schedule, so the summary has them in text order. */
static void summarise_race(const struct writer *writer)
{
    const struct finding *finding = writer->finding;
    SCOPED(buffer) one = {0}, other = {0};
    put_position(writer, &finding->spot.site, MAX_FRAMES, &one);
    put_position(writer, &finding->other.site, MAX_FRAMES, &other);
    bool swaps = strcmp(buffer_text(&one), buffer_text(&other)) > 0;
    buffer_printf(&writer->report->summary, " between %s and %s",
                  buffer_text(swaps ? &other : &one), buffer_text(swaps ? &one : &other));
}

static void put_unfenced_barrier(const struct writer *writer, bool is_local)
{
    const struct site *site = &writer->finding->unfenced_barrier;
    buffer_printf(writer->text, "\n  a barrier lies between them, but its flags lack %s",
                  is_local                       ? "CLK_LOCAL_MEM_FENCE"
                  : writer->report->object.image ? "CLK_IMAGE_MEM_FENCE"
                                                 : "CLK_GLOBAL_MEM_FENCE");
    /* One that IGC has removed has no line. */
    if (!emu_program_signals_barrier(writer->launch->kernel->program, site->offsets[0]))
        return;
    buffer_puts(writer->text, "; it is at ");
    put_position(writer, site, MAX_FRAMES, writer->text);
}

static void write_race(const struct writer *writer)
{
    const struct finding *finding = writer->finding;
    struct object object = object_near(writer->launch, writer->facts, &finding->fault, 1);
    writer->report->kind = KIND_RACE;
    put_both(writer, "data race in ", object.space == EMU_SPACE_LOCAL ? "local" : "global");
    put_both(writer, " memory", "");
    put_object(writer, &object, 1);
    put_racing_access(writer, "\n  ", &finding->other_access, &finding->other);
    put_racing_access(writer, "\n  and ", &finding->fault.access, &finding->spot);
    if (writer->launch->is_tritons)
        buffer_puts(writer->text, finding->other.group != finding->spot.group
                                      ? "\n  only atomic operations can order different programs"
                                      : "\n  there is no tl.debug_barrier() between them");
    else if (finding->other.group != finding->spot.group)
        buffer_puts(writer->text, "\n  no barrier can order different work-groups");
    else if (finding->unfenced_barrier.count)
        put_unfenced_barrier(writer, object.space == EMU_SPACE_LOCAL);
    else if (finding->other.thread == finding->spot.thread)
        buffer_puts(writer->text, "\n  they are in one sub-group, with no barrier between them");
    else
        buffer_puts(writer->text, "\n  there is no barrier between them");
    summarise_race(writer);
}

static void write_unwritten(const struct writer *writer)
{
    const struct finding *finding = writer->finding;
    struct object object = object_near(writer->launch, writer->facts, &finding->fault, 1);
    writer->report->kind = KIND_UNINITIALIZED;
    begin_access(writer, verb_of(&finding->fault.access), finding->fault.access.size);
    put_both(writer, " of ", object.space == EMU_SPACE_LOCAL ? "local" : "global");
    put_both(writer, " memory that was never written", "");
    writer->report->may_follow_trap = true;
    put_object(writer, &object, 1);
    buffer_puts(writer->text, "\n  in ");
    put_spot(writer, &finding->spot);
    buffer_puts(writer->text, "\n  its value is used at ");
    put_position(writer, &finding->other.site, MAX_FRAMES, writer->text);
}

static bool same_item(const struct spot *a, const struct spot *b)
{
    return a->thread == b->thread && a->lane == b->lane;
}

static void put_later_event(const struct writer *writer, const char *what, const struct spot *spot)
{
    buffer_printf(writer->text, "\n  %s at ", what);
    put_position(writer, &spot->site, MAX_FRAMES, writer->text);
    if (same_item(spot, &writer->finding->spot))
        return;
    buffer_puts(writer->text, " in ");
    put_work_item(writer, spot);
}

static void write_nan(const struct writer *writer)
{
    const struct nan_story *story = writer->finding->story;
    struct object object =
        object_near(writer->launch, writer->facts, &writer->finding->fault, story->store.size);
    writer->report->kind = KIND_NAN;
    put_both(writer, story->made.is_nan ? "a NaN" : "an infinity", " is made");
    buffer_printf(writer->text, ": %s\n  in ", story->made.operation);
    put_spot(writer, &story->made.spot);
    if (story->turned.spot.site.count) {
        put_later_event(writer, "it becomes a NaN", &story->turned.spot);
        buffer_printf(writer->text, ": %s", story->turned.operation);
    }
    put_later_event(writer, "it is stored", &story->storer);
    put_object(writer, &object, story->store.size);
}

void report_write(struct report *report, const struct launch *launch,
                  const struct kernel_facts *facts, const struct finding *finding)
{
    const struct writer writer = {report, &report->text, launch, facts, finding};
    put_both(&writer, "kernel ", facts->name);
    put_both(&writer, ": ", "");
    report->kernel_size = report->summary.size;
    put_position(&writer, &finding->spot.site, 1, &report->position);
    report->has_line = report_has_line(facts, &finding->spot.site);
    if (finding->kind == FINDING_RACE) {
        write_race(&writer);
        return;
    }
    if (finding->kind == FINDING_UNWRITTEN)
        write_unwritten(&writer);
    else if (finding->kind == FINDING_NAN)
        write_nan(&writer);
    else
        write_fault(&writer);
    report->headline_size = report->summary.size;
    buffer_puts(&report->summary, " at ");
    put_position(&writer, &finding->spot.site, MAX_FRAMES, &report->summary);
}

void report_classify(struct report *report, const struct launch *launch,
                     const struct kernel_facts *facts, const struct finding *finding)
{
    /* A buffer that has failed takes nothing. */
    *report = (struct report){.text.failed = true, .summary.failed = true, .position.failed = true};
    report_write(report, launch, facts, finding);
}

const char *report_memory(const struct report *report)
{
    enum emu_space space = report->object.space;
    if (report->is_trap || !(report->access || report->kind == KIND_RACE))
        return NULL;
    return space == EMU_SPACE_GLOBAL ? "global" : space == EMU_SPACE_LOCAL ? "local" : "private";
}

const char *report_verb(const struct emu_access *access)
{
    return verb_of(access);
}

void report_put_briefly(const struct report *report, struct buffer *text)
{
    const char *words = buffer_text(&report->summary) + report->kernel_size;
    if (report->access && text_starts_with(words, report->access)) {
        put_access(text, report->access, report->access_size);
        words += strlen(report->access);
    }
    buffer_puts(text, words);
}

bool report_has_line(const struct kernel_facts *facts, const struct site *site)
{
    struct model_frame frames[MAX_FRAMES];
    return report_find_frames(facts, site, frames) > 0;
}

void report_put_position(const struct kernel_facts *facts, const struct site *site,
                         struct buffer *text)
{
    put_position(&(struct writer){.facts = facts}, site, MAX_FRAMES, text);
}

void report_put_spot(const struct launch *launch, const struct kernel_facts *facts,
                     const struct spot *spot, struct buffer *text)
{
    put_spot(&(struct writer){.text = text, .launch = launch, .facts = facts}, spot);
}

void report_put_origin(const struct launch *launch, struct buffer *text)
{
    const struct launch_origin *origin = &launch->origin;
    size_t count = origin->frames.count;
    buffer_printf(text, "\n  in launch %" PRIu64 "%s", origin->number, count ? ", made by" : "");
    for (size_t i = 0; i < count && i < MAX_HOST_FRAMES; i++) {
        const struct launch_frame *frame = &origin->frames.items[i];
        buffer_printf(text, "\n    %s at %s:%" PRIu32, frame->function, shorten(frame->file),
                      frame->line);
        if (*frame->text)
            buffer_printf(text, "\n      %s", frame->text);
    }
    if (count > MAX_HOST_FRAMES)
        buffer_puts(text, "\n    ...");
}

void report_add_detail(struct report *report, const char *name, const char *text)
{
    buffer_printf(&report->details, "%s%c%s%c", name, 0, text, 0);
}

void report_deinit(struct report *report)
{
    buffer_deinit(&report->details);
    buffer_deinit(&report->text);
    buffer_deinit(&report->summary);
    buffer_deinit(&report->position);
}

void report_fault(const struct launch *launch, uint64_t group, struct emu_thread *thread,
                  const struct emu_fault *fault, struct error *description)
{
    struct kernel_facts *facts = kernel_facts_load(launch->kernel);
    struct finding finding = finding_from_fault(launch->kernel->program, thread, group, fault);
    SCOPED(report) report = {0};
    if (facts)
        report_write(&report, launch, facts, &finding);
    report_put_origin(launch, &report.text);
    error_format(description, "%s", facts ? buffer_text(&report.text) : fault->cause);
    kernel_facts_destroy(facts);
}
