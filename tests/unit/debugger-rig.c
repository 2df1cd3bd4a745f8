#include "tests/unit/debugger-rig.h"

#include <dwarf.h>

#include "runtime/heap.h"
#include "tests/unit/emulator-rig.h"

/* No instruction is compacted. */
#define AT(index) ((index)*16)

static const char code[] = "shl (16|M0) r10.0<1>:d r0.1<0;1,0>:d 5:w\n"
                           "add (16|M0) r10.0<1>:d r10.0<1;1,0>:d r1.0<1;1,0>:d\n"
                           "mul (16|M0) r11.0<1>:d r10.0<1;1,0>:d 3:w\n"
                           "call (16|M0) r127.0 NEXT\n"
                           "mov (16|M0) r20.0<1>:d r11.0<1;1,0>:d\n"
                           "mov (16|M0) r11.0<1>:d 0:w\n"
                           "add (16|M0) r20.0<1>:d r20.0<1;1,0>:d r12.0<1;1,0>:d\n"
                           "shl (16|M0) r13.0<1>:d r10.0<1;1,0>:d 2:w\n"
                           "add (16|M0) r4.0<1>:q r13.0<1;1,0>:d r2.0<0;1,0>:q\n"
                           "send.ugm (16|M0) null r4 r20:1 0x0 0x04000584\n" END_THREAD
                           "NEXT:\n add (16|M0) r12.0<1>:d r11.0<1;1,0>:d 1:w\n"
                           "mov (16|M0) r11.0<1>:d -1:w\n"
                           "add (16|M0) r11.0<1>:d r12.0<1;1,0>:d -1:w\n"
                           "ret (16|M0) r127.0\n";

static struct model_file file = {"/src/k.py", "k.py", 1};
#define LINE(index, number)                                                                        \
    {                                                                                              \
        .offset = AT(index), .file = &file, .line = (number)                                       \
    }
static struct model_line lines[] = {LINE(0, 1),   LINE(2, 2),  LINE(3, 3),  LINE(4, 4),
                                    LINE(6, 5),   LINE(7, 6),  LINE(10, 7), LINE(11, 11),
                                    LINE(12, 21), LINE(13, 13)};

static const struct model_type int32 = {MODEL_TYPE_BASE, "int", 4, .encoding = DW_ATE_signed};
#define IN_REGISTER(number, begin, end)                                                            \
    {                                                                                              \
        {AT(begin), AT(end)},                                                                      \
            &(struct piece){.lower = &(struct place){PLACE_GRF, .reg = (number), .stride = 4}},    \
            .piece_count = 1                                                                       \
    }
static struct model_variable x = {
    "x", &int32, .location_count = 2,
    .locations = (struct model_location[]){IN_REGISTER(11, 3, 5), IN_REGISTER(20, 6, 11)}};
static struct model_variable i = {"i", &int32, .location_count = 1, .next = &x,
                                  .locations = (struct model_location[]){IN_REGISTER(10, 2, 11)}};
static struct model_variable y = {"y", &int32, .location_count = 1,
                                  .locations = (struct model_location[]){IN_REGISTER(12, 12, 15)}};

static struct model_scope next;
static struct model_scope spoil = {MODEL_SCOPE_INLINED,
                                   .name = "spoil",
                                   .call_file = &file,
                                   .call_line = 12,
                                   .ranges = &(struct model_range){AT(12), AT(13)},
                                   .range_count = 1,
                                   .parent = &next};
static struct model_scope next = {.name = "next",
                                  .ranges = &(struct model_range){AT(11), AT(15)},
                                  .range_count = 1,
                                  .variables = &y,
                                  .children = &spoil};
static struct model_scope kernel_scope = {.name = "kernel",
                                          .ranges = &(struct model_range){0, AT(11)},
                                          .range_count = 1,
                                          .variables = &i};
static const struct model model = {.code_size = AT(15),
                                   .simd_width = 16,
                                   .grf_size = 64,
                                   .functions = (struct model_scope *[]){&kernel_scope, &next},
                                   .function_count = 2,
                                   .lines = lines,
                                   .line_count = COUNT_OF(lines),
                                   .files = (struct model_file *[]){&file},
                                   .file_count = 1};

