/* The CFA of a stack call is where its copy of the frame descriptor lies in scratch. A subroutine
 * has no stack, and takes the stack pointer only so that frames stay in order. */
#include "dwarf/write/oneapi.h"

#include <dwarf.h>
#include <stdlib.h>

#include "dwarf/read/frame-scan.h"

enum {
    STACK_POINTER = offsetof(struct frame_descriptor, stack_pointer),
    FRAME_POINTER = offsetof(struct frame_descriptor, frame_pointer),
};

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
    /* A subroutine that writes its link register has spilled the return address, unless that
     * address is in a later part of the register, which other values share. */
    bool is_spilled = restored && scan.link_part == 0;
    if (!is_spilled && !scan.frame_begin && (grf_size || scan.link_part == 0))
        frame->kind = FRAME_SUBROUTINE;
}

bool oneapi_frames_init(struct oneapi_frames *frames, const struct model *model,
                        const uint8_t *code, const struct dbg_file *dbg)
{
    *frames = (struct oneapi_frames){.model = model,
                                     .code = code,
                                     .all = calloc(model->function_count, sizeof *frames->all),
                                     .knows_saves = dbg && model->grf_size};
    for (size_t i = 0; frames->all && i < model->function_count; i++) {
        struct oneapi_frame *frame = &frames->all[i];
        frame->range = model->functions[i]->ranges[0];
        if (code && frame->range.end <= model->code_size)
            examine_function(frames, frame);
    }
    /* All of a kernel's callees may be shared functions, which are in another file. */
    if (code && !frames->descriptor)
        frames->descriptor = frame_scan_far_link(code, model->code_size);
    return frames->all &&
           (!frames->knows_saves || !frames->descriptor ||
            saved_registers_read(dbg, model->grf_size, &frames->by_callees, &frames->by_callers));
}

void oneapi_frames_deinit(struct oneapi_frames *frames)
{
    free(frames->all);
    free(frames->by_callees.items);
    free(frames->by_callers.items);
}

void oneapi_put_register_bytes(struct buffer *expression, uint32_t reg, uint32_t offset,
                               uint32_t size)
{
    op_put_unsigned(expression, DW_OP_constu, ONEAPI_REGISTER_GRF + reg);
    op_put_unsigned(expression, DW_OP_constu, 8 * (uint64_t)offset);
    op_put(expression, ONEAPI_OP_REGISTER_BITS);
    op_put(expression, 8 * size);
}

void oneapi_put_stack_address(struct buffer *expression, const struct oneapi_frames *frames,
                              uint32_t field)
{
    op_put_unsigned(expression, DW_OP_breg0 + ONEAPI_REGISTER_SCRATCH_BASE, 0);
    oneapi_put_register_bytes(expression, frames->descriptor, field, sizeof(uint32_t));
    op_put(expression, DW_OP_plus);
}

/* An expression in a rule follows its size, which here always fits one byte. */
static size_t open_expression(struct buffer *out)
{
    op_put(out, 0);
    return out->size;
}

static void close_expression(struct buffer *out, size_t start)
{
    buffer_patch(out, start - 1, out->size - start, 1);
}

static void put_cfa(struct buffer *out, const struct oneapi_frames *frames, bool has_stack,
                    uint32_t field)
{
    op_put(out, DW_CFA_def_cfa_expression);
    size_t start = open_expression(out);
    if (has_stack)
        oneapi_put_stack_address(out, frames, field);
    else
        op_put(out, DW_OP_lit0);
    close_expression(out, start);
}

static void put_return_in_link(struct buffer *out, const struct oneapi_frame *frame)
{
    op_put_unsigned(out, DW_CFA_val_expression, ONEAPI_REGISTER_IP);
    size_t start = open_expression(out);
    oneapi_put_register_bytes(out, frame->link, frame->link_offset, sizeof(uint32_t));
    close_expression(out, start);
}

static void put_saved(struct buffer *out, uint32_t column, uint32_t offset)
{
    op_put_unsigned(out, DW_CFA_offset_extended, column);
    buffer_uleb(out, offset);
}

static void advance(struct buffer *out, uint32_t *at, uint32_t offset)
{
    if (offset == *at)
        return;
    op_put(out, DW_CFA_advance_loc4);
    buffer_uint(out, offset - *at, 4);
    *at = offset;
}

/* Of the saves that begin in `range`. A copy stays good after the register is loaded again. */
static void put_callee_saves(struct buffer *out, const struct oneapi_frames *frames, uint32_t *at,
                             struct model_range range)
{
    FOR_EACH (copy, &frames->by_callees) {
        if (copy->range.begin < range.begin || copy->range.begin >= range.end)
            continue;
        advance(out, at, copy->range.begin);
        if (copy->is_known)
            put_saved(out, ONEAPI_REGISTER_GRF + copy->reg, copy->offset);
        else
            op_put_unsigned(out, DW_CFA_undefined, ONEAPI_REGISTER_GRF + copy->reg);
    }
}

static void put_stack_rules(struct buffer *out, const struct oneapi_frames *frames,
                            const struct oneapi_frame *frame)
{
    uint32_t first_kept = frames->knows_saves ? frame_scan_first_kept(frame->link) : frame->link;
    for (uint32_t reg = 1; reg < first_kept; reg++)
        op_put_unsigned(out, DW_CFA_undefined, ONEAPI_REGISTER_GRF + reg);

    uint32_t at = frame->range.begin;
    put_callee_saves(out, frames, &at, (struct model_range){at, frame->body.begin});
    advance(out, &at, frame->body.begin);
    put_cfa(out, frames, true, FRAME_POINTER);
    put_saved(out, ONEAPI_REGISTER_IP, offsetof(struct frame_descriptor, return_ip));
    put_saved(out, ONEAPI_REGISTER_GRF + frame->link, 0);
    put_callee_saves(out, frames, &at, frame->body);
    advance(out, &at, frame->body.end);
    put_cfa(out, frames, true, STACK_POINTER);
}

static void put_rules(struct buffer *out, const struct oneapi_frames *frames,
                      const struct oneapi_frame *frame)
{
    put_cfa(out, frames, frame->kind != FRAME_OUTERMOST && frames->descriptor, STACK_POINTER);
    if (frame->kind == FRAME_OUTERMOST)
        op_put_unsigned(out, DW_CFA_undefined, ONEAPI_REGISTER_IP);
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
