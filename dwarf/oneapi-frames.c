/* The CFA of a stack call is where its copy of the frame descriptor lies in scratch. A subroutine
 * has no stack, and takes the stack pointer only so that frames stay in order. */
#include "dwarf/oneapi-frames.h"

#include <dwarf.h>
#include <stdlib.h>

#include "dwarf/frame-scan.h"
#include "dwarf/oneapi-dialect.h"

enum {
    STACK_POINTER = offsetof(struct frame_descriptor, stack_pointer),
    FRAME_POINTER = offsetof(struct frame_descriptor, frame_pointer),
};

static const struct dbg_object *object_at(const struct dbg_file *dbg, uint32_t offset)
{
    const struct dbg_object *found = NULL;
    for (size_t i = 0; dbg && i < dbg->object_count; i++)
        if (dbg->objects[i].start <= offset && (!found || dbg->objects[i].start > found->start))
            found = &dbg->objects[i];
    return found;
}

static void examine_function(struct oneapi_frames *frames, struct oneapi_frame *frame)
{
    uint32_t begin = frame->range.begin, grf_size = frames->model->grf_size;
    struct frame_scan scan = {0};
    frame_scan_code(&scan, frames->code + begin, frame->range.end - begin);
    if (scan.outcome != SCAN_RETURNS)
        return;
    uint32_t restored = scan.last_write[scan.link];
    frame->link = scan.link;
    frame->link_offset = frame_scan_link_offset(&scan, grf_size);
    if (scan.frame_begin && scan.link_part == 0 && restored > scan.frame_begin) {
        frame->kind = FRAME_STACK;
        frame->body = (struct model_range){begin + scan.frame_begin, begin + restored};
        frames->descriptor = scan.link;
        return;
    }
    /* A link that the subroutine writes has been spilled, unless it only shares its register. */
    bool is_spilled = restored && scan.link_part == 0;
    if (!is_spilled && !scan.frame_begin && (grf_size || scan.link_part == 0))
        frame->kind = FRAME_SUBROUTINE;
}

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
static bool has_scaled_saves(const struct dbg_file *dbg)
{
    for (size_t i = 0; dbg && i < dbg->object_count; i++) {
        const struct dbg_object *object = &dbg->objects[i];
        if (object->frame_size && (leaves_frame(&object->callee_saves, object->frame_size) ||
                                   leaves_frame(&object->caller_saves, object->frame_size)))
            return true;
    }
    return false;
}

bool oneapi_frames_init(struct oneapi_frames *frames, const struct model *model,
                        const uint8_t *code, const struct dbg_file *dbg)
{
    *frames = (struct oneapi_frames){.model = model,
                                     .code = code,
                                     .all = calloc(model->function_count, sizeof *frames->all),
                                     .has_scaled_saves = has_scaled_saves(dbg)};
    for (size_t i = 0; frames->all && i < model->function_count; i++) {
        struct oneapi_frame *frame = &frames->all[i];
        frame->range = model->functions[i]->ranges[0];
        frame->object = model->grf_size ? object_at(dbg, frame->range.begin) : NULL;
        if (code && frame->range.end <= model->code_size)
            examine_function(frames, frame);
    }
    return frames->all;
}

void oneapi_frames_deinit(struct oneapi_frames *frames)
{
    free(frames->all);
}

const struct dbg_save *oneapi_frames_caller_saves(const struct oneapi_frames *frames,
                                                  uint32_t offset, uint32_t *end)
{
    const struct dbg_object *object = NULL;
    for (size_t i = 0; frames->descriptor && i < frames->model->function_count; i++)
        if (frames->all[i].range.begin <= offset)
            object = frames->all[i].object;
    const struct dbg_save *current = NULL;
    for (size_t i = 0; object && i < object->caller_saves.count; i++) {
        const struct dbg_save *save = &object->caller_saves.items[i];
        uint64_t begin = (uint64_t)object->start + save->offset;
        if (begin <= offset && (!current || save->offset >= current->offset))
            current = save;
        else if (begin > offset && begin < *end)
            *end = begin;
    }
    return current;
}

