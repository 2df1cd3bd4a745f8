#include "runtime/checks/trap-text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/cursor.h"
#include "base/text.h"
#include "runtime/checks/objects.h"
#include "runtime/protocol/trap.h"

struct writer {
    struct report *report;
    struct buffer *text;
    const struct launch *launch;
    const struct kernel_facts *facts;
    uint32_t id;
    /* Should IGC split the store, the numbers are lost, and are zeros here. */
    bool has_numbers;
    uint64_t numbers[2];
};

/* Puts what both the text and the summary say. */
static void put_both(const struct writer *writer, const char *phrase, const char *name)
{
    buffer_printf(writer->text, "%s%s", phrase, name);
    buffer_printf(&writer->report->summary, "%s%s", phrase, name);
}

static void set_subject(const struct writer *writer, const char *name)
{
    snprintf(writer->report->subject, sizeof writer->report->subject, "%s", name);
}

static uint64_t access_size(const struct writer *writer)
{
    return writer->numbers[1] >> 32;
}

static uint32_t limit_of(const struct writer *writer)
{
    return (uint32_t)writer->numbers[1];
}

/* `which` counts from the kind for a read. */
static void put_access(const struct writer *writer, unsigned which)
{
    static const char *const verbs[] = {"read", "write", "atomic access"};
    uint64_t size = access_size(writer);
    writer->report->access = verbs[which];
    writer->report->access_size = (uint32_t)size;
    put_both(writer, verbs[which], "");
    if (writer->has_numbers)
        buffer_printf(writer->text, " of %" PRIu64 " byte%s", size, size == 1 ? "" : "s");
}

static void write_array(const struct writer *writer, unsigned which)
{
    struct object object = object_declared(writer->facts, writer->id);
    object.offset = (int64_t)writer->numbers[0];
    object.size = limit_of(writer);
    put_access(writer, which);
    put_both(writer, " outside ", object.name);
    if (!writer->has_numbers)
        return;
    writer->report->object = object;
    buffer_puts(writer->text, "\n  ");
    object_put_description(&object, access_size(writer), writer->text);
}

static void write_row(const struct writer *writer, unsigned which)
{
    put_access(writer, which);
    writer->report->precedes_access = true;
    set_subject(writer, object_inner(writer->facts, writer->id).name);
    put_both(writer, " outside ", writer->report->subject);
    if (writer->has_numbers)
        buffer_printf(writer->text,
                      "\n  at index %" PRId64 ", where there are %" PRIu32 " elements",
                      (int64_t)writer->numbers[0], limit_of(writer));
}

static void write_misaligned(const struct writer *writer, unsigned which)
{
    struct object object =
        writer->id ? object_declared(writer->facts, writer->id)
                   : object_at_pointer(writer->launch, writer->facts, writer->numbers[0]);
    if (writer->id)
        object.offset = (int64_t)writer->numbers[0];
    set_subject(writer, object.name);
    put_both(writer, "misaligned ", "");
    put_access(writer, which);
    if (!writer->has_numbers)
        return;
    uint64_t rest = writer->numbers[0] & (limit_of(writer) - 1);
    buffer_puts(writer->text, "\n  ");
    if (object.name[0] && !object.is_null)
        buffer_printf(writer->text, "at offset %" PRId64 " of %s: ", object.offset, object.name);
    buffer_printf(writer->text,
                  "%" PRIu64 " byte%s past a multiple of %" PRIu32 ", which its type needs", rest,
                  rest == 1 ? "" : "s", limit_of(writer));
}

/* `axis` is empty, or begins with " for". */
static void write_index_error(const struct writer *writer, int64_t index, const char *axis)
{
    put_both(writer, "IndexError: index", "");
    if (writer->has_numbers)
        buffer_printf(writer->text, " %" PRId64, index);
    put_both(writer, " is out of bounds", axis);
    if (writer->has_numbers)
        buffer_printf(writer->text, "%s size %" PRId64, *axis ? " with" : " for",
                      (int64_t)writer->numbers[1]);
}

/* The size of axis 0 of array `a` is named "arg.a.3.0". */
static void write_checked_index(const struct writer *writer)
{
    const char *name = spirv_name(&writer->facts->spirv, writer->id);
    const char *shape = text_starts_with(name, "arg.") ? strstr(name, ".3.") : NULL;
    SCOPED(buffer) axis = {0};
    if (shape && shape > name + 4)
        buffer_printf(&axis, " for axis %s of '%.*s'", shape + 3, (int)(shape - name - 4),
                      name + 4);
    write_index_error(writer, (int64_t)writer->numbers[0], buffer_text(&axis));
}

