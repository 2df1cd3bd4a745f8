/* The elements that are shown are read first. They decide on one format, in which each has the same
 * width. */
#include <math.h>

#include "debugger/core/expression/ndarray.h"
#include "debugger/core/expression/number-text.h"
#include "debugger/core/expression/print.h"

enum {
    /* A larger array is shown by its edges. */
    WHOLE_LIMIT = 1000,
    EDGE = 3,
    /* Digits after the point. */
    PRECISION = 8,
};

/* Of floats, or of the real or imaginary parts of complex numbers. */
struct float_format {
    enum dtype dtype;
    bool is_imaginary, is_scientific;
    /* Columns before and after the point. */
    int left, right;
    int precision, exponent_digits;
};

struct table {
    struct evaluation *evaluation;
    const struct object *array;
    bool is_abridged;
    struct number *shown;
    size_t count, next;
    int integer_width;
    struct float_format parts[2];
    struct buffer *text;
    /* Where the text's last line is. */
    size_t column;
};

static bool is_cut(const struct table *table, unsigned axis)
{
    return table->is_abridged && table->array->layout.shape[axis] > 2 * EDGE;
}

static int64_t shown_size(const struct table *table, unsigned axis)
{
    return is_cut(table, axis) ? 2 * EDGE : table->array->layout.shape[axis];
}

static bool read_shown(struct table *table, unsigned axis, uint64_t offset)
{
    const struct array_layout *layout = &table->array->layout;
    if (axis == layout->rank)
        return ndarray_read(table->evaluation, table->array, (int64_t)offset,
                            &table->shown[table->count++]);
    for (int64_t i = 0; i < shown_size(table, axis); i++) {
        int64_t index = is_cut(table, axis) && i >= EDGE ? layout->shape[axis] - 2 * EDGE + i : i;
        if (!read_shown(table, axis + 1,
                        offset + (uint64_t)index * (uint64_t)layout->strides[axis]))
            return false;
    }
    return true;
}

static int larger(int a, int b)
{
    return a > b ? a : b;
}

static double part_of(const struct float_format *format, struct number number)
{
    return format->is_imaginary ? number.imag : number.real;
}

static struct decimal digits_of(const struct float_format *format, double real)
{
    struct decimal decimal = decimal_shortest(real, format->dtype);
    int count = (int)strlen(decimal.digits),
        whole = format->is_scientific ? 1 : decimal.exponent + 1;
    if (count > whole + PRECISION)
        return decimal_rounded(real, whole + PRECISION);
    /* Where more digits are shown than tell it from its neighbours, they are the true ones. */
    return count < whole + format->precision ? decimal_rounded(real, whole + format->precision)
                                             : decimal;
}

static bool needs_exponents(const struct table *table, const struct float_format *format)
{
    double smallest = INFINITY, largest = 0;
    for (size_t i = 0; i < table->count; i++) {
        double magnitude = fabs(part_of(format, table->shown[i]));
        if (isfinite(magnitude) && magnitude != 0)
            smallest = fmin(smallest, magnitude), largest = fmax(largest, magnitude);
    }
    return largest >= 1e8 || smallest < 1e-4 ||
           number_round(largest / smallest, format->dtype) > 1000;
}

static struct float_format choose_format(const struct table *table, bool is_imaginary)
{
    struct float_format format = {dtype_real(table->array->dtype), is_imaginary,
                                  .exponent_digits = 2};
    int special_width = 0, fraction = 0;
    format.is_scientific = needs_exponents(table, &format);
    for (size_t i = 0; i < table->count; i++) {
        double real = part_of(&format, table->shown[i]);
        bool has_sign = is_imaginary || (signbit(real) && !isnan(real));
        if (!isfinite(real)) {
            special_width = larger(special_width, (int)strlen("inf") + has_sign);
            continue;
        }
        struct decimal decimal = digits_of(&format, real);
        int whole = format.is_scientific ? 1 : decimal.exponent + 1;
        format.left = larger(format.left, larger(whole, 1) + has_sign);
        fraction = larger(fraction, (int)strlen(decimal.digits) - whole);
        format.exponent_digits = abs(decimal.exponent) >= 100 ? 3 : format.exponent_digits;
    }
    format.precision = format.is_scientific ? fraction : 0;
    format.right =
        fraction + (format.is_scientific ? (int)strlen("e+") + format.exponent_digits : 0);
    format.left = larger(format.left, special_width - format.right - 1);
    return format;
}

