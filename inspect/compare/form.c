/* The syntax is that of Intel's assembler:
 *
 *     (W&f0.0) add (16|M0) (lt)f1.0 r3.0<1>:d -r5.2<0;1,0>:d 4:w {Compacted,I@1}
 *     send.dc1 (16|M0) r10 r58 null 0x0 0x04205E00 {$4}
 *     store.ugm.d32.a64 (16|M0) [r9:2+0x40] r2:1 */
#include "inspect/compare/form.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/text.h"

enum {
    WORD_LIMIT = 12,
    ACCUMULATOR_CELLS = 32 * 1024,
    FLAG_CELLS = 35 * 1024,
    ADDRESS_CELLS = FLAG_CELLS + 512,
    SCRATCH_SLOT_MASK = 0xfff,
    BARRIER_FIELD = 8, /* the first byte that counts in the register of a barrier's message */
};

struct word {
    const char *begin, *end;
};

struct parser {
    struct form *form;
    uint32_t grf_size, lanes;
    bool is_send;     /* its lengths are in its descriptor */
    bool is_raw_move; /* the compiler picks its type to balance the pipes */
    bool is_unmasked; /* (W) */
    uint32_t length;  /* in registers, of a send's operand that does not give its own */
    bool is_write, is_address;
};

static bool is_one_of(struct word word, const char *list)
{
    size_t length = word.end - word.begin;
    for (const char *at = list; *at; at += strcspn(at, " "), at += *at == ' ')
        if (strcspn(at, " ") == length && strncmp(at, word.begin, length) == 0)
            return true;
    return false;
}

static void mix(uint64_t *hash, struct word word)
{
    *hash = hash_bytes(hash_bytes(*hash, word.begin, word.end - word.begin), "", 1);
}

static uint32_t take_number(const char **at)
{
    uint32_t number = 0;
    for (; isdigit((unsigned char)**at); ++*at)
        number = (number * 10 + (**at - '0')) & 0xffff;
    return number;
}

/* <8;8,1>, <1;1,0> and <1> all mean a stride of 1. */
static uint32_t take_region(struct parser *parser, const char **at)
{
    uint32_t numbers[3] = {1, 0, 0}, count = 0;
    for (; count < 3 && **at && strchr(count ? ";," : "<", **at); count++) {
        ++*at;
        numbers[count] = take_number(at);
    }
    *at += count && **at == '>';
    uint32_t rows = numbers[0], width = numbers[1], step = numbers[count == 3 ? 2 : 1];
    uint32_t stride = count < 2 || (count == 3 ? width == 1 : step == 0) ? rows : step;
    uint64_t *operation = &parser->form->operation;
    if (parser->lanes > 1)
        *operation = hash_number(*operation, stride);
    if (count == 3 && width > 1 && width < parser->lanes && rows != width * step)
        *operation = hash_number(hash_number(*operation, rows), width);
    return stride;
}

/* Gives the size of an element; 0 if there is no type. */
static uint32_t take_type(struct parser *parser, const char **at)
{
    if (**at != ':' || !isalpha((unsigned char)(*at)[1]))
        return 0;
    struct word type = {++*at, NULL};
    while (isalpha((unsigned char)**at))
        ++*at;
    type.end = *at;
    uint32_t size = asm_type_size(type.begin);
    if (parser->is_raw_move)
        parser->form->operation = hash_number(parser->form->operation, size);
    else if (!parser->is_send)
        mix(&parser->form->operation, type);
    return size;
}

