/* Threads, their frames, and the frames' scopes and sources. */
#include <inttypes.h>

#include "debugger/core/work-item.h"
#include "debugger/dap/requests.h"
#include "dwarf/language/library.h"

enum {
    /* Of a larger work-group, only the hardware thread of the stop is listed. */
    WHOLE_GROUP_LIMIT = 64,
    /* Ids go round, which is sound since only those of one work-group are in use at a time. */
    THREAD_ID_COUNT = 1 << 30,
};

/* A work item keeps its id throughout its launch, also when that goes back. */
int stack_thread_id(const struct execution *execution, struct lane lane)
{
    const struct emu_setup *setup = &execution->launch->setup;
    uint64_t thread = execution->group_index * setup->thread_count + lane.thread;
    return HOST_THREAD + 1 + (int)((thread * setup->simd_width + lane.index) % THREAD_ID_COUNT);
}

static bool is_in_flight(const struct session *session, struct lane lane)
{
    const struct execution *execution = session->debugger->execution;
    return lane.thread < execution->thread_count &&
           execution_work_item(execution, lane, &(struct work_item){0}) &&
           (execution_state(execution, lane.thread) != EMU_THREAD_DONE ||
            lane_equals(lane, session->arrival.stop.lane));
}

bool stack_read_thread(const struct session *session, struct request *request, struct lane *lane)
{
    const struct execution *execution = session->debugger->execution;
    int64_t id = request_integer(request, request->arguments, "threadId", 0, REQUIRED);
    if (id == HOST_THREAD || request->has_failed)
        return false;
    if (execution && id > HOST_THREAD) {
        unsigned width = execution->launch->setup.simd_width;
        unsigned index =
            (unsigned)(id - stack_thread_id(execution, (struct lane){0})) % THREAD_ID_COUNT;
        *lane = (struct lane){index / width, index % width};
        if (is_in_flight(session, *lane))
            return true;
    }
    request_fail(request, "thread %" PRId64 " is not running", id);
    return false;
}

static void list_thread(json_t *threads, int id, const char *name)
{
    json_array_append_new(threads, json_pack("{si ss}", "id", id, "name", name));
}

static void list_work_items(const struct session *session, json_t *threads)
{
    const struct execution *execution = session->debugger->execution;
    unsigned width = execution->launch->setup.simd_width;
    unsigned stopped = session->arrival.stop.lane.thread;
    bool is_whole = execution->group_size <= WHOLE_GROUP_LIMIT;
    unsigned end = (is_whole ? execution->thread_count : stopped + 1) * width;
    for (unsigned index = is_whole ? 0 : stopped * width; index < end; index++) {
        struct lane lane = {index / width, index % width};
        if (!is_in_flight(session, lane) ||
            (model_is_marked(execution->model) && !lane_equals(lane, session->arrival.stop.lane)))
            continue;
        SCOPED(buffer) name = {0};
        work_item_name(execution, lane, &name);
        buffer_puts(&name, ", ");
        work_item_describe(execution, lane, &name);
        list_thread(threads, stack_thread_id(execution, lane), buffer_text(&name));
    }
}

json_t *stack_threads(struct session *session, struct request *request)
{
    (void)request;
    json_t *threads = json_array();
    if (session->inferior.server)
        list_thread(threads, HOST_THREAD, "host");
    if (session->phase == PHASE_STOPPED && session->debugger->execution)
        list_work_items(session, threads);
    return json_pack("{so}", "threads", threads);
}

unsigned stack_hidden_frames(const struct session *session, struct lane lane)
{
    const struct execution *execution = session->debugger->execution;
    struct lane stopped = session->arrival.stop.lane;
    bool is_there =
        lane.thread == stopped.thread && execution_lane_offset(execution, lane, NULL) ==
                                             execution_lane_offset(execution, stopped, NULL);
    return is_there ? session->arrival.hidden_frames : 0;
}

/* The frames of a stack that the editor has asked for. */
struct trace {
    struct session *session;
    struct request *request;
    int64_t start, end, total;
    json_t *frames;
};

/* Gives the protocol's StackFrame, if it is one of those. */
static json_t *add_frame(struct trace *trace, struct handle handle, const char *name,
                         const char *file, uint32_t line, const char *hint)
{
    struct session *session = trace->session;
    int64_t index = trace->total++;
    if (index < trace->start || index >= trace->end)
        return NULL;
    json_t *source = sources_describe(&session->sources, file);
    if (!source && file)
        name = arena_printf(&trace->request->arena, "%s at %s:%" PRIu32, name, file, line);
    json_t *frame = json_pack(
        "{si so so* si si ss*}", "id", handles_add(&session->handles, trace->request, handle),
        "name", wire_text(name), "source", source, "line",
        source ? editor_line(&session->editor, line) : 0, "column",
        source && !session->editor.columns_start_at_0, "presentationHint", hint);
    return json_array_append_new(trace->frames, frame) == 0 ? frame : NULL;
}

