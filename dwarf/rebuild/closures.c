/* Numba inlines closures and `inline="always"` functions in its own IR, so LLVM's has no scope for
 * them. Their lines remain, and their variables become the caller's, with a prefix for each call:
 * `closure__locals__shifted_v2_doubled`, `blend_v19_mixed`.
 *
 * The number in the tag `_v2_` rises as Numba inlines. It takes a function's basic blocks from last
 * to first, and the calls in each from first to last. Listing the source's call sites in that order
 * pairs them with the prefixes. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "dwarf/rebuild/sources.h"
#include "dwarf/rebuild/variables.h"

enum {
    CALL_LIMIT = 1 << 14 /* inlined into one function */
};

/* One inlined call, as known from the prefix of its variables' names. */
struct prefix {
    const char *name;
    uint32_t number;
    uint32_t first_line, last_line; /* of its variables */
    struct instance *instance;
};

/* One inlined call, as known from the source. */
struct site {
    const struct source_function *callee;
    const struct source *source;
    const struct model_file *file;
    uint32_t line;
    size_t parent; /* among the sites, from 1; 0 for `ir_scope` */
    struct instance *instance;
};

struct finder {
    struct rebuild *rebuild;
    struct instance *ir_scope;
    ARRAY(struct prefix) prefixes; /* ascending by number */
    ARRAY(struct site) sites;      /* in Numba's order */
};

static const char closure_prefix[] = "closure__locals__";

/* Where a tag such as `_v12_` starts, at or after `text`; null if nowhere. */
static const char *find_tag(const char *text)
{
    for (; (text = strstr(text, "_v")); text++)
        if (isdigit((unsigned char)text[2]) && text[2 + strspn(text + 2, "0123456789")] == '_')
            return text;
    return NULL;
}

static const char *after_tag(const char *tag)
{
    return strchr(tag + 1, '_') + 1;
}

/* Whether the name is a local of the function itself, which may look as if it had a prefix. */
static bool is_own_name(const struct instance *ir_scope, const char *name)
{
    char plain[256];
    snprintf(plain, sizeof plain, "%.*s", (int)strcspn(name, "$"), name);
    return ir_scope->definition && source_is_local(ir_scope->definition, plain);
}

/* The last tag of a name, which is the innermost call's, and in `*start` where that function's name
 * starts. What starts with `_v`, as `_v18load_deref_4` does, is a temporary. */
static const char *last_tag(const char *name, const char **start)
{
    const char *last = NULL;
    for (const char *rest = name, *tag; !text_starts_with(rest, "_v") && (tag = find_tag(rest));
         rest = after_tag(tag)) {
        last = tag;
        *start = rest;
    }
    for (const char *inner; last && (inner = strstr(*start, "_locals__")) && inner < last;)
        *start = inner + strlen("_locals__");
    return last;
}

static struct prefix *prefix_of(struct finder *finder, const struct version *version, bool may_add)
{
    const char *start, *tag = last_tag(version->name, &start);
    if (!tag || start >= tag || version->declared_in != finder->ir_scope ||
        is_own_name(finder->ir_scope, version->name))
        return NULL;
    uint32_t number = strtoul(tag + 2, NULL, 10);
    size_t at = ARRAY_SEEK(&finder->prefixes, number, number);
    if (at < finder->prefixes.count && finder->prefixes.items[at].number == number)
        return &finder->prefixes.items[at];
    struct arena *arena = &finder->rebuild->model->arena;
    const char *name = may_add ? arena_strndup(arena, start, tag - start) : NULL;
    if (!name || !ARRAY_PUSH(finder->rebuild->scratch, &finder->prefixes))
        return NULL;
    name = strcmp(name, "_lambda_") == 0 ? "<lambda>" : name;
    struct prefix *prefix = &finder->prefixes.items[at];
    memmove(prefix + 1, prefix, (finder->prefixes.count - 1 - at) * sizeof *prefix);
    *prefix = (struct prefix){.name = name, .number = number, .first_line = version->line};
    return prefix;
}

/* The first pass finds the prefixes, and the second the lines of their variables. Without the
 * source, only a temporary or `closure__locals__` proves that a prefix is one. */
