/* numba-dppy names a function `dppy_py_devfn_<module>.<name>$<count>.<type>.<type>`, with `_HH_`
 * for each character that is not a letter or digit; an entry point has `dppyPy_` before that.
 *
 * numba-dpex follows C++: `_ZN`, each component with its length before it, tags, `E` and the types.
 * Its last component is `<name>$<count>`, with `_hh` for each byte that an identifier cannot have.
 * An entry point has `dpex_kernel` after all that. */
#include "config.h"

#include "igc-dump/symbol-name.h"

#include <ctype.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

/* Or libiberty's header would declare it again, differently. */
#define HAVE_DECL_BASENAME 1
#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "base/array.h"
#include "base/buffer.h"
#include "base/text.h"
#include "igc-dump/sycl-name.h"

#define DPEX_ENTRY_SUFFIX "dpex_kernel"
#define TYPE_NAME_PREFIX "_ZTS"

enum {
    TYPE_DEPTH_LIMIT = 32,
    /* A short symbol can stand for a name of any length; the demangler is stopped here. */
    DEMANGLED_LIMIT = 16384,
};

struct span {
    const char *start;
    size_t length;
};

/* The byte that `_hh` stands for; 0 if the text is no such thing. */
static unsigned escape_at(const char *text)
{
    if (text[0] != '_' || !isxdigit((unsigned char)text[1]) || !isxdigit((unsigned char)text[2]))
        return 0;
    return strtoul((char[]){text[1], text[2], 0}, NULL, 16);
}

static const char *dppy_part(const char *symbol)
{
    static const char mark[] = "dppy_py_devfn_";
    const char *found = text_starts_with(symbol, "dppy") ? strstr(symbol, mark) : NULL;
    return found ? found + strlen(mark) : NULL;
}

/* Dots inside a type's brackets are its own. */
static const char *dppy_text(struct arena *arena, const char *escaped, bool with_types)
{
    SCOPED(buffer) text = {0};
    size_t depth = 0, types = 0;
    bool is_past_name = false;
    while (*escaped && (with_types || !is_past_name)) {
        bool is_escape = escape_at(escaped) && escaped[3] == '_';
        unsigned character = is_escape ? escape_at(escaped) : (unsigned char)*escaped;
        escaped += is_escape ? 4 : 1;
        depth += (character == '(') - (character == ')' && depth);
        if (character == '$' && !is_past_name)
            is_past_name = true;
        else if (character == '.' && !is_past_name)
            buffer_truncate(&text, 0);
        else if (character == '.' && depth == 0)
            buffer_puts(&text, types++ ? ", " : "(");
        else if (!is_past_name || types)
            buffer_uint(&text, character, 1);
    }
    if (with_types)
        buffer_puts(&text, types ? ")" : "()");
    return text.failed ? NULL : arena_strdup(arena, buffer_text(&text));
}

static bool take_identifier(const char **rest, struct span *identifier)
{
    if (!isdigit((unsigned char)**rest))
        return false;
    char *start;
    size_t length = strtoul(*rest, &start, 10);
    if (length == 0 || strnlen(start, length) < length)
        return false;
    *identifier = (struct span){start, length};
    *rest = start + length;
    return true;
}

static bool cut_compile_count(struct span *name)
{
    size_t digits = name->length;
    while (digits && isdigit((unsigned char)name->start[digits - 1]))
        digits--;
    bool has_count = digits > 1 && name->length - digits > 2 &&
                     text_starts_with(name->start + digits - 1, "_24");
    if (has_count)
        name->length = digits - 1;
    return has_count;
}

/* Finds the name and the types. False for a name that is only C++'s. */
static bool split_dpex(const char *symbol, struct span *name, const char **types)
{
    if (!text_starts_with(symbol, "_ZN") || !isdigit((unsigned char)symbol[3]))
        return false;
    const char *rest = symbol + 3;
    *name = (struct span){0};
    while (take_identifier(&rest, name))
        continue;
    bool is_numba =
             text_starts_with(symbol, "_ZN8__main__") || text_ends_with(symbol, DPEX_ENTRY_SUFFIX),
         has_version = false;
    for (struct span tag; *rest == 'B' && (rest++, take_identifier(&rest, &tag));)
        has_version |= tag.start[0] == 'v' && isdigit((unsigned char)tag.start[1]);
    *types = rest + 1;
    if (*rest != 'E' || !name->start)
        return false;
    return (!has_version && cut_compile_count(name)) || is_numba || has_version;
}

/* The bytes of the UTF-8 character that escapes spell at `text`; 0 if they spell none. */
static size_t escaped_character_size(const char *text, size_t length)
{
    unsigned first = length >= 6 ? escape_at(text) : 0;
    size_t size = first > 0xf4 ? 0 : first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : first >= 0xc2 ? 2 : 0;
    for (size_t i = 1; i < size; i++)
        if (3 * size > length || (escape_at(text + 3 * i) & 0xc0) != 0x80)
            return 0;
    return size;
}

/* A real underscore is not escaped, so only what is valid UTF-8 is taken for an escape. */
static void put_dpex_name(struct buffer *text, struct span name)
{
    for (size_t i = 0; i < name.length;) {
        size_t size = escaped_character_size(name.start + i, name.length - i);
        if (size == 0)
            buffer_uint(text, (unsigned char)name.start[i++], 1);
        for (; size; size--, i += 3)
            buffer_uint(text, escape_at(name.start + i), 1);
    }
}

static bool put_dpex_types(struct buffer *text, const char **rest, int depth);

