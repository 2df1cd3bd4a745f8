/* The file has one unit. Every function is written as returning nothing: Numba's debug information
 * gives wrong return types, and GDB would look for a result in x86's registers. */
#include "dwarf/write/repair.h"

#include <dwarf.h>
#include <elf.h>
#include <stdlib.h>

#include "dwarf/model/oneapi-dialect.h"
#include "dwarf/write/elf-writer.h"
#include "dwarf/write/host-dwarf.h"
#include "dwarf/write/line-writer.h"
#include "dwarf/write/oneapi-locations.h"
#include "dwarf/write/type-writer.h"

/* GDB takes a prologue's end from the line table only for clang. For other producers it would
 * decode the GPU's instructions as x86. */
#define PRODUCER "clang (rewritten by igcdbg)"
/* gdb-oneapi follows a pointer into local memory only for a producer that begins so. With a version
 * number it would take the file for one of Intel's classic compiler. */
#define ONEAPI_PRODUCER "clang based Intel(R) oneAPI dialect, rewritten by igcdbg"

struct repair {
    const struct model *model;
    uint64_t load_address;
    const struct oneapi_frames *oneapi;
    struct die_writer dies;
    struct buffer lines, ranges, locations, frames;
    ARRAY(const struct model_scope *) inlined; /* each needs an abstract entry to carry its name */
};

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

static void add_locations(struct repair *repair, const struct model_variable *variable)
{
    size_t start = repair->locations.size;
    SCOPED(buffer) expression = {0};
    for (size_t i = 0; i < variable->location_count; i++) {
        const struct model_location *location = &variable->locations[i];
        for (struct model_range range = location->range; range.begin < location->range.end;
             range.begin = range.end) {
            buffer_truncate(&expression, 0);
            range.end = write_location(repair, &expression, location, variable->type, range.begin);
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
    if (!variable->type || variable->type->size == 0)
        return;
    die_open(&repair->dies, variable->is_parameter ? DW_TAG_formal_parameter : DW_TAG_variable);
    die_add_string(&repair->dies, DW_AT_name, variable->name);
    add_source(&repair->dies, variable->file, variable->line);
    type_write_reference(&repair->dies, variable->type);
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
    die_add_flag(&repair->dies, DW_AT_external);
    die_add_flag(&repair->dies, DW_AT_prototyped);
    add_source(&repair->dies, scope->file, scope->line);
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
    types_write(dies, model);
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

static bool write_file(struct repair *repair, const uint8_t *code, struct buffer *elf)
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
         .bytes = code,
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

bool repair_write(const struct model *model, const struct repair_options *options,
                  struct buffer *elf, struct error *error)
{
    struct repair repair = {
        .model = model, .load_address = options->load_address, .oneapi = options->oneapi};
    write_unit(&repair);
    line_table_write(model, options->load_address, &repair.lines);
    bool ok = die_writer_finish(&repair.dies) && write_file(&repair, options->code, elf);
    die_writer_deinit(&repair.dies);
    buffer_deinit(&repair.lines);
    buffer_deinit(&repair.ranges);
    buffer_deinit(&repair.locations);
    buffer_deinit(&repair.frames);
    free(repair.inlined.items);
    return ok || error_no_memory(error);
}