static void add_gpu_frames(struct trace *trace, struct lane lane)
{
    const struct execution *execution = trace->session->debugger->execution;
    const struct loaded_kernel *kernel = execution->launch->kernel;
    struct handle handle = {HANDLE_FRAME, true, lane,
                            .level = stack_hidden_frames(trace->session, lane)};
    for (struct frame frame; frame_find(execution, lane, handle.level, &frame); handle.level++) {
        const struct model_frame *source = &frame.source;
        json_t *added =
            add_frame(trace, handle, source->function ? source->function : "??", source->file,
                      source->line, is_library_file(source->file) ? "subtle" : NULL);
        /* A caller's offset is that of the last byte of its call. */
        uint32_t offset = frame.offset - frame.offset % EMU_CODE_ALIGNMENT;
        while (offset && !emu_program_text(kernel->program, offset))
            offset -= EMU_CODE_ALIGNMENT;
        json_object_set_new(added, "instructionPointerReference",
                            editor_address(kernel->address + offset));
    }
}

static void add_host_frames(struct trace *trace, bool follows_gpu)
{
    const struct execution *execution = trace->session->debugger->execution;
    const struct handle handle = {.kind = HANDLE_HOST_FRAME};
    if (!execution) {
        add_frame(trace, handle, "no kernel is running", NULL, 0, "label");
        return;
    }
    const struct launch_origin *origin = &execution->launch->origin;
    if (follows_gpu || origin->frames.count == 0)
        add_frame(trace, handle,
                  arena_printf(&trace->request->arena, "launch %" PRIu64, origin->number), NULL, 0,
                  "label");
    FOR_EACH (frame, &origin->frames)
        add_frame(trace, handle, frame->function, frame->file, frame->line, "subtle");
}

json_t *stack_trace(struct session *session, struct request *request)
{
    int64_t start = request_integer(request, request->arguments, "startFrame", 0, 0);
    int64_t count = request_integer(request, request->arguments, "levels", 0, 0);
    struct lane lane;
    bool is_work_item = stack_read_thread(session, request, &lane);
    if (request->has_failed)
        return NULL;
    struct trace trace = {session, request, start, count ? start + count : INT64_MAX,
                          .frames = json_array()};
    if (is_work_item)
        add_gpu_frames(&trace, lane);
    add_host_frames(&trace, is_work_item);
    return json_pack("{so sI}", "stackFrames", trace.frames, "totalFrames",
                     (json_int_t)trace.total);
}

static bool find_frame(const struct session *session, struct request *request, struct handle *frame)
{
    if (handles_find(&session->handles, request, "frameId", frame) && frame->kind != HANDLE_FRAME &&
        frame->kind != HANDLE_HOST_FRAME)
        request_fail(request, "'frameId' is not that of a frame");
    return !request->has_failed;
}

bool stack_read_frame(const struct session *session, struct request *request, struct handle *frame)
{
    if (request_integer(request, request->arguments, "frameId", 0, 0))
        return find_frame(session, request, frame);
    *frame = (struct handle){HANDLE_FRAME, session->debugger->execution, session->arrival.stop.lane,
                             .level = session->arrival.hidden_frames};
    return !request->has_failed;
}

json_t *stack_scopes(struct session *session, struct request *request)
{
    /* An editor opens the first by itself, and an expensive one only when it is told to. */
    static const struct {
        enum handle_kind kind;
        const char *name, *hint;
        bool is_expensive;
    } scopes[] = {
        {HANDLE_LOCALS, "Locals", "locals", false},
        {HANDLE_WORK_ITEM, "Work item", NULL, false},
        {HANDLE_LANES, "Lanes", NULL, true},
        {HANDLE_REGISTERS, "Registers", "registers", true},
    };
    struct handle handle;
    if (!find_frame(session, request, &handle))
        return NULL;
    json_t *list = json_array();
    for (size_t i = 0; handle.has_frame && i < COUNT_OF(scopes); i++) {
        handle.kind = scopes[i].kind;
        if (handle.kind == HANDLE_LANES && model_is_marked(session->debugger->execution->model))
            continue;
        json_array_append_new(list,
                              json_pack("{ss ss* si sb}", "name", scopes[i].name,
                                        "presentationHint", scopes[i].hint, "variablesReference",
                                        handles_add(&session->handles, request, handle),
                                        "expensive", scopes[i].is_expensive));
    }
    return json_pack("{so}", "scopes", list);
}

json_t *stack_source(struct session *session, struct request *request)
{
    const json_t *given = request_object(request, request->arguments, "source");
    int64_t reference = request_integer(request, request->arguments, "sourceReference", 0, 0);
    const struct source *source = sources_find(
        &session->sources, request_integer(request, given, "sourceReference", 0, reference));
    return source && source->text
               ? json_pack("{so}", "content", wire_bytes(source->text, source->size))
               : request_fail(request, "there is no text for that 'sourceReference'");
}

json_t *stack_loaded_sources(struct session *session, struct request *request)
{
    (void)request;
    json_t *list = json_array();
    FOR_EACH (file, &session->inferior.launched.files)
        if (!is_library_file(file->path))
            json_array_append_new(list, sources_describe(&session->sources, file->path));
    return json_pack("{so}", "sources", list);
}
