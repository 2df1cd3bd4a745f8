/* An instruction is `(W&f0.0) add (16|M16) (lt)f1.0 (sat)r2.1<2>:d r3.0<1;1,0>:d 4:w {...}`. A
 * message has plain registers, and its length in the operand, `r12:2`, or in the comment. */
#include "igc-dump/asm-effect.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum {
    LANE_LIMIT = 32,
    LONGEST_REPLY = 32 /* in registers */
};

static const char *next_word(const char *text)
{
    return text_skip_blanks(text_word_end(text));
}

static const char *find_colon(const char *word)
{
    while (*word > ' ' && *word != ':')
        word++;
    return *word == ':' ? word : NULL;
}

static void read_type(const char *word, struct asm_operand *operand)
{
    const char *type = find_colon(word);
    if (!type || !(operand->size = asm_type_size(++type)))
        return;
    operand->is_float = type[0] == 'f' || type[1] == 'f';
    operand->is_signed = !operand->is_float && type[0] != 'u';
}

/* Elements between channels in `<2>`, `<1;1,0>` or `<8;8,1>`; UINT32_MAX if they are uneven. */
static uint32_t read_step(const char *region, uint32_t lane_count)
{
    char *rest;
    uint32_t vertical = text_number(region + 1, &rest);
    if (*rest != ';')
        return vertical;
    uint32_t width = text_number(rest + 1, &rest);
    uint32_t horizontal = *rest == ',' ? text_number(rest + 1, NULL) : 0;
    if (width == 1)
        return vertical;
    return width >= lane_count || vertical == width * horizontal ? horizontal : UINT32_MAX;
}

static struct asm_operand read_operand(const char *word, uint32_t lane_count, uint32_t grf_size)
{
    struct asm_operand operand = {0};
    read_type(word, &operand);
    char *rest;
    /* Narrower elements are not packed there. */
    bool is_accumulator = text_starts_with(word, "acc") && operand.size >= 4;
    if (text_starts_with(word, "r[")) {
        operand.kind = ASM_INDIRECT;
    } else if ((*word == 'r' && isdigit((unsigned char)word[1])) || is_accumulator) {
        uint32_t reg = is_accumulator ? ASM_FIRST_ACCUMULATOR + text_number(word + 3, &rest)
                                      : text_number(word + 1, &rest);
        uint32_t element = *rest == '.' ? text_number(rest + 1, &rest) : 0;
        uint32_t step = *rest == '<' ? read_step(rest, lane_count) : 1;
        if (reg < ASM_REGISTER_LIMIT && element < grf_size && step <= LANE_LIMIT)
            operand.kind = ASM_REGISTER;
        operand.address = reg * grf_size + element * operand.size;
        operand.stride = step * operand.size;
    } else if (operand.size) {
        operand.bits = strtoull(word, &rest, 0);
        unsigned unused = 64 - 8 * operand.size;
        operand.bits = operand.is_signed ? (uint64_t)((int64_t)(operand.bits << unused) >> unused)
                                         : operand.bits << unused >> unused;
        if (rest != word && *rest == ':')
            operand.kind = ASM_IMMEDIATE;
    }
    return operand;
}

static void read_sources(struct asm_effect *effect, const char *word, uint32_t grf_size)
{
    for (size_t count = 0; *word && *word != '{' && count < ASM_READ_LIMIT;
         word = next_word(word)) {
        const char *name = *word == 'r' ? word : word + strspn(word, "-~[(abs)");
        if (*name == 'r' && (effect->reads[count] = read_operand(name, 1, grf_size).address))
            count++;
    }
}

static uint32_t registers_after(const char *text, const char *key, uint32_t otherwise)
{
    const char *found = strstr(text, key);
    found = found ? found + strlen(key) : "";
    uint32_t count = isdigit((unsigned char)*found) ? text_number(found, NULL) : otherwise;
    return count < LONGEST_REPLY ? count : LONGEST_REPLY;
}

/* The number in `r12:2`. */
static uint32_t operand_registers(const char *word, uint32_t otherwise)
{
    const char *colon = find_colon(word);
    return colon && isdigit((unsigned char)colon[1]) ? registers_after(colon, ":", 0) : otherwise;
}

/* `spill to FP[2*64]`, `fill: from FP[10x32]` or `spill: NAME from offset[2x32]`. */
static void read_spill(struct asm_effect *effect, const char *operands, const char *comment,
                       uint32_t grf_size)
{
    const char *frame = strstr(comment, " FP["),
               *slot = frame ? frame : strstr(comment, " offset[");
    bool is_spill = strstr(comment, "spill");
    if (!slot || !(is_spill || strstr(comment, "fill")))
        return;
    char *rest;
    uint32_t count = text_number(strchr(slot, '[') + 1, &rest);
    effect->slot = count * (*rest ? text_number(rest + 1, NULL) : 0);
    effect->is_in_frame = frame;
    effect->transfer = is_spill ? ASM_SPILL : ASM_FILL;
    if (!is_spill)
        return;
    const char *data = next_word(
        *effect->mnemonic == 's' && effect->mnemonic[1] == 't' ? operands : next_word(operands));
    effect->source = read_operand(data, 1, grf_size);
    effect->span = grf_size * operand_registers(data, registers_after(comment, "h+", 0));
}