static void find_prefixes(struct finder *finder)
{
    for (int pass = 0; pass < 2; pass++) {
        FOR_EACH (each, &finder->ir_scope->function->versions) {
            const struct version *version = *each;
            bool is_sure = finder->ir_scope->definition || strstr(version->name, "__v") ||
                           text_starts_with(version->name, closure_prefix);
            struct prefix *prefix = prefix_of(finder, version, pass == 0 && is_sure);
            if (!prefix || pass == 0)
                continue;
            if (!prefix->last_line)
                prefix->first_line = prefix->last_line = version->line;
            if (version->line > prefix->last_line &&
                (strstr(version->name, "return_value") || version->line - prefix->last_line < 16))
                prefix->last_line = version->line;
        }
    }
}

static bool has_prefix(const struct finder *finder, const char *name)
{
    FOR_EACH (prefix, &finder->prefixes)
        if (strcmp(prefix->name, name) == 0)
            return true;
    return false;
}

/* The definition that a name has inside `caller`: the innermost, and of those the last. */
static const struct source_function *resolve(const struct source *source,
                                             const struct source_function *caller, const char *name)
{
    for (const struct source_function *scope = caller;; scope = scope->parent) {
        for (size_t i = source->functions.count; i-- > 0;) {
            const struct source_function *callee = source->functions.items[i];
            if (callee->parent == scope && strcmp(callee->called_as, name) == 0)
                return callee;
        }
        if (!scope)
            return NULL;
    }
}

/* Looks for an `inline="always"` function in the imported modules that lie beside the caller's
 * file. */
static void resolve_import(struct finder *finder, struct site *site, const char *name)
{
    struct rebuild *rebuild = finder->rebuild;
    const char *path = site->file->path;
    FOR_EACH (module, &site->source->imports) {
        const char *sibling = arena_printf(rebuild->scratch, "%.*s%s.py",
                                           (int)(file_base_name(path) - path), path, *module);
        const struct source *source = sibling ? read_source_at(rebuild, sibling) : NULL;
        const struct source_function *callee = source ? resolve(source, NULL, name) : NULL;
        if (callee && callee->is_always_inlined) {
            site->callee = callee;
            site->source = source;
            site->file = builder_file(rebuild->builder, sibling);
            return;
        }
    }
}

/* Appends the inlined calls of `caller` in Numba's order, each followed by those inside it. */
static void add_sites(struct finder *finder, struct site caller, size_t parent, int depth)
{
    const struct source_call *calls = caller.callee->calls.items;
    for (size_t end = caller.callee->calls.count, begin = end; end; end = begin) {
        while (begin && calls[begin - 1].block == calls[end - 1].block)
            begin--;
        for (size_t i = begin; i < end && finder->sites.count < CALL_LIMIT; i++) {
            struct site site = caller;
            site.callee = resolve(caller.source, caller.callee, calls[i].name);
            site.line = calls[i].line;
            site.parent = parent;
            bool is_seen = has_prefix(finder, calls[i].name);
            if (!site.callee && is_seen)
                resolve_import(finder, &site, calls[i].name);
            if (!site.callee || !site.file || depth == SOURCE_DEPTH_LIMIT ||
                !(is_seen || site.callee->is_always_inlined ||
                  (site.callee->parent && !site.callee->is_decorated && !calls[i].is_method)))
                continue;
            APPEND(finder->rebuild, &finder->sites, site);
            add_sites(finder, site, finder->sites.count, depth + 1);
        }
    }
}

static struct instance *add_closure(struct finder *finder, struct instance *parent,
                                    struct model_scope scope, uint32_t last_line)
{
    scope.kind = MODEL_SCOPE_INLINED;
    scope.call_file = scope.call_line ? parent->scope->file : NULL;
    struct instance *instance = add_instance(finder->rebuild, parent->function, parent, scope);
    if (instance == parent)
        return NULL;
    instance->ir_scope = finder->ir_scope;
    instance->first_line = scope.line;
    instance->last_line = last_line;
    APPEND(finder->rebuild, &finder->ir_scope->closures, instance);
    return instance;
}

