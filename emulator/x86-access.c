/* Loads and stores in translated code. In most, each row of 16 lanes has consecutive addresses, or
 * for a load one address, and lies in the same buffer as the last time. That is tested and done in
 * line. The rest go to the instruction's direct_access, and what that refuses to the interpreter.
 */
#include <sys/param.h>

#include "emulator/window.h"
#include "emulator/x86-translation.h"

#define ROW 16
/* A thread does too much between its accesses for the processor to overlap their misses. */
#define PREFETCH_DISTANCE 512

/* The vector registers that are used. */
enum {
    EXPECTED,
    DIFFERENCE,
    DIFFERENCES,
    VALUE = EXPECTED
};

static unsigned row_length(const struct instruction *send)
{
    return MIN(send->channels.count, ROW);
}

static bool has_rows(const struct instruction *send)
{
    const struct message *message = send->send.message;
    unsigned size = message->element_size;
    bool is_whole = size == message->slot_size && (size == 4 || size == 8);
    return send->channels.count >= 8 && send->channels.predicate == PREDICATE_NONE &&
           !message->is_block && message->address_size && !message->address_shift &&
           message->base != BASE_SCRATCH &&
           (message->action == MESSAGE_LOAD
                ? is_whole || (size <= 2 && message->slot_size == 4)
                : is_whole && message->action == MESSAGE_STORE && message->components == 1);
}

/* Narrows the window to where the guard needs to hear of no load. */
static bool is_waived(struct emu_thread *thread, const struct message *message, uint64_t address,
                      struct window *window)
{
    const struct emu_setup *setup = thread->group->setup;
    uint64_t base = message->base == BASE_SURFACE ? setup->surfaces[message->surface].address : 0;
    struct emu_surface range = setup->guard->waive(
        setup->guard->context, thread, window->space == EMU_SPACE_LOCAL, base + address);
    if (range.size)
        narrow(&window->region, MAX(range.address, base) - base, range.address + range.size - base);
    return range.size;
}

/* Called by the code. Private memory is not cached, since each thread has its own. */
static void cache_window(struct emu_thread *thread, const struct instruction *send, uint32_t index)
{
    const struct message *message = send->send.message;
    const void *payload = register_at(&thread->registers, message->addresses);
    bool is_long = message->address_size == 8;
    uint64_t address = address_of(message, is_long, payload, 0);
    uint32_t reach = reach_of(message),
             run = reach + (row_length(send) - 1) * message->element_size;
    struct window window;
    thread->next = send + 1;
    if (!open_window(thread, message, message->base, address, reach, &window) ||
        window.space == EMU_SPACE_PRIVATE ||
        (is_watched(thread, message, &window) &&
         (message->action != MESSAGE_LOAD || !is_waived(thread, message, address, &window))))
        return;
    uint64_t offset = address - window.region.address, size = window.region.size;
    if (!is_long)
        size = MIN(size, (UINT64_C(1) << 32) - window.region.address);
    if (message->action == MESSAGE_STORE && window.space == EMU_SPACE_LOCAL) {
        size_t used = thread->group->local.used,
               start = window.region.bytes - thread->group->local.bytes;
        size = MIN(size, used > start ? used - start : 0);
    }
    thread->group->windows[index] = (struct cached_window){
        (is_long ? *(const uint64_t *)payload : *(const uint32_t *)payload) - offset,
        {size >= reach ? size - reach + 1 : 0, size >= run ? size - run + 1 : 0},
        window.region.bytes,
    };
}

static void vector(struct x86_code *code, unsigned opcode, unsigned result, unsigned left,
                   struct x86_operand right)
{
    x86_vector(code, opcode, result, left, right, X86_NO_IMMEDIATE);
}

static int row_address(const struct instruction *send, unsigned row)
{
    return send->send.message->addresses + (int)(row * ROW * send->send.message->address_size);
}

static unsigned row_count(const struct instruction *send)
{
    return send->channels.count / row_length(send);
}

