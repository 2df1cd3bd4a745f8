#include "runtime/printf.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/payload.h"

/* The digits of a width or a precision. */
#define MAX_DIGITS 4
#define MAX_OUTPUT_SIZE (256 << 20)
#define ASSERT_BUFFER_SIZE (64 << 10)

/* What IGC's type codes stand for. */
static const struct argument_type {
    enum {
        TYPE_NONE,
        TYPE_INTEGER,
        TYPE_FLOAT,
        TYPE_STRING
    } kind;
    /* Of an element, and what it takes of the buffer. The padding follows the last element. */
    unsigned size, room;
    bool is_vector;
} types[] = {
    [1] = {TYPE_INTEGER, 1, 4, false}, [2] = {TYPE_INTEGER, 2, 4, false},
    [3] = {TYPE_INTEGER, 4, 4, false}, [4] = {TYPE_FLOAT, 4, 4, false},
    [5] = {TYPE_STRING, 8, 8, false},  [6] = {TYPE_INTEGER, 8, 8, false},
    [7] = {TYPE_INTEGER, 8, 8, false}, [8] = {TYPE_FLOAT, 8, 8, false},
    [9] = {TYPE_INTEGER, 1, 4, true},  [10] = {TYPE_INTEGER, 2, 4, true},
    [11] = {TYPE_INTEGER, 4, 4, true}, [12] = {TYPE_INTEGER, 8, 8, true},
    [13] = {TYPE_FLOAT, 4, 4, true},   [14] = {TYPE_FLOAT, 8, 8, true},
};

/* One "%...", taken apart. */
struct conversion {
    /* The percent sign, flags, width and precision. */
    char start[16 + 2 * MAX_DIGITS];
    /* The bytes of an integer, if its length modifier narrows it; or 0. */
    unsigned size;
    char letter;
};

struct printer {
    const struct emu_memory *memory;
    struct cursor records;
    struct buffer *text;
};

/* `header` has the first words, of which the last is the offset of the free space. */
static bool map_buffer(struct launch *launch, struct emu_region region, const uint32_t *header,
                       size_t header_size, uint8_t **bytes, struct error *error)
{
    *bytes = region.bytes = calloc(1, region.size);
    if (!region.bytes)
        return error_no_memory(error);
    memcpy(region.bytes, header, header_size);
    return emu_memory_map(launch->memory, region, error);
}

static const uint32_t printf_header[] = {sizeof(uint32_t)};

void printf_discard(const struct launch *launch)
{
    if (launch->printf_buffer)
        memcpy(launch->printf_buffer, printf_header, sizeof printf_header);
}

bool printf_map_buffers(struct launch *launch, struct error *error)
{
    static const uint32_t assert_header[] = {ASSERT_BUFFER_SIZE, 0, sizeof(uint32_t[3])};
    if (launch->kernel->calls_printf &&
        !map_buffer(launch,
                    (struct emu_region){PRINTF_BUFFER_ADDRESS, GPU_PRINTF_BUFFER_SIZE, NULL},
                    printf_header, sizeof printf_header, &launch->printf_buffer, error))
        return false;
    return !payload_offers(launch->kernel, ZEINFO_FIELD_ASSERT_BUFFER) ||
           map_buffer(launch, (struct emu_region){ASSERT_BUFFER_ADDRESS, ASSERT_BUFFER_SIZE, NULL},
                      assert_header, sizeof assert_header, &launch->assert_buffer, error);
}

/* NULL unless the text ends within its allocation. */
static const char *string_at(const struct emu_memory *memory, uint64_t address)
{
    const struct emu_region *region = emu_memory_find(memory, address);
    if (!region)
        return NULL;
    const uint8_t *text = region->bytes + (address - region->address);
    return memchr(text, 0, region->size - (address - region->address)) ? (const char *)text : NULL;
}

static const char *skip(const char *text, const char *characters, size_t most)
{
    size_t count = strspn(text, characters);
    return text + (count < most ? count : most);
}

/* Returns what follows the conversion, or NULL if it is not one of OpenCL C's. */
static const char *read_conversion(const char *format, struct conversion *conversion)
{
    static const char digits[] = "0123456789";
    const char *at = skip(skip(format + 1, "-+ #0", 8), digits, MAX_DIGITS);
    if (*at == '.')
        at = skip(at + 1, digits, MAX_DIGITS);
    *conversion = (struct conversion){0};
    memcpy(conversion->start, format, (size_t)(at - format));
    if (*at == 'v')
        at = skip(at + 1, digits, 2);
    if (at[0] == 'h' && at[1] != 'l')
        conversion->size = at[1] == 'h' ? 1 : 2;
    at = skip(at, "hlz", 2);
    conversion->letter = *at;
    return *at && strchr("diouxXfFeEgGaAcsp", *at) ? at + 1 : NULL;
}

