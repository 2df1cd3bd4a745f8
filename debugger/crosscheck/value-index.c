#include "debugger/crosscheck/value-index.h"

#include <math.h>
#include <stdlib.h>

#include "debugger/crosscheck/numbers.h"

/* The whole, three low parts, the upper half, and three steps of a float. */
#define KEY_LIMIT 8
#define FLOAT_SIZE_MARK 16

struct value_entry {
    uint64_t key;
    uint32_t tag;
};

static uint64_t mix(uint64_t bits)
{
    bits = (bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return bits ^ bits >> 32;
}

static uint64_t key_of(uint64_t place, unsigned size, uint64_t bits)
{
    return mix(mix(mix(place) + size) ^ bits);
}

/* How many of a float's low bits lie within the tolerance. */
static int uncertain_bits(const struct value_index *index, enum isa_type type)
{
    int fraction = type == TYPE_DF ? 52 : type == TYPE_F ? 23 : type == TYPE_BF ? 7 : 10;
    double tolerance = tolerance_for(index->tolerance, type);
    return tolerance > 0 ? (int)fmin(ilogb(tolerance) + fraction, fraction) : -1;
}

/* A float is filed under its upper bits, and looked for under their neighbours too. */
static size_t list_keys(const struct value_index *index, struct sighting value, bool has_parts,
                        int reach, uint64_t keys[KEY_LIMIT])
{
    size_t count = 0;
    keys[count++] = key_of(value.place, value.size, low_bytes(value.bits, value.size));
    for (unsigned size = 1; has_parts && size < value.size; size *= 2)
        keys[count++] = key_of(value.place, size, low_bytes(value.bits, size));
    if (has_parts && value.size == 8)
        keys[count++] = key_of(value.place, 4, value.bits >> 32);
    int shift = type_is_float(value.type) ? uncertain_bits(index, value.type) : -1;
    for (int step = -reach; shift >= 0 && step <= reach; step++)
        keys[count++] = key_of(value.place, value.size + FLOAT_SIZE_MARK,
                               (value.bits >> shift) + (uint64_t)step);
    return count;
}

static struct value_entry *slot_of(struct value_entry *entries, size_t capacity, uint64_t key)
{
    size_t at = key & (capacity - 1);
    while (entries[at].tag && entries[at].key != key)
        at = (at + 1) & (capacity - 1);
    return &entries[at];
}

static bool grow(struct value_index *index)
{
    size_t capacity = index->capacity ? 2 * index->capacity : 1024;
    struct value_entry *entries = calloc(capacity, sizeof *entries);
    if (!entries)
        return false;
    for (size_t i = 0; i < index->capacity; i++)
        if (index->entries[i].tag)
            *slot_of(entries, capacity, index->entries[i].key) = index->entries[i];
    free(index->entries);
    index->entries = entries;
    index->capacity = capacity;
    return true;
}

void value_index_add(struct value_index *index, struct sighting value, bool has_parts, uint32_t tag)
{
    uint64_t keys[KEY_LIMIT];
    index->failed = index->failed || (2 * index->count >= index->capacity && !grow(index));
    size_t count = index->failed ? 0 : list_keys(index, value, has_parts, 0, keys);
    for (size_t i = 0; i < count; i++) {
        struct value_entry *entry = slot_of(index->entries, index->capacity, keys[i]);
        index->count += !entry->tag;
        if (!entry->tag)
            *entry = (struct value_entry){keys[i], tag};
    }
}

uint32_t value_index_find(const struct value_index *index, struct sighting value, bool has_parts)
{
    uint64_t keys[KEY_LIMIT];
    size_t count = index->count ? list_keys(index, value, has_parts, 1, keys) : 0;
    uint32_t tag = 0;
    for (size_t i = 0; i < count && !tag; i++)
        tag = slot_of(index->entries, index->capacity, keys[i])->tag;
    return tag;
}

void value_index_deinit(struct value_index *index)
{
    free(index->entries);
}