static void read_message(struct asm_effect *effect, const char *opcode, const char *operands,
                         const char *comment, uint32_t grf_size)
{
    effect->is_message = true;
    uint32_t length = operand_registers(operands, registers_after(comment, "rd:", LONGEST_REPLY));
    effect->span = grf_size * length;
    if (length == 0)
        effect->destination.kind = ASM_NO_OPERAND;
    bool is_wide = strstr(opcode, ".d64") || strstr(comment, "qword");
    bool is_narrow = strstr(opcode, ".d32") || strstr(opcode, "u32") || strstr(comment, "dword") ||
                     strstr(comment, "untyped") || strstr(comment, "byte ");
    effect->destination.size = effect->destination.stride = is_wide ? 8 : is_narrow ? 4 : 0;
    if (strstr(operands, "EOT"))
        effect->flow = ASM_FLOW_END;
    read_spill(effect, operands, comment, grf_size);
}

static bool read_branch(struct asm_effect *effect, const char *operands)
{
    static const struct {
        char mnemonic[6];
        enum asm_flow flow;
        int target; /* which operand, from 1 */
    } branches[] = {
        {"jmpi", ASM_FLOW_JUMP, 1},     {"goto", ASM_FLOW_DIVERGE, 2}, {"if", ASM_FLOW_DIVERGE, 1},
        {"else", ASM_FLOW_DIVERGE, 2},  {"cont", ASM_FLOW_DIVERGE, 2}, {"break", ASM_FLOW_BREAK, 2},
        {"while", ASM_FLOW_DIVERGE, 1}, {"call", ASM_FLOW_CALL, 2},    {"calla", ASM_FLOW_CALL, 2},
        {"ret", ASM_FLOW_END, 0},       {"join", ASM_FLOW_NEXT, 0},    {"endif", ASM_FLOW_NEXT, 0},
        {"brc", ASM_FLOW_JUMP, 0},      {"brd", ASM_FLOW_JUMP, 0},
    };
    for (size_t i = 0; i < COUNT_OF(branches); i++) {
        if (*branches[i].mnemonic != *effect->mnemonic ||
            strcmp(branches[i].mnemonic, effect->mnemonic) != 0)
            continue;
        effect->flow = branches[i].flow;
        if (branches[i].target)
            effect->target = branches[i].target == 1 ? operands : next_word(operands);
        return effect->flow != ASM_FLOW_CALL;
    }
    return false;
}

static bool spoils_accumulators(const struct asm_effect *effect, const char *opcode,
                                const char *destination)
{
    static const char *const users[] = {"mac",  "addc",      "subb",      "madw",
                                        "madm", "math.invm", "math.rsqtm"};
    for (size_t i = 0; i < COUNT_OF(users); i++)
        if (*opcode == *users[i] && text_starts_with(opcode, users[i]))
            return true;
    /* A product of integers is there only in part. */
    if (text_starts_with(destination, "acc"))
        return effect->destination.kind != ASM_REGISTER ||
               (!effect->destination.is_float && text_starts_with(opcode, "mul"));
    return strstr(destination, "AccWrEn");
}

struct asm_effect asm_effect_of(const struct asm_instruction *instruction, uint32_t grf_size)
{
    struct asm_effect effect = {.lane_count = 1};
    const char *opcode = instruction->text;
    if (*opcode == '(') {
        effect.ignores_mask = opcode[1] == 'W';
        effect.is_predicated = !text_starts_with(opcode, "(W)");
        opcode = next_word(opcode);
    }
    size_t length = strcspn(opcode, " \t.");
    memcpy(effect.mnemonic, opcode,
           length < sizeof effect.mnemonic ? length : sizeof effect.mnemonic - 1);
    const char *operands = next_word(opcode);
    if (*operands == '(' && isdigit((unsigned char)operands[1])) {
        char *rest;
        effect.lane_count = text_number(operands + 1, &rest);
        effect.first_lane = text_starts_with(rest, "|M") ? text_number(rest + 2, NULL) : 0;
        if (effect.lane_count - 1 >= LANE_LIMIT ||
            effect.first_lane > LANE_LIMIT - effect.lane_count)
            effect = (struct asm_effect){.lane_count = 1};
        operands = next_word(operands);
    }
    if (read_branch(&effect, operands))
        return effect;
    if (*operands == '(' && !text_starts_with(operands, "(sat)"))
        operands = next_word(operands);
    bool saturates = text_starts_with(operands, "(sat)");
    operands += saturates ? strlen("(sat)") : 0;
    effect.destination = read_operand(operands, effect.lane_count, grf_size);
    effect.spoils_accumulators = spoils_accumulators(&effect, opcode, operands);
    if (effect.spoils_accumulators && *operands == 'a')
        effect.destination.kind = ASM_NO_OPERAND;
    read_sources(&effect, *operands == '[' ? operands : next_word(operands), grf_size);
    /* A call's link register has no type, and counts in words. */
    if (effect.flow == ASM_FLOW_CALL && effect.destination.size == 0 && strchr(operands, '.'))
        effect.destination.address += 4 * (strtoul(strchr(operands, '.') + 1, NULL, 10) % grf_size);
    if (text_starts_with(opcode, "send") || text_starts_with(opcode, "load") ||
        text_starts_with(opcode, "store") || text_starts_with(opcode, "atomic")) {
        read_message(&effect, opcode, operands, instruction->comment, grf_size);
    } else if (text_starts_with(opcode, "madw") || text_starts_with(opcode, "math.idiv")) {
        effect.span = 2 * (effect.lane_count * 4 > grf_size ? effect.lane_count * 4 : grf_size);
    } else if (text_starts_with(opcode, "dpas")) {
        effect.span = 8 * grf_size;
    } else if (effect.destination.size == 0 || effect.flow == ASM_FLOW_CALL) {
        effect.span = 8 * (effect.flow == ASM_FLOW_CALL ? 1 : effect.lane_count);
    } else if (strcmp(effect.mnemonic, "mov") == 0 && !saturates && !effect.is_predicated) {
        effect.source = read_operand(next_word(operands), effect.lane_count, grf_size);
        effect.transfer = ASM_MOVE;
    }
    return effect;
}