/* The formats that are built here hold one conversion, which was checked against its argument. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
#define PRINT(printer, conversion, modifier, value)                                                \
    do {                                                                                           \
        char format[sizeof(conversion)->start + 4];                                                \
        snprintf(format, sizeof format, "%s%s%c", (conversion)->start, modifier,                   \
                 (conversion)->letter);                                                            \
        buffer_printf((printer)->text, format, value);                                             \
    } while (0)

static void print_integer(struct printer *printer, const struct conversion *conversion,
                          uint64_t bits, unsigned size)
{
    unsigned unused = 64 - 8 * (conversion->size ? conversion->size : size);
    if (conversion->letter == 'c')
        PRINT(printer, conversion, "", (int)(uint8_t)bits);
    else if (conversion->letter == 'd' || conversion->letter == 'i')
        PRINT(printer, conversion, "ll", (long long)(bits << unused) >> unused);
    else
        PRINT(printer, conversion, "ll", (unsigned long long)(bits << unused >> unused));
}

static void print_element(struct printer *printer, const struct conversion *conversion,
                          const struct argument_type *type)
{
    union {
        uint64_t bits;
        float single;
        double wide;
    } value = {cursor_uint(&printer->records, type->size)};
    const char *string = conversion->letter == 's' ? string_at(printer->memory, value.bits) : NULL;
    if (string)
        PRINT(printer, conversion, "", string);
    else if (type->kind == TYPE_FLOAT && strchr("fFeEgGaA", conversion->letter))
        PRINT(printer, conversion, "", type->size == 4 ? value.single : value.wide);
    else if (type->kind != TYPE_FLOAT && conversion->letter == 'p')
        PRINT(printer, conversion, "", (void *)value.bits);
    else if (type->kind == TYPE_INTEGER && strchr("diouxXc", conversion->letter))
        print_integer(printer, conversion, value.bits, type->size);
    else
        buffer_printf(printer->text, "<bad argument for %%%c>", conversion->letter);
}
#pragma GCC diagnostic pop

/* The type of the argument that comes next, or NULL if a record does. The low word of a format's
 * address is as small as a type's code only in the first bytes of a 4 GiB block. */
static const struct argument_type *next_type(struct cursor records)
{
    uint32_t code = cursor_u32(&records);
    return code < COUNT_OF(types) && types[code].kind != TYPE_NONE ? &types[code] : NULL;
}

static void print_argument(struct printer *printer, const struct conversion *conversion)
{
    const struct argument_type *type = next_type(printer->records);
    if (!type) {
        buffer_printf(printer->text, "<no argument for %%%c>", conversion->letter);
        return;
    }
    cursor_u32(&printer->records);
    uint32_t count = type->is_vector ? cursor_u32(&printer->records) : 1;
    for (uint32_t i = 0; i < count && !printer->records.failed; i++) {
        buffer_puts(printer->text, i ? "," : "");
        print_element(printer, conversion, type);
    }
    cursor_bytes(&printer->records, (size_t)count * (type->room - type->size));
}

static void skip_unused_arguments(struct cursor *records)
{
    for (const struct argument_type *type; (type = next_type(*records));) {
        cursor_u32(records);
        cursor_bytes(records, (size_t)(type->is_vector ? cursor_u32(records) : 1) * type->room);
    }
}

static void print_record(struct printer *printer, const char *format)
{
    while (*format) {
        struct conversion conversion;
        const char *next = *format == '%' ? read_conversion(format, &conversion) : NULL;
        if (next) {
            print_argument(printer, &conversion);
            format = next;
        } else {
            buffer_append(printer->text, format, 1);
            format += format[0] == '%' && format[1] == '%' ? 2 : 1;
        }
    }
    skip_unused_arguments(&printer->records);
}

