/* An instruction's text is a sequence of words, of which only the mnemonic is always there:
 *
 *     (W&~f0.1) add      (16|M16) (lt)f0.1  (sat)r2.0<1>:d -(abs)r4.2<2;1,0>:d 7:w {A@1} // note
 *     predicate mnemonic channels condition destination    sources                 options
 *
 * A register is a name, a number and a subregister, which counts elements of the type after the
 * colon. r[a0.2,16] is the GRF byte whose address is in a0.2, plus 16. A message names whole
 * registers, and has one of two forms:
 *
 *     send.dc1 (16|M0) r10 r58 r60:2 0x0 0x04205E00    result, payloads and descriptors
 *     load.ugm.d32.a32 (16|M0) r2:1 bti[3][r9:2+0x40]  result, surface and addresses
 *
 * Each take_ function moves past what it has read. */
#include "isa/instruction.h"

#include <ctype.h>

#include "base/array.h"
#include "base/text.h"

static const struct {
    char name[4];
    /* Of one register; 0 for that of a general one. */
    uint8_t size;
} files[ISA_FILE_COUNT] = {
    [ISA_GRF] = {"r", 0},
    [ISA_ACCUMULATORS] = {"acc", 0},
    [ISA_ADDRESS] = {"a", 32},
    [ISA_FLAGS] = {"f", 4},
    [ISA_CONTROL] = {"cr", 16},
    [ISA_STATE] = {"sr", 16},
    [ISA_NOTIFICATION] = {"n", 16},
    [ISA_TIMER] = {"tm", 32},
    [ISA_MESSAGE_CONTROL] = {"msg", 32},
    [ISA_CHANNEL_ENABLE] = {"ce", 4},
};

/* Inlined, the position in the text stays in a register. */
#define ALWAYS_INLINE __attribute__((always_inline)) static inline

/* ---- Characters and numbers ---- */

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool ends_word(char c)
{
    return c == ' ' || c == '\0' || c == '\t';
}

ALWAYS_INLINE bool take(const char **at, const char *text)
{
    size_t length = strlen(text);
#pragma GCC unroll 8
    for (size_t i = 0; i < length; i++)
        if ((*at)[i] != text[i])
            return false;
    *at += length;
    return true;
}

ALWAYS_INLINE bool take_byte(const char **at, uint8_t *byte)
{
    if (!is_digit(**at))
        return false;
    uint32_t number = text_take_number(at);
    *byte = number;
    return number <= UINT8_MAX;
}

/* Decimal or hexadecimal, with or without a minus sign, modulo 2^64. */
static inline bool take_number(const char **at, uint64_t *value)
{
    if (!is_digit((*at)[**at == '-']))
        return false;
    bool is_negative = take(at, "-");
    unsigned base = take(at, "0x") ? 16 : 10;
    uint64_t number = 0;
    for (unsigned digit;; ++*at) {
        digit = is_digit(**at) ? (unsigned)**at - '0' : (uint8_t)((**at | ' ') - 'a') + 10U;
        if (digit >= base)
            break;
        number = number * base + digit;
    }
    *value = is_negative ? -number : number;
    return true;
}

/* ---- Channels ---- */

static bool take_flag(const char **at, struct isa_channels *channels)
{
    uint8_t flag, half;
    if (!take(at, "f") || !take_byte(at, &flag) || !take(at, ".") || !take_byte(at, &half) ||
        flag >= 4 || half >= 2)
        return false;
    channels->flag = flag;
    channels->flag_bit = 16 * half;
    return true;
}

static bool take_predicate(const char **at, struct isa_channels *channels)
{
    channels->unmasked = take(at, "W");
    if (channels->unmasked && !take(at, "&"))
        return take(at, ")");
    channels->inverted = take(at, "~");
    bool has_flag = take_flag(at, channels);
    channels->predicate = take(at, ".anyv")   ? PREDICATE_EITHER
                          : take(at, ".allv") ? PREDICATE_BOTH
                          : take(at, ".any")  ? PREDICATE_ANY
                          : take(at, ".all")  ? PREDICATE_ALL
                                              : PREDICATE_EACH;
    if (take_byte(at, &channels->group_size) &&
        (!take(at, "h") || __builtin_popcount(channels->group_size) != 1 ||
         channels->group_size > ISA_MAX_CHANNELS))
        return false;
    return has_flag && take(at, ")");
}

