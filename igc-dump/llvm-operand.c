/* An operand is a type, any attributes and a value, separated by spaces: `i32 addrspace(1)*
 * nocapture %p`. Brackets nest, and a name may be quoted. Both typed and opaque pointers are read.
 */
#include "igc-dump/llvm-operand.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

const char *llvm_copy_name(struct arena *arena, const char **text)
{
    const char *name = *text + (**text == '%' || **text == '@');
    bool is_quoted = *name == '"';
    name += is_quoted;
    size_t length = strcspn(name, is_quoted ? "\"" : " ,():]\t");
    *text = name + length + (is_quoted && name[length]);
    const char *copy = arena_strndup(arena, name, length);
    return copy ? copy : "";
}

/* The first `stop` or `other_stop` outside brackets and quotes, a closing bracket without its
 * partner, or the end. */
static const char *skip_until(const char *text, char stop, char other_stop)
{
    for (int depth = 0;; text++) {
        while (*text >= 'a' && *text <= 'z')
            text++;
        switch (*text) {
        case '\0':
        case '\t':
            return text;
        case '"':
            text += strcspn(text + 1, "\"");
            text += text[1] != '\0';
            break;
        case '(':
        case '[':
        case '{':
        case '<':
            depth++;
            break;
        case ')':
        case ']':
        case '}':
        case '>':
            if (depth-- == 0)
                return text;
            break;
        default:
            if (depth == 0 && (*text == stop || *text == other_stop))
                return text;
        }
    }
}

static bool is_word(const char *text, const char *word)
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

static struct llvm_type scalar_type(const char *text)
{
    if (*text == 'i' && isdigit((unsigned char)text[1]))
        return (struct llvm_type){LLVM_INTEGER, text_number(text + 1, NULL), 1, 0};
    if (is_word(text, "ptr"))
        return pointer_type(text + 3);
    uint16_t bits = is_word(text, "float")    ? 32
                    : is_word(text, "double") ? 64
                    : is_word(text, "half")   ? 16
                                              : 0;
    return (struct llvm_type){bits ? LLVM_FLOAT : LLVM_OTHER_TYPE, bits, 1, 0};
}

static bool starts_type(const char *text)
{
    return (*text && strchr("%<{[", *text)) || scalar_type(text).class != LLVM_OTHER_TYPE ||
           is_word(text, "void") || is_word(text, "label");
}

static const char *skip_keywords(const char *text)
{
    while (islower((unsigned char)*text) && !starts_type(text)) {
        const char *end = skip_until(text, ' ', ',');
        if (*end != ' ')
            break;
        text = end + 1;
    }
    return text;
}

struct llvm_type llvm_read_type(const char *text)
{
    text = skip_keywords(text);
    const char *end = skip_until(text, ' ', ',');
    const char *space = end;
    while (text_starts_with(end, " addrspace("))
        end = skip_until((space = end) + 1, ' ', ',');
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

static void read_value(struct arena *arena, const char *text, struct llvm_operand *operand)
{
    if (*text == '%') {
        operand->kind = LLVM_VALUE;
        operand->name = llvm_copy_name(arena, &text);
    } else if (isdigit((unsigned char)*text) || *text == '-') {
        operand->kind = LLVM_NUMBER;
        operand->bits = operand->type.class == LLVM_FLOAT ? float_bits(text, operand->type.bits)
                                                          : strtoull(text, NULL, 10);
    } else if (is_word(text, "true") || is_word(text, "false") || is_word(text, "null") ||
               is_word(text, "zeroinitializer")) {
        operand->kind = LLVM_NUMBER;
        operand->bits = *text == 't';
    }
}

void llvm_read_operands(struct arena *arena, const char *text, struct llvm_operands *operands)
{
    while (*text && !strchr("!)\t", *text) && !text_starts_with(text, "align ") &&
           !text_starts_with(text, "metadata !")) {
        const char *last = text, *end;
        /* A cast's target type is no operand. */
        while (*(end = skip_until(last, ' ', ',')) == ' ' && end[1] && !strchr("]\t", end[1]) &&
               !text_starts_with(end, " to "))
            last = end + 1;
        if (last != text)
            operands->type = llvm_read_type(text);
        struct llvm_operand *operand = ARRAY_PUSH(arena, &operands->list);
        if (!operand)
            return;
        operand->type = operands->type;
        read_value(arena, last, operand);
        if (!text_starts_with(end, ", "))
            return;
        text = end + 2;
    }
}
