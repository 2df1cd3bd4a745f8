#include "runtime/nan/operation.h"

#include <math.h>
#include <stdio.h>

#include "base/array.h"
#include "base/text.h"
#include "isa/instruction.h"
#include "runtime/float-text.h"

static void add(struct float_operation *operation, struct float_piece piece, double number)
{
    if (operation->count < OPERATION_MAX_OPERANDS)
        operation->operands[operation->count++] = (struct float_operand){piece, .number = number};
}

/* Each of the floats that are packed into it. */
static void add_elements(const struct emu_trace *trace, uint32_t value, enum isa_type type,
                         struct float_operation *operation)
{
    const struct emu_value *whole = emu_trace_value(trace, value);
    unsigned size = type_size(type);
    for (unsigned at = 0; float_family(type) != FAMILY_COUNT && at < whole->size; at += size)
        add(operation, (struct float_piece){value, at + size, type},
            emu_value_as_float(whole->bits >> 8 * at, type));
}

static uint32_t input_as(const struct emu_trace *trace, uint32_t value, enum emu_role role)
{
    EACH_INPUT (input, trace, value)
        if (input->role == role)
            return input->value;
    return 0;
}

/* The lanes of one message all have its final bits, so they count as one operation. */
static void read_atomic(const struct emu_trace *trace, uint32_t value,
                        struct float_operation *operation)
{
    uint32_t step = emu_trace_value(trace, value)->step;
    snprintf(operation->name, sizeof operation->name, "atomic");
    while (value && emu_trace_value(trace, value)->step == step &&
           emu_trace_value(trace, value)->kind == EMU_VALUE_ATOMIC) {
        for (enum emu_role role = EMU_ROLE_SOURCE_0; role <= EMU_ROLE_SOURCE_1; role++)
            if (input_as(trace, value, role))
                add_elements(trace, input_as(trace, value, role), operation->type, operation);
        value = input_as(trace, value, EMU_ROLE_OTHER_DATA);
    }
    if (value)
        add_elements(trace, value, operation->type, operation);
}

static double as_number(uint64_t bits, enum isa_type type)
{
    unsigned unused = 64 - 8 * type_size(type);
    if (type_is_float(type) || unused >= 64)
        return emu_value_as_float(bits, type);
    return type_is_signed(type) ? (double)((int64_t)(bits << unused) >> unused) : (double)bits;
}

static void read_source(const struct emu_trace *trace, uint32_t source,
                        const struct isa_operand *operand, struct float_operation *operation)
{
    if (!source && operand->kind != OPERAND_IMMEDIATE)
        return;
    double number =
        as_number(source ? emu_trace_value(trace, source)->bits : operand->value, operand->type);
    number = operand->absolute ? fabs(number) : number;
    add(operation, (struct float_piece){source, type_size(operand->type), operand->type},
        operand->negate ? -number : number);
    operation->operands[operation->count - 1].is_negated = operand->negate;
}

static void read_sources(const struct emu_trace *trace, uint32_t value,
                         const struct isa_instruction *parsed, struct float_operation *operation)
{
    bool is_matrix = parsed->opcode->traits & ISA_MATRIX;
    for (unsigned i = 1; i < parsed->operand_count && i <= (is_matrix ? 1 : 3); i++)
        read_source(trace, input_as(trace, value, i - 1), &parsed->operands[i], operation);
    EACH_INPUT (input, trace, value)
        if (input->role == EMU_ROLE_OTHER_DATA)
            add_elements(trace, input->value, parsed->operands[is_matrix ? 2 : 0].type, operation);
}

static bool has_float_source(const struct isa_instruction *parsed)
{
    return parsed->operand_count > 1 && type_is_float(parsed->operands[1].type);
}

/* Of a constant, or of one of two. */
static bool is_plain_move(const struct isa_instruction *parsed, const char *name)
{
    bool moves = text_is(name, "mov") || (text_is(name, "sel") && !parsed->condition);
    for (unsigned i = 1; i < parsed->operand_count; i++)
        moves &= parsed->operands[i].type == parsed->operands->type &&
                 !parsed->operands[i].negate && !parsed->operands[i].absolute;
    return moves;
}

