#include "inspect/compare/change.h"

#include "base/hash.h"

const char *const change_list_names[CHANGE_LIST_COUNT] = {"options", "scopes", "variables"};

const struct build_item *change_item(const struct change *change)
{
    return change->items[1] ? change->items[1] : change->items[0];
}

static struct figures figures_of(const struct build_item *item)
{
    if (item && item->summary)
        return figures_of_summary(item->summary);
    return item && item->offloaded.part ? figures_of_part(item->offloaded.part) : figures_unknown();
}

static void compare_options(struct change *change, const char *before, const char *after,
                            struct arena *arena)
{
    SCOPED(arena) scratch = {0};
    if (before && after)
        change->lists[CHANGE_OPTIONS] = word_list_compare(
            word_list_of_options(before, &scratch), word_list_of_options(after, &scratch), arena);
    arena->failed |= scratch.failed;
}

static void compare_variants(struct change *change, struct arena *arena)
{
    const struct build_item *a = change->items[0], *b = change->items[1];
    const struct dump_resources *before = &a->variant->resources, *after = &b->variant->resources;
    change->has_other_data = before->data_form && before->data_form == after->data_form &&
                             before->data_digest != after->data_digest;
    compare_options(change, a->summary->options, b->summary->options, arena);
}

static void compare_offloaded(struct change *change, struct arena *arena)
{
    const struct offload_part *a = &change->items[0]->offloaded, *b = &change->items[1]->offloaded;
    change->is_code_compared = true;
    if (change->items[0]->traits[TRAIT_CODE] != change->items[1]->traits[TRAIT_CODE])
        change->code.differences = DIFFERS_IN_CODE;
    else if (a->part && a->part->digest != b->part->digest)
        change->code.differences = DIFFERS_IN_OFFSETS;
    change->has_other_settings =
        a->part && a->part->descriptor_digest != b->part->descriptor_digest;
    if (a->part && a->part->kernel)
        compare_options(change, a->file->options, b->file->options, arena);
}

struct change change_begin(const struct build_item *a, const struct build_item *b,
                           struct arena *arena)
{
    struct change change = {.items = {a, b}, .figures = {figures_of(a), figures_of(b)}};
    if (!a || !b)
        return change;
    change.has_other_device = a->device && b->device && strcmp(a->device, b->device) != 0;
    change.has_other_signature = a->traits[TRAIT_SIGNATURE] != b->traits[TRAIT_SIGNATURE];
    if (a->variant)
        compare_variants(&change, arena);
    else
        compare_offloaded(&change, arena);
    return change;
}

/* Of where the variables are in memory. */
static uint64_t hash_slots(const struct model_scope *scope)
{
    uint64_t hash = 0;
    for (const struct model_variable *next = scope->variables; next; next = next->next) {
        for (size_t i = 0; i < next->location_count; i++) {
            const struct model_location *location = &next->locations[i];
            const struct place *place = location->piece_count ? location->pieces[0].lower : NULL;
            if (place && (place->space == PLACE_GLOBAL || place->space == PLACE_SCRATCH)) {
                hash += hash_number(hash_text(HASH_START, next->name), place->offset);
                break;
            }
        }
    }
    for (const struct model_scope *child = scope->children; child; child = child->next)
        hash += hash_slots(child);
    return hash;
}

/* While the frame stays as it was, another offset into it is another variable. */
static bool has_other_frame(const struct change *change, const struct flow flows[2])
{
    uint64_t slots[2] = {0, 0};
    for (int side = 0; side < 2; side++)
        for (size_t i = 0; i < flows[side].model->function_count; i++)
            slots[side] += hash_slots(flows[side].model->functions[i]);
    const struct figures *a = &change->figures[0], *b = &change->figures[1];
    return figure_differs(a, b, FIGURE_PRIVATE_BYTES) || figure_differs(a, b, FIGURE_SPILL_BYTES) ||
           figure_differs(a, b, FIGURE_SCRATCH_BYTES) ||
           (slots[0] && slots[1] && slots[0] != slots[1]);
}