struct debugger debugger;
int32_t rig_out[RIG_ITEMS];
bool rig_interrupts;
uint32_t rig_lanes_that_meet_conditions;

static bool is_interrupted(void *context)
{
    (void)context;
    return rig_interrupts;
}

static uint32_t test_condition(void *context, const struct buffer *condition, unsigned thread,
                               uint32_t lanes)
{
    (void)context, (void)condition, (void)thread;
    return lanes & rig_lanes_that_meet_conditions;
}

static struct loaded_kernel kernel;
static struct heap heap;
static struct launch launch;
/* r0, the local ids in r1, and the address of `out` in r2. */
static struct {
    uint32_t header[16], local_ids[16];
    uint64_t out[8];
} payloads[2];

int rig_begin(void **state)
{
    (void)state;
    static const uint8_t unread_code[AT(15)];
    static const struct zeinfo_kernel info = {.simd_width = 16};
    struct error error;
    rig_load(code, 0xffff, 2);
    memset(rig_out, 0, sizeof rig_out);
    assert_true(emu_memory_map(
        rig.memory, (struct emu_region){RUNTIME_HEAP_BASE, sizeof rig_out, (uint8_t *)rig_out},
        &error));
    for (uint32_t id = 0; id < 32; id++) {
        payloads[id / 16].local_ids[id % 16] = id;
        payloads[id / 16].out[0] = RUNTIME_HEAP_BASE;
    }
    kernel = (struct loaded_kernel){.name = "kernel",
                                    .code = unread_code,
                                    .code_size = sizeof unread_code,
                                    .address = RIG_CODE,
                                    .gpu = gpu_find("pvc", &error),
                                    .info = &info,
                                    .program = rig.program};
    launch = (struct launch){&kernel,
                             1,
                             .global_size = {RIG_ITEMS, 1, 1},
                             .local_size = {32, 1, 1},
                             .group_total = 2,
                             .setup = rig.setup,
                             .group_count = {2, 1, 1},
                             .payloads = (uint8_t *)payloads,
                             .payload_size = sizeof payloads[0]};
    launch.setup.simd_width = 16;
    launch.heap = &heap;
    heap.memory = rig.memory;
    rig_interrupts = false;
    debugger.front_end =
        (struct front_end){.is_interrupted = is_interrupted, .test_condition = test_condition};
    assert_true(debugger_begin_launch(&debugger, &launch, &model, HISTORY_DEFAULT_LIMIT, &error));
    return 0;
}

int rig_end(void **state)
{
    debugger_reset(&debugger);
    return rig_unload(state);
}

struct breakpoint *rig_break(uint32_t line)
{
    const struct model_line *row = lines;
    while (row->line != line)
        row++;
    return breakpoints_insert(&debugger.breakpoints, RIG_CODE + row->offset);
}

struct stop rig_continue(void)
{
    return debugger_run_forwards(&debugger, &(struct motion){0});
}

struct lane rig_run_to(uint32_t line)
{
    uint64_t address = rig_break(line)->address;
    struct stop stop = rig_continue();
    rig_expect(stop, STOP_BREAKPOINT, 0, line);
    breakpoints_remove(&debugger.breakpoints, address);
    return stop.lane;
}

struct storage rig_storage_of_out(unsigned index)
{
    return storage_of_pointer(debugger.execution, 0, RUNTIME_HEAP_BASE + index * sizeof *rig_out);
}

struct frame rig_frame(struct lane lane, unsigned level)
{
    struct frame frame;
    assert_true(frame_find(debugger.execution, lane, level, &frame));
    return frame;
}

int64_t rig_integer(struct lane lane, unsigned level, const char *name)
{
    struct frame frame = rig_frame(lane, level);
    struct value value;
    int64_t number = 0;
    assert_true(value_of_name(&frame, name, &value) && value_read_integer(&value, &number));
    return number;
}

void rig_expect(struct stop stop, enum stop_reason reason, uint64_t item, uint32_t line)
{
    struct work_item stopped;
    assert_int_equal(stop.reason, reason);
    assert_true(execution_work_item(debugger.execution, stop.lane, &stopped));
    assert_int_equal(stopped.global_id[0], item);
    assert_int_equal(rig_frame(stop.lane, 0).source.line, line);
}
