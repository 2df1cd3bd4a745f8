/* IGC's expressions are DWARF's, with operations that push the lane and that read bits of a
 * register whose number was computed. Register 16 + n is GRF n, and register 6 the base of scratch.
 * Up to IGC 1.0.12504 an address carries its space in the top byte.
 *
 * A value here is a constant plus up to two reads. Constants take any arithmetic; other values can
 * only be added, since that is all that a place can say. */
#include "dwarf/read/lane-machine.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "dwarf/model/oneapi-dialect.h"
#include "dwarf/read/frame-scan.h"

enum {
    STACK_LIMIT = 64,
    OPERATION_LIMIT = 4096,
    BIT_LIMIT = 1 << 20
};

/* IGC sets bit 28 of a local address so that offset 0 is not a null pointer. */
#define LOCAL_OFFSET_MASK UINT64_C(0x0fffffff)
#define UNTAGGED_MASK ((UINT64_C(1) << INTEL_TAG_SHIFT) - 1)

static const char malformed[] = "IGC's location expression is malformed";
static const char too_complex[] = "IGC's location expression computes more than a sum of registers";

enum value_kind {
    VALUE_NUMBER,
    VALUE_REGISTER,
    VALUE_BYTES
};

struct value {
    enum value_kind kind;
    uint64_t number; /* the constant part, a DWARF register number, or a count of bytes */
    const struct place *terms[PLACE_MAX_TERMS];
    bool adds_scratch_base;
    const uint8_t *bytes;
};

struct machine {
    const struct location_context *context;
    struct cursor code;
    uint32_t lane;
    struct value stack[STACK_LIMIT];
    size_t depth;
    bool is_value; /* DW_OP_stack_value was seen; IGC 1 puts one in each arm of a branch */
    struct lane_result *result;
    const char *fault;
};

static void refuse(struct machine *machine, const char *fault)
{
    if (!machine->fault)
        machine->fault = fault;
}

static void push(struct machine *machine, struct value value)
{
    if (machine->depth == STACK_LIMIT)
        refuse(machine, malformed);
    else
        machine->stack[machine->depth++] = value;
}

static void push_constant(struct machine *machine, uint64_t number)
{
    push(machine, (struct value){.number = number});
}

static struct value pop(struct machine *machine)
{
    if (machine->depth)
        return machine->stack[--machine->depth];
    refuse(machine, malformed);
    return (struct value){0};
}

static struct value pop_number(struct machine *machine)
{
    struct value value = pop(machine);
    if (value.kind != VALUE_NUMBER)
        refuse(machine, "IGC's location expression computes with a register's name, not its value");
    return value;
}

static bool is_constant(struct value value)
{
    return !value.terms[0] && !value.adds_scratch_base;
}

static bool is_one_read(struct value value)
{
    return value.terms[0] && !value.terms[1] && !value.adds_scratch_base && value.number == 0;
}

static uint64_t pop_constant(struct machine *machine)
{
    struct value value = pop_number(machine);
    if (!is_constant(value))
        refuse(machine, too_complex);
    return value.number;
}

static const struct place *add_node(struct machine *machine, struct place place)
{
    struct lane_result *result = machine->result;
    if (result->node_count == LANE_NODE_LIMIT) {
        refuse(machine, too_complex);
        return NULL;
    }
    result->nodes[result->node_count] = place;
    return &result->nodes[result->node_count++];
}

static uint32_t whole_bytes(struct machine *machine, uint64_t bits)
{
    if (bits % 8 || bits > BIT_LIMIT)
        refuse(machine, "IGC's location is not a run of whole bytes");
    return bits / 8;
}

static struct place register_place(struct machine *machine, uint64_t dwarf_register)
{
    if (dwarf_register < ONEAPI_REGISTER_GRF || dwarf_register >= ONEAPI_REGISTER_GRF + GRF_LIMIT)
        refuse(machine, "IGC's location is not in a general register");
    return (struct place){.space = PLACE_GRF, .reg = dwarf_register - ONEAPI_REGISTER_GRF};
}

static struct place sum_place(enum place_space space, uint64_t offset, struct value sum)
{
    return (struct place){
        .space = space, .offset = (int64_t)offset, .terms = {sum.terms[0], sum.terms[1]}};
}