static void compare_code(struct change *change, struct flow flows[2], bool keeps_instructions,
                         struct arena *arena)
{
    const struct build_item *a = change->items[0], *b = change->items[1];
    bool has_bytes = a->traits[TRAIT_CODE] && b->traits[TRAIT_CODE];
    change->is_code_compared = true;
    if (has_bytes && a->traits[TRAIT_CODE] == b->traits[TRAIT_CODE])
        return;
    const char *undecoded = flows[0].listing->undecoded_because
                                ? flows[0].listing->undecoded_because
                                : flows[1].listing->undecoded_because;
    if (flows[0].listing->instructions.count == 0 || flows[1].listing->instructions.count == 0) {
        change->is_code_compared = false;
        change->note = "its code was not compared: that takes the .asm, .dat, .elf or the binary";
        return;
    }
    if (undecoded)
        change->note = arena_printf(
            arena, "any other bytes count as other code, since they are not decoded: %s",
            undecoded);
    uint64_t before = flows[0].listing->inputs_hash, after = flows[1].listing->inputs_hash;
    for (int i = 0; before && after && i < 2; i++) {
        flows[i].payload_end = flows[i].listing->payload_end;
        flows[i].has_moved_inputs = before != after;
    }
    struct code_options options = {.may_move_slots = has_other_frame(change, flows),
                                   .keeps_instructions = keeps_instructions};
    arena->failed |= !code_change_find(flows, options, arena, &change->code);
    /* One instruction can be encoded in two ways, and what follows it then moves. */
    if (has_bytes && !change->code.differences)
        change->code.differences = DIFFERS_IN_OFFSETS;
    if (!change->code.differences)
        change->code.lines.count = 0;
}

static bool has_words(const struct word_change *change)
{
    return change->lost.count || change->gained.count;
}

static bool is_binary(const struct dump_variant *variant)
{
    return variant->resources.is_known && !variant->files[DUMP_ASM].path;
}

/* A dump tells more about one and the same build than its binary or a part of it does. */
static bool has_other_files(const struct build_item *a, const struct build_item *b)
{
    if (is_binary(a->variant) && is_binary(b->variant))
        return false;
    for (enum dump_kind kind = 0; kind < DUMP_KIND_COUNT; kind++)
        if (!a->variant->files[kind].path != !b->variant->files[kind].path)
            return true;
    return false;
}

static bool lacks_source(const struct model *model)
{
    for (const struct model_note *note = model->notes; note; note = note->next)
        if (note->kind == MODEL_NOTE_SOURCE_MISSING || note->kind == MODEL_NOTE_SOURCE_STALE)
            return true;
    return false;
}

void change_add_models(struct change *change, struct flow flows[2], bool keeps_instructions,
                       struct arena *arena)
{
    compare_code(change, flows, keeps_instructions, arena);
    if (!change->code.differences && !has_words(&change->lists[CHANGE_OPTIONS]) &&
        has_other_files(change->items[0], change->items[1]))
        return;
    const struct model *a = flows[0].model, *b = flows[1].model;
    /* What only the source tells would seem gained or lost. */
    if (lacks_source(a) != lacks_source(b)) {
        if (!change->note)
            change->note = "scopes and variables were not compared: one build's source has changed "
                           "or is gone";
        return;
    }
    SCOPED(arena) scratch = {0};
    change->lists[CHANGE_SCOPES] = word_list_compare(word_list_of_scopes(a, &scratch),
                                                     word_list_of_scopes(b, &scratch), arena);
    change->lists[CHANGE_VARIABLES] = word_list_compare(word_list_of_variables(a, &scratch),
                                                        word_list_of_variables(b, &scratch), arena);
    arena->failed |= scratch.failed;
}

void change_add_disassembly(struct change *change, struct flow flows[2], bool keeps_instructions,
                            struct arena *arena)
{
    struct code_change code = {0};
    struct code_options options = {.keeps_instructions = keeps_instructions};
    arena->failed |= !code_change_find(flows, options, arena, &code);
    /* The bytes have more than the text: NVIDIA's stall counts and a kernel's own constants. */
    if (code.differences & ~DIFFERS_IN_OFFSETS)
        change->code.lines = code.lines;
    else
        change->note = "its bytes differ in something that the disassembler does not show";
}

enum change_rank change_rank(const struct change *change)
{
    const struct figures *a = &change->figures[0], *b = &change->figures[1];
    if (!change->items[0] || !change->items[1])
        return RANK_ONE_SIDED;
    if (figure_differs(a, b, FIGURE_SPILL_BYTES) || figure_differs(a, b, FIGURE_SCALAR_SPILLS) ||
        figure_differs(a, b, FIGURE_VECTOR_SPILLS))
        return RANK_SPILLS;
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (figure_differs(a, b, figure))
            return RANK_FIGURES;
    bool has_other = change->has_other_device || change->has_other_signature ||
                     change->has_other_data || change->has_other_settings ||
                     change->code.differences & DIFFERS_IN_CODE;
    for (size_t i = 0; i < CHANGE_LIST_COUNT; i++)
        has_other |= has_words(&change->lists[i]);
    if (has_other)
        return RANK_OTHER;
    return change->code.differences ? RANK_CHOICES : RANK_SAME;
}
