#include "emulator/trace-graph.h"

#include <sys/param.h>

#define PAGE_BYTES 1024

struct shadow_page {
    uintptr_t number;
    struct shadow_byte bytes[PAGE_BYTES];
};

/* ---- The shadow ---- */

static struct shadow_page **slot_of(struct shadow_page **pages, size_t capacity, uintptr_t number)
{
    size_t index = number * UINT64_C(0x9e3779b97f4a7c15) >> 32 & (capacity - 1);
    while (pages[index] && pages[index]->number != number)
        index = (index + 1) & (capacity - 1);
    return &pages[index];
}

static bool grow_table(struct emu_trace *trace)
{
    size_t capacity = MAX(2 * trace->page_capacity, 256);
    /* NOLINTNEXTLINE(bugprone-sizeof-expression) */
    struct shadow_page **pages = calloc(capacity, sizeof *pages);
    if (!pages)
        return false;
    for (size_t i = 0; i < trace->page_capacity; i++)
        if (trace->pages[i])
            *slot_of(pages, capacity, trace->pages[i]->number) = trace->pages[i];
    free(trace->pages);
    trace->pages = pages;
    trace->page_capacity = capacity;
    return true;
}

/* A page counts against the limit as the values that take as much room, since a kernel that strides
 * through memory needs one for each access. */
static struct shadow_page *find_page(struct emu_trace *trace, uintptr_t number)
{
    if (2 * trace->page_count >= trace->page_capacity && !grow_table(trace))
        return NULL;
    struct shadow_page **slot = slot_of(trace->pages, trace->page_capacity, number);
    if (!*slot && (*slot = calloc(1, sizeof **slot))) {
        (*slot)->number = number;
        trace->page_count++;
        trace->limit -= MIN(trace->limit, sizeof **slot / sizeof(struct emu_value));
    }
    return *slot;
}

static inline struct shadow_byte *shadow_of(struct emu_trace *trace, const uint8_t *byte)
{
    static _Thread_local struct shadow_byte lost;
    uintptr_t number = (uintptr_t)byte / PAGE_BYTES;
    if (!trace->last_page || trace->last_page->number != number)
        trace->last_page = find_page(trace, number);
    if (trace->last_page)
        return &trace->last_page->bytes[(uintptr_t)byte % PAGE_BYTES];
    trace->failed = true;
    lost = (struct shadow_byte){0};
    return &lost;
}

uint32_t emu_trace_value_at(const struct emu_trace *trace, const uint8_t *byte)
{
    uintptr_t address = (uintptr_t)byte;
    const struct shadow_page *page =
        trace->pages ? *slot_of(trace->pages, trace->page_capacity, address / PAGE_BYTES) : NULL;
    return page ? page->bytes[address % PAGE_BYTES].value : 0;
}

void trace_write(struct emu_trace *trace, const uint8_t *bytes, size_t size, uint32_t value)
{
    for (size_t i = 0; i < size; i++)
        *shadow_of(trace, bytes + i) = (struct shadow_byte){value, i};
}

void trace_copy(struct emu_trace *trace, const uint8_t *to, const uint8_t *from, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        struct shadow_byte byte = *shadow_of(trace, from + i);
        *shadow_of(trace, to + i) = byte;
    }
}

void trace_free_shadow(struct emu_trace *trace)
{
    for (size_t i = 0; i < trace->page_capacity; i++)
        free(trace->pages[i]);
    free(trace->pages);
}

/* ---- Forgetting ---- */

static void mark_held(const struct shadow_page *page, uint32_t *numbers)
{
    for (size_t i = 0; page && i < PAGE_BYTES; i++)
        numbers[page->bytes[i].value] = page->bytes[i].value;
}

/* Returns whether the page still has a value. */
static bool renumber(struct shadow_page *page, const uint32_t *numbers)
{
    uint32_t any = 0;
    for (size_t i = 0; i < PAGE_BYTES; i++)
        any |= page->bytes[i].value = numbers[page->bytes[i].value];
    return any;
}

static void renumber_shadow(struct emu_trace *trace, const uint32_t *numbers)
{
    struct shadow_page **pages = trace->pages;
    size_t capacity = trace->page_capacity;
    trace->pages = NULL;
    trace->last_page = NULL;
    trace->page_count = trace->page_capacity = 0;
    for (size_t i = 0; i < capacity; i++) {
        bool has_value = pages[i] && renumber(pages[i], numbers);
        struct shadow_page *kept = has_value ? find_page(trace, pages[i]->number) : NULL;
        trace->failed |= has_value && !kept;
        if (kept)
            *kept = *pages[i];
        free(pages[i]);
    }
    free(pages);
}

void emu_trace_forget(struct emu_trace *trace, bool (*keeps)(void *context, uint32_t value),
                      void *context)
{
    uint32_t *numbers = calloc(trace->values.count, sizeof *numbers), count = 1;
    trace->failed |= !numbers;
    if (!numbers)
        return;
    for (size_t i = 0; i < trace->page_capacity; i++)
        mark_held(trace->pages[i], numbers);
    for (uint32_t i = 1; i < trace->values.count; i++)
        numbers[i] = numbers[i] && keeps(context, i) ? count++ : 0;
    for (uint32_t i = 1; i < trace->values.count; i++) {
        trace->values.items[i].input_count = 0;
        if (numbers[i])
            trace->values.items[numbers[i]] = trace->values.items[i];
    }
    trace->values.count = count;
    trace->inputs.count = 0;
    trace->limit = EMU_TRACE_VALUE_LIMIT;
    for (unsigned i = 0; i < trace->setup.thread_count; i++)
        memset(trace->threads[i].flags, 0, sizeof trace->threads[i].flags);
    renumber_shadow(trace, numbers);
    free(numbers);
}

