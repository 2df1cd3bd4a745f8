/* The file has one unit. Every function is written as returning nothing: Numba's debug information
 * gives wrong return types, and GDB would look for a result in x86's registers. */
#include "dwarf/write/repair.h"

#include <dwarf.h>
#include <elf.h>
#include <stdlib.h>

#include "dwarf/model/oneapi-dialect.h"
#include "dwarf/write/die-writer.h"
#include "dwarf/write/elf-writer.h"
#include "dwarf/write/host-dwarf.h"
#include "dwarf/write/line-writer.h"
#include "dwarf/write/oneapi.h"
#include "isa/gpu.h"

/* GDB takes a prologue's end from the line table only for clang. For other producers it would
 * decode the GPU's instructions as x86. */
#define PRODUCER "clang (rewritten by igcdbg)"
/* gdb-oneapi follows a pointer into local memory only for a producer that begins so. With a version
 * number it would take the file for one of Intel's classic compiler. */
#define ONEAPI_PRODUCER "clang based Intel(R) oneAPI dialect, rewritten by igcdbg"

struct statement {
    const struct model_scope *scope;
    const struct model_line *row;
};

struct repair {
    const struct model *model;
    uint64_t load_address;
    const struct oneapi_frames *oneapi; /* null for stock GDB */
    const uint8_t *code;                /* may be null */
    struct die_writer dies;
    struct buffer lines, ranges, locations, frames;
    ARRAY(const struct model_scope *) inlined; /* each needs an abstract entry to carry its name */
    ARRAY(struct statement) statements;        /* by scope and line */
};

static const uint16_t type_tags[] = {
    [MODEL_TYPE_BASE] = DW_TAG_base_type,         [MODEL_TYPE_POINTER] = DW_TAG_pointer_type,
    [MODEL_TYPE_ARRAY] = DW_TAG_array_type,       [MODEL_TYPE_STRUCT] = DW_TAG_structure_type,
    [MODEL_TYPE_UNION] = DW_TAG_union_type,       [MODEL_TYPE_ENUM] = DW_TAG_enumeration_type,
    [MODEL_TYPE_TYPEDEF] = DW_TAG_typedef,        [MODEL_TYPE_CONST] = DW_TAG_const_type,
    [MODEL_TYPE_VOLATILE] = DW_TAG_volatile_type,
};

/* Adds nothing for void. */
static void add_type(struct die_writer *writer, const struct model_type *type)
{
    if (type)
        die_add_reference(writer, DW_AT_type, type->index);
}

static void write_member(struct die_writer *writer, const struct model_member *member,
                         bool is_enumerator)
{
    die_open(writer, is_enumerator ? DW_TAG_enumerator : DW_TAG_member);
    die_add_string(writer, DW_AT_name, member->name);
    add_type(writer, member->type);
    if (is_enumerator) {
        die_add_signed(writer, DW_AT_const_value, member->value);
    } else if (member->bit_size) {
        die_add_unsigned(writer, DW_AT_bit_size, member->bit_size);
        die_add_unsigned(writer, DW_AT_data_bit_offset, member->bit_offset);
    } else {
        die_add_unsigned(writer, DW_AT_data_member_location, member->value);
    }
    die_close(writer);
}

static void write_type(struct die_writer *writer, const struct model_type *type)
{
    die_open(writer, type_tags[type->kind]);
    die_set_label(writer, type->index);
    die_add_string(writer, DW_AT_name, type->name);
    add_type(writer, type->target);
    bool is_alias = type->kind == MODEL_TYPE_TYPEDEF || type->kind == MODEL_TYPE_CONST ||
                    type->kind == MODEL_TYPE_VOLATILE;
    if (!is_alias)
        die_add_unsigned(writer, DW_AT_byte_size, type->size);
    if (type->kind == MODEL_TYPE_BASE)
        die_add_unsigned(writer, DW_AT_encoding, type->encoding);
    if (type->is_vector)
        die_add_flag(writer, DW_AT_GNU_vector);
    if (type->kind == MODEL_TYPE_ARRAY) {
        die_open(writer, DW_TAG_subrange_type);
        die_add_unsigned(writer, DW_AT_count, type->count);
        die_close(writer);
    }
    for (size_t i = 0; i < type->member_count; i++)
        write_member(writer, &type->members[i], type->kind == MODEL_TYPE_ENUM);
    die_close(writer);
}

