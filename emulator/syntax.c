/* An instruction's text is a row of words, of which only the name is always there:
 *
 *     (W&~f0.1) add (16|M16) (lt)f0.1 (sat)r2.0<1>:d -(abs)r4.2<2;1,0>:d 7:w {A@1} // note
 *     predicate name channels condition destination  sources                 options
 *
 * A register is a name, a number and a subregister, which counts elements of the type after the
 * colon. r[a0.2,16] is the GRF byte whose address is in a0.2, plus 16. */
#include "emulator/syntax.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"

struct parser {
    const char *next;
    const struct gpu *gpu;
    struct syntax *syntax;
};

static bool take(struct parser *parser, const char *text)
{
    if (!text_starts_with(parser->next, text))
        return false;
    parser->next += strlen(text);
    return true;
}

/* As take, but the text may not be the start of a longer name. */
static bool take_name(struct parser *parser, const char *name)
{
    return text_starts_with(parser->next, name) &&
           !isalpha((unsigned char)parser->next[strlen(name)]) && take(parser, name);
}

static bool take_number(struct parser *parser, uint64_t *value)
{
    if (!isdigit((unsigned char)parser->next[*parser->next == '-']))
        return false;
    char *end;
    *value = strtoull(parser->next, &end, 0);
    parser->next = end;
    return true;
}

static bool take_byte(struct parser *parser, uint8_t *byte)
{
    uint64_t value;
    if (!take_number(parser, &value) || value > UINT8_MAX)
        return false;
    *byte = value;
    return true;
}

static void take_until(struct parser *parser, const char *stops, char *text, size_t capacity)
{
    size_t length = strcspn(parser->next, stops);
    snprintf(text, capacity, "%.*s", (int)length, parser->next);
    parser->next += length;
}

static bool parse_flag(struct parser *parser)
{
    struct channels *channels = &parser->syntax->channels;
    uint8_t half;
    if (!take(parser, "f") || !take_byte(parser, &channels->flag) || !take(parser, ".") ||
        !take_byte(parser, &half))
        return false;
    channels->flag_bit = 16 * half;
    return channels->flag < 4 && half < 2;
}

static bool parse_predicate(struct parser *parser)
{
    struct channels *channels = &parser->syntax->channels;
    channels->unmasked = take(parser, "W");
    if (channels->unmasked && !take(parser, "&"))
        return take(parser, ")");
    channels->inverted = take(parser, "~");
    if (!parse_flag(parser))
        return false;
    channels->predicate = take(parser, ".anyv")   ? PREDICATE_EITHER
                          : take(parser, ".allv") ? PREDICATE_BOTH
                          : take(parser, ".any")  ? PREDICATE_ANY
                          : take(parser, ".all")  ? PREDICATE_ALL
                                                  : PREDICATE_EACH;
    if (take_byte(parser, &channels->group_size) &&
        (!take(parser, "h") || __builtin_popcount(channels->group_size) != 1 ||
         channels->group_size > EMU_MAX_LANES))
        return false;
    return take(parser, ")");
}

static bool parse_channels(struct parser *parser)
{
    struct channels *channels = &parser->syntax->channels;
    return take_byte(parser, &channels->count) && take(parser, "|M") &&
           take_byte(parser, &channels->first) && take(parser, ")") && channels->count > 0 &&
           channels->first + channels->count <= EMU_MAX_LANES;
}

static bool take_condition(struct parser *parser)
{
    static const char *const names[] = {
        [CONDITION_EQ] = "(eq)",       [CONDITION_NE] = "(ne)",        [CONDITION_LT] = "(lt)",
        [CONDITION_LE] = "(le)",       [CONDITION_GT] = "(gt)",        [CONDITION_GE] = "(ge)",
        [CONDITION_OVERFLOW] = "(ov)", [CONDITION_EARLY_OUT] = "(eo)",
    };
    for (size_t i = CONDITION_EQ; i < COUNT_OF(names); i++) {
        if (take(parser, names[i])) {
            parser->syntax->condition = i;
            return true;
        }
    }
    return false;
}

