/* An operand is a type, any attributes and a value, separated by spaces: `i32 addrspace(1)*
 * nocapture %p`. Brackets nest, and a name may be quoted. Both typed and opaque pointers are read.
 */
#include "igc-dump/llvm-operand.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum {
    ENDS_NAME = 1,
    ENDS_PLAIN_TEXT = 2,
    ENDS_BOTH = ENDS_NAME | ENDS_PLAIN_TEXT,
};

/* Words are short, so a table is faster here than strcspn. */
static const uint8_t ends[256] = {
    ['\0'] = ENDS_BOTH,      ['\t'] = ENDS_BOTH,      [' '] = ENDS_BOTH,
    [','] = ENDS_BOTH,       ['('] = ENDS_BOTH,       [')'] = ENDS_BOTH,
    [']'] = ENDS_BOTH,       [':'] = ENDS_NAME,       ['['] = ENDS_PLAIN_TEXT,
    ['{'] = ENDS_PLAIN_TEXT, ['}'] = ENDS_PLAIN_TEXT, ['<'] = ENDS_PLAIN_TEXT,
    ['>'] = ENDS_PLAIN_TEXT, ['"'] = ENDS_PLAIN_TEXT,
};

static inline const char *skip_to(const char *text, uint8_t end)
{
    while (!(ends[(uint8_t)*text] & end))
        text++;
    return text;
}

const char *llvm_take_name(const char **text, size_t *length)
{
    const char *name = *text + (**text == '%' || **text == '@');
    bool is_quoted = *name == '"';
    name += is_quoted;
    const char *end = is_quoted ? strchrnul(name, '"') : skip_to(name, ENDS_NAME);
    *length = end - name;
    *text = end + (is_quoted && *end);
    return name;
}

const char *llvm_copy_name(struct arena *arena, const char **text)
{
    size_t length;
    const char *name = llvm_take_name(text, &length);
    const char *copy = arena_strndup(arena, name, length);
    return copy ? copy : "";
}

static const char *skip_nested(const char *text)
{
    for (int depth = 0;; text++) {
        switch (*(text = skip_to(text, ENDS_PLAIN_TEXT))) {
        case '\0':
        case '\t':
            return text;
        case '"':
            text += strcspn(text + 1, "\"");
            text += text[1] != '\0';
            break;
        case ' ':
        case ',':
            if (depth == 0)
                return text;
            break;
        case '(':
        case '[':
        case '{':
        case '<':
            depth++;
            break;
        default:
            if (depth-- == 0)
                return text;
        }
    }
}

/* The first space or comma outside brackets and quotes, a closing bracket without its partner, or
 * the end. */
static inline const char *word_end(const char *text)
{
    text = skip_to(text, ENDS_PLAIN_TEXT);
    return *text == ' ' || *text == ',' ? text : skip_nested(text);
}

