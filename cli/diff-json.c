/* `igcdbg diff --json`. docs/comparing.md gives the fields. */
#include "cli/diff.h"
#include "igc-dump/symbol-name.h"

static json_t *json_differences(unsigned differences)
{
    json_t *names = json_array();
    for (unsigned bit = 1; bit < DIFFERENCE_END; bit *= 2)
        if (differences & bit)
            json_array_append_new(names, json_string(difference_name(bit)));
    return names;
}

static json_t *json_instruction_side(const struct instruction_change *change, int side)
{
    if (!change->texts[side])
        return json_null();
    return json_pack("{sI so}", "offset", (json_int_t)change->offsets[side], "text",
                     json_text(change->texts[side]));
}

static json_t *json_line_side(const struct line_change *line, int side)
{
    const struct source_line *source = &line->pair.sides[side];
    if (!source->file && !line->counts[side])
        return json_null();
    return json_pack("{so so so sI}", "file", json_text(source->file), "line",
                     json_number_if(source->file, source->number), "source",
                     json_text(source->text), "instructions", (json_int_t)line->counts[side]);
}

static json_t *json_line(const struct line_change *line, bool is_verbose)
{
    const struct source_line *source = &line->pair.sides[line->pair.sides[1].file != NULL];
    /* clang-format off */
    json_t *row = json_pack("{so so so sb so sI sI so so}",
        "file", json_text(source->file),
        "line", json_number_if(source->file, source->number),
        "function", json_text(line->function),
        "edited", line->pair.is_edited,
        "differs_in", json_differences(line->differences),
        "removed", (json_int_t)line->changed[0],
        "added", (json_int_t)line->changed[1],
        "a", json_line_side(line, 0),
        "b", json_line_side(line, 1));
    /* clang-format on */
    if (!is_verbose)
        return row;
    json_t *instructions = json_array();
    FOR_EACH (change, &line->instructions)
        json_array_append_new(instructions, json_pack("{so so so}", "differs_in",
                                                      json_differences(change->differences), "a",
                                                      json_instruction_side(change, 0), "b",
                                                      json_instruction_side(change, 1)));
    json_object_set_new(row, "instructions", instructions);
    return row;
}

static json_t *json_words(const struct word_list *list)
{
    json_t *words = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(words, json_text(list->items[i]));
    return words;
}

static json_t *json_side(const struct change *change, int side, struct arena *arena)
{
    const struct build_item *item = change->items[side];
    if (!item)
        return json_null();
    json_t *row =
        json_pack("{so so so so}", "path",
                  json_text(item->variant ? dump_path(item->variant) : item->offloaded.file->path),
                  "device", json_text(item->device), "symbol", json_text(item->symbol), "signature",
                  json_text(symbol_signature(arena, item->symbol)));
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        if (change->figures[side].values[i] >= 0)
            json_object_set_new(row, figure_kinds[i].key,
                                json_integer(change->figures[side].values[i]));
    return row;
}

static json_t *json_figures(const struct change *change)
{
    json_t *figures = json_object();
    const struct figures *a = &change->figures[0], *b = &change->figures[1];
    for (enum figure i = 0; i < FIGURE_COUNT; i++)
        if (figure_differs(a, b, i))
            json_object_set_new(
                figures, figure_kinds[i].key,
                json_pack("{sI sI}", "a", (json_int_t)a->values[i], "b", (json_int_t)b->values[i]));
    return figures;
}

static const char *status_of(const struct change *change)
{
    if (!change->items[0] || !change->items[1])
        return change->items[0] ? "removed" : "added";
    return change_rank(change) == RANK_SAME ? "same" : "changed";
}

json_t *diff_json(const struct change *change, bool is_verbose)
{
    static const char *const kinds[] = {[ITEM_KERNEL] = "kernel",
                                        [ITEM_FUNCTION] = "function",
                                        [ITEM_DATA] = "data",
                                        [ITEM_UNREAD] = "unread"};
    const struct build_item *item = change_item(change);
    SCOPED(arena) arena = {0};
    json_t *lines = json_array(), *other_lines = json_array();
    FOR_EACH (line, &change->code.lines)
        json_array_append_new(line_change_is_real(line) ? lines : other_lines,
                              json_line(line, is_verbose));
    /* clang-format off */
    json_t *row = json_pack("{so ss so ss so so sb sb so so so so so}",
        "name", json_text(item->summary ? item->summary->name
                                        : symbol_source_name(&arena, item->symbol)),
        "kind", kinds[item->kind],
        "device", json_text(item->device),
        "status", status_of(change),
        "figures", json_figures(change),
        "differs_in",
            change->is_code_compared ? json_differences(change->code.differences) : json_null(),
        "data_differs", change->has_other_data,
        "settings_differ", change->has_other_settings,
        "note", json_text(change->note),
        "a", json_side(change, 0, &arena),
        "b", json_side(change, 1, &arena),
        "lines", lines,
        "other_lines", other_lines);
    /* clang-format on */
    for (size_t i = 0; i < CHANGE_LIST_COUNT; i++)
        json_object_set_new(row, change_list_names[i],
                            json_pack("{so so}", "lost", json_words(&change->lists[i].lost),
                                      "gained", json_words(&change->lists[i].gained)));
    return row;
}