static struct place memory_place(struct machine *machine, struct value address)
{
    uint64_t tag = address.number >> INTEL_TAG_SHIFT;
    if (address.adds_scratch_base)
        return sum_place(PLACE_SCRATCH, address.number, address);
    if (tag == INTEL_TAG_SCRATCH)
        return sum_place(PLACE_SCRATCH, address.number & UNTAGGED_MASK, address);
    if (tag == INTEL_TAG_LOCAL || (machine->context->is_local && is_constant(address)))
        return sum_place(PLACE_LOCAL, address.number & LOCAL_OFFSET_MASK, address);
    bool is_negative = tag == 0xff;
    if ((tag && !is_negative) || is_constant(address))
        refuse(machine, "IGC's location is an address that only the driver can resolve");
    return sum_place(PLACE_GLOBAL, address.number, address);
}

static struct place value_place(struct machine *machine, struct value value)
{
    if (value.adds_scratch_base)
        refuse(machine, too_complex);
    if (is_one_read(value))
        return *value.terms[0];
    /* A pointer into local memory: its real value has no tag. */
    bool is_tagged =
        machine->context->is_local && value.number >> INTEL_TAG_SHIFT == INTEL_TAG_LOCAL;
    struct place place =
        sum_place(PLACE_VALUE, is_tagged ? value.number & UNTAGGED_MASK : value.number, value);
    /* The sum is only good for as many bytes as its widest term has. */
    place.size = is_tagged || is_constant(value) ? 8 : 0;
    for (size_t i = 0; i < PLACE_MAX_TERMS && value.terms[i]; i++)
        if (value.terms[i]->size > place.size)
            place.size = value.terms[i]->size;
    return place;
}

/* The storage that a value on the stack names, when it is taken as a location. */
static struct place storage_of(struct machine *machine, struct value value)
{
    if (value.kind == VALUE_REGISTER)
        return register_place(machine, value.number);
    if (value.kind == VALUE_BYTES)
        return (struct place){.space = PLACE_CONSTANT, .size = value.number, .bytes = value.bytes};
    return memory_place(machine, value);
}

static void push_read(struct machine *machine, struct place place, uint64_t bit_offset,
                      uint64_t bits)
{
    place.offset = (int64_t)((uint64_t)place.offset + whole_bytes(machine, bit_offset));
    place.size = whole_bytes(machine, bits);
    /* IGC also emits DW_OP_INTEL_regval_bits for arrays, where 256 bits or more overflow its
     * one-byte operand. */
    if (place.size == 0 || place.size > 8)
        refuse(machine, "IGC's location is for a value too wide to be read from a register");
    if (place.space == PLACE_CONSTANT)
        refuse(machine, malformed);
    push(machine, (struct value){.terms = {add_node(machine, place)}});
}

/* Ends a piece; with 0 bits, the whole location. */
static void add_piece(struct machine *machine, uint64_t bits, uint64_t bit_offset)
{
    struct piece piece = {.size = whole_bytes(machine, bits)};
    if (machine->depth) {
        struct place place = machine->is_value ? value_place(machine, pop_number(machine))
                                               : storage_of(machine, pop(machine));
        /* DWARF defines DW_OP_bit_piece's offset as a position in the value, but IGC uses it for a
         * position in the variable. */
        if (bit_offset && place.size)
            refuse(machine, "IGC's location covers only a part of the variable");
        place.offset = (int64_t)((uint64_t)place.offset + whole_bytes(machine, bit_offset));
        if (place.size == 0 || (piece.size && piece.size < place.size))
            place.size = piece.size;
        piece.lower = add_node(machine, place);
    }
    if (machine->depth)
        refuse(machine, "IGC's location has several parts and does not say how they join");
    machine->is_value = false;
    if (machine->result->piece_count == LOCATION_PIECE_LIMIT)
        refuse(machine, too_complex);
    else
        machine->result->pieces[machine->result->piece_count++] = piece;
}

static void push_sum(struct machine *machine, struct value left, struct value right)
{
    size_t used = left.terms[1] ? 2 : left.terms[0] ? 1 : 0;
    for (size_t i = 0; i < PLACE_MAX_TERMS && right.terms[i]; i++) {
        if (used == PLACE_MAX_TERMS)
            refuse(machine, too_complex);
        else
            left.terms[used++] = right.terms[i];
    }
    if (left.adds_scratch_base && right.adds_scratch_base)
        refuse(machine, too_complex);
    left.adds_scratch_base |= right.adds_scratch_base;
    left.number += right.number;
    push(machine, left);
}

static uint64_t fold(struct machine *machine, uint8_t operation, uint64_t left, uint64_t right)
{
    switch (operation) {
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_xor:
        return left ^ right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_shr:
        return right < 64 ? left >> right : 0;
    case DW_OP_shra:
        return (uint64_t)((int64_t)left >> (right < 64 ? right : 63));
    case DW_OP_eq:
        return left == right;
    case DW_OP_ne:
        return left != right;
    case DW_OP_ge:
        return (int64_t)left >= (int64_t)right;
    case DW_OP_gt:
        return (int64_t)left > (int64_t)right;
    case DW_OP_le:
        return (int64_t)left <= (int64_t)right;
    case DW_OP_lt:
        return (int64_t)left < (int64_t)right;
    default:
        refuse(machine, too_complex);
        return 0;
    }
}

