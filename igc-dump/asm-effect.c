#include "igc-dump/asm-effect.h"

#include <string.h>

#include "base/text.h"
#include "isa/access.h"

static inline struct asm_operand summarise(const struct isa_instruction *instruction,
                                           const struct isa_operand *operand, uint32_t grf_size)
{
    struct asm_operand summary = {.size = type_size(operand->type),
                                  .is_float = type_is_float(operand->type),
                                  .is_signed = type_is_signed(operand->type)};
    /* Narrower elements are not packed there. */
    bool is_accumulator = operand->file == ISA_ACCUMULATORS && summary.size >= 4;
    if (operand->negate || operand->absolute)
        return summary;
    if (operand->kind == OPERAND_REGISTER && (operand->file == ISA_GRF || is_accumulator)) {
        uint32_t first = is_accumulator ? ASM_FIRST_ACCUMULATOR : 0;
        uint32_t stride = isa_region_stride(operand->region, instruction->channels.count);
        if (first + operand->number < ASM_REGISTER_LIMIT && operand->subregister < grf_size &&
            stride <= ISA_MAX_CHANNELS)
            summary.kind = ASM_REGISTER;
        summary.address = first * grf_size + isa_operand_offset(operand, grf_size);
        summary.stride = stride * summary.size;
    } else if (operand->kind == OPERAND_INDIRECT || operand->kind == OPERAND_INDIRECT_ROWS) {
        summary.kind = ASM_INDIRECT;
    } else if (operand->kind == OPERAND_IMMEDIATE && summary.size) {
        summary.kind = ASM_IMMEDIATE;
        summary.bits = operand->value;
    }
    return summary;
}

/* Addresses that count from a surface are left out. */
static void find_reads(struct asm_effect *effect, const struct isa_instruction *instruction,
                       uint32_t grf_size)
{
    const struct isa_operand *operands = instruction->operands;
    for (size_t i = 0, count = 0; i < instruction->operand_count && count < ASM_READ_LIMIT; i++) {
        if (operands[i].role == ROLE_SURFACE)
            i++;
        else if (operands[i].role != ROLE_DESTINATION && operands[i].kind == OPERAND_REGISTER &&
                 operands[i].file == ISA_GRF &&
                 (effect->reads[count] = isa_operand_offset(&operands[i], grf_size)))
            count++;
    }
}

/* The comment says `spill to FP[2*64]`, `fill: from FP[10x32]` or `spill: NAME from offset[2x32]`.
 */
static void find_spill(struct asm_effect *effect, const struct isa_instruction *instruction,
                       const char *comment, uint32_t grf_size)
{
    if (!strchr(comment, '['))
        return;
    const char *frame = strstr(comment, " FP["),
               *slot = frame ? frame : strstr(comment, " offset[");
    bool is_spill = slot && strstr(comment, "spill");
    if (!slot || !(is_spill || strstr(comment, "fill")))
        return;
    char *rest;
    uint32_t count = text_number(strchr(slot, '[') + 1, &rest);
    effect->slot = count * (*rest ? text_number(rest + 1, NULL) : 0);
    effect->is_in_frame = frame;
    effect->transfer = is_spill ? ASM_SPILL : ASM_FILL;
    const struct isa_operand *data = isa_find_operand(instruction, ROLE_DATA);
    /* A message with one payload has the data somewhere in that. */
    const struct isa_operand *payload = data ? data : isa_find_operand(instruction, ROLE_ADDRESSES);
    if (!is_spill || !payload)
        return;
    struct isa_access access = isa_operand_access(instruction, payload, grf_size);
    effect->source = summarise(instruction, payload, grf_size);
    effect->span = access.count * access.size;
    effect->is_span_a_bound = access.is_upper_bound || !data;
}

/* What a message has for each lane, from its mnemonic or from the listing's words for it. */
static uint32_t message_element_size(const char *function, const char *comment)
{
    if (strstr(function, ".d64") || strstr(comment, "qword"))
        return 8;
    bool is_dword = strstr(function, ".d32") || strstr(function, "u32") ||
                    strstr(comment, "dword") || strstr(comment, "untyped") ||
                    strstr(comment, "byte ");
    return is_dword ? 4 : 0;
}

