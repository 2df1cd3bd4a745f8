/* The fast path of loads, stores and atomic operations. It applies when nothing watches and
 * all channels lie in one region of memory, which vector instructions find out for all of them at
 * once. Everything else, every fault included, is left to access.c. */
#include <limits.h>
#include <string.h>

#include "emulator/window.h"

/* The bytes in the registers are just those in memory. */
LANE_INLINE bool fills_slots(const struct message *message)
{
    return message->element_size == message->slot_size && message->components == 1 &&
           message->action != MESSAGE_ATOMIC;
}

/* ---- Moving the data ---- */

/* A guard that watches everything has to see each lane. */
LANE_INLINE bool offer_store(const struct emu_thread *thread, const struct message *message,
                             const struct window *window, uint64_t offset, uint32_t size)
{
    const struct emu_control *control = thread->control;
    return control->take_store && thread->watched != UINT_MAX && message->action == MESSAGE_STORE &&
           window->space == EMU_SPACE_GLOBAL &&
           control->take_store(control->context, window->region.bytes + offset, size);
}

LANE_INLINE bool move_packed(struct emu_thread *thread, const struct message *message,
                             const struct window *window, uint64_t offset, uint32_t size)
{
    if (is_watched(thread, message, window) && !offer_store(thread, message, window, offset, size))
        return false;
    if (message->action == MESSAGE_LOAD) {
        copy_bytes(register_at(&thread->registers, message->result), window->region.bytes + offset,
                   size);
    } else {
        note_write(thread, window, offset + size);
        copy_bytes(window->region.bytes + offset, register_at(&thread->registers, message->data),
                   size);
    }
    return true;
}