/* The bytes that a mask of low bits keeps; 0 for any other mask. */
static uint32_t mask_size(uint64_t mask)
{
    return mask == 0xff ? 1 : mask == 0xffff ? 2 : mask == 0xffffffff ? 4 : 0;
}

static void run_binary(struct machine *machine, uint8_t operation)
{
    struct value right = pop_number(machine);
    struct value left = pop_number(machine);
    bool sets_tag = operation == DW_OP_or && right.number == (uint64_t)INTEL_TAG_SCRATCH
                                                                 << INTEL_TAG_SHIFT;
    uint32_t kept = operation == DW_OP_and && is_one_read(left) ? mask_size(right.number) : 0;
    if (operation == DW_OP_plus || (sets_tag && is_constant(right)))
        push_sum(machine, left, right);
    else if (operation == DW_OP_minus && is_constant(right))
        push_sum(machine, left, (struct value){.number = -right.number});
    else if (kept && is_constant(right) && kept <= left.terms[0]->size)
        push_read(machine, *left.terms[0], 0, 8 * kept);
    else if (is_constant(left) && is_constant(right))
        push_constant(machine, fold(machine, operation, left.number, right.number));
    else
        refuse(machine, too_complex);
}

static void push_based(struct machine *machine, uint64_t dwarf_register)
{
    uint64_t offset = cursor_sleb(&machine->code);
    if (dwarf_register != ONEAPI_REGISTER_SCRATCH_BASE)
        refuse(machine, "IGC's location is based on a register that only the driver sets");
    push(machine, (struct value){.number = offset, .adds_scratch_base = true});
}

static void run_branch(struct machine *machine, bool is_taken)
{
    int64_t distance = cursor_int(&machine->code, 2);
    if (is_taken)
        cursor_seek(&machine->code, machine->code.offset + distance);
}

static void run_pick(struct machine *machine, size_t below_top)
{
    if (below_top < machine->depth)
        push(machine, machine->stack[machine->depth - 1 - below_top]);
    else
        refuse(machine, malformed);
}

static bool run_intel_operation(struct machine *machine, uint8_t operation)
{
    uint64_t bits, bit_offset;
    switch (operation) {
    case ONEAPI_OP_PUSH_LANE:
        if (machine->context->simd_width == 0)
            refuse(machine, "IGC did not record the SIMD width");
        push_constant(machine, machine->lane);
        return true;
    case INTEL_OP_REGS:
        push(machine, (struct value){.kind = VALUE_REGISTER, .number = pop_constant(machine)});
        return true;
    case INTEL_OP_PUSH_BIT_PIECE_STACK:
        bits = pop_constant(machine);
        bit_offset = pop_constant(machine);
        push_read(machine, storage_of(machine, pop(machine)), bit_offset, bits);
        return true;
    case ONEAPI_OP_REGISTER_BITS:
        bits = cursor_u8(&machine->code);
        bit_offset = pop_constant(machine);
        push_read(machine, register_place(machine, pop_constant(machine)), bit_offset, bits);
        return true;
    case INTEL_OP_PIECE_STACK:
        add_piece(machine, 8 * pop_constant(machine), 0);
        return true;
    case INTEL_OP_BIT_PIECE_STACK:
        bits = pop_constant(machine);
        add_piece(machine, bits, pop_constant(machine));
        return true;
    default:
        return false;
    }
}

/* The operations that push their operand, or a part of their own number. */
static bool run_literal(struct machine *machine, uint8_t operation)
{
    struct cursor *code = &machine->code;
    if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31) {
        push_constant(machine, operation - DW_OP_lit0);
    } else if (operation >= DW_OP_const1u && operation <= DW_OP_const8s) {
        size_t size = (size_t)1 << ((operation - DW_OP_const1u) / 2);
        bool is_signed = (operation - DW_OP_const1u) % 2;
        push_constant(machine,
                      is_signed ? (uint64_t)cursor_int(code, size) : cursor_uint(code, size));
    } else if (operation == DW_OP_constu || operation == DW_OP_consts) {
        push_constant(machine,
                      operation == DW_OP_constu ? cursor_uleb(code) : (uint64_t)cursor_sleb(code));
    } else if (operation == DW_OP_addr) {
        push_constant(machine, cursor_uint(code, machine->context->address_size));
    } else if ((operation >= DW_OP_reg0 && operation <= DW_OP_reg31) || operation == DW_OP_regx) {
        uint64_t number =
            operation == DW_OP_regx ? cursor_uleb(code) : (uint64_t)operation - DW_OP_reg0;
        push(machine, (struct value){.kind = VALUE_REGISTER, .number = number});
    } else if ((operation >= DW_OP_breg0 && operation <= DW_OP_breg31) ||
               operation == DW_OP_bregx) {
        push_based(machine, operation == DW_OP_bregx ? cursor_uleb(code)
                                                     : (uint64_t)operation - DW_OP_breg0);
    } else {
        return false;
    }
    return true;
}

