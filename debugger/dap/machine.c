/* The GPU's code and registers. */
#include <inttypes.h>

#include "debugger/core/expression/outline.h"
#include "debugger/dap/requests.h"
#include "debugger/dap/values.h"

enum {
    INSTRUCTION_COUNT_LIMIT = 10000
};

/* NULL if none begins there. */
static const char *text_at(const struct inferior_kernel *kernel, int64_t offset)
{
    return offset >= 0 && offset < kernel->model->code_size
               ? emu_program_text(kernel->program, (uint32_t)offset)
               : NULL;
}

/* The editor must get as many instructions as it asks for, so outside the code there is one for
 * each EMU_CODE_ALIGNMENT bytes. */
static int64_t advance(const struct inferior_kernel *kernel, int64_t offset, int64_t count)
{
    int64_t size = kernel->model->code_size, step = count < 0 ? -1 : 1;
    while (count && (step < 0 ? offset > 0 : offset < size)) {
        offset += step * EMU_CODE_ALIGNMENT;
        count -= offset <= 0 || offset >= size || text_at(kernel, offset) ? step : 0;
    }
    return offset + count * EMU_CODE_ALIGNMENT;
}

static json_t *describe_instruction(struct session *session, const struct inferior_kernel *kernel,
                                    int64_t offset)
{
    const char *text = text_at(kernel, offset);
    const struct model_line *row = text ? model_line_at(kernel->model, (uint32_t)offset) : NULL;
    const struct model_scope *function =
        text ? model_function_at(kernel->model, (uint32_t)offset) : NULL;
    json_t *source = row ? sources_describe(&session->sources, row->file->path) : NULL;
    return json_pack(
        "{so so ss* so* so* so*}", "address", editor_address(kernel->address + (uint64_t)offset),
        "instruction", wire_text(text ? text : ""), "presentationHint", text ? NULL : "invalid",
        "symbol", function ? wire_text(function->name) : NULL, "location", source, "line",
        source ? json_integer(editor_line(&session->editor, row->line)) : NULL);
}

/* An editor that scrolls may begin from one of the instructions outside the code. */
static const struct inferior_kernel *find_kernel(const struct session *session, uint64_t address)
{
    const struct execution *execution = session->debugger->execution;
    FOR_EACH (kernel, &session->inferior.kernels)
        if (address - kernel->address < kernel->model->code_size)
            return kernel;
    return execution && address - execution->launch->kernel->address + INT32_MAX < UINT32_MAX
               ? inferior_find_kernel(&session->inferior, execution->launch->kernel->id)
               : NULL;
}

json_t *machine_disassemble(struct session *session, struct request *request)
{
    const json_t *arguments = request->arguments;
    uint64_t address = editor_read_address(request, arguments, "memoryReference");
    int64_t skipped =
        request_integer(request, arguments, "instructionOffset", -INSTRUCTION_COUNT_LIMIT, 0);
    int64_t count = request_integer(request, arguments, "instructionCount", 0, REQUIRED);
    const struct inferior_kernel *kernel = find_kernel(session, address);
    if (count > INSTRUCTION_COUNT_LIMIT)
        request_fail(request, "'instructionCount' may be at most %d", INSTRUCTION_COUNT_LIMIT);
    if (!kernel || request->has_failed)
        return request_fail(request, "no kernel has code at 0x%" PRIx64, address);
    /* From the instruction that holds the address. */
    int64_t after =
        (int64_t)((address - kernel->address) & -(uint64_t)EMU_CODE_ALIGNMENT) + EMU_CODE_ALIGNMENT;
    int64_t offset = advance(kernel, advance(kernel, after, -1), skipped);
    json_t *instructions = json_array();
    for (; count-- > 0; offset = advance(kernel, offset, 1))
        json_array_append_new(instructions, describe_instruction(session, kernel, offset));
    return json_pack("{so}", "instructions", instructions);
}

