/* Loads and stores, eight channels at a time. The channels of a whole message seldom lie in one
 * run, since a work-group's rows are short and some lanes are off. But most groups of eight do, or
 * share one address, and are then moved by one instruction. */
#include "emulator/window.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))
#define OCTET 8
#define WHOLE_OCTET 0xff

typedef uint32_t octet __attribute__((vector_size(32), aligned(4)));

/* What a handler is compiled for. */
struct shape {
    unsigned address_size, element_size;
    bool loads;
};

AVX2 LANE_INLINE bool is_zero(octet value)
{
    return _mm256_testz_si256((__m256i)value, (__m256i)value);
}

AVX2 LANE_INLINE octet lanes_of(uint32_t bits)
{
    return (octet)((bits & (octet){1, 2, 4, 8, 16, 32, 64, 128}) != 0);
}

AVX2 LANE_INLINE octet steps(uint32_t size)
{
    return (octet){0, 1, 2, 3, 4, 5, 6, 7} * size;
}

/* ---- Addresses ---- */

/* `beyond` gets bits in the channels that are 4 GiB or more from the start. */
AVX2 LANE_INLINE octet offsets_of_pointers(const __m256i *pointers, uint64_t start, octet *beyond)
{
    __m256i base = _mm256_set1_epi64x((int64_t)start);
    __m256 low = (__m256)_mm256_sub_epi64(_mm256_loadu_si256(pointers), base);
    __m256 high = (__m256)_mm256_sub_epi64(_mm256_loadu_si256(pointers + 1), base);
    *beyond = (octet)_mm256_permute4x64_epi64((__m256i)_mm256_shuffle_ps(low, high, 0xdd), 0xd8);
    return (octet)_mm256_permute4x64_epi64((__m256i)_mm256_shuffle_ps(low, high, 0x88), 0xd8);
}

/* False if an enabled channel is more than `last` bytes into the window. */
AVX2 LANE_INLINE bool find_offsets(const struct message *message, struct shape shape,
                                   const void *payload, uint64_t start, uint32_t last,
                                   unsigned count, uint32_t enabled, octet *offsets, octet *highest)
{
    uint32_t kept = message->base == BASE_LOCAL ? ~LOCAL_TAG : UINT32_MAX;
    bool has_all = enabled == low_bits(count);
    octet outside = {0};
    *highest = (octet){0};
    for (unsigned i = 0; i < count / OCTET; i++) {
        octet beyond = {0}, offset;
        if (shape.address_size == 8)
            offset = offsets_of_pointers((const __m256i *)payload + 2 * i, start - message->offset,
                                         &beyond);
        else
            offset = (((((const octet *)payload)[i] << message->address_shift) +
                       (uint32_t)message->offset) &
                      kept) -
                     (uint32_t)start;
        if (!has_all) {
            octet lanes = lanes_of(enabled >> OCTET * i);
            beyond &= lanes;
            offset &= lanes;
        }
        offsets[i] = offset;
        outside |= beyond;
        *highest = (octet)_mm256_max_epu32((__m256i)*highest, (__m256i)offset);
    }
    return is_zero(outside | (octet)(*highest > last));
}

/* ---- Eight elements ---- */

AVX2 LANE_INLINE void load_run(struct shape shape, const uint8_t *bytes, uint8_t *slots)
{
    __m256i *out = (__m256i *)slots;
    if (shape.element_size == 1)
        _mm256_storeu_si256(out, _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)bytes)));
    else if (shape.element_size == 2)
        _mm256_storeu_si256(out, _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)bytes)));
    else
        copy_vectors(slots, bytes, OCTET * shape.element_size);
}