/* Accumulators count as general registers: the compiler puts short-lived values there. */
static bool take_register(struct parser *parser, const char **text)
{
    const char *at = *text;
    size_t letters = text_starts_with(at, "acc") ? 3 : 1;
    if (!strchr("rfa", *at) || !isdigit((unsigned char)at[letters]))
        return false;
    char file = letters == 3 ? 'c' : *at;
    at += letters;
    uint32_t number = take_number(&at), element = 0;
    if (*at == '.' && at++)
        element = take_number(&at);
    struct form *form = parser->form;
    form->operation = hash_number(form->operation, file == 'c' ? 'r' : file);
    mix(&form->registers, (struct word){*text, at});
    uint32_t stride = *at == '<' ? take_region(parser, &at) : 1, size = take_type(parser, &at);
    uint32_t count = parser->lanes, cell = number * parser->grf_size + element * size;
    if (file == 'f') {
        cell = FLAG_CELLS + number * 4 + element * 2;
        count = size ? count : 1;
        size = size ? size : (parser->lanes + 15) / 16 * 2;
    } else if (file == 'a') {
        cell = ADDRESS_CELLS + element * (size ? size : form->is_message ? 4 : 2);
    } else if (file == 'c') {
        cell += ACCUMULATOR_CELLS;
    } else if (form->is_message) {
        const char *length = at + (*at == ':');
        count = length > at ? take_number(&length) : parser->length;
        size = parser->grf_size;
    }
    if (form->access_count < FORM_ACCESS_LIMIT && cell < FORM_CELL_COUNT)
        form->accesses[form->access_count++] = (struct form_access){
            cell, count & 0xff, (stride & 0xff) * size, size, parser->is_write, parser->is_address};
    *text = at;
    return true;
}

/* "16:w" and "0x10:w" are the same. */
static void take_constant(struct parser *parser, struct word word)
{
    const char *colon = memchr(word.begin, ':', word.end - word.begin);
    const char *type = colon ? colon : word.end;
    uint32_t size = take_type(parser, &type);
    char *end;
    uint64_t number = strtoull(word.begin, &end, 0), *constants = &parser->form->constants;
    if (end != (colon ? colon : word.end))
        mix(constants, word);
    else
        *constants = hash_number(*constants, size == 2 && *word.begin == '-' ? number & 0xffff
                                             : size == 4                     ? number & 0xffffffff
                                                                             : number);
}

static void take_operand(struct parser *parser, struct word word)
{
    struct form *form = parser->form;
    if (isdigit((unsigned char)word.begin[*word.begin == '-'])) {
        take_constant(parser, word);
        return;
    }
    bool is_spill = parser->is_unmasked && text_starts_with(word.begin, "ss[");
    for (const char *at = word.begin; at < word.end;) {
        if ((at == word.begin || !isalnum((unsigned char)at[-1])) && take_register(parser, &at))
            continue;
        if (is_spill && (*at == '+' || *at == '-')) {
            mix(&form->offsets, (struct word){at, word.end});
            at = word.end - 1;
            is_spill = false;
        }
        if (*at == '[') {
            parser->is_write = false;
            parser->is_address = form->is_message;
        }
        /* The type of a send's null means nothing. */
        if (*at == ':' && parser->is_send && *word.begin == 'n')
            break;
        form->operation = hash_bytes(form->operation, at++, 1);
    }
    form->operation = hash_bytes(form->operation, " ", 1);
}

static void take_options(struct form *form, const char *at)
{
    while (*(at += strspn(at, "{}, "))) {
        struct word option = {at, at + strcspn(at, "{}, ")};
        at = option.end;
        form->never_goes_on |= is_one_of(option, "EOT");
        if (is_one_of(option, "EOT AccWrEn"))
            mix(&form->operation, option);
        else if (!is_one_of(option, "Compacted NoCompact"))
            mix(&form->waits, option);
    }
}

static bool is_raw_move(const struct word *operands, size_t count)
{
    if (count != 2 || *operands[0].begin == '(' || *operands[1].begin == '(' ||
        (*operands[1].begin == '-' && !isdigit((unsigned char)operands[1].begin[1])))
        return false;
    const char *to = memrchr(operands[0].begin, ':', operands[0].end - operands[0].begin);
    const char *from = memrchr(operands[1].begin, ':', operands[1].end - operands[1].begin);
    return to && from && operands[0].end - to == operands[1].end - from &&
           strncmp(to, from, operands[0].end - to) == 0;
}

static void take_send(struct parser *parser, const struct word *operands, size_t count,
                      const char *message)
{
    const char *last = operands[count - 1].begin;
    uint64_t descriptor = isdigit((unsigned char)*last) ? strtoull(last, NULL, 0) : 0;
    const uint32_t lengths[] = {descriptor >> 20 & 31, descriptor >> 25 & 15};
    bool is_spill = descriptor && message && strstr(message, "scratch block");
    for (size_t i = 0; i < count - is_spill; i++) {
        parser->is_write = i == 0;
        parser->is_address = i == 1;
        parser->length = i < 2 && lengths[i] ? lengths[i] : 1;
        take_operand(parser, operands[i]);
    }
    if (is_spill) {
        struct form *form = parser->form;
        form->constants = hash_number(form->constants, descriptor & ~(uint64_t)SCRATCH_SLOT_MASK);
        form->offsets = hash_number(form->offsets, descriptor & SCRATCH_SLOT_MASK);
    }
}