/* The sites are visited in the order of the text, so that scopes are listed in that order. */
static void add_site_instances(struct finder *finder, size_t parent, struct instance *caller)
{
    ARRAY(struct site *) children = {0};
    for (size_t i = parent; i < finder->sites.count && finder->sites.items[i].parent >= parent;
         i++) {
        struct site *site = &finder->sites.items[i];
        if (site->parent != parent || !ARRAY_PUSH(finder->rebuild->scratch, &children))
            continue;
        size_t at = children.count - 1;
        for (; at && children.items[at - 1]->line > site->line; at--)
            children.items[at] = children.items[at - 1];
        children.items[at] = site;
    }
    FOR_EACH (child, &children) {
        struct site *site = *child;
        const struct source_function *callee = site->callee;
        site->instance = add_closure(
            finder, caller,
            (struct model_scope){.evidence = EVIDENCE_SOURCE,
                                 .name = builder_text(finder->rebuild->builder, callee->name),
                                 .file = site->file,
                                 .line = callee->line,
                                 .call_line = site->line},
            callee->last_line);
        if (!site->instance)
            continue;
        site->instance->source = site->source;
        site->instance->definition = callee;
        site->instance->first_line = callee->first_line;
        site->instance->body_line = callee->body_line > callee->line ? callee->body_line : 0;
        add_site_instances(finder, site - finder->sites.items + 1, site->instance);
    }
}

/* The prefixes of one function take its call sites in order. If there are not equally many, because
 * Numba pruned a branch or the function was called by another name, each prefix gets an inferred
 * scope without a call line. */
static void pair_prefixes(struct finder *finder, struct prefix *first)
{
    const struct prefix *end = finder->prefixes.items + finder->prefixes.count;
    size_t prefix_count = 0, site_count = 0;
    for (const struct prefix *prefix = first; prefix < end; prefix++)
        prefix_count += strcmp(prefix->name, first->name) == 0;
    FOR_EACH (site, &finder->sites)
        site_count += site->instance && strcmp(site->callee->name, first->name) == 0;
    const struct site *site = finder->sites.items;
    const struct source_function *callee =
        finder->ir_scope->source
            ? resolve(finder->ir_scope->source, finder->ir_scope->definition, first->name)
            : NULL;
    for (struct prefix *prefix = first; prefix < end; prefix++) {
        if (strcmp(prefix->name, first->name) != 0)
            continue;
        if (prefix_count == site_count) {
            while (!site->instance || strcmp(site->callee->name, first->name) != 0)
                site++;
            prefix->instance = site++->instance;
            continue;
        }
        prefix->instance =
            add_closure(finder, finder->ir_scope,
                        (struct model_scope){.evidence = EVIDENCE_INFERRED,
                                             .name = prefix->name,
                                             .file = finder->ir_scope->scope->file,
                                             .line = callee ? callee->line : prefix->first_line},
                        callee ? callee->last_line : prefix->last_line);
        if (prefix->instance && callee) {
            prefix->instance->source = finder->ir_scope->source;
            prefix->instance->definition = callee;
        }
    }
}

/* Moves a version to its call and strips the prefix. Numba's inliner also renames: the versions of
 * `v` become `v_1` and `v_2`, and the temporary `$t` becomes `_vt`. That is undone here. */
static void rename_version(struct finder *finder, struct version *version)
{
    const struct prefix *prefix = prefix_of(finder, version, false);
    if (!prefix || !prefix->instance)
        return;
    const char *start, *name = after_tag(last_tag(version->name, &start));
    const struct source_function *definition = prefix->instance->definition;
    version->instance = prefix->instance;
    size_t length = strcspn(name, "$"), digits = length;
    while (digits && isdigit((unsigned char)name[digits - 1]))
        digits--;
    const char *whole = arena_strndup(finder->rebuild->scratch, name, length);
    version->name = name;
    if (!whole || (definition && source_is_local(definition, whole)))
        return;
    if (text_starts_with(name, "_v"))
        version->name = "$";
    else if (digits > 1 && digits < length && name[digits - 1] == '_')
        version->name =
            arena_printf(finder->rebuild->scratch, "%.*s$%s", (int)digits - 1, name, name + digits);
}

void find_closures(struct rebuild *rebuild, struct machine_function *function)
{
    for (size_t i = 0, count = function->instances.count;
         rebuild->language->inlines_closures && i < count; i++) {
        struct instance *ir_scope = function->instances.items[i];
        struct finder finder = {.rebuild = rebuild, .ir_scope = ir_scope};
        find_prefixes(&finder);
        if (ir_scope->definition)
            add_sites(&finder,
                      (struct site){.callee = ir_scope->definition,
                                    .source = ir_scope->source,
                                    .file = ir_scope->scope->file},
                      0, 0);
        add_site_instances(&finder, 0, ir_scope);
        FOR_EACH (prefix, &finder.prefixes)
            if (!prefix->instance && !has_failed(rebuild))
                pair_prefixes(&finder, prefix);
        FOR_EACH (version, &function->versions)
            if (finder.prefixes.count && !has_failed(rebuild))
                rename_version(&finder, *version);
    }
}