/* An address pair of a list. They count from the unit's start, which is offset 0. */
static void put_range(struct buffer *list, struct model_range range)
{
    buffer_uint(list, range.begin, 8);
    buffer_uint(list, range.end, 8);
}

static void add_source(struct die_writer *dies, const struct model_file *file, uint32_t line)
{
    if (!file)
        return;
    die_add_unsigned(dies, DW_AT_decl_file, file->number);
    die_add_unsigned(dies, DW_AT_decl_line, line);
}

/* Types are the unit's first labels, in their order. */
static size_t type_offset(const struct repair *repair, const struct model_type *type)
{
    return type && type->index < repair->dies.labels.count
               ? repair->dies.labels.items[type->index].offset
               : 0;
}

static struct conversion conversion_of(const struct repair *repair, const struct model_type *from,
                                       const struct model_type *to)
{
    const struct model_type *bits = repair->model->types;
    while (bits && from->encoding == DW_ATE_float &&
           (bits->kind != MODEL_TYPE_BASE || bits->encoding != DW_ATE_unsigned ||
            bits->size != from->size))
        bits = bits->next;
    return (struct conversion){from, to, type_offset(repair, from), type_offset(repair, to),
                               type_offset(repair, bits)};
}

/* As oneapi_write_location, for either dialect. */
static uint32_t write_location(const struct repair *repair, struct buffer *expression,
                               const struct model_location *location, const struct model_type *type,
                               uint32_t begin)
{
    uint32_t grf_size = repair->model->grf_size;
    struct conversion conversion = location->stored_type
                                       ? conversion_of(repair, location->stored_type, type)
                                       : (struct conversion){0};
    if (repair->oneapi)
        return oneapi_write_location(repair->oneapi, expression, location, type->size,
                                     conversion.from ? &conversion : NULL, begin);
    if (!(conversion.from ? host_write_converted(expression, location, &conversion, grf_size)
                          : host_write_location(expression, location, type->size, grf_size)))
        buffer_truncate(expression, 0);
    return location->range.end;
}

/* Each piece is left empty, which a debugger takes for "no value", unless the guard allows it. */
static uint32_t write_guarded(const struct repair *repair, struct buffer *expression,
                              const struct model_location *location, const struct model_type *type,
                              uint32_t begin)
{
    SCOPED(buffer) guard = {0}, address = {0};
    struct model_location part = {location->range, location->guard, .piece_count = 1};
    uint32_t end = write_location(repair, &guard, &part, &(struct model_type){.size = 1}, begin);
    bool ok = guard.size;
    /* GDB would compile a condition on pieces to wrong bytecode. An operation that it cannot
     * compile, and never runs, leaves the condition to GDB itself. */
    size_t jump = op_put_jump(expression, DW_OP_skip);
    op_put(expression, DW_OP_push_object_address);
    op_land_jump(expression, jump);
    for (size_t i = 0; ok && i < location->piece_count; i++) {
        part.pieces = &location->pieces[i];
        buffer_truncate(&address, 0);
        uint32_t own_end = write_location(repair, &address, &part, type, begin);
        end = own_end < end ? own_end : end;
        buffer_append(expression, guard.data, guard.size);
        op_put_unsigned(expression, DW_OP_deref_size, 1);
        op_put(expression, DW_OP_lit0 + MODEL_GUARD_ASSIGNED);
        op_put(expression, DW_OP_ne);
        jump = op_put_jump(expression, DW_OP_bra);
        buffer_append(expression, buffer_text(&address), address.size);
        ok = op_land_jump(expression, jump);
        op_put_unsigned(expression, DW_OP_piece,
                        location->piece_count > 1 ? part.pieces->size : type->size);
    }
    expression->failed |= guard.failed || address.failed;
    if (!ok)
        buffer_truncate(expression, 0);
    return end;
}