static bool put_dpex_type(struct buffer *text, const char **rest, int depth)
{
    static const struct {
        const char *code, *name;
    } scalars[] = {{"v", "none"},     {"b", "bool"},    {"h", "uint8"},  {"a", "int8"},
                   {"t", "uint16"},   {"s", "int16"},   {"j", "uint32"}, {"i", "int32"},
                   {"y", "uint64"},   {"x", "int64"},   {"m", "uint64"}, {"l", "int64"},
                   {"Dh", "float16"}, {"f", "float32"}, {"d", "float64"}};
    for (size_t i = 0; i < COUNT_OF(scalars); i++) {
        if (text_starts_with(*rest, scalars[i].code)) {
            *rest += strlen(scalars[i].code);
            buffer_puts(text, scalars[i].name);
            return true;
        }
    }
    if (text_starts_with(*rest, "Li") && strchr(*rest, 'E')) {
        size_t length = strcspn(*rest + 2, "E");
        buffer_append(text, *rest + 2, length);
        *rest += length + 3;
        /* Only a rank has an array's layout after it. */
        if ((*rest)[0] == '1' && (*rest)[1] && strchr("CFA", (*rest)[1]))
            buffer_puts(text, "d");
        return true;
    }
    struct span name;
    if (!take_identifier(rest, &name))
        return false;
    put_dpex_name(text, name);
    if (**rest != 'I')
        return true;
    ++*rest;
    return put_dpex_types(text, rest, depth + 1) && *(*rest)++ == 'E';
}

/* An array's last parameter is its queue's kind of device, which says nothing of the kernel. */
static void skip_device(const char **rest)
{
    const char *after = *rest;
    struct span name;
    if (take_identifier(&after, &name) && *after == 'E' &&
        (text_starts_with(name.start, "opencl_") || text_starts_with(name.start, "level_zero_")))
        *rest = after;
}

static bool put_dpex_types(struct buffer *text, const char **rest, int depth)
{
    buffer_puts(text, "(");
    for (size_t count = 0; **rest && **rest != 'E' && strcmp(*rest, DPEX_ENTRY_SUFFIX) != 0;
         skip_device(rest)) {
        buffer_puts(text, count++ ? ", " : "");
        if (depth > TYPE_DEPTH_LIMIT || !put_dpex_type(text, rest, depth))
            return false;
    }
    buffer_puts(text, ")");
    return true;
}

static const char *dpex_text(struct arena *arena, struct span name, const char *types)
{
    SCOPED(buffer) text = {0};
    put_dpex_name(&text, name);
    size_t name_size = text.size;
    if (types && !put_dpex_types(&text, &types, 0)) {
        buffer_truncate(&text, name_size);
        buffer_puts(&text, "(...)");
    }
    return text.failed ? NULL : arena_strdup(arena, buffer_text(&text));
}

struct output {
    char text[DEMANGLED_LIMIT];
    size_t length;
    jmp_buf too_long;
};

/* This interface of the demangler allocates nothing, so it can be left at any point. */
static void append(const char *text, size_t length, void *context)
{
    struct output *output = context;
    if (length > sizeof output->text - output->length)
        longjmp(output->too_long, 1);
    memcpy(output->text + output->length, text, length);
    output->length += length;
}

static bool run_demangler(struct output *output, const char *symbol, int options)
{
    if (setjmp(output->too_long))
        return false;
    return cplus_demangle_v3_callback(symbol, options, append, output);
}

/* Null if it is no C++ name, or is too long. A SYCL kernel's symbol, which is that of a type's
 * name, gives the type. */
static char *demangle(struct arena *arena, const char *symbol, bool with_parameters)
{
    bool is_type = symbol_is_sycl_kernel(symbol);
    int options = DMGL_ANSI | (is_type ? DMGL_TYPES : 0);
    if (with_parameters || is_type)
        options |= DMGL_PARAMS;
    struct output output;
    output.length = 0;
    if (!text_starts_with(symbol, "_Z") ||
        !run_demangler(&output, is_type ? symbol + strlen(TYPE_NAME_PREFIX) : symbol, options))
        return NULL;
    return arena_strndup(arena, output.text, output.length);
}

static const char *decode(struct arena *arena, const char *symbol, bool with_types)
{
    struct span name;
    const char *types;
    if (dppy_part(symbol))
        return dppy_text(arena, dppy_part(symbol), with_types);
    if (split_dpex(symbol, &name, &types))
        return dpex_text(arena, name, with_types ? types : NULL);
    char *demangled = demangle(arena, symbol, with_types);
    return !demangled   ? symbol
           : with_types ? demangled
                        : sycl_shorten(arena, demangled, SYCL_PLAIN);
}

const char *symbol_source_name(struct arena *arena, const char *symbol)
{
    return decode(arena, symbol, false);
}

const char *symbol_signature(struct arena *arena, const char *symbol)
{
    return decode(arena, symbol, true);
}

bool symbol_is_named(const char *symbol, const char *name)
{
    if (!name || strcmp(symbol, name) == 0)
        return true;
    SCOPED(arena) scratch = {0};
    const char *known = symbol_source_name(&scratch, symbol);
    const char *type = symbol_is_sycl_kernel(symbol) ? symbol_signature(&scratch, symbol) : NULL;
    for (enum sycl_detail detail = SYCL_PLAIN + 1;
         type && known && strcmp(known, name) != 0 && detail <= SYCL_WHOLE; detail++)
        known = sycl_shorten(&scratch, type, detail);
    return known && strcmp(known, name) == 0;
}

bool symbol_is_sycl_kernel(const char *symbol)
{
    return text_starts_with(symbol, TYPE_NAME_PREFIX);
}

bool symbol_is_from_numba(const char *symbol)
{
    struct span name;
    const char *types;
    return dppy_part(symbol) || split_dpex(symbol, &name, &types);
}
