/* Each entry of the .dbg lists all that is saved so far, in the order that the code had before it
 * was scheduled. So only an entry's difference from the one before it happens at its offset. */
#include "dwarf/read/saved-registers.h"

#include <stdlib.h>

#include "dwarf/read/frame-scan.h"

struct reader {
    uint32_t grf_size;
    bool is_scaled;
};

static bool leaves_frame(const struct dbg_saves *saves, uint32_t frame_size)
{
    for (size_t i = 0; i < saves->count; i++)
        for (size_t j = 0; j < saves->items[i].count; j++) {
            const struct dbg_place *place = &saves->items[i].items[j].place;
            if (place->kind == DBG_MEMORY && (uint32_t)place->offset >= frame_size)
                return true;
        }
    return false;
}

/* IGC 1.0.12504 multiplies the offset of each run of saved registers by half their size. */
static bool is_scaled(const struct dbg_file *dbg)
{
    for (size_t i = 0; i < dbg->object_count; i++) {
        const struct dbg_object *object = &dbg->objects[i];
        if (object->frame_size && (leaves_frame(&object->callee_saves, object->frame_size) ||
                                   leaves_frame(&object->caller_saves, object->frame_size)))
            return true;
    }
    return false;
}

static struct saved_register describe(const struct reader *reader,
                                      const struct dbg_saved_bytes *bytes, uint32_t begin)
{
    /* A run begins at a whole register, and is shorter than the scaled size of one. */
    uint32_t size = reader->grf_size, scaled_size = size * size / 2, offset = bytes->place.offset;
    return (struct saved_register){
        .range = {begin, UINT32_MAX},
        .reg = bytes->register_offset / size,
        .is_known = bytes->register_offset % size == 0 && bytes->size == size &&
                    bytes->place.kind == DBG_MEMORY && !bytes->place.is_absolute,
        .offset = reader->is_scaled ? offset / scaled_size * size + offset % scaled_size : offset};
}

static bool read_saves(const struct reader *reader, const struct dbg_saves *saves, uint32_t start,
                       struct saved_registers *saved)
{
    /* For each register, its open entry in `saved`, counted from 1. */
    size_t open[GRF_LIMIT] = {0};
    for (size_t i = 0; i < saves->count; i++) {
        uint32_t offset = start + saves->items[i].offset;
        bool is_listed[GRF_LIMIT] = {0};
        for (size_t j = 0; j < saves->items[i].count; j++) {
            struct saved_register copy = describe(reader, &saves->items[i].items[j], offset);
            if (copy.reg >= GRF_LIMIT)
                continue;
            is_listed[copy.reg] = true;
            if (open[copy.reg])
                continue;
            struct saved_register *slot = ARRAY_PUSH(NULL, &saved->all);
            if (!slot)
                return false;
            *slot = copy;
            open[copy.reg] = saved->all.count;
        }
        for (size_t reg = 0; reg < GRF_LIMIT; reg++) {
            if (open[reg] && !is_listed[reg]) {
                saved->all.items[open[reg] - 1].range.end = offset;
                open[reg] = 0;
            }
        }
    }
    return true;
}

static int compare_begin(const void *left, const void *right)
{
    const struct saved_register *a = left, *b = right;
    if (a->range.begin != b->range.begin)
        return a->range.begin > b->range.begin ? 1 : -1;
    return (a->reg > b->reg) - (a->reg < b->reg);
}

static void sort(struct saved_registers *saved)
{
    if (saved->all.count)
        qsort(saved->all.items, saved->all.count, sizeof *saved->all.items, compare_begin);
}

bool saved_registers_read(const struct dbg_file *dbg, uint32_t grf_size,
                          struct saved_registers *by_callees, struct saved_registers *by_callers)
{
    const struct reader reader = {grf_size, is_scaled(dbg)};
    for (size_t i = 0; i < dbg->object_count; i++) {
        const struct dbg_object *object = &dbg->objects[i];
        if (!read_saves(&reader, &object->callee_saves, object->start, by_callees) ||
            !read_saves(&reader, &object->caller_saves, object->start, by_callers))
            return false;
    }
    sort(by_callees);
    sort(by_callers);
    return true;
}

const struct saved_register *saved_registers_find(const struct saved_registers *saved, uint32_t reg,
                                                  uint32_t offset)
{
    for (size_t i = 0; i < saved->all.count && saved->all.items[i].range.begin <= offset; i++) {
        const struct saved_register *copy = &saved->all.items[i];
        if (copy->reg == reg && copy->is_known && offset < copy->range.end &&
            copy->range.end != UINT32_MAX)
            return copy;
    }
    return NULL;
}

uint32_t saved_registers_next_change(const struct saved_registers *saved, uint32_t offset)
{
    uint32_t next = UINT32_MAX;
    for (size_t i = 0; i < saved->all.count && saved->all.items[i].range.begin < next; i++) {
        struct model_range range = saved->all.items[i].range;
        uint32_t change = range.begin > offset ? range.begin : range.end;
        if (change > offset && change < next)
            next = change;
    }
    return next;
}
