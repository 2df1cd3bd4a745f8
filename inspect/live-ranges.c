#include "inspect/live-ranges.h"

#include <string.h>

#include "inspect/type-text.h"

static const char *take_text(struct describer *describer)
{
    const char *text = arena_strdup(describer->arena, buffer_text(&describer->text));
    describer->arena->failed |= describer->text.failed;
    buffer_truncate(&describer->text, 0);
    return text ? text : "";
}

void describe_next_part(struct describer *describer, const struct model_variable *variable,
                        const struct model_location *location, size_t index, struct part *part)
{
    const struct piece *piece = &location->pieces[index];
    const struct model_type *whole = location->stored_type ? location->stored_type : variable->type;
    uint64_t size = piece->size ? piece->size : whole ? whole->size : 0;
    part->offset = index ? part->offset + part->reader.size : 0;
    const struct model_type *type = location->piece_count > 1
                                        ? type_put_part(&describer->text, whole, part->offset, size)
                                        : whole;
    part->reader = (struct place_reader){describer->model, piece, type, size};
    part->name = take_text(describer);
}

const char *describe_place(struct describer *describer, const struct part *part, bool with_layout)
{
    place_put(&describer->text, &part->reader);
    if (with_layout)
        place_put_layout(&describer->text, &part->reader);
    return take_text(describer);
}

const char *describe_type(struct describer *describer, const struct model_type *type)
{
    if (!type)
        return "?";
    type_put_name(&describer->text, type);
    return take_text(describer);
}

/* The whole variable comes first, then its parts by offset, each over the code. */
static int compare_live_ranges(const void *left, const void *right)
{
    const struct live_range *a = left, *b = right;
    if (a->part.offset != b->part.offset)
        return COMPARE(a->part.offset, b->part.offset);
    return a->size != b->size ? COMPARE(b->size, a->size) : COMPARE(a->range.begin, b->range.begin);
}

/* The model starts a new location for the whole variable when any member moves. Adjacent ranges in
 * which a member has not moved are joined here. */
void describe_live_ranges(struct describer *describer, const struct model_variable *variable)
{
    describer->live_ranges.count = 0;
    for (size_t i = 0; i < variable->location_count; i++) {
        const struct model_location *location = &variable->locations[i];
        struct live_range live = {.range = location->range, .evidence = location->evidence};
        for (size_t j = 0; j < location->piece_count; j++) {
            describe_next_part(describer, variable, location, j, &live.part);
            if (location->piece_count > 1 && !location->pieces[j].lower)
                continue;
            live.size = location->piece_count > 1 ? live.part.reader.size : UINT64_MAX;
            live.place = describe_place(describer, &live.part, true);
            ARRAY_APPEND(describer->arena, &describer->live_ranges, live);
        }
    }
    if (describer->live_ranges.count == 0)
        return;
    struct live_range *live_ranges = describer->live_ranges.items, *last = live_ranges;
    qsort(live_ranges, describer->live_ranges.count, sizeof *live_ranges, compare_live_ranges);
    for (const struct live_range *next = live_ranges + 1;
         next < live_ranges + describer->live_ranges.count; next++) {
        if (is_same_part(last, next) && last->range.end == next->range.begin &&
            last->evidence == next->evidence && strcmp(last->place, next->place) == 0)
            last->range.end = next->range.end;
        else
            *++last = *next;
    }
    describer->live_ranges.count = last + 1 - live_ranges;
}