static void add_locations(struct repair *repair, const struct model_variable *variable)
{
    size_t start = repair->locations.size;
    SCOPED(buffer) expression = {0};
    for (size_t i = 0; i < variable->location_count; i++) {
        const struct model_location *location = &variable->locations[i];
        for (struct model_range range = location->range; range.begin < location->range.end;
             range.begin = range.end) {
            const struct model_range *unassigned = model_next_unassigned(variable, range.begin);
            if (unassigned && unassigned->begin <= range.begin) {
                range.end = unassigned->end;
                continue;
            }
            buffer_truncate(&expression, 0);
            range.end = (location->guard ? write_guarded : write_location)(
                repair, &expression, location, variable->type, range.begin);
            if (unassigned && unassigned->begin < range.end)
                range.end = unassigned->begin;
            if (expression.size == 0 || expression.size > UINT16_MAX)
                continue;
            put_range(&repair->locations, range);
            buffer_uint(&repair->locations, expression.size, 2);
            buffer_append(&repair->locations, expression.data, expression.size);
        }
    }
    repair->locations.failed |= expression.failed;
    if (repair->locations.size == start)
        return;
    put_range(&repair->locations, (struct model_range){0});
    die_add_section_offset(&repair->dies, DW_AT_location, start);
}

static void write_variable(struct repair *repair, const struct model_variable *variable)
{
    /* A handle with no data, such as numba-dpex's `item`, would only clutter every frame. */
    if (!variable->type || variable->type->size == 0 || variable->role == MODEL_ROLE_RETURN_VALUE ||
        (variable->role == MODEL_ROLE_GLOBAL && !variable->location_count))
        return;
    die_open(&repair->dies, variable->is_parameter ? DW_TAG_formal_parameter : DW_TAG_variable);
    die_add_string(&repair->dies, DW_AT_name, variable->name);
    add_source(&repair->dies, variable->file, variable->line);
    add_type(&repair->dies, variable->type);
    /* GDB finds a variable whose value is a block of bytes, but does not list it as a local. */
    if (variable->role == MODEL_ROLE_CONSTANT || variable->role == MODEL_ROLE_GLOBAL)
        die_add_block(&repair->dies, DW_AT_const_value, variable->locations->pieces->lower->bytes,
                      variable->type->size);
    else
        add_locations(repair, variable);
    die_close(&repair->dies);
}

static void add_ranges(struct repair *repair, const struct model_range *ranges, size_t count)
{
    if (count == 1) {
        die_add_address(&repair->dies, DW_AT_low_pc, repair->load_address + ranges->begin);
        die_add_address(&repair->dies, DW_AT_high_pc, repair->load_address + ranges->end);
        return;
    }
    die_add_section_offset(&repair->dies, DW_AT_ranges, repair->ranges.size);
    for (size_t i = 0; i < count; i++)
        put_range(&repair->ranges, ranges[i]);
    put_range(&repair->ranges, (struct model_range){0});
}

static void open_inlined(struct repair *repair, const struct model_scope *scope)
{
    die_open(&repair->dies, DW_TAG_inlined_subroutine);
    die_add_reference(&repair->dies, DW_AT_abstract_origin,
                      repair->model->type_count + repair->inlined.count);
    repair->dies.failed |= !ARRAY_APPEND(NULL, &repair->inlined, scope);
    if (scope->call_file) {
        die_add_unsigned(&repair->dies, DW_AT_call_file, scope->call_file->number);
        die_add_unsigned(&repair->dies, DW_AT_call_line, scope->call_line);
    }
}

static void open_subprogram(struct repair *repair, const struct model_scope *scope)
{
    die_open(&repair->dies, DW_TAG_subprogram);
    die_add_string(&repair->dies, DW_AT_name, scope->name);
    /* GDB 12 leaves an external function that is only inlined out of its index of names. */
    if (scope->kind == MODEL_SCOPE_FUNCTION)
        die_add_flag(&repair->dies, DW_AT_external);
    die_add_flag(&repair->dies, DW_AT_prototyped);
    add_source(&repair->dies, scope->file, scope->line);
}

static int compare_statements(const void *left, const void *right)
{
    const struct statement *a = left, *b = right;
    if (a->scope != b->scope)
        return a->scope < b->scope ? -1 : 1;
    if (a->row->line != b->row->line)
        return a->row->line < b->row->line ? -1 : 1;
    return a->row < b->row ? -1 : a->row > b->row;
}

static void find_statements(struct repair *repair)
{
    const struct model *model = repair->model;
    bool has_events = false;
    for (size_t i = 0; i < model->line_count; i++)
        has_events |= model->lines[i].is_event;
    if (!has_events)
        return;
    for (const struct model_line *row = model->lines; row < model->lines + model->line_count; row++)
        if (row->line && !row->is_not_stmt)
            repair->dies.failed |=
                !ARRAY_APPEND(NULL, &repair->statements, {model_scope_at(model, row->offset), row});
    ARRAY_SORT(&repair->statements, compare_statements);
}

