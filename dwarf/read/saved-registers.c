/* Each entry of the .dbg lists all that is saved so far, in the order that the code had before it
 * was scheduled. So only an entry's difference from the one before it happens at its offset. */
#include "dwarf/read/saved-registers.h"

#include "dwarf/read/frame-scan.h"

struct reader {
    uint32_t grf_size;
    bool is_scaled;
};

static bool leaves_frame(const struct dbg_saves *saves, uint32_t frame_size)
{
    FOR_EACH (save, saves)
        FOR_EACH (bytes, save)
            if (bytes->place.kind == DBG_MEMORY && (uint32_t)bytes->place.offset >= frame_size)
                return true;
    return false;
}

/* IGC 1.0.12504 multiplies the offset of each block of consecutive saved registers by half their
 * size. */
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
    /* Such a block begins at a whole register, and is shorter than the scaled size of one. */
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
    FOR_EACH (save, saves) {
        uint32_t offset = start + save->offset;
        bool is_listed[GRF_LIMIT] = {0};
        FOR_EACH (bytes, save) {
            struct saved_register copy = describe(reader, bytes, offset);
            if (copy.reg >= GRF_LIMIT)
                continue;
            is_listed[copy.reg] = true;
            if (open[copy.reg])
                continue;
            if (!ARRAY_APPEND(NULL, saved, copy))
                return false;
            open[copy.reg] = saved->count;
        }
        for (size_t reg = 0; reg < GRF_LIMIT; reg++) {
            if (open[reg] && !is_listed[reg]) {
                saved->items[open[reg] - 1].range.end = offset;
                open[reg] = 0;
            }
        }
    }
    return true;
}

static int compare_begin(const void *left, const void *right)
{
    const struct saved_register *a = left, *b = right;
    int order = COMPARE(a->range.begin, b->range.begin);
    return order ? order : COMPARE(a->reg, b->reg);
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
    ARRAY_SORT(by_callees, compare_begin);
    ARRAY_SORT(by_callers, compare_begin);
    return true;
}

const struct saved_register *saved_registers_find(const struct saved_registers *saved, uint32_t reg,
                                                  uint32_t offset)
{
    for (size_t i = 0; i < saved->count && saved->items[i].range.begin <= offset; i++) {
        const struct saved_register *copy = &saved->items[i];
        if (copy->reg == reg && copy->is_known && offset < copy->range.end &&
            copy->range.end != UINT32_MAX)
            return copy;
    }
    return NULL;
}

uint32_t saved_registers_next_change(const struct saved_registers *saved, uint32_t offset)
{
    uint32_t next = UINT32_MAX;
    for (size_t i = 0; i < saved->count && saved->items[i].range.begin < next; i++) {
        struct model_range range = saved->items[i].range;
        uint32_t change = range.begin > offset ? range.begin : range.end;
        if (change > offset && change < next)
            next = change;
    }
    return next;
}