static void find_destination(struct asm_effect *effect, const struct isa_instruction *instruction,
                             uint32_t grf_size)
{
    const struct isa_operand *operand = instruction->operands;
    effect->destination = summarise(instruction, operand, grf_size);
    if (operand->kind != OPERAND_REGISTER)
        return;
    struct isa_access access = isa_operand_access(instruction, operand, grf_size);
    /* A product of integers is in an accumulator only in part. */
    if (operand->file == ISA_ACCUMULATORS)
        effect->spoils_accumulators |=
            effect->destination.kind != ASM_REGISTER ||
            (!effect->destination.is_float && ASM_EFFECT_IS(effect, "mul"));
    if (!access.count || (operand->file == ISA_ACCUMULATORS && effect->spoils_accumulators))
        effect->destination.kind = ASM_NO_OPERAND;
    if (!access.is_per_channel)
        effect->span = access.count * access.size;
    effect->is_span_a_bound = access.is_upper_bound;
}

/* Such as `f` to `tf32`, which the summaries of the operands would not tell apart. */
static bool converts_float(const struct isa_operand *to, const struct isa_operand *from)
{
    return to->type != from->type && type_is_float(to->type) && type_is_float(from->type) &&
           type_size(to->type) == type_size(from->type);
}

void asm_find_effect(struct asm_effect *effect, const struct asm_instruction *listed,
                     uint32_t grf_size)
{
    struct isa_instruction instruction;
    isa_parse(&instruction, listed->text);
    const struct isa_operand *operands = instruction.operands,
                             *target = isa_branch_target(&instruction);
    effect->first_lane = instruction.channels.first;
    effect->lane_count = instruction.channels.count;
    effect->ignores_mask = instruction.channels.unmasked;
    effect->is_predicated = instruction.channels.predicate != PREDICATE_NONE;
    effect->is_message = isa_is_message(instruction.opcode);
    effect->spoils_accumulators = isa_has_implicit_accumulator(&instruction);
    effect->flow = instruction.ends_thread ? ISA_FLOW_END : instruction.opcode->flow;
    effect->target = target ? target->word.begin : NULL;
    isa_text_copy(effect->mnemonic, sizeof effect->mnemonic, instruction.mnemonic);
    if (instruction.operand_count && operands->role == ROLE_DESTINATION)
        find_destination(effect, &instruction, grf_size);
    if (instruction.opcode->kind != ISA_BRANCH || effect->flow == ISA_FLOW_CALL)
        find_reads(effect, &instruction, grf_size);
    if (effect->is_message) {
        find_spill(effect, &instruction, listed->comment, grf_size);
        if (effect->destination.kind != ASM_NO_OPERAND || effect->transfer == ASM_SPILL)
            effect->destination.size = effect->destination.stride =
                message_element_size(instruction.function.begin, listed->comment);
    } else if (ASM_EFFECT_IS(effect, "mov") && instruction.operand_count > 1 &&
               effect->destination.size && !operands->saturate && !effect->is_predicated &&
               !converts_float(operands, operands + 1)) {
        effect->source = summarise(&instruction, &operands[1], grf_size);
        effect->transfer = ASM_MOVE;
    }
}

static int compare_labels(const void *left, const void *right)
{
    const char *a = ((const struct asm_label *)left)->name;
    const char *b = ((const struct asm_label *)right)->name;
    size_t a_length = strcspn(a, " \t"), b_length = strcspn(b, " \t");
    return a_length == b_length ? strncmp(a, b, a_length) : COMPARE(a_length, b_length);
}

const struct asm_label *asm_sort_labels(const struct asm_text *listing, struct arena *arena)
{
    size_t count = listing->labels.count;
    struct asm_label *labels = arena_alloc(arena, count + 1, sizeof *labels);
    if (labels && count)
        qsort(memcpy(labels, listing->labels.items, count * sizeof *labels), count, sizeof *labels,
              compare_labels);
    return labels;
}

uint32_t asm_find_target(const struct asm_text *listing, const struct asm_label *labels,
                         const struct asm_effect *effect)
{
    const struct asm_label *label =
        effect->target ? bsearch(&(struct asm_label){.name = effect->target}, labels,
                                 listing->labels.count, sizeof *labels, compare_labels)
                       : NULL;
    return label ? label->instruction + (effect->flow == ISA_FLOW_BREAK) : ASM_NO_INDEX;
}
