#include "inspect/call-frames.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

#include "base/array.h"
#include "dwarf/model/oneapi-dialect.h"
#include "dwarf/read/frame-scan.h"

enum {
    STACK_LIMIT = 16,
    TEXT_LIMIT = 512
};

struct operand {
    const char *text;
    uint64_t number; /* a constant's value, or a register's number */
    enum {
        OPERAND_CONSTANT,
        OPERAND_REGISTER,
        OPERAND_TERM,
        OPERAND_SUM
    } kind;
};

struct printer {
    struct cursor *code;
    struct arena *arena;
    struct operand stack[STACK_LIMIT];
    size_t depth;
    bool failed;
};

const char *frame_register_name(uint64_t number, struct arena *arena)
{
    static const char *const special[] = {[ONEAPI_REGISTER_IP] = "ip",
                                          [ONEAPI_REGISTER_LANES] = "channel mask",
                                          [ONEAPI_REGISTER_SCRATCH_BASE] = "scratch"};
    if (number < COUNT_OF(special) && special[number])
        return special[number];
    if (number >= ONEAPI_REGISTER_GRF && number < ONEAPI_REGISTER_GRF + GRF_LIMIT)
        return arena_printf(arena, "r%" PRIu64, number - ONEAPI_REGISTER_GRF);
    return arena_printf(arena, "register %" PRIu64, number);
}

static void push(struct printer *printer, struct operand operand)
{
    if (printer->depth == STACK_LIMIT || !operand.text || strlen(operand.text) > TEXT_LIMIT)
        printer->failed = true;
    else
        printer->stack[printer->depth++] = operand;
}

static struct operand pop(struct printer *printer)
{
    printer->failed |= printer->depth == 0;
    return printer->depth ? printer->stack[--printer->depth] : (struct operand){.text = ""};
}

static void push_constant(struct printer *printer, uint64_t number)
{
    const char *text = number == (uint64_t)INTEL_TAG_SCRATCH << INTEL_TAG_SHIFT
                           ? "scratch"
                           : arena_printf(printer->arena, "0x%" PRIx64, number);
    push(printer, (struct operand){text, number, OPERAND_CONSTANT});
}

static void push_register(struct printer *printer, uint64_t number)
{
    push(printer,
         (struct operand){frame_register_name(number, printer->arena), number, OPERAND_REGISTER});
}

static void push_binary(struct printer *printer, const char *sign)
{
    struct operand right = pop(printer), left = pop(printer);
    bool is_sum = *sign == '+';
    /* A mask of 32 bits only cuts a read from memory to the size of a pointer into scratch. */
    if (right.kind == OPERAND_CONSTANT &&
        ((is_sum && right.number == 0) || (*sign == '&' && right.number == UINT32_MAX))) {
        push(printer, left);
        return;
    }
    bool wraps_left = !is_sum && left.kind == OPERAND_SUM;
    bool wraps_right = !is_sum && right.kind == OPERAND_SUM;
    const char *text = arena_printf(printer->arena, "%s%s%s %s %s%s%s", wraps_left ? "(" : "",
                                    left.text, wraps_left ? ")" : "", sign, wraps_right ? "(" : "",
                                    right.text, wraps_right ? ")" : "");
    push(printer, (struct operand){text, 0, is_sum || *sign == '-' ? OPERAND_SUM : OPERAND_TERM});
}

/* Bits of a register, counted in elements of their size, or of memory. */
static void push_bits(struct printer *printer, uint64_t bits, uint64_t bit_offset, bool is_number)
{
    struct operand holder = pop(printer);
    if (is_number)
        holder.text = frame_register_name(holder.number, printer->arena);
    printer->failed |= !holder.text || bits == 0 || (is_number && holder.kind != OPERAND_CONSTANT);
    if (printer->failed)
        return;
    const char *text =
        (is_number || holder.kind == OPERAND_REGISTER) && bit_offset % bits == 0
            ? arena_printf(printer->arena, "%s.%" PRIu64, holder.text, bit_offset / bits)
            : arena_printf(printer->arena, "[%s + 0x%" PRIx64 "]", holder.text, bit_offset / 8);
    push(printer, (struct operand){text, 0, OPERAND_TERM});
}

static void run_number(struct printer *printer, uint8_t operation)
{
    struct cursor *code = printer->code;
    if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31) {
        push_constant(printer, operation - DW_OP_lit0);
    } else if (operation >= DW_OP_const1u && operation <= DW_OP_const8s) {
        size_t size = (size_t)1 << ((operation - DW_OP_const1u) / 2);
        push_constant(printer,
                      operation % 2 ? (uint64_t)cursor_int(code, size) : cursor_uint(code, size));
    } else if (operation >= DW_OP_reg0 && operation <= DW_OP_reg31) {
        push_register(printer, operation - DW_OP_reg0);
    } else if ((operation >= DW_OP_breg0 && operation <= DW_OP_breg31) ||
               operation == DW_OP_bregx) {
        push_register(printer, operation == DW_OP_bregx ? cursor_uleb(code)
                                                        : (uint64_t)operation - DW_OP_breg0);
        push_constant(printer, (uint64_t)cursor_sleb(code));
        push_binary(printer, "+");
    } else {
        printer->failed = true;
    }
}

static void run_operation(struct printer *printer, uint8_t operation)
{
    struct cursor *code = printer->code;
    uint64_t bits;
    switch (operation) {
    case DW_OP_constu:
        push_constant(printer, cursor_uleb(code));
        break;
    case DW_OP_regx:
        push_register(printer, cursor_uleb(code));
        break;
    case DW_OP_plus_uconst:
        push_constant(printer, cursor_uleb(code));
        push_binary(printer, "+");
        break;
    case DW_OP_plus:
    case DW_OP_or: /* only ever sets the tag of an address space */
        push_binary(printer, "+");
        break;
    case DW_OP_minus:
        push_binary(printer, "-");
        break;
    case DW_OP_and:
        push_binary(printer, "&");
        break;
    case DW_OP_mul:
        push_binary(printer, "×");
        break;
    case DW_OP_deref:
    case DW_OP_deref_size:
        cursor_bytes(code, operation == DW_OP_deref_size);
        push(printer, (struct operand){arena_printf(printer->arena, "[%s]", pop(printer).text), 0,
                                       OPERAND_TERM});
        break;
    case DW_OP_bit_piece:
        bits = cursor_uleb(code);
        push_bits(printer, bits, cursor_uleb(code), false);
        break;
    case INTEL_OP_REGS:
        push_register(printer, pop(printer).number);
        break;
    case INTEL_OP_PUSH_BIT_PIECE_STACK:
    case INTEL_OP_BIT_PIECE_STACK:
        bits = pop(printer).number;
        push_bits(printer, bits, pop(printer).number, false);
        break;
    case ONEAPI_OP_REGISTER_BITS:
        bits = cursor_u8(code);
        push_bits(printer, bits, pop(printer).number, true);
        break;
    case DW_OP_drop:
        pop(printer);
        break;
    case DW_OP_stack_value:
    case DW_OP_nop:
        break;
    default:
        run_number(printer, operation);
    }
}

const char *frame_expression_text(struct cursor *code, const char *first, struct arena *arena)
{
    struct printer printer = {.code = code, .arena = arena};
    if (first)
        push(&printer, (struct operand){first, 0, OPERAND_TERM});
    while (!printer.failed && cursor_remaining(code))
        run_operation(&printer, cursor_u8(code));
    const char *text = pop(&printer).text;
    return printer.failed || code->failed ? NULL : text;
}
