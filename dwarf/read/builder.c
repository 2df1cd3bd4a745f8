#include "dwarf/read/builder.h"

#include <dwarf.h>
#include <string.h>

#include "base/text.h"

void builder_fail(struct builder *builder, const char *section, uint64_t offset, const char *cause)
{
    if (!builder->failed)
        error_format(builder->error, "%s, offset %#zx: %s", section, (size_t)offset, cause);
    builder->failed = true;
}

const char *builder_text(struct builder *builder, const char *text)
{
    return text ? arena_strdup(builder->arena, text) : NULL;
}

const char *builder_string(struct builder *builder, const struct die *die, uint16_t name)
{
    return builder_text(builder, die_inherited_string(builder->tree, die, name));
}

uint64_t builder_number(struct builder *builder, const struct die *die, uint16_t name)
{
    return die_number(die_holder(builder->tree, die, name), name);
}

static const char *relative_to(const char *directory, const char *path)
{
    if (!directory || !*directory || !text_starts_with(path, directory))
        return path;
    const char *rest = path + strlen(directory);
    if (*rest != '/' && !text_ends_with(directory, "/"))
        return path;
    rest += strspn(rest, "/");
    return *rest ? rest : path;
}

const struct model_file *builder_file(struct builder *builder, const char *path)
{
    if (!path || !*path)
        return NULL;
    for (size_t i = 0; i < builder->files.count; i++)
        if (strcmp(builder->files.items[i]->path, path) == 0)
            return builder->files.items[i];
    struct model_file *file = ARENA_NEW(builder->arena, struct model_file);
    const char *copy = builder_text(builder, path);
    if (!file || !copy || !ARRAY_APPEND(builder->arena, &builder->files, file))
        return NULL;
    *file = (struct model_file){copy, relative_to(builder->model->directory, copy),
                                builder->files.count};
    return file;
}

/* IGC counts every file from 1, but LLVM's MCDwarfLineTableHeader lists the unit's own as file 0 of
 * DWARF 5, and leaves IGC's number for it out of the table, or with no name. */
static bool is_gap_for_root_file(const struct die_unit *unit, uint64_t number)
{
    return unit->version >= 5 &&
           (number == unit->files.count ||
            (number < unit->files.count && text_ends_with(unit->files.items[number], "/")));
}

const struct model_file *builder_unit_file(struct builder *builder, const struct die_unit *unit,
                                           uint64_t number)
{
    if (is_gap_for_root_file(unit, number))
        number = 0;
    return number < unit->files.count ? builder_file(builder, unit->files.items[number]) : NULL;
}

const struct model_file *builder_die_file(struct builder *builder, const struct die *die,
                                          uint16_t name)
{
    const struct die *holder = die_holder(builder->tree, die, name);
    /* From DWARF 5 on, 0 is a file's number too. */
    return die_attribute(holder, name)
               ? builder_unit_file(builder, holder->unit, die_number(holder, name))
               : NULL;
}

const char *builder_function_name(const struct builder *builder, const char *name)
{
    const char *dot = name && builder->model->is_python ? strrchr(name, '.') : NULL;
    return dot && dot[1] ? dot + 1 : name;
}

void builder_describe_function(struct builder *builder, struct model_scope *scope,
                               const struct die *die)
{
    const char *name = builder_string(builder, die, DW_AT_name);
    if (name)
        scope->name = builder_function_name(builder, name);
    if (!scope->linkage_name)
        scope->linkage_name = builder_string(builder, die, DW_AT_linkage_name);
    scope->file = builder_die_file(builder, die, DW_AT_decl_file);
    scope->line = builder_number(builder, die, DW_AT_decl_line);
}

uint32_t builder_offset(const struct builder *builder, uint64_t address)
{
    uint64_t offset = address > builder->code_address ? address - builder->code_address : 0;
    return offset < builder->model->code_size ? offset : builder->model->code_size;
}

struct model_range builder_pc_range(const struct builder *builder, const struct die *die)
{
    const struct die_attribute *low = die_attribute(die, DW_AT_low_pc);
    const struct die_attribute *high = die_attribute(die, DW_AT_high_pc);
    if (!low || !high)
        return (struct model_range){0};
    uint64_t end = high->class == DIE_ADDRESS ? high->value : low->value + high->value;
    return (struct model_range){builder_offset(builder, low->value), builder_offset(builder, end)};
}

struct model_range range_intersection(struct model_range left, struct model_range right)
{
    return (struct model_range){left.begin > right.begin ? left.begin : right.begin,
                                left.end < right.end ? left.end : right.end};
}
