/* FNV-1a, 64 bits. It tells contents apart; it is no defence against a chosen collision. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include <stdint.h>
#include <string.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

/* With its NUL, so that texts in a row stay apart. Null counts as empty. */
static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    return text ? hash_bytes(hash, text, strlen(text) + 1) : hash_bytes(hash, "", 1);
}

static inline uint64_t hash_number(uint64_t hash, uint64_t number)
{
    return hash_bytes(hash, &number, sizeof number);
}

/* Another hash, several times as fast, for a table in memory. Its upper bits are the best. */
static inline uint64_t hash_quickly(const char *bytes, size_t size)
{
    uint64_t hash = size, word;
    for (; size >= sizeof word; size -= sizeof word) {
        memcpy(&word, bytes + size - sizeof word, sizeof word);
        hash = ((hash >> 32 | hash << 32) ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return hash_bytes(hash, bytes, size);
}

#endif