/* GDB puts a breakpoint on a line only once in each block, so every further event of the line gets
 * a block of its own. It would drop one that declared nothing. */
static void write_event_blocks(struct repair *repair, const struct model_scope *scope)
{
    const struct statement *rows = repair->statements.items;
    for (size_t i = 1; i < repair->statements.count; i++) {
        if (!rows[i].row->is_event || rows[i].scope != scope || rows[i - 1].scope != scope ||
            rows[i].row->line != rows[i - 1].row->line)
            continue;
        uint32_t offset = rows[i].row->offset;
        die_open(&repair->dies, DW_TAG_lexical_block);
        add_ranges(repair, &(struct model_range){offset, offset + 1}, 1);
        die_open(&repair->dies, DW_TAG_typedef);
        die_add_string(&repair->dies, DW_AT_name, "__line_event");
        die_close(&repair->dies);
        die_close(&repair->dies);
    }
}

static void write_scope(struct repair *repair, const struct model_scope *scope)
{
    if (scope->range_count == 0)
        return;
    if (scope->kind == MODEL_SCOPE_FUNCTION)
        open_subprogram(repair, scope);
    else if (scope->kind == MODEL_SCOPE_INLINED)
        open_inlined(repair, scope);
    else
        die_open(&repair->dies, DW_TAG_lexical_block);
    add_ranges(repair, scope->ranges, scope->range_count);
    for (const struct model_variable *variable = scope->variables; variable;
         variable = variable->next)
        write_variable(repair, variable);
    for (const struct model_scope *child = scope->children; child; child = child->next)
        write_scope(repair, child);
    write_event_blocks(repair, scope);
    die_close(&repair->dies);
}

static void write_unit(struct repair *repair)
{
    const struct model *model = repair->model;
    struct die_writer *dies = &repair->dies;
    die_open(dies, DW_TAG_compile_unit);
    die_add_string(dies, DW_AT_producer, repair->oneapi ? ONEAPI_PRODUCER : PRODUCER);
    if (repair->oneapi && model->simd_width)
        die_add_unsigned(dies, DW_AT_INTEL_SIMD_WIDTH, model->simd_width);
    /* GDB has no Python; C has the fewest reserved words to clash with a variable's name.
     * In its OpenCL mode GDB gets && wrong, and cannot hand a condition to the stub. */
    die_add_unsigned(dies, DW_AT_language, DW_LANG_C99);
    die_add_string(dies, DW_AT_name,
                   model->file_count ? model->files[0]->name : model->functions[0]->name);
    die_add_string(dies, DW_AT_comp_dir, model->directory);
    die_add_section_offset(dies, DW_AT_stmt_list, 0);
    add_ranges(repair, &(struct model_range){0, model->code_size}, 1);
    for (const struct model_type *type = model->types; type; type = type->next)
        write_type(dies, type);
    for (size_t i = 0; i < model->function_count; i++)
        write_scope(repair, model->functions[i]);
    for (size_t i = 0; i < repair->inlined.count; i++) {
        open_subprogram(repair, repair->inlined.items[i]);
        die_set_label(dies, model->type_count + i);
        die_add_unsigned(dies, DW_AT_inline, DW_INL_inlined);
        die_close(dies);
    }
    die_close(dies);
}

static struct elf_output_section debug_section(const char *name, const struct buffer *contents,
                                               struct buffer *elf)
{
    elf->failed |= contents->failed;
    return (struct elf_output_section){
        .name = name, .bytes = contents->data, .size = contents->size};
}

static bool write_file(struct repair *repair, struct buffer *elf)
{
    const struct model *model = repair->model;
    struct elf_output_symbol *symbols = calloc(model->function_count, sizeof *symbols);
    if (!symbols)
        return false;
    for (size_t i = 0; i < model->function_count; i++) {
        const struct model_scope *function = model->functions[i];
        symbols[i] =
            (struct elf_output_symbol){.name = function->name,
                                       .address = repair->load_address + function->ranges->begin,
                                       .size = function->ranges->end - function->ranges->begin};
    }
    if (repair->oneapi) {
        oneapi_frames_write(repair->oneapi, repair->load_address, &repair->frames);
    } else {
        host_write_frame_rule(&repair->frames);
        host_write_frame_range(&repair->frames, repair->load_address, model->code_size);
    }
    const struct elf_output_section sections[] = {
        {.name = ".text",
         .flags = SHF_ALLOC | SHF_EXECINSTR,
         .address = repair->load_address,
         .bytes = repair->code,
         .size = model->code_size},
        debug_section(".debug_info", &repair->dies.info, elf),
        debug_section(".debug_abbrev", &repair->dies.abbrev, elf),
        debug_section(".debug_line", &repair->lines, elf),
        debug_section(".debug_ranges", &repair->ranges, elf),
        debug_section(".debug_loc", &repair->locations, elf),
        debug_section(".debug_frame", &repair->frames, elf),
    };
    elf_write(&(struct elf_output){sections, COUNT_OF(sections), symbols, model->function_count,
                                   repair->oneapi ? ONEAPI_MACHINE : 0},
              elf);
    free(symbols);
    return !elf->failed;
}

