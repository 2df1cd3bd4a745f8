#include "tests/unit/emulator-rig.h"

#include <string.h>

#include "base/buffer.h"
#include "emulator/iga.h"

struct iga_assemble_options {
    uint32_t size, warnings, encoder, syntax, reserved[2], token_count, token_mode;
};

int iga_context_assemble(void *context, const struct iga_assemble_options *options,
                         const char *text, void **code, uint32_t *size);

struct rig rig;

int rig_unload(void **state)
{
    (void)state;
    emu_group_destroy(rig.group);
    emu_memory_destroy(rig.memory);
    emu_program_destroy(rig.program);
    rig = (struct rig){0};
    return 0;
}

static void start(uint32_t lanes, unsigned thread_count)
{
    emu_group_start(rig.group, (uint32_t[]){lanes, lanes, lanes, lanes}, thread_count);
    rig.thread = emu_group_thread(rig.group, 0);
    for (uint32_t i = 0; i < thread_count; i++) {
        size_t size;
        uint8_t *grf = emu_thread_registers(emu_group_thread(rig.group, i), EMU_FILE_GRF, &size);
        memcpy(grf, &i, sizeof i);
        for (uint32_t lane = 0; lane < EMU_MAX_LANES; lane++)
            memcpy(grf + rig.gpu->grf_size + sizeof lane * lane, &lane, sizeof lane);
    }
}

static void load(const struct gpu *gpu, const void *code, size_t size, uint32_t lanes,
                 unsigned thread_count)
{
    struct error error;
    rig_unload(NULL);
    rig.gpu = gpu;
    rig.program = emu_program_create(gpu, code, size, RIG_CODE, &error);
    assert_non_null(rig.program);
    rig.memory = emu_memory_create();
    struct emu_region buffer = {RIG_BUFFER, RIG_SIZE, (uint8_t *)rig.buffer};
    assert_true(emu_memory_map(rig.memory, buffer, &error));
    rig.surface = (struct emu_surface){RIG_BUFFER + RIG_SIZE / 2, RIG_SIZE / 4};
    rig.setup = (struct emu_setup){
        .program = rig.program,
        .memory = rig.memory,
        .surfaces = &rig.surface,
        .surface_count = 1,
        .simd_width = 32,
        .grf_count = 128,
        .thread_count = thread_count,
        .local_size = RIG_SIZE,
        .scratch_size = RIG_SIZE,
        .private_address = RIG_PRIVATE,
        .private_size = RIG_SIZE,
    };
    rig.group = emu_group_create(&rig.setup, &error);
    assert_non_null(rig.group);
    start(lanes, thread_count);
}

void rig_load_code(const void *code, size_t size)
{
    load(gpu_find("pvc", &(struct error){0}), code, size, 1, 1);
}

static const char *end_of_thread(const struct gpu *gpu)
{
    if (strcmp(gpu->name, "skl") == 0)
        return "(W) send (8|M0) null r127 0x27 0x02000010 {EOT}\n";
    if (strcmp(gpu->name, "tgllp") == 0)
        return "(W) send.ts (8|M0) null r127 null 0x0 0x02000010 {EOT}\n";
    return END_THREAD;
}

static void assemble(const struct gpu *gpu, const char *text, uint32_t lanes, unsigned thread_count)
{
    struct buffer source = {0};
    buffer_printf(&source, "%s%s", text, end_of_thread(gpu));
    struct iga_context_options platform = {sizeof platform, gpu->iga_platform};
    struct iga_assemble_options options = {.size = sizeof options, .token_count = 16};
    void *context, *code;
    uint32_t size;
    assert_int_equal(iga_context_create(&platform, &context), IGA_SUCCESS);
    if (iga_context_assemble(context, &options, buffer_text(&source), &code, &size) != IGA_SUCCESS)
        fail_msg("libiga does not assemble:\n%s", text);
    load(gpu, code, size, lanes, thread_count);
    iga_context_release(context);
    buffer_deinit(&source);
}

void rig_load(const char *text, uint32_t lanes, unsigned thread_count)
{
    assemble(gpu_find("pvc", &(struct error){0}), text, lanes, thread_count);
}

void rig_load_for(const char *device, const char *text, uint32_t lanes)
{
    assemble(gpu_find(device, &(struct error){0}), text, lanes, 1);
}

void rig_finish(void)
{
    if (emu_group_run(rig.group, 1000000, &rig.fault) != EMU_STOP_DONE)
        fail_msg("did not finish: %s", rig.fault.cause);
}

void rig_expect_fault(enum emu_fault_kind kind, const char *text)
{
    assert_int_equal(emu_group_run(rig.group, 1000000, &rig.fault), EMU_STOP_FAULT);
    if (!strstr(rig.fault.cause, text))
        fail_msg("\"%s\" is not in \"%s\"", text, rig.fault.cause);
    assert_int_equal(rig.fault.kind, kind);
}

void *rig_register(unsigned number)
{
    size_t size;
    return emu_thread_registers(rig.thread, EMU_FILE_GRF, &size) + rig.gpu->grf_size * number;
}

uint32_t rig_flag(unsigned number)
{
    size_t size;
    uint32_t flag;
    memcpy(&flag, emu_thread_registers(rig.thread, EMU_FILE_FLAGS, &size) + 4 * number, 4);
    return flag;
}