const char *llvm_word_end(const char *text)
{
    return word_end(text);
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_word(const char *text, const char *word)
{
    return *text == *word && text_starts_with(text, word) &&
           !isalnum((unsigned char)text[strlen(word)]);
}

/* `space` is the text at which ` addrspace(3)` may stand. */
static struct llvm_type pointer_type(const char *space)
{
    static const char mark[] = " addrspace(";
    uint16_t number = text_starts_with(space, mark) ? text_number(space + strlen(mark), NULL) : 0;
    return (struct llvm_type){LLVM_POINTER, number == LLVM_LOCAL_SPACE ? 32 : 64, 1, number};
}

static inline struct llvm_type scalar_type(const char *text)
{
    if (*text == 'i' && is_digit(text[1]))
        return (struct llvm_type){LLVM_INTEGER, text_number(text + 1, NULL), 1, 0};
    if (is_word(text, "ptr"))
        return pointer_type(text + 3);
    uint16_t bits = is_word(text, "float")    ? 32
                    : is_word(text, "double") ? 64
                    : is_word(text, "half")   ? 16
                                              : 0;
    return (struct llvm_type){bits ? LLVM_FLOAT : LLVM_OTHER_TYPE, bits, 1, 0};
}

/* Such as `nsw` or `spir_func`. */
static inline bool is_keyword(const char *text)
{
    return *text >= 'a' && *text <= 'z' && scalar_type(text).class == LLVM_OTHER_TYPE &&
           !is_word(text, "void") && !is_word(text, "label");
}

/* `end` is that of the first word of `text`. */
static inline struct llvm_type type_at(const char *text, const char *end)
{
    while (*end == ' ' && is_keyword(text))
        end = word_end(text = end + 1);
    const char *space = end;
    while (text_starts_with(end, " addrspace("))
        end = word_end((space = end) + 1);
    if (end > text && end[-1] == '*')
        return pointer_type(end - 1 > text && end[-2] == ')' ? space : "");
    if (text_starts_with(text, "{ i32, i32 }"))
        return (struct llvm_type){LLVM_INTEGER, 32, 2, 0};
    if (*text != '<')
        return scalar_type(text);
    char *element;
    uint16_t count = text_number(text + 1, &element);
    struct llvm_type type = scalar_type(text_starts_with(element, " x ") ? element + 3 : "");
    type.count = count;
    return type;
}

struct llvm_type llvm_read_type(const char *text)
{
    return type_at(text, word_end(text));
}

static uint64_t integer_bits(const char *text)
{
    bool is_negative = *text == '-';
    uint64_t bits = 0;
    for (text += is_negative; is_digit(*text); text++)
        if (__builtin_mul_overflow(bits, 10, &bits) ||
            __builtin_add_overflow(bits, *text - '0', &bits))
            return UINT64_MAX;
    return is_negative ? -bits : bits;
}

/* Floats are printed in decimal, or as the bits of a double. */
static uint64_t float_bits(const char *text, uint16_t width)
{
    if (text_starts_with(text, "0xH"))
        return strtoull(text + 3, NULL, 16);
    union {
        double number;
        uint64_t bits;
    } wide;
    if (text_starts_with(text, "0x"))
        wide.bits = strtoull(text, NULL, 16);
    else
        wide.number = strtod(text, NULL);
    union {
        float number;
        uint32_t bits;
    } narrow = {(float)wide.number};
    return width == 32 ? narrow.bits : wide.bits;
}

static void read_value(const char *text, struct llvm_operand *operand)
{
    if (*text == '%') {
        operand->kind = LLVM_VALUE;
        operand->name = text;
    } else if (is_digit(*text) || *text == '-') {
        operand->kind = LLVM_NUMBER;
        operand->bits = operand->type.class == LLVM_FLOAT ? float_bits(text, operand->type.bits)
                                                          : integer_bits(text);
    } else if (is_word(text, "true") || is_word(text, "false") || is_word(text, "null") ||
               is_word(text, "zeroinitializer")) {
        operand->kind = LLVM_NUMBER;
        operand->bits = *text == 't';
    }
}

void llvm_read_operands(struct arena *arena, const char *text, struct llvm_operands *operands)
{
    while (*text && *text != '!' && *text != ')' && *text != '\t' &&
           !text_starts_with(text, "align ") && !text_starts_with(text, "metadata !")) {
        const char *last = text, *first_end = word_end(text), *end = first_end;
        /* A cast's target type is no operand. */
        while (*end == ' ' && end[1] && end[1] != ']' && end[1] != '\t' &&
               !text_starts_with(end, " to "))
            end = word_end(last = end + 1);
        if (last != text)
            operands->type = type_at(text, first_end);
        struct llvm_operand *operand = ARRAY_PUSH(arena, &operands->list);
        if (!operand)
            return;
        operand->type = operands->type;
        read_value(last, operand);
        if (!text_starts_with(end, ", "))
            return;
        text = end + 2;
    }
}