AVX2 LANE_INLINE void move_run(struct shape shape, uint8_t *bytes, uint8_t *slots)
{
    if (shape.loads) {
        load_run(shape, bytes, slots);
    } else if (shape.element_size == 1) {
        EACH_LANE_SERIALLY(OCTET, bytes[i] = ((const uint32_t *)slots)[i]);
    } else if (shape.element_size == 2) {
        EACH_LANE_SERIALLY(OCTET, ((unaligned_16 *)bytes)[i] = ((const uint32_t *)slots)[i]);
    } else {
        copy_vectors(bytes, slots, OCTET * shape.element_size);
    }
}

AVX2 LANE_INLINE uint64_t element_at(struct shape shape, const uint8_t *bytes)
{
    uint64_t value = 0;
    memcpy(&value, bytes, shape.element_size);
    return value;
}

AVX2 LANE_INLINE void load_repeated(struct shape shape, const uint8_t *bytes, uint8_t *slots)
{
    uint64_t value = element_at(shape, bytes);
    __m256i all = shape.element_size == 8 ? _mm256_set1_epi64x((int64_t)value)
                                          : _mm256_set1_epi32((int32_t)value);
    _mm256_storeu_si256((__m256i *)slots, all);
    if (shape.element_size == 8)
        _mm256_storeu_si256((__m256i *)slots + 1, all);
}

/* The slots are written as whole vectors, since a load of several small stores would wait. */
AVX2 LANE_INLINE void load_scattered(struct shape shape, const uint8_t *bytes,
                                     const uint32_t *offsets, uint32_t enabled, uint8_t *slots)
{
#define AT(i) element_at(shape, bytes + offsets[i])
    typedef uint64_t quartet __attribute__((vector_size(32)));
    __m256i lanes = (__m256i)lanes_of(enabled);
    for (unsigned half = 0; half < (shape.element_size == 8 ? 2 : 1); half++, offsets += 4) {
        octet *out = (octet *)slots + half, values, chosen = (octet)lanes;
        if (shape.element_size == 8) {
            values = (octet)(quartet){AT(0), AT(1), AT(2), AT(3)};
            chosen = (octet)_mm256_cvtepi32_epi64(half ? _mm256_extracti128_si256(lanes, 1)
                                                       : _mm256_castsi256_si128(lanes));
        } else {
            values = (octet){AT(0), AT(1), AT(2), AT(3), AT(4), AT(5), AT(6), AT(7)};
        }
        *out = enabled == WHOLE_OCTET ? values : (values & chosen) | (*out & ~chosen);
    }
#undef AT
}

AVX2 LANE_INLINE void store_scattered(struct shape shape, uint8_t *bytes, const uint32_t *offsets,
                                      uint32_t enabled, const uint8_t *slots)
{
    EACH_CHANNEL (i, enabled)
        memcpy(bytes + offsets[i], slots + i * (shape.element_size == 8 ? 8 : 4),
               shape.element_size);
}

/* Channels that are off have an offset of 0, where it is harmless to load. */
AVX2 LANE_INLINE void move_octet(const struct message *message, struct shape shape, uint8_t *bytes,
                                 const octet *offsets, uint32_t enabled, uint8_t *slots)
{
    uint32_t first = (*offsets)[0];
    octet distances =
        *offsets - (octet)_mm256_broadcastd_epi32(_mm256_castsi256_si128((__m256i)*offsets));
    bool is_whole = enabled == WHOLE_OCTET;
    bool is_run = is_whole && is_zero(distances ^ steps(shape.element_size));
    bool is_repeated = !is_run && shape.loads && is_whole && is_zero(distances);
    for (unsigned rest = message->components; rest; rest &= rest - 1, slots += message->pitch) {
        uint8_t *part = bytes + __builtin_ctz(rest) * shape.element_size;
        if (is_run)
            move_run(shape, part + first, slots);
        else if (is_repeated)
            load_repeated(shape, part + first, slots);
        else if (shape.loads)
            load_scattered(shape, part, (const uint32_t *)offsets, enabled, slots);
        else
            store_scattered(shape, part, (const uint32_t *)offsets, enabled, slots);
    }
}

