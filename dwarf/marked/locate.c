/* Finds the marks in the machine code. Any other instruction is at the place of the mark that leads
 * to it. Where paths meet, either will do: they are in one frame, and the guards of the homes say
 * what each variable holds. */
#include "dwarf/marked/description.h"
#include "igc-dump/asm-effect.h"

struct marked_line {
    uint32_t line;
    const struct marked_place *place;
};

ARRAY_STRUCT(marked_lines, struct marked_line);

/* An instruction that is still to be visited, and the place from which it is reached. */
struct path {
    size_t index;
    const struct marked_place *place;
    struct marked_instance *instance;
};

/* The barriers around it have the same line, and so may a spill. */
static const struct marked_place *find_mark(const struct function *function,
                                            const struct marked_lines *lines,
                                            const struct asm_instruction *listed,
                                            const struct asm_effect *effect)
{
    const struct visa_instruction *visa = visa_text_find(function->visa, listed->visa_index);
    if (!visa || !effect->is_message || effect->transfer != ASM_NO_TRANSFER ||
        !strstr(visa->text, "store"))
        return NULL;
    size_t at = ARRAY_SEEK(lines, line, visa->line);
    return at < lines->count && lines->items[at].line == visa->line ? lines->items[at].place : NULL;
}

/* The frame's instance among `from` and its callers, or else a new one. Null if memory ran out. */
static struct marked_instance *reach(struct arena *arena, struct marked_instance *from,
                                     const struct marked_frame *frame, bool is_entered)
{
    for (struct marked_instance *known = from; known && !is_entered; known = known->caller)
        if (known->frame == frame)
            return known;
    struct marked_instance instance = {
        frame, .caller = frame->call ? reach(arena, from, frame->call->frame, false) : NULL};
    return arena_copy(arena, &instance, sizeof instance);
}

const struct whereabouts *marked_locate(struct builder *builder, const struct function *function,
                                        const struct description *description)
{
    const struct asm_text *listing = builder->sources->listing;
    struct arena *scratch = &builder->scratch;
    struct marked_lines lines = {0};
    for (size_t i = 0; i < description->place_count; i++)
        if (description->places[i].mark)
            ARRAY_APPEND(scratch, &lines, {description->places[i].mark, &description->places[i]});
    ARRAY_SORT_BY(&lines, line);

    size_t end = ARRAY_SEEK(&listing->instructions, offset, function->range.end);
    struct whereabouts *found =
        arena_alloc(scratch, listing->instructions.count + 1, sizeof *found);
    bool *is_seen = arena_alloc(scratch, end + 1, sizeof *is_seen), has_mark = false;
    const struct asm_label *labels = asm_sort_labels(listing, scratch);
    ARRAY(struct path) paths = {0};
    ARRAY_APPEND(scratch, &paths,
                 {ARRAY_SEEK(&listing->instructions, offset, function->range.begin),
                  .instance = reach(scratch, NULL, description->frames, true)});
    while (paths.count && !scratch->failed) {
        struct path path = paths.items[--paths.count];
        for (; path.index < end && !is_seen[path.index]; path.index++) {
            const struct asm_instruction *listed = &listing->instructions.items[path.index];
            struct asm_effect effect = asm_effect_of(listed, builder->model->grf_size);
            const struct marked_place *mark = find_mark(function, &lines, listed, &effect);
            if (mark && mark != path.place) {
                bool is_entered = mark->frame->call && mark == mark->frame->entry;
                path.instance = reach(scratch, path.instance, mark->frame, is_entered);
                path.place = mark;
            }
            has_mark |= mark != NULL;
            is_seen[path.index] = true;
            found[path.index] = (struct whereabouts){path.place, path.instance, mark};
            if (effect.target && effect.flow != ISA_FLOW_CALL)
                ARRAY_APPEND(
                    scratch, &paths,
                    {asm_find_target(listing, labels, &effect), path.place, path.instance});
            if (effect.flow == ISA_FLOW_END ||
                (effect.flow == ISA_FLOW_JUMP && !effect.is_predicated))
                break;
        }
    }
    return has_mark && !scratch->failed ? found : NULL;
}