static bool parse_type(struct parser *parser, struct operand *operand)
{
    static const struct {
        const char *name;
        enum type type;
        bool packed;
    } types[] = {
        {"d", TYPE_D, false},   {"ud", TYPE_UD, false}, {"f", TYPE_F, false},
        {"w", TYPE_W, false},   {"uw", TYPE_UW, false}, {"q", TYPE_Q, false},
        {"uq", TYPE_UQ, false}, {"b", TYPE_B, false},   {"ub", TYPE_UB, false},
        {"df", TYPE_DF, false}, {"hf", TYPE_HF, false}, {"v", TYPE_W, true},
        {"uv", TYPE_UW, true},  {"vf", TYPE_F, true},
    };
    if (!take(parser, ":") || take_byte(parser, &operand->length))
        return true;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (take_name(parser, types[i].name)) {
            operand->type = types[i].type;
            if (types[i].packed)
                operand->kind = OPERAND_PACKED;
            return true;
        }
    }
    return false;
}

/* <V;W,H> in full, <V;H> and <H> with an implied width, <W,H> with an address for each row. */
static bool parse_region(struct parser *parser, struct operand *operand)
{
    struct region *region = &operand->region;
    if (!take(parser, "<"))
        return true;
    if (!take_byte(parser, &region->vertical))
        return false;
    if (take(parser, ",")) {
        if (operand->kind != OPERAND_INDIRECT || !take_byte(parser, &region->horizontal))
            return false;
        operand->kind = OPERAND_INDIRECT_ROWS;
        region->width = region->vertical;
        region->vertical = 0;
    } else if (take(parser, ";")) {
        if (!take_byte(parser, &region->width))
            return false;
        if (!take(parser, ",")) {
            region->horizontal = region->width;
            region->width = region->horizontal ? region->vertical / region->horizontal : 1;
        } else if (!take_byte(parser, &region->horizontal)) {
            return false;
        }
    }
    return region->width > 0 && take(parser, ">");
}

static bool parse_indirect(struct parser *parser, struct operand *operand)
{
    uint8_t index;
    operand->kind = OPERAND_INDIRECT;
    if (!take_byte(parser, &index) || (take(parser, ",") && !take_number(parser, &operand->value)))
        return false;
    if (!take(parser, "]") || !parse_region(parser, operand) || !parse_type(parser, operand))
        return false;
    operand->offset = REGISTER_OFFSET(address) + 2 * index;
    unsigned rows = 1;
    if (operand->kind == OPERAND_INDIRECT_ROWS)
        rows += (parser->syntax->channels.count - 1U) / operand->region.width;
    return index + rows <= COUNT_OF(((struct registers *)NULL)->address);
}

struct register_file {
    const char *name;
    uint16_t offset;
    /* 0 for the size of a GRF. */
    uint8_t register_size;
    uint16_t count;
};

static const struct register_file register_files[] = {
    {"r", REGISTER_OFFSET(grf), 0, MAX_GRF_COUNT},
    {"acc", REGISTER_OFFSET(accumulators), 0, ACCUMULATOR_COUNT},
    {"a", REGISTER_OFFSET(address), 32, 1},
    {"f", REGISTER_OFFSET(flags), 4, 4},
    {"cr", REGISTER_OFFSET(control), 16, 1},
    {"sr", REGISTER_OFFSET(state), 16, 1},
    {"n", REGISTER_OFFSET(notification), 16, 1},
    {"tm", REGISTER_OFFSET(timer), 32, 1},
    {"msg", REGISTER_OFFSET(message), 32, 1},
    {"ce", REGISTER_OFFSET(active), 4, 1},
};

static bool parse_register(struct parser *parser, const struct register_file *file,
                           struct operand *operand)
{
    uint8_t number = 0, element = 0, extra_precision;
    take_byte(parser, &number);
    if (take(parser, ".mme"))
        take_byte(parser, &extra_precision);
    else if (!take(parser, ".nomme") && take(parser, ".") && !take_byte(parser, &element))
        return false;
    operand->kind = OPERAND_REGISTER;
    if (!parse_region(parser, operand))
        return false;
    /* Messages and branches give no type, and their operands have no region to check. */
    bool typed = parser->next[0] == ':' && isalpha((unsigned char)parser->next[1]);
    if (!parse_type(parser, operand))
        return false;

