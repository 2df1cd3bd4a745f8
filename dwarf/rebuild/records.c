#include "dwarf/rebuild/records.h"

#include <dwarf.h>

#include "base/text.h"
#include "igc-dump/llvm-metadata.h"

/* One of the variables that an IR value has been given to. */
struct holder {
    const struct variable *variable;
    int64_t addend;
    struct holder *next;
};

static bool take(const char **text, const char *word)
{
    if (!text_starts_with(*text, word))
        return false;
    *text += strlen(word);
    *text += strspn(*text, ", ");
    return true;
}

static uint64_t take_number(const char **text)
{
    char *rest;
    uint64_t number = strtoull(*text, &rest, 10);
    *text = rest + strspn(rest, ", ");
    return number;
}

static bool take_conversion(const char **text, struct record *record)
{
    uint64_t from = take_number(text);
    record->encoding = take(text, "DW_ATE_signed") ? DW_ATE_signed : DW_ATE_unsigned;
    take(text, "DW_ATE_unsigned");
    return take(text, "DW_OP_LLVM_convert") && take_number(text) >= from &&
           (take(text, "DW_ATE_signed") || take(text, "DW_ATE_unsigned"));
}

/* Accepts a fragment, a widening or one addend. */
static bool read_expression(const char *text, struct record *record)
{
    bool is_computed = false;
    while (*text) {
        if (take(&text, "DW_OP_stack_value")) {
            is_computed = true;
        } else if (take(&text, "DW_OP_LLVM_fragment")) {
            record->is_fragment = true;
            record->fragment.begin = take_number(&text) / 8;
            record->fragment.end = record->fragment.begin + take_number(&text) / 8;
        } else if (!record->addend && take(&text, "DW_OP_plus_uconst")) {
            record->addend = (int64_t)take_number(&text);
        } else if (take(&text, "DW_OP_constu")) {
            uint64_t number = take_number(&text);
            if (!record->addend && take(&text, "DW_OP_minus"))
                record->addend = (int64_t)-number;
            else if (number || !take(&text, "DW_OP_swap, DW_OP_xderef"))
                return false;
        } else if (record->encoding || record->addend || !take(&text, "DW_OP_LLVM_convert") ||
                   !take_conversion(&text, record)) {
            return false;
        }
    }
    return !record->addend || (is_computed && !record->is_fragment && !record->encoding);
}

static void note_holder(struct rebuild *rebuild, struct record *record, struct llvm_value *value)
{
    struct value_info *info = info_of(value);
    record->is_first = !info->holders;
    for (const struct holder *holder = info->holders; holder && !record->is_repeat;
         holder = holder->next)
        record->is_repeat =
            holder->variable == record->variable && holder->addend == record->addend;
    if (!record->is_repeat)
        info->holders =
            COPY(rebuild->scratch, struct holder, record->variable, record->addend, info->holders);
}

/* Whether the value, or a call that it was inlined from, has the source's line and column. */
static bool is_located_at(const struct rebuild *rebuild, const struct llvm_value *value,
                          const struct source_value *source)
{
    const struct llvm_module *module = rebuild->module;
    uint32_t node = value->location;
    for (int depth = 0; node != LLVM_NONE && depth < SOURCE_DEPTH_LIMIT; depth++) {
        if (metadata_number(module, node, "line") == source->line &&
            metadata_number(module, node, "column") == source->column)
            return true;
        node = metadata_link(module, node, "inlinedAt");
    }
    return false;
}

/* Clang has one variable for all assignments, but locates each result at its operator. The line is
 * not enough: `k = (n & 3) + 1; k -= 1` leaves only the `and`, as the value of the second. */
static struct assignment *find_by_column(const struct rebuild *rebuild, struct variable *variable,
                                         const struct llvm_value *value)
{
    uint32_t line = value_line_in(function_of(variable->instance), value);
    FOR_EACH (assignment, &variable->assignments) {
        const struct source_value *source = &assignment->source->value;
        if (line && source->line == line && source->column && is_located_at(rebuild, value, source))
            return assignment;
    }
    return NULL;
}

static void read_record(struct rebuild *rebuild, const struct llvm_value *call,
                        const struct version *version)
{
    struct record *record = info_of(call)->record = COPY(
        rebuild->scratch, struct record, version->variable, version->assignment, .after = NO_POINT);
    if (!record)
        return;
    struct llvm_value *value = operand_value(call, 0);
    record->is_understood = read_expression(call->detail, record);
    record->may_be_filler = rebuild->language->has_fillers && is_zero(call->operands) &&
                            record->is_understood && !record->addend;
    if (value && record->is_understood && !record->is_fragment)
        note_holder(rebuild, record, value);
    if (value && rebuild->language->has_columns && record->is_understood && !record->addend &&
        !record->is_repeat && value->opcode != LLVM_PHI)
        record->assignment = find_by_column(rebuild, record->variable, value);
}

void read_records(struct rebuild *rebuild, struct machine_function *function)
{
    FOR_EACH (block, &function->ir->order) {
        FOR_EACH_IN_BLOCK (call, function->ir, *block) {
            const struct version *version = info_of(call)->version;
            if (call->opcode != LLVM_DEBUG_VALUE || !version || !version->variable)
                continue;
            read_record(rebuild, call, version);
            function->has_records = true;
        }
    }
    function->is_in_order =
        rebuild->sources->listing->header.is_unoptimised && !function->has_records;
}