static bool is_whole_register(const struct oneapi_frames *frames,
                              const struct dbg_saved_bytes *saved)
{
    uint32_t grf_size = frames->model->grf_size;
    return saved->register_offset % grf_size == 0 && saved->size == grf_size &&
           saved->place.kind == DBG_MEMORY && !saved->place.is_absolute;
}

static const struct dbg_saved_bytes *find_register(const struct oneapi_frames *frames,
                                                   const struct dbg_save *save, uint32_t reg)
{
    for (size_t i = 0; save && i < save->count; i++)
        if (save->items[i].register_offset / frames->model->grf_size == reg)
            return &save->items[i];
    return NULL;
}

bool oneapi_frames_find_saved(const struct oneapi_frames *frames, const struct dbg_save *save,
                              uint32_t reg, uint32_t *offset)
{
    /* A run begins at a whole register, and is shorter than the scaled size of one. */
    uint32_t grf_size = frames->model->grf_size, scaled_size = grf_size * grf_size / 2;
    const struct dbg_saved_bytes *saved = find_register(frames, save, reg);
    if (!saved || !is_whole_register(frames, saved))
        return false;
    *offset = saved->place.offset;
    if (frames->has_scaled_saves)
        *offset = *offset / scaled_size * grf_size + *offset % scaled_size;
    return true;
}

static void put(struct buffer *out, uint8_t byte)
{
    buffer_uint(out, byte, 1);
}

/* An operation and its unsigned operand. */
static void put_with(struct buffer *out, uint8_t operation, uint64_t operand)
{
    put(out, operation);
    buffer_uleb(out, operand);
}

void oneapi_put_register_bytes(struct buffer *expression, uint32_t reg, uint32_t offset,
                               uint32_t size)
{
    put_with(expression, DW_OP_constu, ONEAPI_REGISTER_GRF + reg);
    put_with(expression, DW_OP_constu, 8 * (uint64_t)offset);
    put(expression, ONEAPI_OP_REGISTER_BITS);
    put(expression, 8 * size);
}

void oneapi_put_stack_address(struct buffer *expression, const struct oneapi_frames *frames,
                              uint32_t field)
{
    put_with(expression, DW_OP_breg0 + ONEAPI_REGISTER_SCRATCH_BASE, 0);
    oneapi_put_register_bytes(expression, frames->descriptor, field, sizeof(uint32_t));
    put(expression, DW_OP_plus);
}

/* An expression in a rule follows its size, which here always fits one byte. */
static size_t open_expression(struct buffer *out)
{
    put(out, 0);
    return out->size;
}

static void close_expression(struct buffer *out, size_t start)
{
    buffer_patch(out, start - 1, out->size - start, 1);
}

static void put_cfa(struct buffer *out, const struct oneapi_frames *frames, bool has_stack,
                    uint32_t field)
{
    put(out, DW_CFA_def_cfa_expression);
    size_t start = open_expression(out);
    if (has_stack)
        oneapi_put_stack_address(out, frames, field);
    else
        put(out, DW_OP_lit0);
    close_expression(out, start);
}

static void put_return_in_link(struct buffer *out, const struct oneapi_frame *frame)
{
    put_with(out, DW_CFA_val_expression, ONEAPI_REGISTER_IP);
    size_t start = open_expression(out);
    oneapi_put_register_bytes(out, frame->link, frame->link_offset, sizeof(uint32_t));
    close_expression(out, start);
}

static void put_saved(struct buffer *out, uint32_t column, uint32_t offset)
{
    put_with(out, DW_CFA_offset_extended, column);
    buffer_uleb(out, offset);
}

static void advance(struct buffer *out, uint32_t *at, uint32_t offset)
{
    put(out, DW_CFA_advance_loc4);
    buffer_uint(out, offset - *at, 4);
    *at = offset;
}

