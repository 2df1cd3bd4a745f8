/* Prints what a reader of dwarf/source makes of files: a line of JSON for each, with its functions.
 *
 *     outline FILE...
 *
 * "reaching" has, for each name and line, the lines whose assignments reach that line's first node.
 * There 0 is a parameter's value, and -1 none. */
#include <jansson.h>

#include "base/file.h"
#include "base/text.h"
#include "dwarf/source/reaching.h"
#include "dwarf/source/source.h"

/* A loop's own definition stands for what reaches its latch. Outer loops come first, and an inner
 * one's latch has theirs only if the point has them too. */
static const struct definition_set *with_earlier_iterations(const struct reaching *reaching,
                                                            uint32_t point, struct arena *arena)
{
    const struct definition_set *set = reaching_at(reaching, point), *last = NULL;
    while (set != last) {
        last = set;
        for (size_t i = 0; i < reaching->loops.count; i++) {
            uint32_t latch = reaching->loops.items[i]->latch;
            if (set_has(set, 1 + reaching->definitions.count + i) &&
                reaching->graph->nodes.items[latch].is_reachable)
                set = set_union(set, reaching_at(reaching, latch), arena);
        }
    }
    return set;
}

static json_t *list_reaching(const struct source_function *function, const char *name,
                             struct arena *arena)
{
    const struct flow_graph *graph = &function->graph;
    struct reaching reaching = {.graph = graph};
    FOR_EACH (assignment, &function->assignments)
        if (!assignment->name || strcmp(assignment->name, name) == 0)
            ARRAY_APPEND(arena, &reaching.definitions, assignment->node);
    if (!reaching_find(&reaching, graph->nodes.count, arena))
        return json_null();
    json_t *by_line = json_object();
    for (uint32_t point = 0; point < graph->nodes.count; point++) {
        const char *key = arena_printf(arena, "%u", graph->nodes.items[point].line);
        if (json_object_get(by_line, key))
            continue;
        const struct definition_set *set = with_earlier_iterations(&reaching, point, arena);
        json_t *lines = set_has(set, 0) ? json_pack("[i]", -1) : json_array();
        for (size_t i = 0; i < reaching.definitions.count; i++)
            if (set_has(set, 1 + i))
                json_array_append_new(
                    lines, json_integer(graph->nodes.items[reaching.definitions.items[i]].line));
        json_object_set_new(by_line, key, lines);
    }
    return by_line;
}

static json_t *describe(struct source_function *function, struct arena *arena)
{
    json_t *assignments = json_array(), *reaching = json_object();
    flow_analyse(&function->graph, arena);
    FOR_EACH (assignment, &function->assignments) {
        json_array_append_new(assignments,
                              json_pack("[s?i]", assignment->name,
                                        function->graph.nodes.items[assignment->node].line));
        if (assignment->name && !json_object_get(reaching, assignment->name))
            json_object_set_new(reaching, assignment->name,
                                list_reaching(function, assignment->name, arena));
    }
    return json_pack("{ss s[iii] sb so so}", "name", function->name, "lines", function->first_line,
                     function->line, function->last_line, "is_unread", function->is_unread,
                     "assignments", assignments, "reaching", reaching);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        SCOPED(buffer) text = {0};
        struct error error;
        if (!file_read(argv[i], &text, &error)) {
            fprintf(stderr, "outline: %s\n", error.message);
            return 1;
        }
        struct arena arena = {0};
        struct source source = {0};
        (text_ends_with(argv[i], ".cl") ? c_read : python_read)(buffer_text(&text), &arena,
                                                                &source);
        json_t *functions = json_array();
        FOR_EACH (function, &source.functions)
            json_array_append_new(functions, describe(*function, &arena));
        json_dumpf(functions, stdout, JSON_COMPACT);
        putchar('\n');
        json_decref(functions);
        arena_deinit(&arena);
    }
    return 0;
}
