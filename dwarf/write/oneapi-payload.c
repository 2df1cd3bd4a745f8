/* From Xe-HP on, a kernel begins by loading its arguments from where r0 points, and the expressions
 * here do the same. A driver may put the implicit arguments there first, and then patches their
 * size into the code. They lead to a table with a row of local ids for each thread of the group,
 * from which gdb-oneapi also works out $_workitem_global_id. */
#include "dwarf/write/oneapi.h"

#include <dwarf.h>
#include <string.h>

#include "igc-dump/asm-effect.h"
#include "isa/instruction.h"

/* Offsets in versions 0 and 1 of the implicit arguments, in r0, and in an instruction. */
enum {
    IMPLICIT_SIZE = 0,
    IMPLICIT_VERSION = 1,
    IMPLICIT_SIMD_WIDTH = 3,
    IMPLICIT_LOCAL_SIZE = 4,
    IMPLICIT_GLOBAL_OFFSET = 48,
    IMPLICIT_LOCAL_IDS = 72,
    IMPLICIT_END = 80,
    IMPLICIT_ALIGNMENT = 64,
    HEADER_THREAD = 8,
    IMMEDIATE_OFFSET = 12,
};

/* `and (1|M0) r127.2<1>:ud r0.0<0;1,0>:ud 0xFFFFFFC0:ud` */
static bool takes_payload_address(const char *text)
{
    struct isa_instruction parsed;
    isa_parse(&parsed, text);
    return parsed.operand_count == 3 && isa_text_is(parsed.operands[1].name, "r0.0") &&
           (uint32_t)parsed.operands[2].value == 0xFFFFFFC0;
}

/* The arguments' loads come last in the prologue: "and" takes the address out of r0, the patch is
 * added, and messages fill one register after another. Code of another shape is not followed. */
static void find_loads(struct oneapi_payload *payload, const struct asm_text *listing,
                       uint64_t load_address)
{
    bool is_followed = false;
    FOR_EACH (instruction, &listing->instructions) {
        if (instruction->offset >= listing->payload_end)
            break;
        struct asm_effect effect = asm_effect_of(instruction, payload->grf_size);
        if (strcmp(effect.mnemonic, "and") == 0) {
            is_followed = takes_payload_address(instruction->text);
            payload->begin = payload->end = payload->patch_address = 0;
        } else if (effect.is_message && effect.destination.kind == ASM_REGISTER) {
            is_followed &= !payload->begin || effect.destination.address == payload->end;
            payload->begin = payload->begin ? payload->begin : effect.destination.address;
            payload->end = effect.destination.address + effect.span;
        } else if (strstr(instruction->comment, "__INTEL_PATCH_CROSS_THREAD_OFFSET")) {
            payload->patch_address = load_address + instruction->offset + IMMEDIATE_OFFSET;
        } else if (effect.destination.kind == ASM_REGISTER) {
            is_followed &= payload->begin && strcmp(effect.mnemonic, "add") == 0;
        }
    }
    if (!is_followed)
        payload->begin = payload->end = 0;
}

struct oneapi_payload oneapi_payload_find(const struct asm_text *listing, uint32_t simd_width,
                                          uint64_t load_address)
{
    struct oneapi_payload payload = {.simd_width = simd_width,
                                     .grf_size = listing->header.grf_size};
    if (!payload.grf_size || !listing->payload_end)
        return payload;
    FOR_EACH (instruction, &listing->instructions) {
        struct asm_effect effect = asm_effect_of(instruction, payload.grf_size);
        if (effect.destination.kind == ASM_REGISTER &&
            effect.destination.address < payload.grf_size)
            return payload;
    }
    payload.keeps_header = true;
    find_loads(&payload, listing, load_address);
    return payload;
}

