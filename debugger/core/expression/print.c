#include "debugger/core/expression/print.h"

#include <inttypes.h>

#include "debugger/core/expression/ndarray.h"
#include "debugger/core/expression/number-text.h"
#include "debugger/core/expression/pointer-block.h"
#include "debugger/core/expression/stored.h"

static bool print_repr(struct evaluation *evaluation, const struct object *object,
                       struct buffer *text);

static void print_shape(const struct array_layout *layout, struct buffer *text)
{
    buffer_puts(text, ", shape=(");
    for (unsigned i = 0; i < layout->rank; i++)
        buffer_printf(text, "%s%" PRId64, i ? ", " : "", layout->shape[i]);
    buffer_puts(text, ")");
}

static bool print_array_repr(struct evaluation *evaluation, const struct object *array,
                             struct buffer *text)
{
    static const char prefix[] = "array(";
    size_t start = text->size;
    bool is_empty = layout_count(&array->layout) == 0;
    buffer_puts(text, prefix);
    if (!print_array(evaluation, array, strlen(prefix), strlen(")"), text))
        return false;
    if (is_empty && array->layout.rank > 1)
        print_shape(&array->layout, text);
    if (!is_empty && dtype_concrete(dtype_python(array->dtype)) == array->dtype) {
        buffer_puts(text, ")");
        return true;
    }
    const char *own = text->failed ? "" : buffer_text(text) + start, *line = strrchr(own, '\n');
    const char *name = dtypes[array->dtype].name;
    bool fits =
        strlen(line ? line + 1 : own) + strlen(", dtype=)") + strlen(name) <= PRINT_LINE_WIDTH;
    buffer_printf(text, ",%s%*sdtype=%s)", fits ? "" : "\n", fits ? 1 : (int)strlen(prefix), "",
                  name);
    return true;
}

static bool print_items(struct evaluation *evaluation, const struct object *sequence,
                        struct buffer *text)
{
    bool is_tuple = sequence->kind == OBJECT_TUPLE || sequence->kind == OBJECT_SLICE;
    buffer_puts(text, is_tuple ? "(" : "[");
    for (size_t i = 0; i < sequence->count; i++) {
        const struct object *item = sequence->items[i];
        size_t length = item->kind == OBJECT_STRING ? strlen(item->text) : 0;
        buffer_puts(text, i ? ", " : "");
        if (!evaluation_spend(evaluation, OBJECT_EFFORT + (int64_t)length) ||
            !print_repr(evaluation, item, text))
            return false;
    }
    buffer_puts(text, !is_tuple ? "]" : sequence->count == 1 ? ",)" : ")");
    return true;
}

/* Like a dataclass. Its known members are shown even if others are not known. */
static void print_struct(struct evaluation *evaluation, const struct object *object,
                         struct buffer *text)
{
    const struct model_type *type = object->type;
    const char *name = type->name                       ? type->name
                       : type->kind == MODEL_TYPE_UNION ? "union"
                                                        : "struct";
    buffer_printf(text, "%.*s(", (int)strcspn(name, " ("), name);
    for (size_t i = 0; i < type->member_count && evaluation_spend(evaluation, OBJECT_EFFORT); i++) {
        const struct model_member *member = &type->members[i];
        size_t start = text->size;
        buffer_printf(text, "%s%s=", i ? ", " : "", member->name ? member->name : "_");
        print_object_or_reason(evaluation, stored_member(evaluation, object, member),
                               (unsigned)(text->size - start), text);
    }
    buffer_puts(text, ")");
}

static void print_item(const struct frame *frame, struct buffer *text)
{
    for (enum query_subject subject = QUERY_GLOBAL_ID; subject <= QUERY_GROUP_ID; subject++) {
        static const char *const labels[] = {"<global id (", "), local id (", "), group ("};
        buffer_puts(text, labels[subject]);
        for (unsigned i = 0; i < frame->execution->launch->dimensions; i++)
            buffer_printf(text, "%s%" PRId64, i ? ", " : "",
                          query_answer((struct query){subject, i}, frame->execution, frame->lane));
    }
    buffer_puts(text, ")>");
}

static void print_limits(const struct object *limits, struct buffer *text)
{
    buffer_printf(text, "%s(min=", object_type_name(limits));
    number_print(number_limits_of(limits->dtype).lowest, text);
    buffer_puts(text, ", max=");
    number_print(number_limits_of(limits->dtype).highest, text);
    buffer_printf(text, ", dtype=%s)", dtypes[limits->dtype].name);
}

static void print_plain(const struct object *object, struct buffer *text)
{
    if (object->kind == OBJECT_POINTER)
        buffer_printf(text, "0x%" PRIx64, object->address);
    else if (object->kind == OBJECT_CLASS || object->kind == OBJECT_TYPE)
        buffer_printf(text, "<class '%s'>",
                      object->kind == OBJECT_TYPE ? object->text : number_type_name(object->dtype));
    else if (object->kind == OBJECT_LIMITS)
        print_limits(object, text);
    else if (object->kind == OBJECT_MODULE)
        buffer_printf(text, "<module '%s'>", object->text);
    else if (object->kind == OBJECT_DTYPE)
        buffer_puts(text, dtypes[object->dtype].name);
    else
        buffer_puts(text, object->kind == OBJECT_STRING ? object->text
                          : object->kind == OBJECT_NONE ? "None"
                                                        : "Ellipsis");
}

bool print_object(struct evaluation *evaluation, const struct object *object, unsigned indent,
                  struct buffer *text)
{
    if (object->kind == OBJECT_ARRAY && !print_array(evaluation, object, indent, 0, text))
        return false;
    if (object_is_sequence(object) || object->kind == OBJECT_SLICE)
        return print_items(evaluation, object, text);
    if (object->kind == OBJECT_NUMBER)
        number_print(object->number, text);
    else if (object->kind == OBJECT_STRUCT)
        print_struct(evaluation, object, text);
    else if (object->kind == OBJECT_ITEM)
        print_item(object->origin.frame, text);
    else if (object->kind != OBJECT_ARRAY)
        print_plain(object, text);
    pointer_block_explain(evaluation, object, text);
    return true;
}

static bool print_repr(struct evaluation *evaluation, const struct object *object,
                       struct buffer *text)
{
    if (object->kind == OBJECT_ARRAY && !print_array_repr(evaluation, object, text))
        return false;
    if (object->kind == OBJECT_ARRAY)
        pointer_block_explain(evaluation, object, text);
    else if (object->kind == OBJECT_STRING)
        buffer_printf(text, "'%s'", object->text);
    else if (object->kind == OBJECT_DTYPE)
        buffer_printf(text, "dtype('%s')", dtypes[object->dtype].name);
    else
        return print_object(evaluation, object, 0, text);
    return true;
}

void print_object_or_reason(struct evaluation *evaluation, const struct object *unread,
                            unsigned indent, struct buffer *text)
{
    size_t start = text->size;
    const struct object *object = object_load(evaluation, unread);
    if (object && print_object(evaluation, object, indent, text))
        return;
    const char *message = evaluation->error->message, *reason = strstr(message, ": ");
    buffer_truncate(text, start);
    buffer_printf(text, "<%s>",
                  strstr(message, "optimized out")       ? "optimized out"
                  : strstr(message, "UnboundLocalError") ? "not assigned yet"
                  : reason                               ? reason + strlen(": ")
                                                         : message);
}
