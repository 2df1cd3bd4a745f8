/* A condition is a list of agent expressions, each after its 32-bit size. */
#include "debugger/gdb/condition.h"

#include "debugger/gdb/bytecode.h"
#include "debugger/gdb/view.h"
#include "emulator/lanes.h"

/* The three global ids, and then the three local ones. */
#define ADDRESS_IDS (ADDRESS_HOST_DATA + offsetof(struct host_data, global_id))

void condition_parse(const char *text, struct buffer *condition)
{
    packet_take(&text, ";");
    while (packet_take(&text, "X")) {
        uint64_t size = packet_take_number(&text);
        packet_take(&text, ",");
        buffer_uint(condition, size, 4);
        packet_take_hex(&text, condition, size);
    }
}

static uint64_t number_at(const uint8_t *bytes, size_t size)
{
    uint64_t number = 0;
    /* With a constant size, these are no calls. */
    if (size == sizeof(uint32_t))
        memcpy(&number, bytes, sizeof(uint32_t));
    else if (size == sizeof(uint64_t))
        memcpy(&number, bytes, sizeof(uint64_t));
    else
        memcpy(&number, bytes, size);
    return number;
}

/* The ids are all that reads differently from lane to lane. They differ as the local ids do. */
static uint32_t load_ids(const struct view *view, uint32_t lanes, struct bytecode_value *value)
{
    const struct execution *execution = view->session->debugger->execution;
    const struct work_item *items =
        execution->first_group + (size_t)view->lane.thread * execution->launch->setup.simd_width;
    size_t id = (value->of[0] - ADDRESS_IDS) / sizeof(int64_t), axis = id % 3;
    uint64_t first = id < 3 ? execution->first_item.global_id[axis] : 0;
    for (uint32_t left = lanes; left; left &= left - 1)
        value->of[__builtin_ctz(left)] = first + items[__builtin_ctz(left)].local_id[axis];
    value->is_uniform = false;
    return lanes;
}

/* A variable's lanes mostly lie in one stretch of memory, which is then looked up once. */
VECTORISED static bool load_nearby(const struct view *view, uint32_t lanes, uint64_t *values,
                                   size_t size)
{
    unsigned count = EMU_MAX_LANES - (unsigned)__builtin_clz(lanes);
    uint64_t start = values[__builtin_ctz(lanes)], reach = 0;
    EACH_CHANNEL (i, ~lanes & (UINT32_MAX >> __builtin_clz(lanes)))
        values[i] = start;
#pragma omp simd reduction(| : reach)
    for (size_t i = 0; i < count; i++)
        reach |= values[i] - start;
    struct storage storage;
    if (!view_storage(view, start, &storage))
        return false;
    struct span span = storage_find(view->session->debugger->execution, &storage);
    if (span.size < size || reach > span.size - size)
        return false;
    if (size == sizeof(uint32_t))
        for (size_t i = 0; i < count; i++)
            values[i] = number_at(span.bytes + (values[i] - start), sizeof(uint32_t));
    else
        for (size_t i = 0; i < count; i++)
            values[i] = number_at(span.bytes + (values[i] - start), size);
    return true;
}

static bool load_one(const struct view *view, uint64_t *slot, size_t size)
{
    union made_bytes made;
    struct span span = view_find(view, *slot, &made);
    if (span.size >= size)
        *slot = number_at(span.bytes, size);
    return span.size >= size;
}

/* A lane whose condition fails is left to GDB, whose read then says why. */
static uint32_t load_condition(const struct view *view, struct expression *condition,
                               uint32_t lanes, struct bytecode_value *value)
{
    uint32_t failed = 0;
    struct error error;
    uint32_t holds = expression_test(condition, view->session->debugger->execution,
                                     view->lane.thread, lanes, &failed, &error);
    value->is_uniform = holds == 0;
    value->of[0] = 0;
    if (holds)
        EACH_CHANNEL (i, lanes)
            value->of[i] = holds >> i & 1;
    return lanes & ~failed;
}

static uint32_t load(const void *context, uint32_t lanes, struct bytecode_value *value, size_t size)
{
    struct view view = *(const struct view *)context;
    struct expression *condition =
        value->is_uniform ? bindings_condition_at(&view.session->bindings, value->of[0]) : NULL;
    if (condition)
        return load_condition(&view, condition, lanes, value);
    uint64_t in_ids = value->of[0] - ADDRESS_IDS;
    if (value->is_uniform && size == sizeof(int64_t) && in_ids % size == 0 && in_ids / size < 6)
        return load_ids(&view, lanes, value);
    if (value->is_uniform && value->of[0] - ADDRESS_HOST_DATA < sizeof(struct host_data))
        bytecode_spread(value, EMU_MAX_LANES);
    if (value->is_uniform)
        return load_one(&view, value->of, size) ? lanes : 0;
    if (load_nearby(&view, lanes, value->of, size))
        return lanes;
    uint32_t loaded = 0;
    EACH_CHANNEL (i, lanes) {
        view.lane.index = i;
        loaded |= (uint32_t)load_one(&view, &value->of[i], size) << i;
    }
    return loaded;
}

uint32_t condition_test(void *session, const struct buffer *condition, unsigned thread,
                        uint32_t lanes)
{
    struct view view = view_of_lane(session, (struct lane){thread, __builtin_ctz(lanes)});
    uint64_t registers[VIEW_REGISTER_COUNT], results[EMU_MAX_LANES];
    view_registers(&view, registers);
    struct bytecode_target target = {registers, VIEW_REGISTER_COUNT, HOST_REGISTER_LANE, load,
                                     &view};
    struct cursor cursor = cursor_make(condition->data, condition->size);
    uint32_t passing = lanes;
    while (passing && cursor_remaining(&cursor)) {
        uint32_t size = cursor_u32(&cursor);
        const uint8_t *code = cursor_bytes(&cursor, size);
        passing = code ? bytecode_evaluate(code, size, &target, passing, results) : 0;
        for (uint32_t left = passing; left; left &= left - 1)
            if (results[__builtin_ctz(left)])
                passing &= ~(left & -left);
    }
    return lanes & ~passing;
}
