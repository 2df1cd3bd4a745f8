#include "debugger/gdb/bytecode.h"

#include <string.h>

#include "emulator/lanes.h"

enum {
    STACK_LIMIT = 32,
    STEP_LIMIT = 10000
};

enum operation {
    OP_ADD = 0x02,
    OP_SUB,
    OP_MUL,
    OP_DIV_SIGNED,
    OP_DIV_UNSIGNED,
    OP_REM_SIGNED,
    OP_REM_UNSIGNED,
    OP_LSH,
    OP_RSH_SIGNED,
    OP_RSH_UNSIGNED,
    OP_LOG_NOT = 0x0e,
    OP_BIT_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_BIT_NOT,
    OP_EQUAL,
    OP_LESS_SIGNED,
    OP_LESS_UNSIGNED,
    OP_EXT,
    OP_REF8,
    OP_REF16,
    OP_REF32,
    OP_REF64,
    OP_IF_GOTO = 0x20,
    OP_GOTO,
    OP_CONST8,
    OP_CONST16,
    OP_CONST32,
    OP_CONST64,
    OP_REG,
    OP_END,
    OP_DUP,
    OP_POP,
    OP_ZERO_EXT,
    OP_SWAP,
    OP_PICK = 0x32,
    OP_ROT,
};

struct machine {
    const uint8_t *code;
    size_t size, position;
    const struct bytecode_target *target;
    /* A lane for which something fails is dropped. All are below `width`. */
    uint32_t lanes;
    unsigned width, steps;
    uint64_t *results;
    size_t depth;
    /* The last one takes a push or a pop too many. */
    struct bytecode_value stack[STACK_LIMIT + 1];
};

void bytecode_spread(struct bytecode_value *value, unsigned count)
{
    uint64_t first = value->of[0];
    size_t end = value->is_uniform ? count : 0;
#pragma omp simd
    for (size_t i = 0; i < end; i++)
        value->of[i] = first;
    value->is_uniform = false;
}

/* The value with `below` others above it. If there is none, all lanes fail. */
static struct bytecode_value *peek(struct machine *machine, size_t below)
{
    if (below < machine->depth)
        return &machine->stack[machine->depth - 1 - below];
    machine->lanes = 0;
    machine->stack[STACK_LIMIT] = (struct bytecode_value){.is_uniform = true};
    return &machine->stack[STACK_LIMIT];
}

static struct bytecode_value *pop(struct machine *machine)
{
    struct bytecode_value *top = peek(machine, 0);
    machine->depth -= machine->depth > 0;
    return top;
}

static struct bytecode_value *push(struct machine *machine, uint64_t number)
{
    struct bytecode_value *top = &machine->stack[machine->depth];
    if (machine->depth == STACK_LIMIT)
        machine->lanes = 0;
    else
        machine->depth++;
    top->is_uniform = true;
    top->of[0] = number;
    return top;
}

static unsigned count_of(const struct machine *machine, const struct bytecode_value *value)
{
    return value->is_uniform ? 1 : machine->width;
}

static void copy(const struct machine *machine, struct bytecode_value *to,
                 const struct bytecode_value *from)
{
    memmove(to->of, from->of, count_of(machine, from) * sizeof to->of[0]);
    to->is_uniform = from->is_uniform;
}

/* Operands are big-endian. */
static uint64_t operand(struct machine *machine, size_t size)
{
    uint64_t number = 0;
    if (machine->position + size > machine->size)
        machine->lanes = 0;
    while (machine->lanes && size--)
        number = number << 8 | machine->code[machine->position++];
    return number;
}

/* The operations that some values make fail. */
static bool divide_or_shift(unsigned operation, uint64_t *a, uint64_t b)
{
    bool is_shift = operation >= OP_LSH;
    if (is_shift ? b >= 64 : b == 0 || ((int64_t)*a == INT64_MIN && (int64_t)b == -1))
        return false;
    *a = operation == OP_DIV_SIGNED     ? (uint64_t)((int64_t)*a / (int64_t)b)
         : operation == OP_DIV_UNSIGNED ? *a / b
         : operation == OP_REM_SIGNED   ? (uint64_t)((int64_t)*a % (int64_t)b)
         : operation == OP_REM_UNSIGNED ? *a % b
         : operation == OP_LSH          ? *a << b
         : operation == OP_RSH_SIGNED   ? (uint64_t)((int64_t)*a >> b)
                                        : *a >> b;
    return true;
}

#define FOR_EACH_LANE(name, expression)                                                            \
    case name:                                                                                     \
        _Pragma("omp simd") for (size_t i = 0; i < count; i++) a[i] = (expression);                \
        break

VECTORISED static void binary(struct machine *machine, unsigned operation)
{
    struct bytecode_value *right = pop(machine), *left = peek(machine, 0);
    if (left->is_uniform != right->is_uniform)
        bytecode_spread(left->is_uniform ? left : right, machine->width);
    unsigned count = count_of(machine, left);
    uint64_t *a = left->of, *b = right->of;
    switch (operation) {
        FOR_EACH_LANE(OP_ADD, a[i] + b[i]);
        FOR_EACH_LANE(OP_SUB, a[i] - b[i]);
        FOR_EACH_LANE(OP_MUL, a[i] * b[i]);
        FOR_EACH_LANE(OP_BIT_AND, a[i] & b[i]);
        FOR_EACH_LANE(OP_BIT_OR, a[i] | b[i]);
        FOR_EACH_LANE(OP_BIT_XOR, a[i] ^ b[i]);
        FOR_EACH_LANE(OP_EQUAL, a[i] == b[i]);
        FOR_EACH_LANE(OP_LESS_SIGNED, (int64_t)a[i] < (int64_t)b[i]);
        FOR_EACH_LANE(OP_LESS_UNSIGNED, a[i] < b[i]);
    default:
        if (operation < OP_DIV_SIGNED || operation > OP_RSH_UNSIGNED)
            machine->lanes = 0;
        for (unsigned i = 0; machine->lanes && i < count; i++)
            if (!divide_or_shift(operation, &a[i], b[i]))
                machine->lanes &= left->is_uniform ? 0 : ~(UINT32_C(1) << i);
    }
}

