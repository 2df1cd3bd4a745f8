#include "inspect/place-text.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

#include "base/cursor.h"

static bool is_register(const struct place *place)
{
    return place->space == PLACE_GRF || place->space == PLACE_ENTRY ||
           place->space == PLACE_ACCUMULATOR;
}

/* These are most of what `vars` prints, and printf is slow. */
static void put_decimal(struct buffer *text, const char *prefix, uint64_t number)
{
    char digits[20], *end = digits + sizeof digits, *start = end;
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    buffer_puts(text, prefix);
    buffer_append(text, start, end - start);
}

static void put_register(struct buffer *text, const struct model *model, const struct place *place,
                         uint64_t size)
{
    uint64_t reg = place->reg, byte = (uint64_t)place->offset;
    if (model->grf_size) {
        reg += byte / model->grf_size;
        byte %= model->grf_size;
    }
    put_decimal(text, place->space == PLACE_ACCUMULATOR ? "acc" : "r", reg);
    bool is_element = size == 1 || size == 2 || size == 4 || size == 8;
    if (byte == 0 || (is_element && byte % size == 0))
        put_decimal(text, ".", byte ? byte / size : 0);
    else
        put_decimal(text, "+", byte);
}

static void put_addend(struct buffer *text, size_t start, int64_t number, bool is_stride)
{
    uint64_t magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;
    if (text->size > start)
        buffer_puts(text, number < 0 ? " - " : " + ");
    else if (number < 0)
        buffer_puts(text, "-");
    if (!is_stride)
        buffer_printf(text, "0x%" PRIx64, magnitude);
    else if (magnitude == 1)
        buffer_puts(text, "lane");
    else
        buffer_printf(text, "%" PRIu64 " × lane", magnitude);
}

static void put_place(struct buffer *text, const struct model *model, const struct place *place,
                      uint64_t size);

static void put_term(struct buffer *text, const struct model *model, const struct place *term)
{
    bool is_sum = term->space == PLACE_VALUE;
    buffer_puts(text, is_register(term) ? "" : is_sum ? "(" : "[");
    put_place(text, model, term, term->size);
    buffer_puts(text, is_register(term) ? "" : is_sum ? ")" : "]");
}

static void put_sum(struct buffer *text, const struct model *model, const struct place *place,
                    const char *base)
{
    size_t start = text->size;
    buffer_puts(text, base);
    for (size_t i = 0; i < PLACE_MAX_TERMS && place->terms[i]; i++) {
        buffer_puts(text, text->size > start ? " + " : "");
        if (place_is_in_frame(place))
            buffer_puts(text, "frame");
        else
            put_term(text, model, place->terms[i]);
        if (i == 0 && place->factor) {
            buffer_puts(text, " × ");
            put_term(text, model, place->factor);
        }
    }
    if (place->offset || (!place->terms[0] && (*base || !place->stride)))
        put_addend(text, start, place->offset, false);
    if (place->stride)
        put_addend(text, start, place->stride, true);
}

static void put_bytes(struct buffer *text, const uint8_t *bytes, size_t size)
{
    enum {
        SHOWN_LIMIT = 32
    };
    for (size_t i = 0; i < size && i < SHOWN_LIMIT; i++)
        buffer_printf(text, "%s%02x", i ? " " : "bytes ", bytes[i]);
    buffer_puts(text, size > SHOWN_LIMIT ? " ..." : "");
}

static void put_place(struct buffer *text, const struct model *model, const struct place *place,
                      uint64_t size)
{
    switch (place->space) {
    case PLACE_GRF:
    case PLACE_ACCUMULATOR:
        put_register(text, model, place, size);
        break;
    case PLACE_ENTRY:
        put_register(text, model, place, size);
        buffer_puts(text, " at entry");
        break;
    case PLACE_GLOBAL:
        buffer_puts(text, place_is_in_frame(place) ? "" : "memory at ");
        put_sum(text, model, place, "");
        break;
    case PLACE_SCRATCH:
        put_sum(text, model, place, "scratch");
        break;
    case PLACE_LOCAL:
        put_sum(text, model, place, "local");
        break;
    case PLACE_VALUE:
        put_sum(text, model, place, "");
        break;
    case PLACE_CONSTANT:
        put_bytes(text, place->bytes, place->size);
        break;
    }
}

static void put_number(struct buffer *text, const struct model_type *type, const uint8_t *bytes,
                       size_t size)
{
    uint8_t encoding = type && type->kind == MODEL_TYPE_BASE ? type->encoding : 0;
    struct cursor value = cursor_make(bytes, size);
    float single;
    double twice;
    if (encoding == DW_ATE_float && size == sizeof single)
        buffer_printf(text, "%.9g", *(float *)memcpy(&single, bytes, size));
    else if (encoding == DW_ATE_float && size == sizeof twice)
        buffer_printf(text, "%.17g", *(double *)memcpy(&twice, bytes, size));
    else if (size > 8)
        put_bytes(text, bytes, size);
    else if (encoding == DW_ATE_signed || encoding == DW_ATE_signed_char ||
             (type && type->kind == MODEL_TYPE_ENUM))
        buffer_printf(text, "%" PRId64, cursor_int(&value, size));
    else if (encoding && encoding != DW_ATE_float)
        buffer_printf(text, "%" PRIu64, cursor_uint(&value, size));
    else
        buffer_printf(text, "0x%" PRIx64, cursor_uint(&value, size));
}

static bool put_constant(struct buffer *text, const struct place_reader *reader)
{
    const struct place *place = reader->piece->lower;
    uint64_t number = htole64(place->offset);
    bool is_number = place->space == PLACE_VALUE && !place->terms[0] && !place->stride;
    if (reader->piece->upper || (!is_number && place->space != PLACE_CONSTANT))
        return false;
    size_t size = is_number ? sizeof number : place->size;
    buffer_puts(text, "constant ");
    put_number(text, model_strip_type(reader->type),
               is_number ? (const uint8_t *)&number : place->bytes,
               reader->size && reader->size < size ? reader->size : size);
    return true;
}

static uint64_t stored_size(const struct place_reader *reader)
{
    return reader->piece->lower->size ? reader->piece->lower->size : reader->size;
}

void place_put(struct buffer *text, const struct place_reader *reader)
{
    const struct piece *piece = reader->piece;
    if (!piece->lower) {
        buffer_puts(text, "nowhere");
        return;
    }
    if (put_constant(text, reader))
        return;
    buffer_puts(text, piece->lower->space == PLACE_VALUE ? "value " : "");
    put_place(text, reader->model, piece->lower, stored_size(reader));
    if (piece->upper) {
        buffer_puts(text, " and ");
        put_place(text, reader->model, piece->upper, stored_size(reader));
    }
}

void place_put_layout(struct buffer *text, const struct place_reader *reader)
{
    const struct place *place = reader->piece->lower;
    if (reader->piece->upper)
        buffer_puts(text, " (16 lanes each)");
    if (!place || !is_register(place))
        return;
    uint64_t size = stored_size(reader);
    put_decimal(text, ", ", 8 * size);
    buffer_puts(text, place->stride ? " bits per lane" : " bits for all lanes");
    if (place->stride && (uint64_t)place->stride != size)
        buffer_printf(text, ", %" PRId64 " bytes apart", place->stride);
}
