/* Writes one DWARF 4 unit, with 64-bit addresses, as .debug_info and .debug_abbrev.
 *
 * An entry is die_open, its attributes, then its children, then die_close; the first one is the
 * unit's root. A zeroed struct is ready for use. After a failed allocation every call does nothing.
 */
#ifndef DWARF_WRITE_DIE_WRITER_H
#define DWARF_WRITE_DIE_WRITER_H

#include "base/array.h"
#include "base/buffer.h"

struct die_label {
    size_t label, offset;
};

struct die_writer {
    struct buffer info, abbrev; /* the two sections, complete after die_writer_finish */

    /* The entry that is still taking attributes, if `tag` is not 0. */
    uint16_t tag;
    struct buffer forms, values;
    size_t first_reference;

    ARRAY(struct buffer) shapes;        /* the abbreviations so far */
    ARRAY(struct die_label) labels;     /* where labelled entries are */
    ARRAY(struct die_label) references; /* where their offsets must go */
    bool failed;
};

void die_open(struct die_writer *writer, uint16_t tag);
void die_close(struct die_writer *writer);
/* Lets attributes, earlier or later, refer to the entry just opened by a number of the caller's
 * choice. */
void die_set_label(struct die_writer *writer, size_t label);

void die_add_flag(struct die_writer *writer, uint16_t name);
void die_add_unsigned(struct die_writer *writer, uint16_t name, uint64_t value);
void die_add_signed(struct die_writer *writer, uint16_t name, int64_t value);
void die_add_address(struct die_writer *writer, uint16_t name, uint64_t address);
void die_add_section_offset(struct die_writer *writer, uint16_t name, size_t offset);
/* Null text adds nothing. */
void die_add_string(struct die_writer *writer, uint16_t name, const char *text);
void die_add_expression(struct die_writer *writer, uint16_t name, const struct buffer *expression);
void die_add_block(struct die_writer *writer, uint16_t name, const void *bytes, size_t size);
void die_add_reference(struct die_writer *writer, uint16_t name, size_t label);

/* Appends a string and its NUL to any section. Its control characters are escaped, since GDB prints
 * names as they are. */
void die_put_string(struct buffer *section, const char *text);

/* False if memory ran out or a label was never set. */
bool die_writer_finish(struct die_writer *writer);
void die_writer_deinit(struct die_writer *writer);

#endif
