#include "inspect/compare/word-list.h"

#include <stdlib.h>
#include <string.h>

#include "inspect/scope-tree.h"

static void add(struct word_list *list, const char *word, struct arena *arena)
{
    if (word)
        ARRAY_APPEND(arena, list, word);
}

static int compare_words(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static struct word_list sort_unique(struct word_list list)
{
    ARRAY_SORT(&list, compare_words);
    size_t count = 0;
    FOR_EACH (word, &list)
        if (count == 0 || strcmp(*word, list.items[count - 1]) != 0)
            list.items[count++] = *word;
    list.count = count;
    return list;
}

static const char *next_option(const char **text, struct arena *arena)
{
    const char *start = *text + strspn(*text, " \t"), *end = start;
    for (bool is_quoted = false; *end && (is_quoted || !strchr(" \t", *end)); end++)
        is_quoted ^= *end == '"';
    *text = end;
    return end > start ? arena_strndup(arena, start, end - start) : NULL;
}

struct word_list word_list_of_options(const char *options, struct arena *arena)
{
    struct word_list list = {0};
    for (const char *word; options && (word = next_option(&options, arena));) {
        const char *value = strlen(word) == 2 && *word == '-' && strchr("sDUIx", word[1])
                                ? next_option(&options, arena)
                                : NULL;
        if (strcmp(word, "-s") != 0)
            add(&list, value ? arena_printf(arena, "%s%s", word, value) : word, arena);
    }
    return sort_unique(list);
}

static void add_scopes(struct word_list *list, const struct model_scope *scope, struct arena *arena)
{
    for (const struct model_scope *child = scope->children; child; child = child->next) {
        if (child->range_count)
            add(list, child->name, arena);
        add_scopes(list, child, arena);
    }
}

struct word_list word_list_of_scopes(const struct model *model, struct arena *arena)
{
    struct word_list list = {0};
    for (size_t i = 0; i < model->function_count; i++) {
        if (i)
            add(&list, model->functions[i]->name, arena);
        add_scopes(&list, model->functions[i], arena);
    }
    return sort_unique(list);
}

static void add_variables(struct word_list *list, const struct model *model,
                          const struct model_scope *scope, struct arena *arena)
{
    const struct model_scope *function = scope_function(scope);
    for (const struct model_variable *next = scope->variables; next; next = next->next)
        if (next->location_count && next->role != MODEL_ROLE_GLOBAL)
            add(list,
                function == model->functions[0]
                    ? next->name
                    : arena_printf(arena, "%s:%s", function->name, next->name),
                arena);
    for (const struct model_scope *child = scope->children; child; child = child->next)
        add_variables(list, model, child, arena);
}

struct word_list word_list_of_variables(const struct model *model, struct arena *arena)
{
    struct word_list list = {0};
    for (size_t i = 0; i < model->function_count; i++)
        add_variables(&list, model, model->functions[i], arena);
    return sort_unique(list);
}

static struct word_list subtract(struct word_list list, struct word_list other, struct arena *arena)
{
    struct word_list rest = {0};
    for (size_t i = 0; i < list.count; i++)
        if (other.count == 0 ||
            !bsearch(&list.items[i], other.items, other.count, sizeof(char *), compare_words))
            add(&rest, arena_strdup(arena, list.items[i]), arena);
    return rest;
}

struct word_change word_list_compare(struct word_list before, struct word_list after,
                                     struct arena *arena)
{
    return (struct word_change){subtract(before, after, arena), subtract(after, before, arena)};
}