/* 0, step, 2 * step and so on, in elements of that size. */
static struct x86_operand steps(struct x86_code *code, unsigned step, unsigned size)
{
    struct x86_literal literal = {0};
    for (unsigned i = 0; i < X86_VECTOR_SIZE / size; i++)
        literal.dwords[i * size / 4] = i * step;
    return x86_literal(code, &literal);
}

/* Sets the zero flag if in each row every address is `step` above the one before. */
static void test_steps(struct x86_code *code, const struct instruction *send, unsigned step)
{
    unsigned size = send->send.message->address_size, add = size == 8 ? VPADDQ : VPADDD;
    unsigned per_vector = X86_VECTOR_SIZE / size;
    for (unsigned row = 0; row < row_count(send); row++) {
        int place = row_address(send, row);
        vector(code, size == 8 ? VPBROADCASTQ : VPBROADCASTD, EXPECTED, 0, x86_field(place));
        for (unsigned i = 0; i < row_length(send) / per_vector; i++, place += X86_VECTOR_SIZE) {
            if (step)
                vector(code, add, EXPECTED, EXPECTED,
                       i ? x86_repeated(code, per_vector * step, size) : steps(code, step, size));
            bool is_first = row == 0 && i == 0;
            vector(code, VPXOR, is_first ? DIFFERENCES : DIFFERENCE, EXPECTED, x86_field(place));
            if (!is_first)
                vector(code, VPOR, DIFFERENCES, DIFFERENCES, x86_register(DIFFERENCE));
        }
    }
    vector(code, VPTEST, DIFFERENCES, 0, x86_register(DIFFERENCES));
}

/* Each row's bytes are at its own register. */
static const enum x86_scalar_register row_registers[] = {EAX, EDX};

static void find_rows(struct translation *translation, const struct instruction *send, bool is_run)
{
    struct x86_code *code = &translation->code;
    int window = (int)(translation->program->window_count * sizeof(struct cached_window));
    unsigned width = send->send.message->address_size == 8 ? X86_W1 : 0;
    x86_scalar(code, X86_LOAD | X86_W1, ESI, THREAD_FIELD(group));
    x86_scalar(code, X86_LOAD | X86_W1, ESI, x86_memory(ESI, offsetof(struct emu_group, windows)));
#define WINDOW(member) x86_memory(ESI, window + (int)offsetof(struct cached_window, member))
    for (unsigned row = 0; row < row_count(send); row++) {
        enum x86_scalar_register bytes = row_registers[row > 0];
        x86_scalar(code, X86_LOAD | width, bytes, x86_field(row_address(send, row)));
        x86_scalar(code, X86_SUBTRACT | width, bytes, WINDOW(start));
        x86_scalar(code, X86_COMPARE | X86_W1, bytes, is_run ? WINDOW(limits[1]) : WINDOW(limits));
        jump_to(translation, X86_IF_ABOVE_OR_EQUAL, send, LABEL_NO_WINDOW);
        x86_scalar(code, X86_ADD | X86_W1, bytes, WINDOW(bytes));
    }
#undef WINDOW
}

static void load_vector(struct x86_code *code, unsigned size, bool is_run, struct x86_operand from)
{
    static const unsigned repeat[] = {VPBROADCASTB, VPBROADCASTW, VPBROADCASTD, VPBROADCASTQ};
    static const unsigned widen[] = {VPMOVZXBD, VPMOVZXWD, VMOVUPS, VMOVUPS};
    if (!is_run)
        vector(code, repeat[__builtin_ctz(size)], VALUE, 0, from);
    if (is_run || size < 4)
        vector(code, widen[__builtin_ctz(size)], VALUE, 0, is_run ? from : x86_register(VALUE));
}

