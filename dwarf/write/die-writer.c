/* An entry is held back until its first child or its end, when its abbreviation is known. */
#include "dwarf/write/die-writer.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum {
    DWARF_VERSION = 4,
    ADDRESS_SIZE = 8,
    OFFSET_SIZE = 4
};

/* Takes over `shape`, and returns its abbreviation code. */
static size_t abbreviate(struct die_writer *writer, struct buffer *shape)
{
    writer->failed |= shape->failed;
    for (size_t i = 0; !writer->failed && i < writer->shapes.count; i++) {
        const struct buffer *known = &writer->shapes.items[i];
        if (known->size == shape->size && memcmp(known->data, shape->data, shape->size) == 0) {
            buffer_deinit(shape);
            return i + 1;
        }
    }
    if (writer->failed || !ARRAY_APPEND(NULL, &writer->shapes, *shape)) {
        writer->failed = true;
        buffer_deinit(shape);
        return 0;
    }
    buffer_uleb(&writer->abbrev, writer->shapes.count);
    buffer_append(&writer->abbrev, shape->data, shape->size);
    return writer->shapes.count;
}

static void flush(struct die_writer *writer, bool has_children)
{
    struct buffer shape = {0};
    buffer_uleb(&shape, writer->tag);
    buffer_uint(&shape, has_children, 1);
    buffer_append(&shape, buffer_text(&writer->forms), writer->forms.size);
    buffer_uint(&shape, 0, 2);
    buffer_uleb(&writer->info, abbreviate(writer, &shape));
    for (; writer->first_reference < writer->references.count; writer->first_reference++)
        writer->references.items[writer->first_reference].offset += writer->info.size;
    buffer_append(&writer->info, buffer_text(&writer->values), writer->values.size);
    buffer_truncate(&writer->forms, 0);
    buffer_truncate(&writer->values, 0);
    writer->tag = 0;
}

void die_open(struct die_writer *writer, uint16_t tag)
{
    if (writer->info.size == 0) {
        buffer_uint(&writer->info, 0, OFFSET_SIZE); /* the length, set at the end */
        buffer_uint(&writer->info, DWARF_VERSION, 2);
        buffer_uint(&writer->info, 0, OFFSET_SIZE); /* where the abbreviations are */
        buffer_uint(&writer->info, ADDRESS_SIZE, 1);
    }
    if (writer->tag)
        flush(writer, true);
    writer->tag = tag;
}

void die_close(struct die_writer *writer)
{
    if (writer->tag)
        flush(writer, false);
    else
        buffer_uint(&writer->info, 0, 1);
}

void die_set_label(struct die_writer *writer, size_t label)
{
    writer->failed |= !ARRAY_APPEND(NULL, &writer->labels, {label, writer->info.size});
}

/* Returns the buffer that takes the value. */
static struct buffer *add(struct die_writer *writer, uint16_t name, uint8_t form)
{
    buffer_uleb(&writer->forms, name);
    buffer_uleb(&writer->forms, form);
    return &writer->values;
}

void die_add_flag(struct die_writer *writer, uint16_t name)
{
    add(writer, name, DW_FORM_flag_present);
}

void die_add_unsigned(struct die_writer *writer, uint16_t name, uint64_t value)
{
    buffer_uleb(add(writer, name, DW_FORM_udata), value);
}

void die_add_signed(struct die_writer *writer, uint16_t name, int64_t value)
{
    buffer_sleb(add(writer, name, DW_FORM_sdata), value);
}

void die_add_address(struct die_writer *writer, uint16_t name, uint64_t address)
{
    buffer_uint(add(writer, name, DW_FORM_addr), address, ADDRESS_SIZE);
}

void die_add_section_offset(struct die_writer *writer, uint16_t name, size_t offset)
{
    buffer_uint(add(writer, name, DW_FORM_sec_offset), offset, OFFSET_SIZE);
}

void die_put_string(struct buffer *section, const char *text)
{
    const uint8_t *at = (const uint8_t *)text;
    while (*at >= ' ' && *at < 0x7f)
        at++;
    if (!*at) {
        buffer_append(section, text, (size_t)(at - (const uint8_t *)text) + 1);
        return;
    }
    size_t start = section->size, room = strlen("\\x00") * strlen(text) + 2;
    char *escaped = (char *)buffer_extend(section, room);
    if (escaped) {
        text_copy_safely(escaped, room, text);
        buffer_truncate(section, start + strlen(escaped) + 1);
    }
}

void die_add_string(struct die_writer *writer, uint16_t name, const char *text)
{
    if (text)
        die_put_string(add(writer, name, DW_FORM_string), text);
}

void die_add_expression(struct die_writer *writer, uint16_t name, const struct buffer *expression)
{
    writer->failed |= expression->failed;
    buffer_uleb(add(writer, name, DW_FORM_exprloc), expression->size);
    buffer_append(&writer->values, buffer_text(expression), expression->size);
}

void die_add_block(struct die_writer *writer, uint16_t name, const void *bytes, size_t size)
{
    buffer_uleb(add(writer, name, DW_FORM_block), size);
    buffer_append(&writer->values, bytes, size);
}

void die_add_reference(struct die_writer *writer, uint16_t name, size_t label)
{
    writer->failed |= !ARRAY_APPEND(NULL, &writer->references, {label, writer->values.size});
    buffer_uint(add(writer, name, DW_FORM_ref4), 0, OFFSET_SIZE);
}

static int compare_labels(const void *left, const void *right)
{
    const struct die_label *a = left, *b = right;
    return COMPARE(a->label, b->label);
}

bool die_writer_finish(struct die_writer *writer)
{
    buffer_uint(&writer->abbrev, 0, 1);
    if (writer->failed || writer->info.failed || writer->abbrev.failed || writer->forms.failed ||
        writer->values.failed)
        return false;
    buffer_patch(&writer->info, 0, writer->info.size - OFFSET_SIZE, OFFSET_SIZE);
    if (writer->labels.count == 0)
        return writer->references.count == 0;
    ARRAY_SORT(&writer->labels, compare_labels);
    FOR_EACH (reference, &writer->references) {
        const struct die_label *target = bsearch(
            reference, writer->labels.items, writer->labels.count, sizeof *target, compare_labels);
        if (!target)
            return false;
        buffer_patch(&writer->info, reference->offset, target->offset, OFFSET_SIZE);
    }
    return true;
}

void die_writer_deinit(struct die_writer *writer)
{
    buffer_deinit(&writer->info);
    buffer_deinit(&writer->abbrev);
    buffer_deinit(&writer->forms);
    buffer_deinit(&writer->values);
    FOR_EACH (shape, &writer->shapes)
        buffer_deinit(shape);
    free(writer->shapes.items);
    free(writer->labels.items);
    free(writer->references.items);
    *writer = (struct die_writer){0};
}
