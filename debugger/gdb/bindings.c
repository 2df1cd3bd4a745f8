#include "debugger/gdb/bindings.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/message.h"
#include "base/text.h"
#include "debugger/gdb/host-program.h"
#include "debugger/remote/addresses.h"

enum {
    /* A value is its size, in HOST_TEXT_HEADER bytes, and then its bytes. */
    BINDING_STRIDE = 1 << 13,
    BINDING_LIMIT = (ADDRESS_SYMBOL_FILES - ADDRESS_BINDINGS) / BINDING_STRIDE,
    /* GDB's max-value-size is 64 KiB. */
    RESULT_LIMIT = 60000,
};

void bindings_deinit(struct bindings *bindings)
{
    FOR_EACH (binding, &bindings->all) {
        expression_destroy(binding->expression);
        buffer_deinit(&binding->value);
    }
    buffer_deinit(&bindings->result);
    buffer_deinit(&bindings->printed);
    arena_deinit(&bindings->arena);
}

static bool is_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static const char *keep(struct bindings *bindings, const char *text)
{
    return text ? arena_strdup(&bindings->arena, text) : NULL;
}

const struct binding *bindings_get(struct bindings *bindings, const struct binding *wanted)
{
    FOR_EACH (known, &bindings->all)
        if (known->is_condition == wanted->is_condition && known->is_string == wanted->is_string &&
            known->meaning == wanted->meaning && known->dtype == wanted->dtype &&
            is_same_text(known->text, wanted->text) &&
            is_same_text(known->function, wanted->function) &&
            is_same_text(known->replacement, wanted->replacement))
            return known;
    struct binding added = *wanted;
    struct error error;
    added.expression = expression_parse(wanted->text, &error);
    added.text = keep(bindings, wanted->text);
    added.function = keep(bindings, wanted->function);
    added.replacement = keep(bindings, wanted->replacement);
    const struct binding *binding = (added.expression || added.replacement) &&
                                            bindings->all.count < BINDING_LIMIT &&
                                            !bindings->arena.failed
                                        ? ARRAY_APPEND(&bindings->arena, &bindings->all, added)
                                        : NULL;
    if (!binding)
        expression_destroy(added.expression);
    return binding;
}

const char *bindings_lvalue(enum dtype dtype, const struct array_layout *layout, uint64_t address,
                            struct arena *arena)
{
    SCOPED(buffer) shape = {0};
    for (unsigned i = 0; layout && i < layout->rank; i++)
        buffer_printf(&shape, "[%#" PRIx64 "]", (uint64_t)layout->shape[i]);
    return arena_printf(arena, "({" HOST_TYPE_PREFIX "%s%s} %#" PRIx64 ")",
                        dtype == DTYPE_NONE ? "text" : dtypes[dtype].name, buffer_text(&shape),
                        address);
}

static bool is_name_in_c(const char *name)
{
    static const char keywords[] =
        " char const double enum false float int long restrict short signed sizeof struct true "
        "typeof union unsigned void volatile ";
    for (const char *at = name; *at; at++)
        if ((uint8_t)*at > 0x7f)
            return false;
    for (const char *at = keywords; (at = strstr(at, name)); at++)
        if (at[-1] == ' ' && at[strlen(name)] == ' ')
            return false;
    return true;
}

/* By naming the variables, the macro has GDB check that they exist wherever it is used, and tie it
 * to their scope. Their types are all that it asks for, so it can compile it for the stub. */
static void put_read(const struct binding *binding, uint64_t address, struct buffer *commands,
                     struct arena *arena)
{
    const char *name;
    for (size_t i = 0; (name = expression_variable(binding->expression, i)); i++)
        if (is_name_in_c(name))
            buffer_printf(commands, "sizeof ({typeof (%s)} 0), ", name);
    const char *value = bindings_lvalue(binding->dtype, NULL, address + HOST_TEXT_HEADER, arena);
    buffer_puts(commands, value ? value : "");
}

const char *bindings_define(const struct bindings *bindings, const struct binding *binding,
                            struct buffer *commands, struct arena *arena)
{
    size_t index = (size_t)(binding - bindings->all.items);
    buffer_printf(commands, "macro define py%zu(igcdbg_text) igcdbg_bound((", index + 1);
    if (binding->replacement)
        buffer_puts(commands, binding->replacement);
    else
        put_read(binding, ADDRESS_BINDINGS + index * BINDING_STRIDE, commands, arena);
    buffer_puts(commands, "))\n");
    SCOPED(buffer) quoted = {0};
    for (const char *at = binding->text; *at; at++)
        buffer_printf(&quoted, strchr("\"\\", *at) ? "\\%c" : "%c", *at);
    return arena_printf(arena, "py%zu(\"%s\")", index + 1, buffer_text(&quoted));
}

void bindings_unwrap(const char *text, struct buffer *plain)
{
    for (const char *start = text; *text;) {
        bool starts_name = text == start || !(isalnum((uint8_t)text[-1]) || text[-1] == '_');
        size_t digits =
            starts_name && text_starts_with(text, "py") ? strspn(text + 2, "0123456789") : 0;
        if (!digits || !text_starts_with(text + 2 + digits, "(\"")) {
            buffer_append(plain, text++, 1);
            continue;
        }
        for (text += 2 + digits + 2; *text && *text != '"'; text++) {
            text += *text == '\\' && text[1];
            buffer_append(plain, text, 1);
        }
        text += text_starts_with(text, "\")") ? 2 : 0;
    }
}