#define PUT(out, ...)                                                                              \
    buffer_append(out, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static void push_start(struct buffer *out)
{
    oneapi_put_register_bytes(out, 0, 0, sizeof(uint32_t));
    PUT(out, DW_OP_const1s, (uint8_t)-64, DW_OP_and, DW_OP_breg0 + ONEAPI_REGISTER_STATE_BASE, 0,
        DW_OP_plus);
}

static void push_field(struct buffer *out, uint8_t offset, uint8_t size)
{
    push_start(out);
    PUT(out, DW_OP_plus_uconst, offset, DW_OP_deref_size, size);
}

static void push_is_known_layout(struct buffer *out, uint8_t simd_width)
{
    push_field(out, IMPLICIT_SIZE, 1);
    PUT(out, DW_OP_const1u, IMPLICIT_END, DW_OP_gt);
    PUT(out, DW_OP_lit2);
    push_field(out, IMPLICIT_VERSION, 1);
    PUT(out, DW_OP_gt, DW_OP_and);
    push_field(out, IMPLICIT_SIMD_WIDTH, 1);
    PUT(out, DW_OP_const1u, simd_width, DW_OP_eq, DW_OP_and);
}

/* The patch, unless it is 0. Then only the emulator, which runs no prologue, has implicit arguments
 * in the way. */
static void push_shift(const struct oneapi_payload *payload, struct buffer *out)
{
    push_is_known_layout(out, payload->simd_width);
    push_field(out, IMPLICIT_SIZE, 1);
    PUT(out, DW_OP_plus_uconst, IMPLICIT_ALIGNMENT - 1, DW_OP_const1s, (uint8_t)-IMPLICIT_ALIGNMENT,
        DW_OP_and, DW_OP_mul);
    if (!payload->patch_address)
        return;
    PUT(out, DW_OP_addr);
    buffer_uint(out, payload->patch_address, sizeof(uint64_t));
    PUT(out, DW_OP_deref_size, sizeof(uint32_t), DW_OP_swap, DW_OP_over, DW_OP_lit0, DW_OP_eq,
        DW_OP_mul, DW_OP_plus);
}

bool oneapi_payload_put_argument(const struct oneapi_payload *payload, struct buffer *expression,
                                 const struct place *place, uint64_t size)
{
    uint64_t address = (uint64_t)place->reg * payload->grf_size + (uint64_t)place->offset;
    if (place->stride || size > sizeof(uint64_t) || address < payload->begin ||
        address >= payload->end || size > payload->end - address)
        return false;
    push_start(expression);
    push_shift(payload, expression);
    PUT(expression, DW_OP_plus, DW_OP_plus_uconst);
    buffer_uleb(expression, address - payload->begin);
    PUT(expression, DW_OP_deref_size, size);
    return true;
}

static void push_index(struct buffer *out, const struct place *place, uint8_t simd_width)
{
    static const uint8_t group_offsets[] = {4, 24, 28};
    uint8_t row_size = sizeof(uint16_t) * (simd_width < 16 ? 16 : simd_width);
    push_field(out, IMPLICIT_LOCAL_IDS, sizeof(uint64_t));
    oneapi_put_register_bytes(out, 0, HEADER_THREAD, 1);
    PUT(out, DW_OP_lit3, DW_OP_mul, DW_OP_plus_uconst, place->dimension, DW_OP_const1u, row_size,
        DW_OP_mul, DW_OP_plus, ONEAPI_OP_PUSH_LANE, DW_OP_lit2, DW_OP_mul, DW_OP_plus,
        DW_OP_deref_size, sizeof(uint16_t));
    if (place->index == PLACE_LOCAL_INDEX)
        return;
    oneapi_put_register_bytes(out, 0, group_offsets[place->dimension], sizeof(uint32_t));
    push_field(out, IMPLICIT_LOCAL_SIZE + sizeof(uint32_t) * place->dimension, sizeof(uint32_t));
    PUT(out, DW_OP_mul, DW_OP_plus);
    push_field(out, IMPLICIT_GLOBAL_OFFSET + sizeof(uint64_t) * place->dimension, sizeof(uint64_t));
    PUT(out, DW_OP_plus);
}

bool oneapi_payload_put_index(const struct oneapi_payload *payload, struct buffer *expression,
                              const struct place *place, uint8_t size)
{
    if (!payload->keeps_header)
        return false;
    push_is_known_layout(expression, payload->simd_width);
    /* Otherwise it jumps to the piece with nothing on the stack. */
    PUT(expression, DW_OP_lit0, DW_OP_eq, DW_OP_bra, 0, 0);
    size_t start = expression->size;
    push_index(expression, place, payload->simd_width);
    PUT(expression, DW_OP_stack_value);
    buffer_patch(expression, start - 2, expression->size - start, 2);
    PUT(expression, DW_OP_piece, size);
    return true;
}
