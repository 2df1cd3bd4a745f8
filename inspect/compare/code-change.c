#include "inspect/compare/code-change.h"

struct finder {
    const struct flow *flows;
    struct line_match lines;
    struct matched_instruction *instructions[2];
    struct line_change *changes; /* one for each pair of lines */
    struct arena scratch;
};

const char *difference_name(enum difference difference)
{
    static const char *const names[] = {"code", "registers", "order", "offsets", "waits"};
    return names[__builtin_ctz(difference)];
}

bool line_change_is_real(const struct line_change *line)
{
    return line->pair.is_edited || line->differences & DIFFERS_IN_CODE;
}

static void count(struct finder *finder)
{
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < finder->flows[side].count; i++) {
            struct line_change *line = &finder->changes[finder->lines.pair_of[side][i]];
            const struct model_scope *function =
                finder->flows[side].listing->instructions.items[i].function;
            unsigned differences = finder->instructions[side][i].differences;
            line->differences |= differences;
            line->counts[side]++;
            line->changed[side] += differences & DIFFERS_IN_CODE;
            if (function && !line->function)
                line->function = function->name;
        }
    }
}

/* An edit can pass for a moved slot: at -O0, `x` and `y` differ only in that. */
static void recheck_edited_lines(struct finder *finder)
{
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < finder->flows[side].count; i++) {
            struct matched_instruction *matched = &finder->instructions[side][i];
            if (!finder->lines.pairs.items[finder->lines.pair_of[side][i]].is_edited ||
                !(matched->differences & DIFFERS_IN_OFFSETS) ||
                finder->flows[side].nodes[i].form.constants ==
                    finder->flows[!side].nodes[matched->partner].form.constants)
                continue;
            matched->differences = DIFFERS_IN_CODE;
            finder->instructions[!side][matched->partner].differences = DIFFERS_IN_CODE;
        }
    }
}

/* Partners that differ in code are two entries, so that each stands in its own build's order. */
static void keep_instruction(struct finder *finder, int side, size_t index, struct arena *arena)
{
    struct matched_instruction matched = finder->instructions[side][index];
    bool is_pair = matched.partner != NO_PARTNER && !(matched.differences & DIFFERS_IN_CODE);
    if (!matched.differences || (is_pair && side == 0))
        return;
    struct line_change *line = &finder->changes[finder->lines.pair_of[side][index]];
    struct instruction_change *change = ARRAY_PUSH(arena, &line->instructions);
    for (int i = 0; change && i < 2; i++) {
        if (i != side && !is_pair)
            continue;
        const struct listed_instruction *instruction =
            &finder->flows[i]
                 .listing->instructions.items[i == side ? index : (size_t)matched.partner];
        change->texts[i] = arena_strdup(arena, instruction->text);
        change->offsets[i] = instruction->offset;
        change->differences =
            matched.differences & DIFFERS_IN_CODE ? DIFFERS_IN_CODE : matched.differences;
    }
}

static const char *keep_text(struct arena *arena, const char *text)
{
    return text ? arena_strdup(arena, text) : NULL;
}

static void keep_lines(const struct finder *finder, struct arena *arena, struct code_change *change)
{
    for (size_t i = 0; i < finder->lines.pairs.count; i++) {
        struct line_change line = finder->changes[i];
        line.pair = finder->lines.pairs.items[i];
        if (!line.differences && !line.pair.is_edited)
            continue;
        line.function = keep_text(arena, line.function);
        for (int side = 0; side < 2; side++) {
            line.pair.sides[side].file = keep_text(arena, line.pair.sides[side].file);
            line.pair.sides[side].text = keep_text(arena, line.pair.sides[side].text);
        }
        change->differences |= line.differences;
        ARRAY_APPEND(arena, &change->lines, line);
    }
}

bool code_change_find(struct flow flows[2], struct code_options options, struct arena *arena,
                      struct code_change *change)
{
    struct finder finder = {.flows = flows};
    struct arena *scratch = &finder.scratch;
    bool ok = flow_trace(&flows[0], scratch) && flow_trace(&flows[1], scratch) &&
              line_match_run(flows, scratch, &finder.lines) &&
              instruction_match_run(flows, &finder.lines, options.may_move_slots, scratch,
                                    finder.instructions);
    if (ok)
        finder.changes = arena_alloc(scratch, finder.lines.pairs.count, sizeof *finder.changes);
    if (finder.changes) {
        recheck_edited_lines(&finder);
        count(&finder);
        for (int side = 0; options.keeps_instructions && side < 2; side++)
            for (size_t i = 0; i < flows[side].count; i++)
                keep_instruction(&finder, side, i, arena);
        keep_lines(&finder, arena, change);
    }
    arena_deinit(scratch);
    return finder.changes && !arena->failed;
}
