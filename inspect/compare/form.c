#include "inspect/compare/form.h"

#include "base/hash.h"
#include "base/text.h"
#include "isa/access.h"

enum {
    ACCUMULATOR_CELLS = 32 * 1024,
    FLAG_CELLS = 35 * 1024,
    ADDRESS_CELLS = FLAG_CELLS + 512,
    SCRATCH_SLOT_MASK = 0xfff,
    BARRIER_FIELD = 8, /* the first byte that counts in the register of a barrier's message */
};

static void mix(uint64_t *hash, uint64_t number)
{
    *hash = hash_number(*hash, number);
}

static void mix_text(uint64_t *hash, const char *begin, const char *end)
{
    *hash = hash_bytes(hash_bytes(*hash, begin, end - begin), "", 1);
}

/* -1 for a file that the register allocator does not hand out. */
static int first_cell(enum isa_file file)
{
    return file == ISA_GRF            ? 0
           : file == ISA_ACCUMULATORS ? ACCUMULATOR_CELLS
           : file == ISA_FLAGS        ? FLAG_CELLS
           : file == ISA_ADDRESS      ? ADDRESS_CELLS
                                      : -1;
}

/* A move that converts nothing. The compiler picks its type to balance the pipes. */
static bool is_raw_move(const struct isa_instruction *instruction)
{
    const struct isa_operand *to = instruction->operands, *from = to + 1;
    return isa_text_is(instruction->mnemonic, "mov") && instruction->operand_count == 2 &&
           !instruction->condition && !to->saturate && !from->negate && !from->absolute &&
           to->type == from->type;
}

/* <8;8,1>, <1;1,0> and <1> all mean a stride of 1. */
static void mix_region(uint64_t *hash, struct isa_region region, unsigned count)
{
    int stride = isa_region_stride(region, count);
    if (count > 1)
        mix(hash,
            stride >= 0 ? stride : region.width << 16 | region.vertical << 8 | region.horizontal);
}

static void mix_immediate(struct form *form, const struct isa_operand *operand, bool is_spill)
{
    bool has_slot = is_spill && operand->role == ROLE_DESCRIPTOR;
    if (operand->role == ROLE_SURFACE)
        mix(&form->operation, operand->value);
    else
        mix(&form->constants, operand->value & ~(uint64_t)(has_slot ? SCRATCH_SLOT_MASK : 0));
    if (has_slot)
        mix(&form->offsets, operand->value & SCRATCH_SLOT_MASK);
}

/* Accumulators count as general registers: the compiler puts short-lived values there. */
static void mix_register(struct form *form, const struct isa_instruction *instruction,
                         const struct isa_operand *operand, bool is_spill)
{
    mix_text(&form->registers, operand->name.begin, operand->name.end);
    mix_text(&form->operation, operand->word.begin, operand->name.begin);
    mix(&form->operation, operand->file == ISA_ACCUMULATORS ? ISA_GRF : operand->file);
    if (is_spill && operand->role == ROLE_ADDRESSES) {
        mix(&form->operation, operand->length);
        mix(&form->offsets, operand->value);
    } else if (operand->kind != OPERAND_REGISTER || !operand->type) {
        form->operation =
            hash_bytes(form->operation, operand->name.end, operand->word.end - operand->name.end);
    } else if (!form->is_message) {
        mix_region(&form->operation, operand->region, instruction->channels.count);
    }
}

static void mix_operands(struct form *form, const struct isa_instruction *instruction,
                         const char *message)
{
    bool is_send = instruction->opcode->kind == ISA_SEND, is_raw = is_raw_move(instruction);
    /* A spill's slot is in the descriptor of a scratch block message, or beside its address. */
    bool is_scratch_block = is_send && message && strstr(message, "scratch block");
    const struct isa_operand *surface = isa_find_operand(instruction, ROLE_SURFACE);
    bool is_scratch = surface && instruction->channels.unmasked && *surface->word.begin == 's';
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        const struct isa_operand *operand = &instruction->operands[i];
        bool is_number = operand->kind == OPERAND_IMMEDIATE || operand->kind == OPERAND_PACKED;
        if (form->is_branch && (operand->kind != OPERAND_REGISTER || operand->file != ISA_GRF)) {
            mix_text(&form->offsets, operand->word.begin, operand->word.end);
            continue;
        }
        if (is_number)
            mix_immediate(form, operand, is_scratch_block && i + 1 == instruction->operand_count);
        else if (operand->name.begin && first_cell(operand->file) >= 0)
            mix_register(form, instruction, operand, is_scratch);
        else if (operand->kind == OPERAND_SYMBOL && strchr("-0123456789", *operand->word.begin))
            mix_text(&form->constants, operand->word.begin, operand->word.end);
        else if (!is_send || operand->kind != OPERAND_NULL)
            mix_text(&form->operation, operand->word.begin, operand->word.end);
        /* The types in a send mean nothing. */
        unsigned type = is_send ? 0 : is_raw ? type_size(operand->type) : operand->type;
        mix(&form->operation, operand->kind << 8 | type);
    }
}