static const struct file {
    const char *prefix;
    enum emu_register_file file;
    /* Of one register; 0 for that of a general one. */
    unsigned size;
} files[] = {
    {"f", EMU_FILE_FLAGS, 4},
    {"acc", EMU_FILE_ACCUMULATORS, 0},
    {"a", EMU_FILE_ADDRESS, 32},
    {"r", EMU_FILE_GRF, 0},
};

struct gpu_register {
    char name[32];
    struct span span;
};

/* Registers are numbered on from one file to the next. False past the last. */
static bool find_register(const struct frame *frame, size_t number, struct gpu_register *found)
{
    const struct launch *launch = frame->execution->launch;
    for (const struct file *file = files; file < files + COUNT_OF(files); file++) {
        size_t size = file->size ? file->size : launch->kernel->gpu->grf_size, file_size;
        const uint8_t *bytes = execution_registers(frame->execution, frame->lane.thread,
                                                   frame->depth, file->file, &file_size);
        size_t count = file->file == EMU_FILE_GRF ? launch->setup.grf_count : file_size / size;
        if (bytes && number < count) {
            snprintf(found->name, sizeof found->name, "%s%zu", file->prefix, number);
            found->span = (struct span){bytes + number * size, size};
            return true;
        }
        number -= bytes ? count : 0;
    }
    return false;
}

static void add(json_t *variables, const char *name, json_t *value, int reference)
{
    json_array_append_new(variables, json_pack("{ss so si s{s[s]}}", "name", name, "value", value,
                                               "variablesReference", reference, "presentationHint",
                                               "attributes", "readOnly"));
}

static void list_as_types(struct span span, json_t *variables)
{
    static const enum dtype shown[] = {DTYPE_INT32, DTYPE_FLOAT32, DTYPE_INT64, DTYPE_FLOAT64,
                                       DTYPE_INT16, DTYPE_FLOAT16, DTYPE_UINT8};
    for (size_t i = 0; i < COUNT_OF(shown); i++) {
        SCOPED(buffer) text = {0};
        outline_numbers(span.bytes, span.size, shown[i], &text);
        if (span.size >= dtypes[shown[i]].size)
            add(variables, dtypes[shown[i]].name, wire_text(buffer_text(&text)), 0);
    }
}

static json_t *dwords_in_hex(struct span span)
{
    SCOPED(buffer) text = {0};
    for (struct cursor bytes = cursor_make(span.bytes, span.size); cursor_remaining(&bytes);)
        buffer_printf(&text, "%s%08" PRIx32, text.size ? " " : "", cursor_u32(&bytes));
    return wire_text(buffer_text(&text));
}

static void list_control(const struct frame *frame, json_t *variables)
{
    const struct emu_thread *thread = frame->execution->threads[frame->lane.thread].emulated;
    unsigned depth;
    const struct emu_call *calls = emu_thread_calls(thread, &depth);
    bool is_caller = frame->depth < depth;
    add(variables, "ip",
        editor_address(is_caller ? calls[frame->depth].return_offset : emu_thread_ip(thread)), 0);
    add(variables, "mask",
        editor_address(is_caller ? calls[frame->depth].lanes : emu_thread_active_lanes(thread)), 0);
}

void machine_list_registers(struct session *session, struct request *request,
                            const struct handle *handle, json_t *variables)
{
    struct frame frame;
    struct gpu_register found;
    struct handle child = *handle;
    if (!values_frame(session, handle, &frame))
        return;
    if (handle->kind == HANDLE_REGISTER) {
        if (find_register(&frame, (size_t)handle->number, &found))
            list_as_types(found.span, variables);
        return;
    }
    list_control(&frame, variables);
    for (child.kind = HANDLE_REGISTER; find_register(&frame, (size_t)child.number, &found);
         child.number++)
        add(variables, found.name, dwords_in_hex(found.span),
            handles_add(&session->handles, request, child));
}
