#include "igc-dump/dump-copies.h"

#include "base/hash.h"

static bool is_dumped(const struct dump_variant *variant)
{
    return variant->simd_width && variant->status == DUMP_SHIPPED;
}

/* A hash of the name and the code; 0 if there is no code. */
static uint64_t fingerprint(const struct dump_variant *variant)
{
    SCOPED(buffer) code = {0};
    struct error ignored;
    if (!dump_read_code(variant, &code, &ignored) || !code.size)
        return 0;
    return hash_text(hash_bytes(HASH_START, code.data, code.size), variant->name);
}

static int compare_hashes(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

void dump_mark_copies(struct dump_tree *tree, bool keeps_them)
{
    struct dump_variant **kernels = tree->kernels.items;
    size_t dumped = 0, loose = 0, kept = 0;
    for (size_t i = 0; i < tree->kernels.count; i++) {
        dumped += is_dumped(kernels[i]);
        loose += kernels[i]->files[DUMP_DAT].size && !kernels[i]->simd_width;
    }
    uint64_t *hashes = dumped && loose ? arena_alloc(&tree->arena, dumped, sizeof *hashes) : NULL;
    if (!hashes)
        return;
    for (size_t i = 0, next = 0; i < tree->kernels.count; i++)
        if (is_dumped(kernels[i]))
            hashes[next++] = fingerprint(kernels[i]);
    qsort(hashes, dumped, sizeof *hashes, compare_hashes);
    for (size_t i = 0; i < tree->kernels.count; i++) {
        struct dump_variant *variant = kernels[i];
        uint64_t hash =
            variant->files[DUMP_DAT].size && !variant->simd_width ? fingerprint(variant) : 0;
        if (hash && bsearch(&hash, hashes, dumped, sizeof *hashes, compare_hashes))
            variant->status = DUMP_COPY;
        if (keeps_them || variant->status != DUMP_COPY)
            kernels[kept++] = variant;
    }
    tree->kernels.count = kept;
}
