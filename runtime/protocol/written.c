#include "runtime/protocol/written.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#define WORD_BITS 64

size_t written_size_of_bits(uint64_t size)
{
    return sizeof(struct written_bits) + howmany(size, WORD_BITS) * sizeof(uint64_t);
}

bool written_map(struct written *written, int file, struct error *error)
{
    size_t size = written_size_of_bits(written->size);
    struct stat status;
    if (fstat(file, &status) != 0 || (size_t)status.st_size != size)
        return error_set(error, "the record of written bytes is missing or has the wrong size");
    void *bits = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file, 0);
    if (bits == MAP_FAILED)
        return error_errno(error, "cannot map the record of written bytes");
    written->bits = bits;
    return true;
}

void written_unmap(const struct written *written)
{
    munmap(written->bits, written_size_of_bits(written->size));
}

/* The bits of the word that has `begin`, from there up to `end`. */
static uint64_t mask_of(uint64_t begin, uint64_t end)
{
    return UINT64_MAX >> (WORD_BITS - MIN(end - begin, WORD_BITS)) << begin % WORD_BITS;
}

static uint64_t next_word(uint64_t offset)
{
    return (offset / WORD_BITS + 1) * WORD_BITS;
}

static void extend_prefix(struct written_bits *bits, uint64_t end)
{
    uint64_t known = bits->prefix;
    while (known < end && !atomic_compare_exchange_weak(&bits->prefix, &known, end))
        continue;
}

void written_add(const struct written *written, uint64_t address, uint64_t size)
{
    struct written_bits *bits = written->bits;
    uint64_t begin = address - written->address, end = MIN(begin + size, written->size);
    if (begin <= bits->prefix) {
        extend_prefix(bits, end);
        return;
    }
    for (; begin < end; begin = next_word(begin))
        if (mask_of(begin, end) & ~bits->words[begin / WORD_BITS])
            atomic_fetch_or(&bits->words[begin / WORD_BITS], mask_of(begin, end));
}

/* The offset of the first byte from `begin` on that is not written; `end` if all up to it are. */
static uint64_t find_unwritten(const struct written_bits *bits, uint64_t begin, uint64_t end)
{
    uint64_t prefix = bits->prefix;
    for (begin = MAX(begin, prefix); begin < end; begin = next_word(begin)) {
        uint64_t missing = mask_of(begin, end) & ~bits->words[begin / WORD_BITS];
        if (missing)
            return begin - begin % WORD_BITS + __builtin_ctzll(missing);
    }
    return end;
}

bool written_has_all(const struct written *written, uint64_t address, uint64_t size)
{
    uint64_t begin = address - written->address, end = MIN(begin + size, written->size);
    return find_unwritten(written->bits, begin, end) == end;
}

bool written_is_whole(const struct written *written)
{
    uint64_t end = find_unwritten(written->bits, 0, written->size);
    extend_prefix(written->bits, end);
    return end == written->size;
}