static void run_operation(struct machine *machine, uint8_t operation)
{
    struct cursor *code = &machine->code;
    struct value top, below;
    uint64_t size;
    switch (operation) {
    case DW_OP_and:
    case DW_OP_or:
    case DW_OP_xor:
    case DW_OP_plus:
    case DW_OP_minus:
    case DW_OP_mul:
    case DW_OP_shl:
    case DW_OP_shr:
    case DW_OP_shra:
    case DW_OP_eq:
    case DW_OP_ne:
    case DW_OP_ge:
    case DW_OP_gt:
    case DW_OP_le:
    case DW_OP_lt:
        run_binary(machine, operation);
        break;
    case DW_OP_plus_uconst:
        push_sum(machine, pop_number(machine), (struct value){.number = cursor_uleb(code)});
        break;
    case DW_OP_deref:
    case DW_OP_deref_size:
        size = operation == DW_OP_deref ? machine->context->address_size : cursor_u8(code);
        push_read(machine, memory_place(machine, pop_number(machine)), 0, 8 * size);
        break;
    case DW_OP_dup:
    case DW_OP_over:
        run_pick(machine, operation == DW_OP_over);
        break;
    case DW_OP_drop:
        pop(machine);
        break;
    case DW_OP_swap:
        top = pop(machine);
        below = pop(machine);
        push(machine, top);
        push(machine, below);
        break;
    case DW_OP_bra:
    case DW_OP_skip:
        run_branch(machine, operation == DW_OP_skip || pop_constant(machine));
        break;
    case DW_OP_implicit_value:
        size = cursor_uleb(code);
        if (size == 0)
            refuse(machine, malformed);
        push(machine, (struct value){
                          .kind = VALUE_BYTES, .number = size, .bytes = cursor_bytes(code, size)});
        break;
    case DW_OP_stack_value:
        machine->is_value = true;
        break;
    case DW_OP_piece:
        add_piece(machine, 8 * cursor_uleb(code), 0);
        break;
    case DW_OP_bit_piece:
        size = cursor_uleb(code);
        add_piece(machine, size, cursor_uleb(code));
        break;
    case DW_OP_nop:
        break;
    default:
        if (!run_literal(machine, operation) && !run_intel_operation(machine, operation))
            refuse(machine, "IGC's location expression has an operation that is not known");
    }
}

/* Unoptimised, IGC 1 keeps a variable's address in a register. For a vector it then reads one
 * address for each element, from the registers that happen to follow: only the first is true. */
static void drop_false_addresses(struct machine *machine)
{
    for (size_t i = 0; i < machine->depth; i++) {
        struct value value = machine->stack[i];
        if (value.kind != VALUE_NUMBER || !is_one_read(value) ||
            value.terms[0]->space != PLACE_GRF || value.terms[0]->size != 8)
            return;
    }
    if (machine->depth > 1 && !machine->is_value && machine->result->piece_count == 0) {
        machine->depth = 1;
        machine->result->node_count = machine->stack[0].terms[0] - machine->result->nodes + 1;
    }
}

const char *lane_machine_run(const struct location_context *context, const uint8_t *expression,
                             size_t size, uint32_t lane, struct lane_result *result)
{
    struct machine machine = {
        .context = context, .code = cursor_make(expression, size), .lane = lane, .result = result};
    result->node_count = result->piece_count = 0;
    for (int executed = 0; !machine.fault && cursor_remaining(&machine.code); executed++) {
        run_operation(&machine, cursor_u8(&machine.code));
        if (machine.code.failed || executed == OPERATION_LIMIT)
            return malformed;
    }
    if (!machine.fault)
        drop_false_addresses(&machine);
    if (result->piece_count && (machine.depth || machine.is_value))
        refuse(&machine, malformed);
    if (result->piece_count == 0 && machine.depth == 0)
        refuse(&machine, "IGC's location expression is empty");
    if (!machine.fault && result->piece_count == 0)
        add_piece(&machine, 0, 0);
    return machine.fault;
}