static void mix_channels(struct form *form, const struct isa_instruction *instruction)
{
    struct isa_channels channels = instruction->channels;
    if (channels.predicate || instruction->condition)
        mix(&form->registers, channels.flag << 8 | (channels.flag_bit - channels.first));
    channels.flag = channels.flag_bit = 0;
    form->operation = hash_bytes(form->operation, &channels, sizeof channels);
    mix(&form->operation, instruction->condition << 2 | instruction->ends_thread << 1 |
                              instruction->writes_accumulator);
}

static void add_access(struct form *form, const struct isa_instruction *instruction,
                       const struct isa_access *access)
{
    const struct isa_operand *operand = access->operand;
    bool is_address = operand && (operand->role == ROLE_ADDRESSES || operand->role == ROLE_SURFACE);
    uint32_t cell = first_cell(access->file) + access->offset;
    /* The two halves of a SIMD32 comparison count as one value. */
    if (!operand && access->file == ISA_FLAGS && !access->is_upper_bound)
        cell -= instruction->channels.first / 8;
    if (is_address && isa_text_is(instruction->function, "gtwy"))
        cell += BARRIER_FIELD;
    unsigned count = access->is_upper_bound ? 1 : access->count;
    int stride = isa_region_stride(access->region, count);
    if (first_cell(access->file) >= 0 && cell < FORM_CELL_COUNT &&
        form->access_count < FORM_ACCESS_LIMIT)
        form->accesses[form->access_count++] = (struct form_access){
            cell, count, stride * access->size, access->size, access->is_write, is_address};
}

struct form form_parse(const struct kernel_listing *listing,
                       const struct listed_instruction *listed, uint32_t grf_size)
{
    if (listing->syntax != SYNTAX_INTEL)
        return form_parse_vendors(listing, listed);
    struct isa_instruction instruction;
    isa_parse(&instruction, listed->text);
    const struct isa_opcode *opcode = instruction.opcode;
    struct form form = {
        .operation = HASH_START,
        .constants = HASH_START,
        .registers = HASH_START,
        .offsets = HASH_START,
        .waits = HASH_START,
        .only_waits = opcode->kind == ISA_WAIT,
        .is_message = isa_is_message(opcode),
        .is_branch = opcode->kind == ISA_BRANCH,
        .is_call = opcode->flow == ISA_FLOW_CALL,
        .never_falls_through = instruction.ends_thread || (opcode->traits & ISA_NO_FALL_THROUGH &&
                                                           !instruction.channels.predicate),
        .is_per_lane = instruction.channels.count > 1 && !instruction.channels.unmasked,
    };
    mix_text(&form.operation, instruction.mnemonic.begin, instruction.function.end);
    if (instruction.bad_word)
        mix_text(&form.operation, instruction.bad_word, text_word_end(instruction.bad_word));
    /* A call's first operand is its link register. */
    if (form.is_branch && instruction.operand_count > form.is_call)
        form.has_target = kernel_listing_resolve(listing, listed,
                                                 &instruction.operands[form.is_call], &form.target);
    mix_channels(&form, &instruction);
    mix_operands(&form, &instruction, listed->message);
    for (unsigned i = 0; i < instruction.option_count; i++)
        mix_text(&form.waits, instruction.options[i].begin, instruction.options[i].end);

    /* Of the implicit accumulators, only one that AccWrEn asks for is followed. */
    struct isa_access accesses[ISA_MAX_ACCESSES];
    size_t count = isa_accesses(&instruction, grf_size, accesses);
    for (const struct isa_access *access = accesses; access < accesses + count; access++)
        if (access->operand || access->file == ISA_FLAGS ||
            (access->is_write && instruction.writes_accumulator))
            add_access(&form, &instruction, access);
    return form;
}