static inline bool take_execution_size(const char **at, struct isa_channels *channels)
{
    uint8_t count, first = 0;
    if (!take_byte(at, &count) || (take(at, "|M") && !take_byte(at, &first)) || count == 0 ||
        first + count > ISA_MAX_CHANNELS)
        return false;
    channels->count = count;
    channels->first = first;
    return take(at, ")");
}

/* False, without moving, if the word is no condition modifier. */
static bool take_condition(const char **at, enum isa_condition *condition)
{
    static const char names[][5] = {
        [CONDITION_EQ] = "(eq)",        [CONDITION_NE] = "(ne)",
        [CONDITION_LT] = "(lt)",        [CONDITION_LE] = "(le)",
        [CONDITION_GT] = "(gt)",        [CONDITION_GE] = "(ge)",
        [CONDITION_OVERFLOW] = "(ov)",  [CONDITION_EARLY_OUT] = "(eo)",
        [CONDITION_UNORDERED] = "(un)",
    };
    for (size_t i = CONDITION_NONE + 1; i < COUNT_OF(names); i++) {
        if (text_starts_with(*at, names[i])) {
            *at += sizeof names[i] - 1;
            *condition = i;
            return true;
        }
    }
    return false;
}

/* ---- Operands ---- */

/* A colon and then a type or a payload's length, if that is there. */
ALWAYS_INLINE bool take_type(const char **at, struct isa_operand *operand)
{
    if (!take(at, ":"))
        return true;
    if (is_digit(**at))
        return operand->has_length = take_byte(at, &operand->length);
    const char *name = *at;
    operand->type = type_take(&name);
    *at = name;
    return operand->type != TYPE_NONE;
}

/* <V;W,H> in full, <V;H> and <H> with an implied width, <W,H> with an address for each row. */
ALWAYS_INLINE bool take_region(const char **at, struct isa_operand *operand)
{
    struct isa_region *region = &operand->region;
    if (!take(at, "<"))
        return true;
    if (!take_byte(at, &region->vertical))
        return false;
    if (take(at, ",")) {
        if (operand->kind != OPERAND_INDIRECT || !take_byte(at, &region->horizontal))
            return false;
        operand->kind = OPERAND_INDIRECT_ROWS;
        region->width = region->vertical;
        region->vertical = 0;
    } else if (take(at, ";")) {
        if (!take_byte(at, &region->width))
            return false;
        if (!take(at, ",")) {
            region->horizontal = region->width;
            region->width = region->horizontal ? region->vertical / region->horizontal : 1;
        } else if (!take_byte(at, &region->horizontal)) {
            return false;
        }
    }
    return region->width > 0 && take(at, ">");
}

static bool find_file(const char *text, enum isa_file *file)
{
    for (*file = 0; *file < ISA_FILE_COUNT; ++*file) {
        const char *name = files[*file].name;
        if (text_starts_with(text, name) && text[strlen(name)] < 'a')
            return true;
    }
    return false;
}

ALWAYS_INLINE bool take_register(const char **at, struct isa_operand *operand)
{
    operand->kind = OPERAND_REGISTER;
    operand->name.begin = *at;
    if ((*at)[0] == 'r' && is_digit((*at)[1]))
        ++*at;
    else if (find_file(*at, &operand->file))
        *at += strlen(files[operand->file].name);
    else
        return false;
    uint32_t number = text_take_number(at);
    operand->number = number;
    operand->has_subregister = **at == '.' && is_digit((*at)[1]);
    if (operand->has_subregister && !(take(at, ".") && take_byte(at, &operand->subregister)))
        return false;
    operand->name.end = *at;
    /* Which accumulator holds the operand's extra bits in a math macro. */
    if (**at == '.' && (take(at, ".mme") || take(at, ".nomme")))
        text_take_number(at);
    return number <= UINT16_MAX;
}

static bool take_indirect(const char **at, struct isa_operand *operand)
{
    if (!take_register(at, operand) || operand->file != ISA_ADDRESS)
        return false;
    operand->kind = OPERAND_INDIRECT;
    return (!take(at, ",") || take_number(at, &operand->value)) && take(at, "]");
}