/* Whether move_run has a way for the message's elements, should they lie in one run. */
LANE_INLINE bool can_be_run(const struct message *message)
{
    return message->action != MESSAGE_ATOMIC &&
           (message->components == 1 || (message->element_size == 4 &&
                                         (message->components == 3 || message->components == 15)));
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define MOVE_RUN(element, parts)                                                                   \
    do {                                                                                           \
        element *cells = (element *)bytes;                                                         \
        if (message->action == MESSAGE_LOAD)                                                       \
            EACH_LANE(count, PRAGMA(GCC unroll 4) for (size_t part = 0; part < parts; part++)      \
                                 slots[part * pitch + i] = cells[i * parts + part]);               \
        else                                                                                       \
            EACH_LANE(count, PRAGMA(GCC unroll 4) for (size_t part = 0; part < parts; part++)      \
                                 cells[i * parts + part] = slots[part * pitch + i]);               \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Each channel's bytes follow those of the one before, but are narrower than its slot, or are a
 * vector whose components each have their own registers. */
LANE_INLINE void move_run(struct registers *registers, const struct message *message,
                          uint8_t *bytes, unsigned count)
{
    uint32_t *slots =
        register_at(registers, message->action == MESSAGE_LOAD ? message->result : message->data);
    size_t pitch = message->pitch / sizeof *slots;
    if (message->element_size == 2)
        MOVE_RUN(unaligned_16, 1);
    else if (message->element_size == 1)
        MOVE_RUN(uint8_t, 1);
    else if (message->components == 3)
        MOVE_RUN(unaligned_32, 2);
    else
        MOVE_RUN(unaligned_32, 4);
}

/* Where each enabled channel's bytes are. The others have an offset of 0. */
struct scatter {
    _Alignas(64) uint32_t offsets[EMU_MAX_LANES];
    unsigned count;
    uint32_t enabled, highest;
};

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define MOVE_ELEMENTS(element, slot)                                                               \
    do {                                                                                           \
        slot *values = slots;                                                                      \
        if (!loads) {                                                                              \
            EACH_CHANNEL (i, enabled)                                                              \
                *(element *)(bytes + offsets[i]) = values[i];                                      \
        } else if (enabled == low_bits(scatter->count)) {                                          \
            FOLD_LANES(scatter->count, values[i] = *(const element *)(bytes + offsets[i]));        \
        } else {                                                                                   \
            EACH_CHANNEL (i, enabled)                                                              \
                values[i] = *(const element *)(bytes + offsets[i]);                                \
        }                                                                                          \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

LANE_INLINE void move_component(const struct scatter *scatter, bool loads, unsigned size,
                                uint8_t *bytes, void *slots)
{
    const uint32_t *offsets = scatter->offsets;
    uint32_t enabled = scatter->enabled;
    if (size == 4)
        MOVE_ELEMENTS(unaligned_32, uint32_t);
    else if (size == 8)
        MOVE_ELEMENTS(unaligned_64, uint64_t);
    else if (size == 2)
        MOVE_ELEMENTS(unaligned_16, uint32_t);
    else
        MOVE_ELEMENTS(uint8_t, uint32_t);
}

LANE_INLINE bool move_scattered(struct emu_thread *thread, const struct message *message,
                                const struct window *window, const struct scatter *scatter)
{
    bool loads = message->action == MESSAGE_LOAD;
    uint8_t *bytes = window->region.bytes;
    if (!loads)
        note_write(thread, window, (uint64_t)scatter->highest + reach_of(message));
    if (message->action == MESSAGE_ATOMIC) {
        uint32_t all = window->region.address | (uintptr_t)bytes;
        FOLD_LANES(scatter->count, all |= scatter->offsets[i]);
        if (all & (message->element_size - 1))
            return false;
        uint8_t *cells[EMU_MAX_LANES];
        EACH_LANE(scatter->count, cells[i] = bytes + scatter->offsets[i]);
        emu_atomic_apply(message, &thread->registers, cells, scatter->enabled);
        return true;
    }
    uint8_t *slots = register_at(&thread->registers, loads ? message->result : message->data);
    for (unsigned rest = message->components; rest; rest &= rest - 1, slots += message->pitch)
        move_component(scatter, loads, message->element_size,
                       bytes + (size_t)__builtin_ctz(rest) * message->element_size, slots);
    return true;
}

/* ---- Addresses ---- */

/* Whether each channel's address is `size` bytes, a power of two, above the one before. */
LANE_INLINE bool is_packed(const struct message *message, bool is_long, const void *payload,
                           unsigned count, uint32_t size)
{
    const uint64_t *longs = payload;
    const uint32_t *shorts = payload;
    uint32_t stride = size >> message->address_shift, difference = 0;
    if (!stride)
        return false;
    uint64_t long_difference = 0, shift = __builtin_ctz(stride);
    /* Checking the last channel first rejects most other patterns cheaply. */
    if (is_long && longs[count - 1] - longs[0] == (uint64_t)(count - 1) * stride)
        FOLD_LANES(count, long_difference |= (longs[i] - (i << shift)) ^ longs[0]);
    else if (!is_long && shorts[count - 1] - shorts[0] == (count - 1) * stride)
        FOLD_LANES(count, difference |= (shorts[i] - ((uint32_t)i << shift)) ^ shorts[0]);
    else
        return false;
    return !long_difference && !difference;
}

/* False if a channel is outside the window. */
LANE_INLINE bool find_offsets(const struct message *message, const void *payload,
                              const struct emu_region *region, uint32_t size,
                              struct scatter *scatter)
{
    uint32_t last = region->size - size < UINT32_MAX ? region->size - size : UINT32_MAX - 1;
    uint32_t enabled = scatter->enabled, highest = 0, *offsets = scatter->offsets;
    bool has_all = enabled == low_bits(scatter->count);
    if (message->address_size == 8) {
        uint64_t start = region->address - message->offset;
        EACH_LANE(scatter->count, uint64_t offset = ((const uint64_t *)payload)[i] - start;
                  offsets[i] = offset < UINT32_MAX ? offset : UINT32_MAX);
    } else {
        struct message copy = *message;
        uint32_t start = region->address;
        last = last < ~start ? last : ~start;
        EACH_LANE(scatter->count,
                  offsets[i] = short_address(&copy, ((const uint32_t *)payload)[i]) - start);
    }
    if (!has_all)
        EACH_LANE(scatter->count, offsets[i] &= LANE_MASK(uint32_t, enabled));
    FOLD_LANES(scatter->count, highest = offsets[i] > highest ? offsets[i] : highest);
    scatter->highest = highest;
    return highest <= last;
}

/* ---- The handlers ---- */

VECTORISED static bool access_scattered(struct emu_thread *thread, const struct message *message,
                                        const struct window *window, unsigned count,
                                        uint32_t enabled)
{
    struct scatter scatter;
    scatter.count = count;
    scatter.enabled = enabled;
    return find_offsets(message, register_at(&thread->registers, message->addresses),
                        &window->region, reach_of(message), &scatter) &&
           move_scattered(thread, message, window, &scatter);
}

LANE_INLINE bool access_lanes(struct emu_thread *thread, const struct message *message,
                              enum message_base base, bool is_long, unsigned count,
                              uint32_t enabled)
{
    const void *payload = register_at(&thread->registers, message->addresses);
    uint64_t address = address_of(message, is_long, payload, __builtin_ctz(enabled));
    struct window window;
    if (!open_window(thread, message, base, address, reach_of(message), &window))
        return false;
    uint32_t reach = reach_of(message), size = count * reach;
    uint64_t offset = address - window.region.address;
    bool is_run = can_be_run(message) && enabled == low_bits(count) &&
                  region_holds(&window.region, address, size) &&
                  is_packed(message, is_long, payload, count, reach);
    if (is_run && fills_slots(message))
        return move_packed(thread, message, &window, offset, size);
    if (is_watched(thread, message, &window))
        return false;
    if (!is_run)
        return access_scattered(thread, message, &window, count, enabled);
    if (message->action == MESSAGE_STORE)
        note_write(thread, &window, offset + size);
    move_run(&thread->registers, message, window.region.bytes + offset, count);
    return true;
}

VECTORISED bool emu_access_by_pointers(struct emu_thread *thread, const struct message *message,
                                       unsigned count, uint32_t enabled)
{
    return access_lanes(thread, message, BASE_GLOBAL, true, count, enabled);
}

VECTORISED bool emu_access_by_offsets(struct emu_thread *thread, const struct message *message,
                                      unsigned count, uint32_t enabled)
{
    return access_lanes(thread, message, message->base, false, count, enabled);
}

VECTORISED static bool access_block(struct emu_thread *thread, const struct message *message,
                                    unsigned count, uint32_t enabled)
{
    uint64_t address = address_of(message, message->address_size == 8,
                                  register_at(&thread->registers, message->addresses), 0);
    struct window window;
    if (enabled != low_bits(count) ||
        !open_window(thread, message, message->base, address, message->element_size, &window))
        return false;
    return move_packed(thread, message, &window, address - window.region.address,
                       message->element_size);
}

direct_access *emu_message_direct_access(const struct message *message, unsigned count)
{
    bool moves_data =
        message->action == MESSAGE_LOAD ? message->result : message->action <= MESSAGE_ATOMIC;
    if (!moves_data || message->is_2d_block || message->address_size == 2 ||
        message->shared_offset || message->slot_size < 4)
        return NULL;
    if (message->is_block || (count == 1 && fills_slots(message)))
        return access_block;
    if (message->address_size != 4 && message->base != BASE_GLOBAL)
        return NULL;
    direct_access *quickest = emu_avx2_access(message, count);
    return quickest                     ? quickest
           : message->address_size == 4 ? emu_access_by_offsets
                                        : emu_access_by_pointers;
}
