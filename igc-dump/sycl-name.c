#include "igc-dump/sycl-name.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/text.h"
#include "igc-dump/symbol-name.h"

/* DPC++ wraps a kernel in this to round its range up; only the last argument is the user's. */
#define ROUNDING_WRAPPER "RoundedRangeKernel"
#define CALL_OPERATOR "operator()"

enum {
    DEPTH_LIMIT = 32
};

struct span {
    const char *start, *end;
};

struct printer {
    struct buffer text;
    enum sycl_detail detail;
    int depth;
};

static bool starts_with(struct span span, const char *prefix)
{
    return (size_t)(span.end - span.start) >= strlen(prefix) &&
           text_starts_with(span.start, prefix);
}

/* The first `mark` outside brackets, or the span's end. */
static const char *find(struct span span, const char *mark)
{
    for (size_t depth = 0; span.start < span.end; span.start++) {
        if (depth == 0 && starts_with(span, mark))
            break;
        if (strchr("<([{", *span.start))
            depth++;
        else if (strchr(">)]}", *span.start) && depth)
            depth--;
    }
    return span.start;
}

/* Cuts off what comes before the next `separator`. */
static struct span take(struct span *rest, const char *separator)
{
    struct span first = {rest->start, find(*rest, separator)};
    rest->start = first.end < rest->end ? first.end + strlen(separator) : rest->end;
    return first;
}

static void put_span(struct printer *printer, struct span span)
{
    buffer_append(&printer->text, span.start, span.end - span.start);
}

static void put_name(struct printer *printer, struct span name);

/* `*rest` starts with a bracket, and is moved past its partner. */
static void put_list(struct printer *printer, struct span *rest, bool is_shown, bool is_last_enough)
{
    const char *close = *rest->start == '<' ? ">" : ")";
    put_span(printer, (struct span){rest->start, rest->start + is_shown});
    rest->start++;
    struct span list = take(rest, close);
    while (is_shown && list.start < list.end) {
        struct span item = take(&list, ", ");
        if (is_last_enough && list.start < list.end)
            continue;
        while (item.end > item.start && item.end[-1] == ' ')
            item.end--;
        put_name(printer, item);
        buffer_puts(&printer->text, list.start < list.end ? "," : "");
    }
    buffer_puts(&printer->text, is_shown ? close : "");
}

/* An identifier with its template arguments and parameters, or a lambda. */
static void put_component(struct printer *printer, struct span rest)
{
    bool is_wrapper = starts_with(rest, ROUNDING_WRAPPER);
    while (rest.start < rest.end) {
        if (*rest.start == '<')
            put_list(printer, &rest, printer->detail >= SYCL_TEMPLATES,
                     is_wrapper && printer->detail == SYCL_TEMPLATES);
        else if (*rest.start == '(')
            put_list(printer, &rest, printer->detail >= SYCL_PARAMETERS, false);
        else if (starts_with(rest, "[abi:") || (starts_with(rest, " const") && !printer->depth))
            return;
        else
            buffer_uint(&printer->text, (unsigned char)*rest.start++, 1);
    }
}

/* A lambda has no name, so it keeps that of its function, and the lambdas that it is in. */
static struct span without_namespaces(struct span name, bool keeps_owner)
{
    const char *last = name.start, *before_last = name.start;
    for (struct span rest = name; rest.start < rest.end; take(&rest, "::")) {
        if (*rest.start == '{')
            return (struct span){last, name.end};
        before_last = last;
        last = rest.start;
    }
    return (struct span){keeps_owner ? before_last : last, name.end};
}

static void put_name(struct printer *printer, struct span name)
{
    if (++printer->depth > DEPTH_LIMIT)
        name.end = name.start;
    struct span rest =
        without_namespaces(name, printer->detail >= SYCL_PARAMETERS && printer->depth == 0);
    for (const char *first = rest.start; rest.start < rest.end;) {
        struct span component = take(&rest, "::");
        /* A lambda's body is its call operator, which says no more than the lambda does. */
        if (component.start - first >= 3 && component.start[-3] == '}' &&
            starts_with(component, CALL_OPERATOR)) {
            component.start += strlen(CALL_OPERATOR);
            if (starts_with(component, "<"))
                put_list(printer, &component, printer->detail >= SYCL_TEMPLATES, false);
            continue;
        }
        buffer_puts(&printer->text, component.start > first ? "::" : "");
        if (starts_with(component, "operator") && rest.start == rest.end &&
            !starts_with(component, "operator_"))
            put_span(printer, component);
        else
            put_component(printer, component);
    }
    printer->depth--;
}

const char *sycl_shorten(struct arena *arena, const char *demangled, enum sycl_detail detail)
{
    if (detail == SYCL_WHOLE)
        return demangled;
    struct printer printer = {.detail = detail, .depth = -1};
    put_name(&printer, (struct span){demangled, demangled + strlen(demangled)});
    const char *name = printer.text.size ? buffer_text(&printer.text) : demangled;
    name = printer.text.failed ? NULL : arena_strdup(arena, name);
    buffer_deinit(&printer.text);
    return name;
}

static int compare_kernels(const void *left, const void *right)
{
    const struct sycl_kernel *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->symbol, b->symbol);
}

/* Names the kernels with this much detail, and gives more to each group that then shares a name. */
static void refine(struct sycl_kernel *kernels, size_t count, enum sycl_detail detail,
                   struct arena *arena)
{
    for (size_t i = 0; i < count; i++) {
        struct sycl_kernel *kernel = &kernels[i];
        kernel->name =
            detail > SYCL_WHOLE ? kernel->symbol : sycl_shorten(arena, kernel->type, detail);
        if (!kernel->name)
            return;
        if (detail > SYCL_PLAIN)
            *kernel->distinct_name = kernel->name;
    }
    qsort(kernels, count, sizeof *kernels, compare_kernels);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(kernels[end].name, kernels[first].name) == 0)
            end++;
        if (strcmp(kernels[first].symbol, kernels[end - 1].symbol) != 0)
            refine(&kernels[first], end - first, detail + 1, arena);
    }
}

void sycl_tell_apart(struct sycl_kernel *kernels, size_t count, struct arena *arena)
{
    for (size_t i = 0; i < count; i++)
        if (!(kernels[i].type = symbol_signature(arena, kernels[i].symbol)))
            return;
    if (count)
        refine(kernels, count, SYCL_PLAIN, arena);
}
