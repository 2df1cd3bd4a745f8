/* Items are paired in rounds, each of which asks for less in common than the one before. */
#include "inspect/compare/build.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/hash.h"
#include "igc-dump/symbol-name.h"
#include "inspect/compare/word-list.h"

enum {
    NAME = 1 << TRAIT_NAME,
    SIGNATURE = 1 << TRAIT_SIGNATURE,
    DEVICE = 1 << TRAIT_DEVICE,
    FOLDER = 1 << TRAIT_FOLDER,
    SOURCE = 1 << TRAIT_SOURCE,
    OPTIONS = 1 << TRAIT_OPTIONS,
    CODE = 1 << TRAIT_CODE,
};

static const unsigned rounds[] = {
    SIGNATURE | DEVICE | FOLDER | SOURCE | OPTIONS | CODE,
    SIGNATURE | DEVICE | OPTIONS | CODE,
    SIGNATURE | DEVICE | FOLDER | SOURCE | OPTIONS,
    SIGNATURE | DEVICE | SOURCE | OPTIONS,
    SIGNATURE | DEVICE | CODE,
    SIGNATURE | DEVICE | FOLDER,
    SIGNATURE | DEVICE | SOURCE,
    SIGNATURE | DEVICE,
    SIGNATURE | SOURCE | OPTIONS,
    SIGNATURE | FOLDER,
    SIGNATURE,
    NAME | DEVICE,
    NAME,
};

struct keyed {
    uint64_t key;
    struct build_item *item;
};

struct keys {
    struct keyed *items;
    size_t count;
};

static struct build_item *add_item(struct build *build, enum item_kind kind, const char *symbol,
                                   const char *device)
{
    struct build_item *item = ARRAY_PUSH(NULL, &build->items);
    build->arena.failed |= !item;
    if (!item)
        return NULL;
    *item = (struct build_item){.kind = kind, .symbol = symbol, .device = device, .folder = ""};
    SCOPED(arena) scratch = {0};
    item->traits[TRAIT_NAME] = hash_text(HASH_START, symbol_source_name(&scratch, symbol));
    item->traits[TRAIT_SIGNATURE] = hash_text(HASH_START, symbol);
    item->traits[TRAIT_DEVICE] = hash_text(HASH_START, device);
    return item;
}

void build_add_variant(struct build *build, struct dump_variant *variant,
                       const struct summary *summary, const char *folder, const struct buffer *code)
{
    struct build_item *item = add_item(build, ITEM_KERNEL, variant->name, summary->device.name);
    if (!item)
        return;
    item->variant = variant;
    item->summary = summary;
    item->folder = folder;
    item->traits[TRAIT_SIGNATURE] = hash_text(HASH_START, summary->signature);
    item->traits[TRAIT_FOLDER] = hash_text(HASH_START, folder);
    if (summary->source)
        item->traits[TRAIT_SOURCE] = hash_text(HASH_START, file_base_name(summary->source));
    if (code->size)
        item->traits[TRAIT_CODE] = hash_bytes(HASH_START, code->data, code->size);
    SCOPED(arena) scratch = {0};
    struct word_list options = word_list_of_options(summary->options, &scratch);
    for (size_t i = 0; i < options.count; i++)
        item->traits[TRAIT_OPTIONS] += hash_text(HASH_START, options.items[i]);
}

static void add_offloaded(struct build *build, struct offload_part from, const char *folder)
{
    static const enum item_kind kinds[] = {
        [PART_KERNEL] = ITEM_KERNEL, [PART_FUNCTION] = ITEM_FUNCTION, [PART_DATA] = ITEM_DATA};
    const struct offload_entry *entry = from.entry;
    struct build_item *item =
        from.part ? add_item(build, kinds[from.part->kind], from.part->symbol, entry->target)
                  : add_item(build, ITEM_UNREAD, entry->unread, entry->target);
    if (!item)
        return;
    item->offloaded = from;
    item->folder = folder;
    item->traits[TRAIT_FOLDER] = hash_text(HASH_START, folder);
    item->traits[TRAIT_OPTIONS] = hash_text(HASH_START, from.file->options);
    item->traits[TRAIT_CODE] =
        from.part ? from.part->symbolic_digest
                  : hash_bytes(HASH_START, entry->contents.bytes, entry->contents.size);
}