bool launch_output(const struct launch *launch, struct buffer *text, struct error *error)
{
    if (!launch->printf_buffer)
        return true;
    struct printer printer = {launch->memory,
                              cursor_make(launch->printf_buffer, GPU_PRINTF_BUFFER_SIZE), text};
    size_t used = cursor_u32(&printer.records);
    bool is_cut = false;
    while (printer.records.offset < used && !is_cut) {
        const char *format = string_at(launch->memory, cursor_u64(&printer.records));
        if (!format && used <= GPU_PRINTF_BUFFER_SIZE)
            return error_set(error, "a kernel's output is lost: IGC has not put its format in "
                                    "device memory, as happens to numba-dpex's print()");
        is_cut = !format || text->size > MAX_OUTPUT_SIZE;
        if (!is_cut)
            print_record(&printer, format);
    }
    return (!is_cut && used <= GPU_PRINTF_BUFFER_SIZE) ||
           error_set(error, "a kernel filled the printf buffer of %d MiB; the rest is lost",
                     GPU_PRINTF_BUFFER_SIZE >> 20);
}

/* The arguments in the record of an assertion. */
enum {
    ASSERT_FILE,
    ASSERT_LINE,
    ASSERT_FUNCTION,
    ASSERT_GLOBAL_ID,
    ASSERT_LOCAL_ID = ASSERT_GLOBAL_ID + 3,
    ASSERT_TEXT = ASSERT_LOCAL_ID + 3,
    ASSERT_ARGUMENTS,
};

/* False if the record is not such a one. */
static bool take_assertion(struct cursor *records, uint64_t values[ASSERT_ARGUMENTS])
{
    for (size_t i = 0; i < ASSERT_ARGUMENTS; i++) {
        const struct argument_type *type = next_type(*records);
        if (!type || type->is_vector || type->size != type->room)
            return false;
        cursor_u32(records);
        values[i] = cursor_uint(records, type->size);
    }
    return !records->failed;
}

const char *launch_assertion_message(const struct launch *launch, uint32_t line,
                                     const struct work_item *item)
{
    struct cursor records =
        cursor_make(launch->assert_buffer, launch->assert_buffer ? ASSERT_BUFFER_SIZE : 0);
    const char *found = NULL;
    cursor_bytes(&records, sizeof(uint32_t[3]));
    for (uint64_t values[ASSERT_ARGUMENTS];
         cursor_u64(&records) && take_assertion(&records, values);) {
        bool is_own =
            memcmp(&values[ASSERT_GLOBAL_ID], item->global_id, sizeof item->global_id) == 0;
        if (values[ASSERT_LINE] == line && (is_own || !found))
            found = string_at(launch->memory, values[ASSERT_TEXT]);
        if (values[ASSERT_LINE] == line && is_own)
            break;
    }
    return found;
}

static bool describe_for_triton(const struct launch *launch, struct cursor records,
                                struct error *error)
{
    uint64_t values[ASSERT_ARGUMENTS];
    if (!take_assertion(&records, values))
        return false;
    const char *file = string_at(launch->memory, values[ASSERT_FILE]);
    const char *text = string_at(launch->memory, values[ASSERT_TEXT]);
    if (!file || !text)
        return false;
    SCOPED(buffer) id = {0};
    for (unsigned i = 0; i < launch->dimensions; i++)
        buffer_printf(&id, "%s%" PRIu64, i ? ", " : "",
                      values[ASSERT_GLOBAL_ID + i] / launch->local_size[i]);
    error_format(error, "an assertion failed in kernel %s%s%s\n  in program id (%s) at %s:%" PRIu64,
                 launch->kernel->name, *text ? ": " : "", text, buffer_text(&id), file,
                 values[ASSERT_LINE]);
    return true;
}

/* Only the first record is shown: many work items tend to fail alike. */
bool launch_assertions_held(const struct launch *launch, struct error *error)
{
    if (!launch->assert_buffer)
        return true;
    SCOPED(buffer) text = {0};
    struct printer printer = {launch->memory,
                              cursor_make(launch->assert_buffer, ASSERT_BUFFER_SIZE), &text};
    cursor_u32(&printer.records);
    if (!cursor_u32(&printer.records))
        return true;
    cursor_u32(&printer.records);
    const char *format = string_at(launch->memory, cursor_u64(&printer.records));
    if (launch->is_tritons && describe_for_triton(launch, printer.records, error))
        return false;
    if (format)
        print_record(&printer, format);
    const char *words = buffer_text(&text);
    return error_set(error, "an assertion failed in kernel %s%s%.*s", launch->kernel->name,
                     *words ? ": " : "", (int)strcspn(words, "\n"), words);
}