static void move_row(struct x86_code *code, const struct instruction *send, bool is_run,
                     struct x86_operand memory, int slots)
{
    const struct message *message = send->send.message;
    unsigned per_vector = X86_VECTOR_SIZE / message->slot_size;
    for (unsigned lane = 0; lane < row_length(send); lane += per_vector, slots += X86_VECTOR_SIZE) {
        bool loads = message->action == MESSAGE_LOAD;
        if (is_run || lane == 0)
            load_vector(code, message->element_size, is_run, loads ? memory : x86_field(slots));
        vector(code, VMOVUPS_STORE, VALUE, 0, loads ? x86_field(slots) : memory);
        memory.value += (int)(per_vector * message->element_size);
    }
}

static void move_rows(struct translation *translation, const struct instruction *send, bool is_run)
{
    const struct message *message = send->send.message;
    find_rows(translation, send, is_run);
    for (unsigned row = 0; row < row_count(send); row++) {
        enum x86_scalar_register bytes = row_registers[row > 0];
        int slots = (message->action == MESSAGE_LOAD ? message->result : message->data) +
                    (int)(row * ROW * message->slot_size);
        if (is_run && message->base != BASE_LOCAL)
            x86_prefetch(&translation->code, x86_memory(bytes, PREFETCH_DISTANCE));
        for (unsigned rest = message->components; rest; rest &= rest - 1, slots += message->pitch)
            move_row(&translation->code, send, is_run,
                     x86_memory(bytes, __builtin_ctz(rest) * message->element_size), slots);
    }
}

static void call_direct_access(struct translation *translation, const struct instruction *send)
{
    struct x86_code *code = &translation->code;
    const struct isa_channels *channels = &send->channels;
    x86_load_predicate(code, channels);
    x86_set(code, ECX, UINT32_MAX);
    if (!channels->unmasked) {
        x86_scalar(code, X86_LOAD, ECX, THREAD_FIELD(registers.active));
        x86_scalar_shift(code, ECX, -channels->first);
    }
    x86_scalar(code, X86_AND, ECX, x86_register(EAX));
    jump_to(translation, X86_IF_ZERO, send + 1, LABEL_ARRIVE);
    x86_set(code, EAX, (uintptr_t)(send + 1));
    x86_scalar(code, X86_STORE | X86_W1, EAX, THREAD_FIELD(next));
    x86_set(code, EDX, channels->count);
    x86_call(code, (uintptr_t)send->send.access, send->send.message);
    x86_scalar_immediate(code, X86_AND, EAX, 1);
    jump_to(translation, X86_IF_ZERO, send, LABEL_LEAVE);
}

void x86_translate_access(struct translation *translation, const struct instruction *send)
{
    const struct isa_channels *channels = &send->channels;
    if (!has_rows(send)) {
        call_direct_access(translation, send);
        return;
    }
    if (!channels->unmasked)
        x86_require_lanes(translation, send, low_bits(channels->count) << channels->first);
    test_steps(&translation->code, send, send->send.message->element_size);
    jump_to(translation, X86_IF_NOT_ZERO, send, LABEL_NO_RUN);
    move_rows(translation, send, true);
    translation->program->window_count++;
}

void x86_translate_rare_access(struct translation *translation, const struct instruction *send)
{
    struct x86_code *code = &translation->code;
    if (!has_rows(send))
        return;
    begin_rare(translation, send, LABEL_NO_RUN);
    if (send->send.message->action == MESSAGE_LOAD) {
        test_steps(code, send, 0);
        jump_to(translation, X86_IF_NOT_ZERO, send, LABEL_MASKED);
        move_rows(translation, send, false);
        jump_to(translation, X86_ALWAYS, send + 1, LABEL_ARRIVE);
    } else {
        jump_to(translation, X86_ALWAYS, send, LABEL_MASKED);
    }
    begin_rare(translation, send, LABEL_NO_WINDOW);
    x86_set(code, EDX, translation->program->window_count++);
    x86_call(code, (uintptr_t)cache_window, send);
    begin_rare(translation, send, LABEL_MASKED);
    call_direct_access(translation, send);
    jump_to(translation, X86_ALWAYS, send + 1, LABEL_ARRIVE);
}