/* Numba has added the size to a negative index. */
static void write_unchecked_index(const struct writer *writer)
{
    SCOPED(buffer) axis = {0};
    buffer_printf(&axis, " for axis %" PRIu32, writer->id);
    uint64_t index = writer->numbers[0], size = writer->numbers[1];
    write_index_error(writer, (int64_t)((int64_t)index < 0 ? index - size : index),
                      buffer_text(&axis));
    buffer_puts(writer->text, "\n  Numba does not check this index, and makes the access");
    writer->report->precedes_access = true;
}

static enum kind write_exception(const struct writer *writer, enum trap_kind kind)
{
    if (kind == TRAP_NUMBA_INDEX)
        write_checked_index(writer);
    else
        put_both(writer,
                 kind == TRAP_NUMBA_UNKNOWN_INDEX ? "IndexError: an index is out of bounds"
                 : kind == TRAP_NUMBA_DIVISION
                     ? "ZeroDivisionError: division by zero"
                     : "an exception: an index out of bounds, a division by zero, a raise or an "
                       "assert",
                 "");
    writer->report->ends_work_item = true;
    buffer_puts(writer->text, "\n  Numba ends the work item there, and tells nobody");
    return kind == TRAP_NUMBA_DIVISION ? KIND_DIVISION_BY_ZERO
           : kind == TRAP_NUMBA_OTHER  ? KIND_EXCEPTION
                                       : KIND_INDEX_ERROR;
}

/* 0 if no OpLine comes before it. */
static uint32_t line_of(const struct kernel_facts *facts, const uint32_t *instruction)
{
    uint32_t line = 0;
    for (const uint32_t *at = NULL; (at = spirv_next(&facts->spirv_bytes, at)) && at < instruction;)
        line = opcode(at) == SpvOpLine ? word(at, 2) : opcode(at) == SpvOpLabel ? 0 : line;
    return line;
}

/* Each pointer is defined after its base. */
static uint32_t variable_of(const struct spirv_index *index, const uint32_t *load)
{
    const uint32_t *at = load, *base;
    while (opcode(at) != SpvOpVariable &&
           length(base = spirv_definition(index, word(at, OPERAND))) && base < at)
        at = base;
    return word(at, RESULT);
}

static void write_undefined(const struct writer *writer)
{
    const struct spirv_index *index = &writer->facts->spirv;
    uint32_t id = (uint32_t)writer->numbers[0];
    const uint32_t *origin = spirv_definition(index, id);
    bool is_load = opcode(origin) == SpvOpLoad;
    const char *name = writer->facts->is_numbas
                           ? ""
                           : spirv_name(index, is_load ? variable_of(index, origin) : id);
    struct object *object = &writer->report->object;
    snprintf(object->name, sizeof object->name, *name ? "'%.*s'" : "a variable",
             (int)strcspn(name, "."), name);
    put_both(writer, "use of private memory that was never written, in ", object->name);
    if (is_load && line_of(writer->facts, origin))
        buffer_printf(writer->text, "\n  which was read on line %" PRIu32,
                      line_of(writer->facts, origin));
}

static enum kind write_trap(const struct writer *writer, enum trap_kind kind)
{
    switch (kind) {
    case TRAP_ARRAY_READ:
    case TRAP_ARRAY_WRITE:
    case TRAP_ARRAY_ATOMIC:
        write_array(writer, kind - TRAP_ARRAY_READ);
        return KIND_OUT_OF_BOUNDS;
    case TRAP_ROW_READ:
    case TRAP_ROW_WRITE:
    case TRAP_ROW_ATOMIC:
        write_row(writer, kind - TRAP_ROW_READ);
        return KIND_OUT_OF_BOUNDS;
    case TRAP_MISALIGNED_READ:
    case TRAP_MISALIGNED_WRITE:
        write_misaligned(writer, kind - TRAP_MISALIGNED_READ);
        return KIND_MISALIGNED;
    case TRAP_UNDEFINED:
        write_undefined(writer);
        return KIND_UNINITIALIZED;
    case TRAP_DIVISION:
        set_subject(writer, "a divisor");
        put_both(writer, "integer division by zero", "");
        return KIND_DIVISION_BY_ZERO;
    case TRAP_UNCHECKED_INDEX:
        write_unchecked_index(writer);
        return KIND_INDEX_ERROR;
    default:
        return write_exception(writer, kind);
    }
}

void trap_put_report(struct report *report, const struct launch *launch,
                     const struct kernel_facts *facts, const struct emu_fault *fault)
{
    struct writer writer = {report,
                            &report->text,
                            launch,
                            facts,
                            trap_id_at(fault->access.address),
                            .has_numbers = fault->stored_size == TRAP_STORE_SIZE};
    struct cursor stored = cursor_make(fault->stored, writer.has_numbers ? TRAP_STORE_SIZE : 0);
    for (size_t i = 0; i < COUNT_OF(writer.numbers); i++)
        writer.numbers[i] = cursor_u64(&stored);
    report->is_trap = true;
    report->kind = write_trap(&writer, trap_kind_at(fault->access.address));
}