static inline bool take_immediate_type(const char **at, struct isa_operand *operand)
{
    if (!take_type(at, operand))
        return false;
    operand->kind = isa_types[operand->type].element ? OPERAND_PACKED : OPERAND_IMMEDIATE;
    unsigned unused = (64 - 8 * type_size(operand->type)) % 64;
    uint64_t top = operand->value << unused;
    operand->value =
        type_is_signed(operand->type) ? (uint64_t)((int64_t)top >> unused) : top >> unused;
    return true;
}

/* `[r9:2]`, with an offset if it has one. That of a 2-D block is a pair, which is not kept. */
static bool take_addresses(const char **at, struct isa_operand *operand)
{
    operand->role = ROLE_ADDRESSES;
    if (!take_register(at, operand) || !take_type(at, operand))
        return false;
    take(at, "+");
    take_number(at, &operand->value);
    *at += strcspn(*at, "]");
    return take(at, "]");
}

static bool take_surface(const char **at, struct isa_operand *operand)
{
    operand->role = ROLE_SURFACE;
    operand->kind = OPERAND_IMMEDIATE;
    return (take_number(at, &operand->value) || take_register(at, operand)) && take(at, "]");
}

/* What does not begin with a register or a number. */
static bool take_other_operand(const char **at, struct isa_operand *operand)
{
    if (take(at, "["))
        return take_addresses(at, operand);
    if (take(at, "bti[") || take(at, "ss[") || take(at, "bss["))
        return take_surface(at, operand);
    if (take(at, "($")) {
        *at = text_word_end(*at);
        return true;
    }
    operand->saturate = take(at, "(sat)");
    operand->negate = take(at, "-") || take(at, "~");
    operand->absolute = take(at, "(abs)");
    if (take(at, "ip"))
        operand->kind = OPERAND_IP;
    else if (take(at, "null"))
        *at += strspn(*at, ".0123456789"); /* a subregister, which changes nothing */
    else if (!(take(at, "r[") ? take_indirect(at, operand) : take_register(at, operand)))
        return false;
    return take_region(at, operand) && take_type(at, operand);
}

static inline bool take_operand(const char **at, struct isa_operand *operand)
{
    if ((*at)[0] == 'r' && is_digit((*at)[1]))
        return take_register(at, operand) && take_region(at, operand) && take_type(at, operand);
    bool is_number = take_number(at, &operand->value);
    /* A number before an address register is the part of a descriptor that the register lacks. */
    if (is_number && !(text_starts_with(*at, ":a0") && take(at, ":")))
        return take_immediate_type(at, operand);
    const char *rest = *at;
    bool ok = take_other_operand(&rest, operand);
    *at = rest;
    return ok;
}

static inline const char *read_operand(struct isa_instruction *instruction, const char *word)
{
    const struct isa_opcode *opcode = instruction->opcode;
    struct isa_operand *operand = &instruction->operands[instruction->operand_count];
    enum isa_role role = instruction->operand_count++ == 0 && !(opcode->traits & ISA_NO_DESTINATION)
                             ? ROLE_DESTINATION
                         : isa_is_message(opcode) ? ROLE_DATA
                                                  : ROLE_SOURCE;
    *operand = (struct isa_operand){.role = role, .region = {1, 1, 0}};
    const char *end = word;
    bool ok = take_operand(&end, operand) && (ends_word(*end) || operand->role == ROLE_SURFACE);
    /* A function may be called `f` or `a1`. */
    if (!ok ||
        (opcode->kind == ISA_BRANCH && operand->file != ISA_GRF && !operand->has_subregister)) {
        *operand = (struct isa_operand){.kind = OPERAND_SYMBOL, .role = role, .region = {1, 1, 0}};
        end = text_word_end(word);
    }
    operand->word = (struct isa_text){word, end};
    return end;
}

/* Only their places tell a send's operands apart. On skl, only sends has a second payload. */
static void assign_send_roles(struct isa_instruction *instruction)
{
    for (unsigned i = 1; i < instruction->operand_count; i++)
        instruction->operands[i].role = i == 1                                ? ROLE_ADDRESSES
                                        : i + 2 >= instruction->operand_count ? ROLE_DESCRIPTOR
                                                                              : ROLE_DATA;
}

/* ---- The instruction ---- */