static bool write_model(struct repair repair, struct buffer *elf, struct error *error)
{
    find_statements(&repair);
    write_unit(&repair);
    line_table_write(repair.model, repair.load_address, &repair.lines);
    bool ok = die_writer_finish(&repair.dies) && write_file(&repair, elf);
    die_writer_deinit(&repair.dies);
    buffer_deinit(&repair.lines);
    buffer_deinit(&repair.ranges);
    buffer_deinit(&repair.locations);
    buffer_deinit(&repair.frames);
    free(repair.inlined.items);
    free(repair.statements.items);
    return ok || error_no_memory(error);
}

bool repair_write(const struct model *model, uint64_t load_address, struct buffer *elf,
                  struct error *error)
{
    return write_model((struct repair){.model = model, .load_address = load_address}, elf, error);
}

/* GPUs before Xe-HP encode their instructions and stacks differently. */
static bool is_too_old(const struct dump_variant *variant, const struct asm_text *listing)
{
    const struct dump_resources *resources = &variant->resources;
    struct gpu gpu = gpu_identify(resources->product_family, listing->header.platform,
                                  resources->core_family, NULL);
    return gpu.generation && gpu.generation < GPU_GENERATION_XE_HP;
}

/* Adds the objects of `shared` to `dbg`, which then points into it. Without both, it is not known
 * which registers are saved, so null is returned. */
static const struct dbg_file *join_dbg(struct dbg_file *dbg, const struct dbg_file *shared,
                                       uint32_t offset)
{
    struct dbg_object *objects =
        dbg && shared
            ? arena_alloc(&dbg->arena, dbg->object_count + shared->object_count, sizeof *objects)
            : NULL;
    if (!objects)
        return NULL;
    dbg->objects = memcpy(objects, dbg->objects, dbg->object_count * sizeof *objects);
    for (size_t i = 0; i < shared->object_count; i++) {
        objects[dbg->object_count] = shared->objects[i];
        objects[dbg->object_count++].start += offset;
    }
    return dbg;
}

bool oneapi_repair_write(const struct model *model, const struct oneapi_repair_options *options,
                         struct buffer *elf, struct error *error)
{
    const struct dump_variant *variant = options->variant;
    SCOPED(buffer) dumped = {0}, text = {0};
    SCOPED(arena) arena = {0};
    SCOPED(oneapi_frames) frames = {0};
    struct asm_text listing = {0};
    const struct shared_code *shared = &options->shared;
    struct dbg_file *dbg = NULL, *shared_dbg = NULL;
    bool ok =
        !variant || ((options->code || dump_read_code(variant, &dumped, error)) &&
                     dump_read_dbg(variant, &dbg, error) &&
                     (!shared->variant || dump_read_dbg(shared->variant, &shared_dbg, error)) &&
                     dump_read_listing(variant, &text, &arena, &listing, error));
    const uint8_t *code =
        !options->code && dumped.size >= model->code_size ? dumped.data : options->code;
    ok = ok &&
         (oneapi_frames_init(&frames, model, variant && is_too_old(variant, &listing) ? NULL : code,
                             shared->variant ? join_dbg(dbg, shared_dbg, shared->offset) : dbg) ||
          error_no_memory(error));
    dbg_destroy(dbg);
    dbg_destroy(shared_dbg);
    if (!ok)
        return false;
    frames.entry_offset = options->entry_offset;
    frames.payload = oneapi_payload_find(&listing, model->simd_width, options->load_address);
    return write_model(
        (struct repair){
            .model = model, .load_address = options->load_address, .oneapi = &frames, .code = code},
        elf, error);
}