void build_add_offload(struct build *build, const struct offload *offload, const char *folder,
                       const char *kernel)
{
    FOR_EACH (entry, &offload->entries) {
        if (entry->unread && !kernel)
            add_offloaded(build, (struct offload_part){offload, entry, NULL}, folder);
        FOR_EACH (part, &entry->object.parts)
            if (symbol_is_named(part->symbol, kernel))
                add_offloaded(build, (struct offload_part){offload, entry, part}, folder);
    }
}

void build_deinit(struct build *build)
{
    free(build->items.items);
    arena_deinit(&build->arena);
}

static int compare_keys(const void *left, const void *right)
{
    uint64_t a = ((const struct keyed *)left)->key, b = ((const struct keyed *)right)->key;
    return COMPARE(a, b);
}

static int compare_keyed(const void *left, const void *right)
{
    const struct build_item *a = ((const struct keyed *)left)->item;
    const struct build_item *b = ((const struct keyed *)right)->item;
    int order = compare_keys(left, right);
    return order ? order : COMPARE(a, b);
}

/* `skips_offloaded` leaves out what came from bundles. */
static void sort_unpaired(const struct build *build, unsigned traits, bool skips_offloaded,
                          struct keys *keys)
{
    keys->count = 0;
    FOR_EACH (item, &build->items) {
        if (item->partner || (skips_offloaded && !item->variant))
            continue;
        uint64_t key = traits == DEVICE ? HASH_START : hash_number(HASH_START, item->kind);
        /* Code of two vendors is never paired. */
        key = hash_number(key, item->variant ? VENDOR_COUNT : item->offloaded.entry->object.vendor);
        for (size_t j = 0; j < TRAIT_COUNT; j++)
            if (traits >> j & 1)
                key = hash_number(key, item->traits[j]);
        keys->items[keys->count++] = (struct keyed){key, item};
    }
    qsort(keys->items, keys->count, sizeof *keys->items, compare_keyed);
}

static bool is_unique(const struct keys *keys, size_t index)
{
    uint64_t key = keys->items[index].key;
    return (index == 0 || keys->items[index - 1].key != key) &&
           (index + 1 == keys->count || keys->items[index + 1].key != key);
}

/* A template's instances share a name, so a name alone pairs only where there is no choice. */
static void pair_equal(const struct keys keys[2], bool must_be_unique)
{
    for (size_t i = 0, j = 0; i < keys[0].count && j < keys[1].count;) {
        struct keyed a = keys[0].items[i], b = keys[1].items[j];
        if (a.key == b.key &&
            (!must_be_unique || (is_unique(&keys[0], i) && is_unique(&keys[1], j)))) {
            a.item->partner = b.item;
            b.item->partner = a.item;
        }
        i += a.key <= b.key;
        j += b.key <= a.key;
    }
}

/* Yields whether the builds share a device. */
static bool mark_lone_devices(const struct keys keys[2])
{
    bool shares = false;
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < keys[side].count; i++) {
            const struct keyed *keyed = &keys[side].items[i];
            keyed->item->has_lone_device =
                !bsearch(keyed, keys[!side].items, keys[!side].count, sizeof *keyed, compare_keys);
            shares |= !keyed->item->has_lone_device;
        }
    }
    return shares;
}

void build_pair(struct build builds[2])
{
    struct keys keys[2];
    for (int side = 0; side < 2; side++) {
        struct build *build = &builds[side];
        if (!(keys[side].items =
                  arena_alloc(&build->arena, build->items.count, sizeof(struct keyed))))
            return;
        sort_unpaired(build, NAME, false, &keys[side]);
        for (size_t i = 0; i < keys[side].count; i++)
            keys[side].items[i].item->has_namesake = !is_unique(&keys[side], i);
        sort_unpaired(build, DEVICE, false, &keys[side]);
    }
    /* A library that drops one target and adds another has not turned one into the other. */
    bool shares_device = mark_lone_devices(keys);
    for (size_t i = 0; i < COUNT_OF(rounds); i++) {
        for (int side = 0; side < 2; side++)
            sort_unpaired(&builds[side], rounds[i], shares_device && !(rounds[i] & DEVICE),
                          &keys[side]);
        pair_equal(keys, !(rounds[i] & SIGNATURE));
    }
}