VECTORISED static void unary(struct machine *machine, unsigned operation)
{
    uint64_t bits = operation == OP_EXT || operation == OP_ZERO_EXT ? operand(machine, 1) : 0;
    unsigned shift = bits && bits < 64 ? 64 - bits : 0;
    struct bytecode_value *top = peek(machine, 0);
    unsigned count = count_of(machine, top);
    uint64_t *a = top->of;
    switch (operation) {
        FOR_EACH_LANE(OP_LOG_NOT, !a[i]);
        FOR_EACH_LANE(OP_BIT_NOT, ~a[i]);
        FOR_EACH_LANE(OP_EXT, (uint64_t)((int64_t)(a[i] << shift) >> shift));
        FOR_EACH_LANE(OP_ZERO_EXT, a[i] << shift >> shift);
    }
}

static void push_register(struct machine *machine)
{
    uint64_t number = operand(machine, 2);
    const struct bytecode_target *target = machine->target;
    if (number >= target->register_count) {
        machine->lanes = 0;
        return;
    }
    struct bytecode_value *top = push(machine, target->registers[number]);
    top->is_uniform = number != target->lane_register;
    if (top->is_uniform)
        return;
    for (size_t i = 0; i < EMU_MAX_LANES; i++)
        top->of[i] = i;
}

/* Moves the top of the stack below the `count` - 1 values under it. */
static void rotate(struct machine *machine, size_t count)
{
    struct bytecode_value top;
    copy(machine, &top, peek(machine, 0));
    for (size_t i = 1; i < count; i++)
        copy(machine, peek(machine, i - 1), peek(machine, i));
    copy(machine, peek(machine, count - 1), &top);
}

static uint32_t run(struct machine *machine);

/* Where lanes disagree, those that jump run to the end first. Returns those with a result. */
static uint32_t branch(struct machine *machine)
{
    size_t destination = operand(machine, 2);
    const struct bytecode_value *condition = pop(machine);
    uint32_t jumping = condition->is_uniform && condition->of[0] ? UINT32_MAX : 0;
    if (!condition->is_uniform)
        EACH_CHANNEL (i, machine->lanes)
            jumping |= (uint32_t)(condition->of[i] != 0) << i;
    jumping &= machine->lanes;
    if (jumping == machine->lanes)
        machine->position = destination;
    if (jumping == machine->lanes || !jumping)
        return 0;
    struct machine other;
    memcpy(&other, machine, (size_t)((char *)&machine->stack[machine->depth] - (char *)machine));
    other.position = destination;
    other.lanes = jumping;
    machine->lanes &= ~jumping;
    return run(&other);
}

static void step(struct machine *machine, unsigned operation)
{
    const struct bytecode_target *target = machine->target;
    struct bytecode_value *value;
    switch (operation) {
    case OP_LOG_NOT:
    case OP_BIT_NOT:
    case OP_EXT:
    case OP_ZERO_EXT:
        unary(machine, operation);
        break;
    case OP_REF8:
    case OP_REF16:
    case OP_REF32:
    case OP_REF64:
        value = peek(machine, 0);
        if (machine->lanes)
            machine->lanes = target->load(target->context, machine->lanes, value,
                                          (size_t)1 << (operation - OP_REF8));
        break;
    case OP_GOTO:
        machine->position = operand(machine, 2);
        break;
    case OP_CONST8:
    case OP_CONST16:
    case OP_CONST32:
    case OP_CONST64:
        push(machine, operand(machine, (size_t)1 << (operation - OP_CONST8)));
        break;
    case OP_REG:
        push_register(machine);
        break;
    case OP_DUP:
    case OP_PICK:
        value = peek(machine, operation == OP_DUP ? 0 : operand(machine, 1));
        copy(machine, push(machine, 0), value);
        break;
    case OP_POP:
        pop(machine);
        break;
    case OP_SWAP:
    case OP_ROT:
        rotate(machine, operation == OP_SWAP ? 2 : 3);
        break;
    default:
        binary(machine, operation);
    }
}

static uint32_t run(struct machine *machine)
{
    uint32_t evaluated = 0;
    while (machine->lanes && machine->steps++ < STEP_LIMIT) {
        unsigned operation = operand(machine, 1);
        if (operation == OP_END) {
            const struct bytecode_value *result = pop(machine);
            EACH_CHANNEL (i, machine->lanes)
                machine->results[i] = result->of[result->is_uniform ? 0 : i];
            return evaluated | machine->lanes;
        }
        if (operation == OP_IF_GOTO)
            evaluated |= branch(machine);
        else
            step(machine, operation);
    }
    return evaluated;
}

uint32_t bytecode_evaluate(const uint8_t *code, size_t size, const struct bytecode_target *target,
                           uint32_t lanes, uint64_t results[EMU_MAX_LANES])
{
    /* Field by field: clearing the stack would cost more than most conditions do. */
    struct machine machine;
    machine.code = code;
    machine.size = size;
    machine.target = target;
    machine.lanes = lanes;
    machine.width = lanes ? EMU_MAX_LANES - (unsigned)__builtin_clz(lanes) : 0;
    machine.results = results;
    machine.position = machine.depth = machine.steps = 0;
    return run(&machine);
}
