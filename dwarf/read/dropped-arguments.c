/* An argument goes in one of three ways, and IGC's DWARF shows each as a parameter with no
 * location:
 *
 * - No instruction reads it, so vISA gives it no register.
 * - IGC's StatelessToStateful pass has turned each use of a pointer into an offset in a surface.
 * - It left the signature before IGC, in DPC++'s elimination of dead arguments. */
#include "dwarf/read/dropped-arguments.h"

#include "base/text.h"
#include "igc-dump/llvm-metadata.h"

struct signature {
    const struct llvm_module *module;
    const struct llvm_function *ir;
    bool is_kernel;
    bool *is_read;           /* by argument */
    uint32_t own_count;      /* of the arguments, before those that IGC adds */
    uint32_t declared_count; /* of the parameters in the source */
    bool reads_struct;       /* IGC passes the fields of a struct as `const_reg_*` arguments */
};

static bool is_record(const struct llvm_value *value)
{
    return value->opcode == LLVM_DEBUG_VALUE || value->opcode == LLVM_DEBUG_DECLARE;
}

static const struct llvm_value *argument_in(const struct llvm_operand *operand)
{
    return operand->kind == LLVM_VALUE && operand->value->opcode == LLVM_ARGUMENT ? operand->value
                                                                                  : NULL;
}

static void find_reads(struct signature *signature)
{
    const struct llvm_function *ir = signature->ir;
    for (const struct llvm_value *user = ir->values; user < ir->values + ir->value_count; user++) {
        for (uint32_t i = 0; i < user->operand_count && !is_record(user); i++) {
            const struct llvm_value *argument = argument_in(&user->operands[i]);
            if (!argument)
                continue;
            signature->is_read[argument->position] = true;
            signature->reads_struct |= text_starts_with(argument->name, "const_reg_");
        }
    }
    while (signature->own_count < ir->argument_count &&
           strcmp(ir->values[signature->own_count].name, "r0") != 0)
        signature->own_count++;
}

static bool describes(const struct signature *signature, const struct llvm_value *record,
                      const char *name)
{
    const char *own = metadata_field(signature->module, record->variable, "name");
    return *own++ == '"' && text_starts_with(own, name) && own[strlen(name)] == '"' &&
           metadata_link(signature->module, record->variable, "scope") == signature->ir->subprogram;
}

static const char *reason_for_unread(const struct signature *signature, struct llvm_type type)
{
    if (!signature->is_kernel || type.class != LLVM_POINTER || type.space == LLVM_LOCAL_SPACE)
        return "IGC dropped this argument, which the code never reads";
    if (type.space == 0)
        return signature->reads_struct ? NULL
                                       : "IGC dropped this argument, which the code never reads";
    return "IGC dropped this argument: the code reaches its buffer through a surface, or not at "
           "all";
}

/* Null if the argument was not dropped. */
static const char *reason_for(const struct signature *signature, const char *name)
{
    const struct llvm_function *ir = signature->ir;
    const struct llvm_value *argument = NULL;
    for (const struct llvm_value *value = ir->values; value < ir->values + ir->value_count;
         value++) {
        if (value->opcode == LLVM_ARGUMENT && strcmp(value->name, name) == 0)
            argument = value;
        if (!is_record(value) || !describes(signature, value, name))
            continue;
        if (argument_in(&value->operands[0]))
            argument = argument_in(&value->operands[0]);
        else if (value->operands[0].kind == LLVM_VALUE)
            return NULL;
    }
    if (argument)
        return signature->is_read[argument->position]
                   ? NULL
                   : reason_for_unread(signature, argument->type);
    return signature->own_count < signature->declared_count
               ? "the compiler dropped this argument from the function, so it is not passed"
               : NULL;
}

static void explain_function(struct builder *builder, struct model_scope *scope, bool is_kernel)
{
    struct signature signature = {.module = builder->sources->ir, .is_kernel = is_kernel};
    bool has_lost = false;
    for (const struct model_variable *next = scope->variables; next; next = next->next) {
        signature.declared_count += next->is_parameter;
        has_lost |= next->is_parameter && !next->location_count;
    }
    struct llvm_function *ir = has_lost && scope->linkage_name
                                   ? llvm_find_function(signature.module, scope->linkage_name)
                                   : NULL;
    if (!ir || !llvm_parse_function(ir, &builder->scratch) ||
        !(signature.is_read = arena_alloc(&builder->scratch, ir->argument_count + 1, sizeof(bool))))
        return;
    signature.ir = ir;
    find_reads(&signature);
    for (struct model_variable *next = scope->variables; next; next = next->next) {
        const char *reason =
            next->is_parameter && !next->location_count && next->type && next->type->size
                ? reason_for(&signature, next->name)
                : NULL;
        next->reason = reason ? reason : next->reason;
    }
}

/* Numba passes one parameter as several arguments, and the rebuild has reasons of its own for them.
 */
void explain_dropped_arguments(struct builder *builder)
{
    if (!builder->sources->ir)
        return;
    FOR_EACH (function, &builder->functions)
        explain_function(builder, function->scope, function->range.begin == 0);
}