    unsigned size = file->register_size ? file->register_size : parser->gpu->grf_size;
    unsigned start = number * size + element * type_size(operand->type);
    unsigned span = emu_operand_span(operand, typed ? parser->syntax->channels.count : 1);
    operand->offset = file->offset + start;
    return start + span <= file->count * size;
}

static bool parse_immediate(struct parser *parser, struct operand *operand)
{
    operand->kind = OPERAND_IMMEDIATE;
    if (!parse_type(parser, operand))
        return false;
    if (operand->kind == OPERAND_IMMEDIATE && !type_is_unsigned(operand->type))
        operand->value = sign_extend(operand->value, type_size(operand->type));
    return true;
}

static bool parse_operand(struct parser *parser, struct operand *operand)
{
    *operand = (struct operand){.type = TYPE_UD, .region = {1, 1, 0}};
    /* A number before an address register is the part of a descriptor that the register lacks. */
    if (take_number(parser, &operand->value) &&
        !(text_starts_with(parser->next, ":a0") && take(parser, ":")))
        return parse_immediate(parser, operand);
    operand->saturate = take(parser, "(sat)");
    operand->negate = take(parser, "-") || take(parser, "~");
    operand->absolute = take(parser, "(abs)");
    if (take(parser, "r[a0."))
        return parse_indirect(parser, operand);
    for (size_t i = 0; i < COUNT_OF(register_files); i++)
        if (take_name(parser, register_files[i].name))
            return parse_register(parser, &register_files[i], operand);
    if (take_name(parser, "ip"))
        operand->kind = OPERAND_IP;
    else if (!take_name(parser, "null"))
        return false;
    return parse_region(parser, operand) && parse_type(parser, operand);
}

/* A word after the name. */
static bool parse_word(struct parser *parser)
{
    struct syntax *syntax = parser->syntax;
    char skipped[128];
    if (take(parser, "{") || take(parser, "($")) {
        /* The other options only tell the hardware what to wait for. */
        take_until(parser, " ", skipped, sizeof skipped);
        syntax->ends_thread |= strstr(skipped, "EOT") != NULL;
        syntax->writes_accumulator |= strstr(skipped, "AccWrEn") != NULL;
        return true;
    }
    if (parser->next[0] == '(' && isdigit((unsigned char)parser->next[1]))
        return take(parser, "(") && parse_channels(parser);
    if (take_condition(parser))
        return parse_flag(parser);
    return syntax->operand_count < MAX_OPERANDS &&
           parse_operand(parser, &syntax->operands[syntax->operand_count++]);
}

static bool refuse_word(const char *word, struct error *error)
{
    return error_set(error, "cannot emulate %.*s", (int)strcspn(word, " "), word);
}

bool emu_syntax_parse(struct syntax *syntax, const char *text, const struct gpu *gpu,
                      struct error *error)
{
    *syntax = (struct syntax){.channels.count = 1};
    struct parser parser = {text, gpu, syntax};
    bool predicate_known = !take(&parser, "(") || parse_predicate(&parser);
    if (*text == '(')
        parser.next = text + strcspn(text, " ");
    take(&parser, " ");
    take_until(&parser, ". ", syntax->name, sizeof syntax->name);
    if (take(&parser, "."))
        take_until(&parser, " ", syntax->function, sizeof syntax->function);
    if (!predicate_known)
        return refuse_word(text, error);

    while (take(&parser, " ") && !take(&parser, "//")) {
        const char *word = parser.next;
        if (!parse_word(&parser) || (*parser.next != ' ' && *parser.next != '\0'))
            return refuse_word(word, error);
    }
    struct channels *channels = &syntax->channels;
    channels->flag_bit += channels->first;
    if (channels->flag_bit + channels->count > 32)
        return error_set(error, "the channels run past the end of their flag register");
    return true;
}

int emu_operand_span(const struct operand *operand, unsigned channel_count)
{
    const struct region *region = &operand->region;
    unsigned last = channel_count - 1;
    unsigned element =
        last / region->width * region->vertical + last % region->width * region->horizontal;
    return (int)((element + 1) * type_size(operand->type));
}