/* ---- The handlers ---- */

AVX2 LANE_INLINE bool access_octets(struct emu_thread *thread, const struct message *message,
                                    struct shape shape, unsigned count, uint32_t enabled)
{
    const void *payload = register_at(&thread->registers, message->addresses);
    bool is_long = shape.address_size == 8;
    uint32_t reach = reach_of(message);
    struct window window;
    if (!open_window(thread, message, is_long ? BASE_GLOBAL : message->base,
                     address_of(message, is_long, payload, __builtin_ctz(enabled)), reach, &window))
        return false;
    uint64_t room = window.region.size - reach;
    uint32_t limit = is_long ? INT32_MAX : ~(uint32_t)window.region.address & INT32_MAX;
    /* An array of vectors is quicker to transpose. */
    bool is_array = message->components > 1 && address_of(message, is_long, payload, 1) ==
                                                   address_of(message, is_long, payload, 0) + reach;
    octet offsets[EMU_MAX_LANES / OCTET], highest;
    if (is_watched(thread, message, &window) || is_array ||
        !find_offsets(message, shape, payload, window.region.address, room < limit ? room : limit,
                      count, enabled, offsets, &highest))
        return (is_long ? emu_access_by_pointers : emu_access_by_offsets)(thread, message, count,
                                                                          enabled);
    if (!shape.loads && window.space != EMU_SPACE_GLOBAL) {
        uint32_t end = 0;
        EACH_LANE_SERIALLY(OCTET, end = highest[i] > end ? highest[i] : end);
        note_write(thread, &window, (uint64_t)end + reach);
    }
    uint8_t *slots = register_at(&thread->registers, shape.loads ? message->result : message->data);
    for (unsigned i = 0; i < count / OCTET; i++, slots += OCTET * message->slot_size) {
        uint32_t lanes = enabled >> OCTET * i & WHOLE_OCTET;
        if (lanes)
            move_octet(message, shape, window.region.bytes, &offsets[i], lanes, slots);
    }
    return true;
}

#define HANDLER(name, ...)                                                                         \
    AVX2 static bool name(struct emu_thread *thread, const struct message *message,                \
                          unsigned count, uint32_t enabled)                                        \
    {                                                                                              \
        return access_octets(thread, message, (struct shape){__VA_ARGS__}, count, enabled);        \
    }
#define HANDLERS(size)                                                                             \
    HANDLER(store_##size##_by_offsets, 4, size, false)                                             \
    HANDLER(load_##size##_by_offsets, 4, size, true)                                               \
    HANDLER(store_##size##_by_pointers, 8, size, false)                                            \
    HANDLER(load_##size##_by_pointers, 8, size, true)                                              \
    static direct_access *const of_##size[2][2] = {                                                \
        {store_##size##_by_offsets, load_##size##_by_offsets},                                     \
        {store_##size##_by_pointers, load_##size##_by_pointers}};

HANDLERS(1)
HANDLERS(2)
HANDLERS(4)
HANDLERS(8)

direct_access *emu_avx2_access(const struct message *message, unsigned count)
{
    static direct_access *const(*const by_size[])[2] = {of_1, of_2, of_4, of_8};
    unsigned size = message->element_size;
    /* Where the vectors of a store overlap, each component must be done for all channels first. */
    bool is_plain = message->action == MESSAGE_LOAD ||
                    (message->action == MESSAGE_STORE && message->components == 1);
    if (!x86_is_supported() || count % OCTET != 0 || !is_plain || !message->address_size ||
        size > 8 || size & (size - 1) || message->slot_size != (size == 8 ? 8 : 4))
        return NULL;
    return by_size[__builtin_ctz(size)][message->address_size == 8]
                  [message->action == MESSAGE_LOAD];
}
#else
direct_access *emu_avx2_access(const struct message *message, unsigned count)
{
    (void)message;
    (void)count;
    return NULL;
}
#endif