/* The suffix comes before the spaces that fill the width. */
static void put_float(const struct float_format *format, double real, const char *suffix,
                      struct buffer *word)
{
    SCOPED(buffer) bare = {0};
    buffer_puts(&bare, signbit(real) && !isnan(real) ? "-" : format->is_imaginary ? "+" : "");
    int width = format->left + 1 + format->right;
    if (!isfinite(real)) {
        buffer_puts(&bare, isnan(real) ? "nan" : "inf");
        buffer_printf(word, "%*s%s", width, buffer_text(&bare), suffix);
        return;
    }
    struct decimal decimal = digits_of(format, real);
    if (format->is_scientific)
        decimal_put_scientific(&bare, &decimal, format->precision, format->exponent_digits);
    else
        decimal_put_positional(&bare, &decimal);
    int before = larger(0, format->left - (int)strcspn(buffer_text(&bare), "."));
    buffer_printf(word, "%*s%s%s%*s", before, "", buffer_text(&bare), suffix,
                  larger(0, width - before - (int)bare.size), "");
    word->failed |= bare.failed;
}

static void put_element(const struct table *table, struct number number, struct buffer *word)
{
    if (dtype_is_integral(number.dtype)) {
        SCOPED(buffer) bare = {0};
        number_print(number, &bare);
        buffer_printf(word, "%*s", table->integer_width, buffer_text(&bare));
        word->failed |= bare.failed;
        return;
    }
    put_float(&table->parts[0], number.real, "", word);
    if (dtype_is_complex(number.dtype))
        put_float(&table->parts[1], number.imag, "j", word);
}

static void choose_formats(struct table *table)
{
    enum dtype dtype = table->array->dtype;
    int width = dtype == DTYPE_BOOL ? (int)strlen("False") : 0;
    for (size_t i = 0; dtypes[dtype].kind == KIND_INTEGER && i < table->count; i++) {
        SCOPED(buffer) word = {0};
        number_print(table->shown[i], &word);
        width = larger(width, (int)word.size);
    }
    table->integer_width = width;
    if (!dtype_is_integral(dtype))
        table->parts[0] = choose_format(table, false);
    if (dtype_is_complex(dtype))
        table->parts[1] = choose_format(table, true);
}

static void put(struct table *table, const char *text)
{
    buffer_puts(table->text, text);
    table->column += strlen(text);
}

static void break_line(struct table *table, unsigned newlines, unsigned indent)
{
    for (; newlines; newlines--)
        buffer_puts(table->text, "\n");
    buffer_printf(table->text, "%*s", (int)indent, "");
    table->column = indent;
}

/* Puts a space before the word, or goes to a new line if it would pass `limit`. */
static void put_word(struct table *table, const char *word, bool is_first, unsigned indent,
                     size_t limit)
{
    if (!is_first && table->column + 1 + strlen(word) > limit)
        break_line(table, 1, indent);
    else if (!is_first)
        put(table, " ");
    put(table, word);
}

/* `indent` is the column after its opening bracket. */
static void put_axis(struct table *table, unsigned axis, unsigned indent, size_t limit)
{
    unsigned below = table->array->layout.rank - axis - 1;
    put(table, "[");
    for (int64_t i = 0; i < shown_size(table, axis) + is_cut(table, axis); i++) {
        SCOPED(buffer) word = {0};
        bool is_gap = is_cut(table, axis) && i == EDGE;
        put(table, i ? "," : "");
        if (i && below)
            break_line(table, below, indent);
        if (below && !is_gap) {
            put_axis(table, axis + 1, indent + 1, limit - 1);
            continue;
        }
        if (!is_gap)
            put_element(table, table->shown[table->next++], &word);
        put_word(table, is_gap ? "..." : buffer_text(&word), i == 0 || below, indent, limit);
        table->text->failed |= word.failed;
    }
    put(table, "]");
}

bool print_array(struct evaluation *evaluation, const struct object *array, unsigned indent,
                 unsigned suffix, struct buffer *text)
{
    int64_t count = layout_count(&array->layout), shown = 1;
    if (count == 0) {
        buffer_puts(text, "[]");
        return true;
    }
    struct table table = {evaluation, array, count > WHOLE_LIMIT, .text = text, .column = indent};
    for (unsigned axis = 0; axis < array->layout.rank; axis++)
        shown *= shown_size(&table, axis);
    if (!evaluation_spend(evaluation, shown * OBJECT_EFFORT) ||
        !(table.shown = evaluation_alloc(evaluation, shown, sizeof *table.shown)) ||
        !read_shown(&table, 0, 0))
        return false;
    choose_formats(&table);
    put_axis(&table, 0, indent + 1, PRINT_LINE_WIDTH - suffix - strlen("]"));
    return true;
}
