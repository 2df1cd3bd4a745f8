/* Divides the code into functions. The .dbg has every kernel, stack-call function and subroutine
 * with its true extent, so it is the primary source, and the DWARF's subprograms are matched to it.
 * IGC's DWARF has three faults here: it omits functions built without debug information, its
 * high_pc can lie past the end of the code, and in a kernel with subroutines it gives all the code
 * to the last of them and an empty range to the rest. */
#include <dwarf.h>
#include <string.h>

#include "dwarf/read/builder.h"
#include "igc-dump/symbol-name.h"

struct subprogram {
    const struct die *die;
    struct model_range range;
    bool is_taken;
};

ARRAY_STRUCT(subprograms, struct subprogram);

static void collect_subprograms(struct builder *builder, struct subprograms *found)
{
    for (size_t i = 0; i < builder->tree->dies.count; i++) {
        const struct die *die = builder->tree->dies.items[i];
        if (die->tag == DW_TAG_subprogram && die_attribute(die, DW_AT_low_pc))
            ARRAY_APPEND(&builder->scratch, found,
                         {.die = die, .range = builder_pc_range(builder, die)});
    }
}

static struct function *add_function(struct builder *builder, const char *symbol,
                                     struct model_range range, enum evidence evidence)
{
    struct model_scope *scope = ARENA_NEW(builder->arena, struct model_scope);
    const char *linkage_name = builder_text(builder, symbol);
    const char *name = linkage_name ? symbol_source_name(builder->arena, linkage_name) : "?";
    if (!scope || !name)
        return NULL;
    *scope = (struct model_scope){.evidence = evidence, .name = name, .linkage_name = linkage_name};
    return ARRAY_APPEND(&builder->scratch, &builder->functions, {.scope = scope, .range = range});
}

static const struct visa_text *visa_text_of(const struct builder *builder,
                                            const struct dbg_object *object)
{
    for (size_t i = 0; i < builder->sources->visa_text_count; i++) {
        const struct visa_text *visa = &builder->sources->visa_texts[i];
        if (visa->name && strcmp(visa->name, object->name) == 0)
            return visa;
    }
    return NULL;
}

/* IGC's index map gives code that it appends to the kernel, such as the fence before the end of the
 * thread, the index of the last subroutine's return. So that index marks the start of a subroutine
 * only if the subroutine consists of nothing but its return. */
static uint32_t subroutine_start(const struct dbg_object *object,
                                 const struct dbg_subroutine *subroutine, uint32_t payload_size)
{
    uint32_t last_return = UINT32_MAX;
    for (size_t i = 0; i + 1 < object->index_map.count; i++) {
        const struct dbg_pair *pair = &object->index_map.items[i];
        if (pair->offset < payload_size || pair->visa < subroutine->first_index ||
            pair->visa > subroutine->last_index)
            continue;
        if (pair->visa < subroutine->last_index)
            return pair->offset;
        last_return = pair->offset;
    }
    return last_return;
}

/* Each function gets the object's end for now; make_ranges_disjoint cuts it at the next one. */
static void add_object(struct builder *builder, const struct dbg_object *object)
{
    const struct dbg_map *map = &object->index_map;
    uint64_t start = builder->code_address + object->start;
    uint32_t end = builder_offset(
        builder, start + (map->count ? map->items[map->count - 1].offset : UINT32_MAX));
    uint32_t payload_size = dbg_payload_prologue_size(object);
    const struct visa_text *visa = visa_text_of(builder, object);
    for (size_t i = 0; i <= object->subroutine_count; i++) {
        const struct dbg_subroutine *subroutine = i ? &object->subroutines[i - 1] : NULL;
        uint32_t begin = builder_offset(
            builder, start + (subroutine ? subroutine_start(object, subroutine, payload_size) : 0));
        struct function *function =
            add_function(builder, subroutine ? subroutine->name : object->name,
                         (struct model_range){begin, end}, EVIDENCE_DBG);
        if (function) {
            function->object = object;
            function->visa = visa;
        }
    }
}

/* Sorts the functions, ends each where the next begins at the latest, and drops empty ones. */
static void make_ranges_disjoint(struct builder *builder)
{
    struct function *functions = builder->functions.items;
    ARRAY_SORT_BY(&builder->functions, range.begin);
    size_t kept = 0;
    for (size_t i = 0; i < builder->functions.count; i++) {
        if (functions[i].range.begin >= functions[i].range.end)
            continue;
        if (kept && functions[kept - 1].range.begin == functions[i].range.begin)
            continue;
        if (kept && functions[kept - 1].range.end > functions[i].range.begin)
            functions[kept - 1].range.end = functions[i].range.begin;
        functions[kept++] = functions[i];
    }
    builder->functions.count = kept;
}

enum match {
    MATCH_RANGE,
    MATCH_NAME,
    MATCH_START
};

static bool is_named(const struct builder *builder, const struct die *die, uint16_t attribute,
                     const char *name)
{
    const char *own = die_inherited_string(builder->tree, die, attribute);
    return own && name && strcmp(own, name) == 0;
}

static bool matches(const struct builder *builder, const struct function *function,
                    const struct subprogram *subprogram, enum match match)
{
    if (match == MATCH_NAME)
        return is_named(builder, subprogram->die, DW_AT_linkage_name,
                        function->scope->linkage_name) ||
               is_named(builder, subprogram->die, DW_AT_name, function->scope->name);
    if (subprogram->range.begin != function->range.begin)
        return false;
    if (match == MATCH_RANGE)
        return subprogram->range.end == function->range.end;
    return subprogram->range.end > subprogram->range.begin &&
           function->object->subroutine_count == 0;
}

