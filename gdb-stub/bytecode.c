#include "gdb-stub/bytecode.h"

#include "base/cursor.h"

enum {
    STACK_LIMIT = 64,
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

/* Any failure is kept in the cursor's flag. */
struct machine {
    struct cursor code;
    const struct bytecode_target *target;
    uint64_t stack[STACK_LIMIT];
    size_t depth;
};

static uint64_t fail(struct machine *machine)
{
    machine->code.failed = true;
    return 0;
}

static void push(struct machine *machine, uint64_t value)
{
    if (machine->depth == STACK_LIMIT)
        fail(machine);
    else
        machine->stack[machine->depth++] = value;
}

static uint64_t pop(struct machine *machine)
{
    return machine->depth ? machine->stack[--machine->depth] : fail(machine);
}

static uint64_t pick(struct machine *machine, size_t below)
{
    return below < machine->depth ? machine->stack[machine->depth - 1 - below] : fail(machine);
}

/* Operands are big-endian. */
static uint64_t operand(struct machine *machine, size_t size)
{
    return __builtin_bswap64(cursor_uint(&machine->code, size)) >> (64 - 8 * size);
}

static uint64_t binary(struct machine *machine, unsigned operation)
{
    uint64_t b = pop(machine), a = pop(machine);
    bool divides = b != 0 && !((int64_t)a == INT64_MIN && (int64_t)b == -1);
    switch (operation) {
    case OP_ADD:
        return a + b;
    case OP_SUB:
        return a - b;
    case OP_MUL:
        return a * b;
    case OP_DIV_SIGNED:
        return divides ? (uint64_t)((int64_t)a / (int64_t)b) : fail(machine);
    case OP_DIV_UNSIGNED:
        return divides ? a / b : fail(machine);
    case OP_REM_SIGNED:
        return divides ? (uint64_t)((int64_t)a % (int64_t)b) : fail(machine);
    case OP_REM_UNSIGNED:
        return divides ? a % b : fail(machine);
    case OP_LSH:
        return b < 64 ? a << b : fail(machine);
    case OP_RSH_SIGNED:
        return b < 64 ? (uint64_t)((int64_t)a >> b) : fail(machine);
    case OP_RSH_UNSIGNED:
        return b < 64 ? a >> b : fail(machine);
    case OP_BIT_AND:
        return a & b;
    case OP_BIT_OR:
        return a | b;
    case OP_BIT_XOR:
        return a ^ b;
    case OP_EQUAL:
        return a == b;
    case OP_LESS_SIGNED:
        return (int64_t)a < (int64_t)b;
    case OP_LESS_UNSIGNED:
        return a < b;
    default:
        return fail(machine);
    }
}

static uint64_t extend(struct machine *machine, bool is_signed)
{
    uint64_t bits = operand(machine, 1), value = pop(machine);
    if (bits == 0 || bits >= 64)
        return value;
    value <<= 64 - bits;
    return is_signed ? (uint64_t)((int64_t)value >> (64 - bits)) : value >> (64 - bits);
}

static uint64_t load(struct machine *machine, size_t size)
{
    uint64_t value = 0;
    const struct bytecode_target *target = machine->target;
    return target->read(target->context, pop(machine), &value, size) ? value : fail(machine);
}

static uint64_t read_register(struct machine *machine)
{
    uint64_t number = operand(machine, 2);
    const struct bytecode_target *target = machine->target;
    return number < target->register_count ? target->registers[number] : fail(machine);
}

/* Moves the top of the stack below the `count` - 1 values under it. */
static void rotate(struct machine *machine, size_t count)
{
    uint64_t values[3];
    for (size_t i = 0; i < count; i++)
        values[i] = pop(machine);
    push(machine, values[0]);
    while (--count)
        push(machine, values[count]);
}

static void step(struct machine *machine, unsigned operation)
{
    switch (operation) {
    case OP_LOG_NOT:
        push(machine, !pop(machine));
        break;
    case OP_BIT_NOT:
        push(machine, ~pop(machine));
        break;
    case OP_EXT:
    case OP_ZERO_EXT:
        push(machine, extend(machine, operation == OP_EXT));
        break;
    case OP_REF8:
    case OP_REF16:
    case OP_REF32:
    case OP_REF64:
        push(machine, load(machine, (size_t)1 << (operation - OP_REF8)));
        break;
    case OP_IF_GOTO:
    case OP_GOTO: {
        uint64_t target = operand(machine, 2);
        if (operation == OP_GOTO || pop(machine))
            cursor_seek(&machine->code, target);
        break;
    }
    case OP_CONST8:
    case OP_CONST16:
    case OP_CONST32:
    case OP_CONST64:
        push(machine, operand(machine, (size_t)1 << (operation - OP_CONST8)));
        break;
    case OP_REG:
        push(machine, read_register(machine));
        break;
    case OP_DUP:
    case OP_PICK:
        push(machine, pick(machine, operation == OP_DUP ? 0 : operand(machine, 1)));
        break;
    case OP_POP:
        pop(machine);
        break;
    case OP_SWAP:
    case OP_ROT:
        rotate(machine, operation == OP_SWAP ? 2 : 3);
        break;
    default:
        push(machine, binary(machine, operation));
    }
}

bool bytecode_evaluate(const uint8_t *code, size_t size, const struct bytecode_target *target,
                       uint64_t *result)
{
    struct machine machine = {.code = cursor_make(code, size), .target = target};
    for (unsigned steps = 0; steps < STEP_LIMIT && !machine.code.failed; steps++) {
        uint8_t operation = cursor_u8(&machine.code);
        if (operation == OP_END) {
            *result = pop(&machine);
            return !machine.code.failed;
        }
        step(&machine, operation);
    }
    return false;
}