static void take_operands(struct parser *parser, const struct word *operands, size_t count)
{
    struct form *form = parser->form;
    bool has_destination = !form->is_branch || form->is_call;
    for (size_t i = 0; i < count; i++) {
        const char *word = operands[i].begin, *close = memchr(word, ')', operands[i].end - word);
        bool is_condition = i == 0 && *word == '(' && close && close[1] == 'f';
        if (form->is_branch && (*word != 'r' || !isdigit((unsigned char)word[1]))) {
            form->target = form->target ? form->target : word;
            mix(&form->offsets, operands[i]);
            continue;
        }
        parser->is_write = has_destination;
        parser->is_address = false;
        has_destination &= is_condition;
        take_operand(parser, operands[i]);
    }
}

static size_t split(const char *text, struct word *words, const char **rest)
{
    size_t count = 0;
    for (; *(text += strspn(text, " ")) && *text != '{' && count < WORD_LIMIT; count++) {
        words[count] = (struct word){text, text + strcspn(text, " ")};
        text = words[count].end;
    }
    *rest = text;
    return count;
}

static void classify(struct parser *parser, struct word name, bool is_conditional)
{
    struct form *form = parser->form;
    const char *dot = memchr(name.begin, '.', name.end - name.begin);
    struct word stem = {name.begin, dot ? dot : name.end};
    parser->is_send = is_one_of(stem, "send sendc sends sendsc");
    form->is_message = parser->is_send || text_starts_with(name.begin, "load") ||
                       text_starts_with(name.begin, "store") ||
                       text_starts_with(name.begin, "atomic");
    form->only_waits = is_one_of(name, "nop sync.nop sync.allrd sync.allwr");
    form->is_call = is_one_of(stem, "call calla");
    form->is_branch = form->is_call || is_one_of(stem, "goto jmpi join if else endif while break "
                                                       "cont halt ret brc brd");
    form->never_goes_on = !is_conditional && is_one_of(stem, "goto jmpi else ret");
}

struct form form_parse(const struct listed_instruction *instruction, uint32_t grf_size)
{
    struct form form = {.operation = HASH_START,
                        .constants = HASH_START,
                        .registers = HASH_START,
                        .offsets = HASH_START,
                        .waits = HASH_START};
    struct parser parser = {.form = &form, .grf_size = grf_size, .lanes = 1, .length = 1};
    struct word words[WORD_LIMIT], *next = words;
    const char *options;
    const struct word *end = words + split(instruction->text, words, &options);
    bool is_conditional = false;
    if (next < end && *next->begin == '(') {
        parser.is_unmasked = next->begin[1] == 'W';
        take_operand(&parser, *next++);
        is_conditional = form.access_count;
    }
    if (next == end)
        return form;
    struct word name = *next++;
    mix(&form.operation, name);
    classify(&parser, name, is_conditional);
    if (next < end && *next->begin == '(' && isdigit((unsigned char)next->begin[1])) {
        const char *lanes = next->begin + 1;
        parser.lanes = take_number(&lanes);
        mix(&form.operation, *next++);
    }
    form.is_per_lane = parser.lanes > 1 && !parser.is_unmasked;
    parser.is_raw_move = is_one_of(name, "mov") && is_raw_move(next, end - next);
    if (parser.is_send && next < end)
        take_send(&parser, next, end - next, instruction->message);
    else
        take_operands(&parser, next, end - next);
    if (is_one_of(name, "send.gtwy") && form.access_count && !form.accesses[0].is_write &&
        form.accesses[0].cell < ACCUMULATOR_CELLS)
        form.accesses[0].cell += BARRIER_FIELD;
    take_options(&form, options);
    if (strstr(options, "AccWrEn") && form.access_count < FORM_ACCESS_LIMIT)
        form.accesses[form.access_count++] =
            (struct form_access){ACCUMULATOR_CELLS, parser.lanes & 0xff, 4, 4, .is_write = true};
    return form;
}