static void read_options(struct isa_instruction *instruction, const char *at)
{
    while (*at == '{' || *at == ',') {
        const char *begin = at = text_skip_blanks(at + 1);
        if (take(&at, "EOT"))
            instruction->ends_thread = true;
        else if (take(&at, "AccWrEn"))
            instruction->writes_accumulator = true;
        else if (take(&at, "Compacted") || take(&at, "NoCompact"))
            continue;
        if (at > begin)
            continue;
        while (*at && *at != ',' && *at != '}')
            at++;
        if (at > begin && instruction->option_count < ISA_MAX_OPTIONS)
            instruction->options[instruction->option_count++] = (struct isa_text){begin, at};
    }
}

/* Gives the end of a word that is no operand. */
static const char *end_word(struct isa_instruction *instruction, const char *word, const char *end,
                            bool is_understood)
{
    if (is_understood && ends_word(*end))
        return end;
    if (!instruction->bad_word)
        instruction->bad_word = word;
    return text_word_end(word);
}

static inline const char *read_word(struct isa_instruction *instruction, const char *word)
{
    const char *at = word;
    bool ok = false;
    if (*word == '(' && is_digit(word[1]))
        ok = take(&at, "(") && take_execution_size(&at, &instruction->channels);
    else if (*word == '(' && take_condition(&at, &instruction->condition))
        ok = take_flag(&at, &instruction->channels);
    else if (instruction->operand_count < ISA_MAX_OPERANDS)
        return read_operand(instruction, word);
    return end_word(instruction, word, at, ok);
}

static const char *read_mnemonic(struct isa_instruction *instruction, const char *word)
{
    const char *dot = word;
    while (*dot != '.' && !ends_word(*dot))
        dot++;
    instruction->opcode = isa_opcode_find(word);
    instruction->mnemonic = (struct isa_text){word, dot};
    instruction->function = (struct isa_text){dot + (*dot == '.'), text_word_end(dot)};
    return instruction->function.end;
}

void isa_parse(struct isa_instruction *instruction, const char *text)
{
    memset(instruction, 0, offsetof(struct isa_instruction, operands));
    instruction->channels.count = 1;
    const char *at = text;
    if (take(&at, "(")) {
        bool ok = take_predicate(&at, &instruction->channels);
        at = end_word(instruction, text, at, ok);
    }
    const char *word = text_skip_blanks(read_mnemonic(instruction, text_skip_blanks(at)));
    while (*word && *word != '{' && !(word[0] == '/' && word[1] == '/'))
        word = text_skip_blanks(read_word(instruction, word));
    read_options(instruction, word);
    instruction->channels.flag_bit += instruction->channels.first;
    if (instruction->opcode->kind == ISA_SEND)
        assign_send_roles(instruction);
}

char *isa_squeeze(char *text)
{
    char *end = text;
    for (const char *next = text; *next; next++) {
        if (!isspace((unsigned char)*next))
            *end++ = *next;
        else if (end > text && next[1] && !isspace((unsigned char)next[1]))
            *end++ = ' ';
    }
    *end = '\0';
    return text;
}

const struct isa_operand *isa_find_operand(const struct isa_instruction *instruction,
                                           enum isa_role role)
{
    for (unsigned i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].role == role)
            return &instruction->operands[i];
    return NULL;
}

const struct isa_operand *isa_branch_target(const struct isa_instruction *instruction)
{
    unsigned place = instruction->opcode->target;
    return place && place <= instruction->operand_count ? &instruction->operands[place - 1] : NULL;
}

uint32_t isa_register_size(enum isa_file file, uint32_t grf_size)
{
    return files[file].size ? files[file].size : grf_size;
}

uint32_t isa_operand_offset(const struct isa_operand *operand, uint32_t grf_size)
{
    /* An address has 16 bits. A subregister with no type, as in a call or a descriptor, has 32. */
    unsigned bits = operand->kind != OPERAND_REGISTER ? 16
                    : operand->type                   ? type_bit_size(operand->type)
                                                      : 32;
    return operand->number * isa_register_size(operand->file, grf_size) +
           operand->subregister * bits / 8;
}

bool isa_text_is(struct isa_text text, const char *string)
{
    while (text.begin < text.end && *text.begin == *string)
        text.begin++, string++;
    return text.begin == text.end && !*string;
}

void isa_text_copy(char *copy, size_t capacity, struct isa_text text)
{
    while (--capacity && text.begin < text.end)
        *copy++ = *text.begin++;
    *copy = '\0';
}