enum operation_kind operation_read(const struct emu_trace *trace, const struct emu_program *program,
                                   uint32_t value, struct float_operation *operation)
{
    const struct emu_value *result = emu_trace_value(trace, value);
    operation->is_function = operation->has_loose_operands = false;
    operation->count = 0;
    operation->type = result->type;
    operation->result = emu_value_as_float(result->bits, result->type);
    if (result->kind == EMU_VALUE_ATOMIC && type_is_float(result->type)) {
        read_atomic(trace, value, operation);
        return OPERATION_ON_FLOATS;
    }
    if (result->kind != EMU_VALUE_COMPUTED || result->is_copy)
        return OPERATION_ON_BITS;
    struct isa_instruction parsed;
    isa_parse(&parsed, emu_program_text(program, emu_trace_step_at(trace, result->step)->offset));
    bool is_math = text_starts_with(parsed.mnemonic.begin, "math.");
    snprintf(operation->name, sizeof operation->name, "%.*s",
             (int)((is_math ? parsed.function.end : parsed.mnemonic.end) - parsed.mnemonic.begin),
             parsed.mnemonic.begin);
    if (text_starts_with(operation->name, "cmp"))
        return OPERATION_TO_INTEGER;
    if (!type_is_float(result->type))
        return has_float_source(&parsed) ? OPERATION_TO_INTEGER : OPERATION_ON_BITS;
    if (is_plain_move(&parsed, operation->name))
        return OPERATION_ON_BITS;
    read_sources(trace, value, &parsed, operation);
    return OPERATION_ON_FLOATS;
}

/* A digit stands for that operand, unless a backslash is before it. */
static const struct {
    const char *name, *form;
} forms[] = {
    {"add", "0 + 1"},
    {"mul", "0 * 1"},
    {"mad", "1 * 2 + 0"},
    {"madm", "1 * 2 + 0"},
    {"mac", "0 * 1 + 2"},
    {"math.inv", "\\1 / 0"},
    {"math.fdiv", "0 / 1"},
    {"math.invm", "0 / 1"},
    {"math.sqt", "sqrt(0)"},
    {"math.rsqtm", "sqrt(0)"},
    {"math.rsqt", "rsqrt(0)"},
    {"math.log", "log\\2(0)"},
    {"math.exp", "exp\\2(0)"},
    {"math.sin", "sin(0)"},
    {"math.cos", "cos(0)"},
    {"math.pow", "pow(0, 1)"},
    {"/", "0 / 1"},
    {"%", "0 % 1"},
};

static void put_operand(const struct float_operation *operation, unsigned index,
                        struct buffer *text)
{
    const struct float_operand *operand = &operation->operands[index];
    float_put(text, operand->number,
              type_is_float(operand->piece.type) ? operand->piece.type : TYPE_DF);
}

static void put_form(const struct float_operation *operation, const char *form, struct buffer *text)
{
    for (; *form; form++) {
        /* Hardware subtracts by adding a negated operand. */
        if (text_is(form, "+ 1") && operation->count == 2 &&
            (operation->operands[1].is_negated || signbit(operation->operands[1].number))) {
            buffer_puts(text, "- ");
            float_put(text, -operation->operands[1].number, operation->operands[1].piece.type);
            return;
        }
        if (*form >= '0' && *form < (int)('0' + operation->count))
            put_operand(operation, *form - '0', text);
        else
            buffer_append(text, *form == '\\' ? ++form : form, 1);
    }
}

static void put_list(const struct float_operation *operation, const char *before,
                     struct buffer *text)
{
    for (unsigned i = 0; i < operation->count && i < 3; i++) {
        buffer_puts(text, i ? ", " : before);
        put_operand(operation, i, text);
    }
    buffer_puts(text, operation->count > 3 ? ", ..." : "");
}

/* Of so many operands, the largest say the most. */
static void put_many(const struct float_operation *operation, struct buffer *text)
{
    unsigned largest = 0;
    for (unsigned i = 1; i < operation->count; i++)
        if (fabs(operation->operands[i].number) > fabs(operation->operands[largest].number))
            largest = i;
    buffer_puts(text, text_is(operation->name, "atomic") ? "an atomic operation" : "a dot product");
    if (operation->count) {
        buffer_puts(text, " with operands as large as ");
        put_operand(operation, largest, text);
    }
}

static const char *type_name(enum isa_type type)
{
    return type == TYPE_HF   ? "half"
           : type == TYPE_BF ? "bfloat16"
           : type == TYPE_DF ? "double"
                             : "float";
}

static void put_left_side(const struct float_operation *operation, struct buffer *text)
{
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (text_is(forms[i].name, operation->name)) {
            put_form(operation, forms[i].form, text);
            return;
        }
    if (text_is(operation->name, "atomic") || text_starts_with(operation->name, "dpas")) {
        put_many(operation, text);
        return;
    }
    bool converts = text_is(operation->name, "mov");
    buffer_printf(text, "%s(", converts ? type_name(operation->type) : operation->name);
    put_list(operation, "", text);
    buffer_puts(text, ")");
}

void operation_put(const struct float_operation *operation, struct buffer *text)
{
    if (operation->has_loose_operands) {
        buffer_printf(text, "%s gives ", operation->name);
        float_put(text, operation->result, operation->type);
        put_list(operation, ", from ", text);
        return;
    }
    put_left_side(operation, text);
    buffer_puts(text, " = ");
    float_put(text, operation->result, operation->type);
    if (type_size(operation->type) == 2 && !isnan(operation->result) &&
        !text_is(operation->name, "mov"))
        buffer_printf(text, " in %s", type_name(operation->type));
}