/* The rules for the registers that differ between two sets of saves. */
static void put_callee_saves(struct buffer *out, const struct oneapi_frames *frames,
                             const struct dbg_save *before, const struct dbg_save *now)
{
    for (uint32_t reg = 0, offset; reg < frames->descriptor; reg++) {
        bool was_saved = find_register(frames, before, reg);
        if (was_saved == (find_register(frames, now, reg) != NULL))
            continue;
        if (oneapi_frames_find_saved(frames, now, reg, &offset))
            put_saved(out, ONEAPI_REGISTER_GRF + reg, offset);
        else
            put_with(out, was_saved ? DW_CFA_same_value : DW_CFA_undefined,
                     ONEAPI_REGISTER_GRF + reg);
    }
}

static void put_stack_rules(struct buffer *out, const struct oneapi_frames *frames,
                            const struct oneapi_frame *frame)
{
    uint32_t first_kept = frame->object ? frame_scan_first_kept(frame->link) : frame->link;
    for (uint32_t reg = 1; reg < first_kept; reg++)
        put_with(out, DW_CFA_undefined, ONEAPI_REGISTER_GRF + reg);

    uint32_t at = frame->range.begin;
    advance(out, &at, frame->body.begin);
    put_cfa(out, frames, true, FRAME_POINTER);
    put_saved(out, ONEAPI_REGISTER_IP, offsetof(struct frame_descriptor, return_ip));
    put_saved(out, ONEAPI_REGISTER_GRF + frame->link, 0);

    const struct dbg_save *before = NULL;
    bool is_in_body = true;
    for (size_t i = 0, count = frame->object ? frame->object->callee_saves.count : 0; i <= count;
         i++) {
        const struct dbg_save *save = i < count ? &frame->object->callee_saves.items[i] : NULL;
        uint64_t offset = save ? (uint64_t)frame->object->start + save->offset : UINT64_MAX;
        if (is_in_body && offset >= frame->body.end) {
            advance(out, &at, frame->body.end);
            put_cfa(out, frames, true, STACK_POINTER);
            is_in_body = false;
        }
        if (offset >= frame->range.end)
            break;
        advance(out, &at, offset > at ? offset : at);
        put_callee_saves(out, frames, before, save);
        before = save;
    }
}

static void put_rules(struct buffer *out, const struct oneapi_frames *frames,
                      const struct oneapi_frame *frame)
{
    put_cfa(out, frames, frame->kind != FRAME_OUTERMOST && frames->descriptor, STACK_POINTER);
    if (frame->kind == FRAME_OUTERMOST)
        put_with(out, DW_CFA_undefined, ONEAPI_REGISTER_IP);
    else
        put_return_in_link(out, frame);
    if (frame->kind == FRAME_STACK)
        put_stack_rules(out, frames, frame);
}

/* `id` is where an entry's CIE is, or all ones in the CIE. */
static size_t open_entry(struct buffer *section, uint32_t id)
{
    buffer_uint(section, 0, 4);
    buffer_uint(section, id, 4);
    return section->size - 4;
}

static void close_entry(struct buffer *section, size_t start)
{
    buffer_extend(section, -section->size % 8);
    buffer_patch(section, start - 4, section->size - start, 4);
}

void oneapi_frames_write(const struct oneapi_frames *frames, uint64_t load_address,
                         struct buffer *section)
{
    /* Version 4, no augmentation, sizes of an address and a segment, code and data alignment. */
    static const uint8_t header[] = {4, 0, 8, 0, 1, 1, ONEAPI_REGISTER_IP};
    size_t start = open_entry(section, UINT32_MAX);
    buffer_append(section, header, sizeof header);
    close_entry(section, start);
    for (size_t i = 0; i < frames->model->function_count; i++) {
        const struct oneapi_frame *frame = &frames->all[i];
        start = open_entry(section, 0);
        buffer_uint(section, load_address + frame->range.begin, 8);
        buffer_uint(section, frame->range.end - frame->range.begin, 8);
        put_rules(section, frames, frame);
        close_entry(section, start);
    }
}