/* Goes backwards, so that a Python function wins its name over the entry point that wraps it. */
static void match_subprograms(struct builder *builder, struct subprograms *subprograms,
                              enum match match)
{
    for (size_t i = builder->functions.count; i > 0; i--) {
        struct function *function = &builder->functions.items[i - 1];
        for (size_t j = subprograms->count; j > 0 && !function->die; j--) {
            struct subprogram *subprogram = &subprograms->items[j - 1];
            if (subprogram->is_taken || !matches(builder, function, subprogram, match))
                continue;
            subprogram->is_taken = true;
            function->die = subprogram->die;
            if (match == MATCH_RANGE)
                function->scope->evidence = EVIDENCE_DWARF;
        }
    }
}

static void take_from_dbg(struct builder *builder, struct subprograms *subprograms)
{
    const struct dbg_file *dbg = builder->sources->dbg;
    builder->payload_end = dbg_payload_prologue_size(&dbg->objects[0]);
    for (size_t i = 0; i < dbg->object_count; i++)
        add_object(builder, &dbg->objects[i]);
    make_ranges_disjoint(builder);
    for (enum match match = MATCH_RANGE; match <= MATCH_START; match++)
        match_subprograms(builder, subprograms, match);
}

/* From DG2 on, IGC attributes the code that loads the payload to the kernel's last instruction, so
 * the line table has a false row there. Without a .dbg it is recognised as a prologue_end row near
 * offset 0 that has the same line as the kernel's last row. Returns the offset of the next row, or
 * 0. */
static uint32_t find_payload_end(const struct builder *builder, const struct die_unit *unit,
                                 uint32_t kernel_end)
{
    enum {
        PAYLOAD_LOAD_LIMIT = 0x80
    };
    const struct die_line *rows = unit->lines.items;
    size_t first = 0, last = 0;
    while (first < unit->lines.count && !rows[first].is_prologue_end)
        first++;
    while (last + 1 < unit->lines.count &&
           builder_offset(builder, rows[last + 1].address) < kernel_end)
        last++;
    if (first >= last || builder_offset(builder, rows[first].address) > PAYLOAD_LOAD_LIMIT ||
        rows[first].line != rows[last].line)
        return 0;
    return builder_offset(builder, rows[first + 1].address);
}

static void take_from_dwarf(struct builder *builder, const struct subprograms *subprograms)
{
    bool has_lost_function = false;
    FOR_EACH (subprogram, subprograms)
        has_lost_function |= subprogram->range.begin >= subprogram->range.end;
    FOR_EACH (subprogram, subprograms) {
        struct model_range range = subprogram->range;
        uint32_t payload_end = find_payload_end(builder, subprogram->die->unit, range.end);
        if (range.begin == 0 && !has_lost_function)
            builder->payload_end = payload_end;
        /* The subroutine that claims all the code really starts at the first true row. */
        bool is_cut = has_lost_function && payload_end > range.begin;
        if (is_cut)
            builder->payload_end = range.begin = payload_end;
        else if (has_lost_function)
            continue;
        struct function *function =
            add_function(builder, NULL, range, is_cut ? EVIDENCE_INFERRED : EVIDENCE_DWARF);
        if (function)
            function->die = subprogram->die;
    }
    make_ranges_disjoint(builder);
}

/* Code at the start that nothing describes is the kernel's. */
static void cover_entry(struct builder *builder)
{
    uint32_t end = builder->functions.count ? builder->functions.items[0].range.begin
                                            : builder->model->code_size;
    if (builder->functions.count && end == 0)
        return;
    if (add_function(builder, builder->model->name, (struct model_range){0, end},
                     EVIDENCE_INFERRED))
        ARRAY_SORT_BY(&builder->functions, range.begin);
}

static void describe(struct builder *builder, struct function *function)
{
    struct model_scope *scope = function->scope;
    scope->ranges = arena_copy(builder->arena, &function->range, sizeof function->range);
    scope->range_count = 1;
    function->simd_width = builder->model->simd_width;
    if (!function->die)
        return;
    builder_describe_function(builder, scope, function->die);
    if (function->simd_width == 0)
        function->simd_width = builder_number(builder, function->die, DW_AT_INTEL_SIMD_WIDTH);
}

/* Numba's entry point has the name of the function that it calls, which is the one to break in. */
static void rename_wrapper(struct builder *builder)
{
    struct function *entry = &builder->functions.items[0];
    for (size_t i = 1; !entry->die && i < builder->functions.count; i++) {
        if (strcmp(builder->functions.items[i].scope->name, entry->scope->name) == 0) {
            entry->scope->name = arena_printf(builder->arena, "%s.entry", entry->scope->name);
            return;
        }
    }
}

void build_functions(struct builder *builder)
{
    struct subprograms subprograms = {0};
    collect_subprograms(builder, &subprograms);
    if (builder->sources->dbg)
        take_from_dbg(builder, &subprograms);
    else
        take_from_dwarf(builder, &subprograms);
    cover_entry(builder);
    FOR_EACH (function, &builder->functions)
        describe(builder, function);
    if (builder->functions.count)
        rename_wrapper(builder);
}