/* ---- Values ---- */

void trace_add_input(struct trace_inputs *inputs, uint32_t value, enum emu_role role)
{
    const struct emu_input *last = inputs->count ? &inputs->items[inputs->count - 1] : NULL;
    bool is_repeat = last && last->value == value && last->role == role;
    if (value && !is_repeat && inputs->count < TRACE_MAX_INPUTS)
        inputs->items[inputs->count++] = (struct emu_input){value, role};
}

uint32_t trace_add(struct emu_trace *trace, struct emu_value value,
                   const struct trace_inputs *inputs)
{
    value.step = (uint32_t)trace->steps.count - 1;
    value.first_input = (uint32_t)trace->inputs.count;
    value.input_count = inputs ? (uint8_t)inputs->count : 0;
    for (unsigned i = 0; i < value.input_count; i++)
        trace->failed |= !ARRAY_APPEND(NULL, &trace->inputs, inputs->items[i]);
    trace->failed = trace->failed || !ARRAY_APPEND(NULL, &trace->values, value);
    return trace->failed ? 0 : (uint32_t)trace->values.count - 1;
}

uint32_t trace_read(struct emu_trace *trace, const uint8_t *bytes, struct emu_value like)
{
    struct trace_inputs parts;
    parts.count = 0;
    bool is_whole = true;
    for (unsigned i = 0; i < like.size; i++) {
        struct shadow_byte byte = *shadow_of(trace, bytes + i);
        is_whole &= byte.value && byte.index == i;
        trace_add_input(&parts, byte.value, EMU_ROLE_OTHER_DATA);
    }
    if (is_whole && parts.count == 1 && trace->values.items[parts.items->value].size == like.size)
        return parts.items->value;
    like.bits = 0;
    memcpy(&like.bits, bytes, like.size);
    like.kind = parts.count ? EMU_VALUE_REPACKED : EMU_VALUE_INITIAL;
    like.first_byte = shadow_of(trace, bytes)->index;
    like.is_copy = is_whole && parts.count == 1;
    uint32_t value = trace_add(trace, like, &parts);
    if (!parts.count)
        trace_write(trace, bytes, like.size, value);
    return value;
}

uint32_t emu_trace_note_change(struct emu_trace *trace, const uint8_t *bytes, size_t size)
{
    trace_write(trace, bytes, size, 0);
    return trace_read(trace, bytes, (struct emu_value){.size = size, .lane = EMU_ALL_LANES});
}

uint32_t trace_read_register(struct emu_trace *trace, const struct emu_thread *thread,
                             size_t offset, struct emu_value like)
{
    const uint8_t *bytes = (const uint8_t *)&thread->registers + offset;
    size_t first = 8 * (offset - REGISTER_OFFSET(flags));
    /* The mask of active lanes changes with no instruction that writes it. */
    if (offset < REGISTER_OFFSET(flags) || offset + like.size > sizeof thread->registers)
        return 0;
    if (first >= TRACE_FLAG_BITS) {
        uint32_t value = trace_read(trace, bytes, like);
        if (value && value == trace->replacement.value &&
            trace->steps.count - 1 == trace->replacement.step)
            memcpy((uint8_t *)bytes, &trace->replacement.bits, like.size);
        return value;
    }
    struct trace_inputs parts = {0};
    for (size_t i = first; i < MIN(first + 8 * (size_t)like.size, TRACE_FLAG_BITS); i++)
        trace_add_input(&parts, trace->threads[thread->index].flags[i], EMU_ROLE_OTHER_DATA);
    like.kind = EMU_VALUE_REPACKED;
    memcpy(&like.bits, bytes, like.size);
    return trace_add(trace, like, &parts);
}

void trace_expect(struct emu_trace *trace, struct trace_result result, struct emu_value value,
                  const struct trace_inputs *inputs)
{
    result.value = trace_add(trace, value, inputs);
    result.size = MAX(result.size, value.size);
    trace->failed |= !result.value || !ARRAY_APPEND(NULL, &trace->results, result);
}

void trace_add_predicate(const struct emu_trace *trace, const struct emu_thread *thread,
                         const struct isa_channels *channels, unsigned channel,
                         struct trace_inputs *inputs)
{
    const uint32_t *flags = trace->threads[thread->index].flags;
    unsigned bit = channels->flag_bit + channel, first = bit, count = 1;
    if (channels->predicate == PREDICATE_NONE)
        return;
    if (channels->predicate == PREDICATE_EITHER || channels->predicate == PREDICATE_BOTH) {
        trace_add_input(inputs, flags[bit], EMU_ROLE_PREDICATE);
        trace_add_input(inputs, flags[32 + bit], EMU_ROLE_PREDICATE);
        return;
    }
    if (channels->predicate != PREDICATE_EACH) {
        count = channels->group_size ? channels->group_size : channels->count;
        first = channels->group_size ? bit - bit % count : channels->flag_bit;
    }
    for (unsigned i = first; i < MIN(first + count, 32); i++)
        trace_add_input(inputs, flags[32 * channels->flag + i], EMU_ROLE_PREDICATE);
}