static void begin_value(struct buffer *value)
{
    buffer_truncate(value, 0);
    buffer_uint(value, 0, HOST_TEXT_HEADER);
}

static void end_text(struct buffer *value)
{
    buffer_patch(value, 0, value->size - HOST_TEXT_HEADER, HOST_TEXT_HEADER);
    buffer_uint(value, 0, HOST_TEXT_HEADER);
}

/* GDB shows a string on one line. */
static void put_text(struct buffer *value, const char *text, size_t limit)
{
    begin_value(value);
    for (; *text && value->size < limit; text++) {
        bool is_blank = *text == ' ' || *text == '\n';
        if (!is_blank || (text[1] != ' ' && text[1] != '\n'))
            buffer_append(value, is_blank ? " " : text, 1);
    }
    end_text(value);
}

const char *bindings_set_result(struct bindings *bindings, const struct object *object,
                                const char *text, struct arena *arena)
{
    struct object_description description = object_describe(object);
    struct error error;
    uint64_t address = ADDRESS_RESULT + HOST_TEXT_HEADER;
    begin_value(&bindings->result);
    if (description.class != OBJECT_CLASS_OTHER && description.element_count > 0 &&
        description.element_count <= RESULT_LIMIT / dtypes[description.dtype].size &&
        object_pack(object, &bindings->result, &error))
        return bindings_lvalue(description.dtype, &description.layout, address, arena);
    put_text(&bindings->result, text, RESULT_LIMIT);
    return bindings_lvalue(DTYPE_NONE, NULL, address, arena);
}

static const struct object *evaluate(const struct binding *binding,
                                     const struct execution *execution, struct lane lane,
                                     struct frame *frame, struct arena *arena, struct error *error)
{
    if (!execution)
        return expression_evaluate(binding->expression, NULL, binding->meaning, arena, error);
    error_format(error, "NameError: %s is not running",
                 binding->function ? binding->function : "its function");
    for (unsigned level = 0; frame_find(execution, lane, level, frame); level++) {
        if (binding->function && strcmp(binding->function, frame->source.function) != 0)
            continue;
        const struct object *object =
            expression_evaluate(binding->expression, frame, binding->meaning, arena, error);
        if (object || !expression_error_is_unknown_name(error))
            return object;
    }
    return NULL;
}

static void update(struct binding *binding, const struct execution *execution, struct lane lane,
                   struct buffer *note)
{
    SCOPED(arena) arena = {0};
    SCOPED(buffer) text = {0};
    struct frame frame;
    struct error error;
    const struct object *object = evaluate(binding, execution, lane, &frame, &arena, &error);
    begin_value(&binding->value);
    if (binding->is_condition) {
        bool holds = true;
        if (!object || !object_truth(object, &holds, &error)) {
            holds = true;
            buffer_printf(note, "[Error in testing the condition %s: %s]\n", binding->text,
                          error.message);
        }
        buffer_uint(&binding->value, holds, dtypes[binding->dtype].size);
    } else if (binding->is_string && object && execution &&
               expression_has_c_meaning(binding->expression, &frame) &&
               object_read_string(object, &frame, BINDING_STRIDE - 2 * HOST_TEXT_HEADER,
                                  &binding->value)) {
        end_text(&binding->value);
    } else if (binding->dtype == DTYPE_NONE) {
        bool is_printed = object && object_print(object, 0, &text, &error);
        put_text(&binding->value, is_printed ? buffer_text(&text) : error.message,
                 BINDING_STRIDE - HOST_TEXT_HEADER);
    } else if (object && object_describe(object).class == OBJECT_CLASS_ARRAY) {
        message_print("%s is not a number", binding->text);
    } else if (!object || !object_pack_as(object, binding->dtype, &binding->value, &error)) {
        /* All that GDB can say is that it cannot read the address. */
        message_print("%s: %s", binding->text, error.message);
    }
}

static struct binding *binding_at(const struct bindings *bindings, uint64_t address)
{
    uint64_t index = (address - ADDRESS_BINDINGS) / BINDING_STRIDE;
    return index < bindings->all.count && !bindings->all.items[index].replacement
               ? &bindings->all.items[index]
               : NULL;
}

struct span bindings_find(struct bindings *bindings, const struct execution *execution,
                          struct lane lane, uint64_t address, struct buffer *note)
{
    if (address < ADDRESS_BINDINGS)
        return span_in(bindings->result.data, bindings->result.size, address - ADDRESS_RESULT);
    struct binding *binding = binding_at(bindings, address);
    if (!binding)
        return (struct span){0};
    /* A string is read in many parts. */
    uint64_t offset = address % BINDING_STRIDE;
    if (offset <= HOST_TEXT_HEADER)
        update(binding, execution, lane, note);
    return span_in(binding->value.data, binding->value.size, offset);
}

struct expression *bindings_condition_at(const struct bindings *bindings, uint64_t address)
{
    const struct binding *binding = binding_at(bindings, address);
    return binding && binding->is_condition ? binding->expression : NULL;
}
