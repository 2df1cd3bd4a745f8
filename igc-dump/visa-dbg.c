/* A `.dbg` is packed and little-endian: a magic number, then one object for the kernel and one for
 * each stack-call function. An object maps vISA instructions to code offsets and vISA variables to
 * storage, and describes its subroutines, frame and saved registers. Every list has its count
 * before it. There is no version field: the layout is the one that ends with the file. */
#include "igc-dump/visa-dbg.h"

#include <stdlib.h>

#include "base/cursor.h"

struct parser {
    struct cursor cursor;
    struct arena *arena;
    enum dbg_layout layout;
    bool keeps_variables;
    const char *fault; /* null if the cursor failed by reaching the end */
};

static void refuse(struct parser *parser, size_t field_size, const char *fault)
{
    if (parser->cursor.failed)
        return;
    parser->cursor.offset -= field_size;
    parser->cursor.failed = true;
    parser->fault = fault;
}

/* Of a list whose items each have at least `stored_size` bytes in the file; 0 on failure. */
static inline size_t read_count(struct parser *parser, size_t count_size, size_t stored_size)
{
    size_t count = cursor_uint(&parser->cursor, count_size);
    if (count && count > cursor_remaining(&parser->cursor) / stored_size)
        refuse(parser, count_size, "a list is longer than the rest of the file");
    return parser->cursor.failed ? 0 : count;
}

/* Reads a count and makes room for that many items. */
static inline void *read_list(struct parser *parser, size_t count_size, size_t stored_size,
                              size_t item_size, size_t *count)
{
    size_t wanted = read_count(parser, count_size, stored_size);
    void *items = NULL;
    if (wanted && !(items = arena_alloc(parser->arena, wanted, item_size)))
        refuse(parser, count_size, "out of memory");
    *count = items ? wanted : 0;
    return items;
}

#define READ_LIST(parser, count_size, stored_size, items, count)                                   \
    ((items) = read_list(parser, count_size, stored_size, sizeof *(items), &(count)))

static const char *read_name(struct parser *parser)
{
    size_t length = cursor_u16(&parser->cursor);
    const uint8_t *bytes = cursor_bytes(&parser->cursor, length);
    const char *name = bytes ? arena_strndup(parser->arena, (const char *)bytes, length) : NULL;
    if (!name)
        refuse(parser, 0, "out of memory");
    return name;
}

static uint8_t read_choice(struct parser *parser, uint8_t highest)
{
    uint8_t value = cursor_u8(&parser->cursor);
    if (value > highest)
        refuse(parser, 1, "a kind or flag is out of range");
    return value > highest ? 0 : value;
}

static struct dbg_place read_place(struct parser *parser, enum dbg_kind kind)
{
    uint32_t bits = cursor_u32(&parser->cursor);
    if (kind != DBG_MEMORY)
        return (struct dbg_place){.kind = kind, .reg = bits & 0xffff, .subregister = bits >> 16};
    /* The offset is a signed field of 31 bits. */
    int32_t offset = (int32_t)(bits & 0x3fffffff) - (int32_t)(bits & 0x40000000);
    return (struct dbg_place){.kind = kind, .is_absolute = bits >> 31, .offset = offset};
}

static size_t interval_size(size_t bound_size)
{
    return 2 * bound_size + 6;
}

static inline void read_intervals(struct parser *parser, size_t bound_size,
                                  struct dbg_intervals *list)
{
    READ_LIST(parser, 2, interval_size(bound_size), list->items, list->count);
    FOR_EACH (interval, list) {
        interval->begin = cursor_uint(&parser->cursor, bound_size);
        interval->end = cursor_uint(&parser->cursor, bound_size);
        interval->virtual_kind = read_choice(parser, DBG_GRF);
        interval->place = read_place(parser, read_choice(parser, DBG_MEMORY));
    }
}

static void read_map(struct parser *parser, struct dbg_map *map)
{
    READ_LIST(parser, 4, 8, map->items, map->count);
    for (size_t i = 0; i < map->count; i++) {
        map->items[i].visa = cursor_u32(&parser->cursor);
        map->items[i].offset = cursor_u32(&parser->cursor);
    }
}

static void read_variables(struct parser *parser, struct dbg_object *object)
{
    READ_LIST(parser, 4, 4, object->variables, object->variable_count);
    for (size_t i = 0; i < object->variable_count; i++) {
        object->variables[i].name = read_name(parser);
        read_intervals(parser, 2, &object->variables[i].intervals);
    }
}

/* They are most of the file. */
static void skip_variables(struct parser *parser)
{
    for (size_t count = read_count(parser, 4, 4); count; count--) {
        cursor_bytes(&parser->cursor, cursor_u16(&parser->cursor));
        cursor_bytes(&parser->cursor, read_count(parser, 2, interval_size(2)) * interval_size(2));
    }
}

static void read_subroutines(struct parser *parser, struct dbg_object *object)
{
    READ_LIST(parser, 2, 12, object->subroutines, object->subroutine_count);
    for (size_t i = 0; i < object->subroutine_count; i++) {
        struct dbg_subroutine *subroutine = &object->subroutines[i];
        subroutine->name = read_name(parser);
        subroutine->first_index = cursor_u32(&parser->cursor);
        subroutine->last_index = cursor_u32(&parser->cursor);
        read_intervals(parser, 2, &subroutine->return_address);
    }
}

static void read_frame_register(struct parser *parser, struct dbg_frame_register *frame_register)
{
    frame_register->is_present = read_choice(parser, 1);
    if (frame_register->is_present)
        read_intervals(parser, 4, &frame_register->intervals);
}

static void read_saves(struct parser *parser, size_t count_size, struct dbg_saves *saves)
{
    READ_LIST(parser, count_size, 6, saves->items, saves->count);
    FOR_EACH (save, saves) {
        save->offset = cursor_u32(&parser->cursor);
        READ_LIST(parser, 2, 9, save->items, save->count);
        for (size_t j = 0; j < save->count; j++) {
            save->items[j].register_offset = cursor_u16(&parser->cursor);
            save->items[j].size = cursor_u16(&parser->cursor);
            save->items[j].place =
                read_place(parser, read_choice(parser, 1) ? DBG_GRF : DBG_MEMORY);
        }
    }
}

static void read_object(struct parser *parser, struct dbg_object *object)
{
    object->name = read_name(parser);
    object->start = cursor_u32(&parser->cursor);
    read_map(parser, &object->byte_map);
    read_map(parser, &object->index_map);
    if (parser->keeps_variables)
        read_variables(parser, object);
    else
        skip_variables(parser);
    read_subroutines(parser, object);
    object->frame_size = cursor_u16(&parser->cursor);
    read_frame_register(parser, &object->frame_pointer);
    read_frame_register(parser, &object->caller_frame_pointer);
    read_frame_register(parser, &object->return_address);
    object->mask_frame_offset = DBG_NO_SAVED_MASK;
    if (parser->layout == DBG_LAYOUT_C) {
        object->mask_frame_offset = cursor_u16(&parser->cursor);
        object->mask_code_offset = cursor_u16(&parser->cursor);
    }
    read_saves(parser, 2, &object->callee_saves);
    read_saves(parser, parser->layout == DBG_LAYOUT_A ? 2 : 4, &object->caller_saves);
}

static void read_file(struct parser *parser, struct dbg_file *file)
{
    if (cursor_u32(&parser->cursor) != DBG_MAGIC)
        refuse(parser, 4, "this is not a vISA .dbg file");
    READ_LIST(parser, 2, 29, file->objects, file->object_count);
    if (file->object_count == 0)
        refuse(parser, 2, "there is no kernel");
    for (size_t i = 0; i < file->object_count; i++)
        read_object(parser, &file->objects[i]);
    if (cursor_remaining(&parser->cursor))
        refuse(parser, 0, "bytes are left over after the last object");
}

static struct dbg_file *parse(const void *bytes, size_t size, bool keeps_variables,
                              struct error *error)
{
    /* If no layout fits, the error of the one that parsed furthest is reported. */
    struct parser furthest = {0};
    for (enum dbg_layout layout = DBG_LAYOUT_A; layout <= DBG_LAYOUT_C; layout++) {
        struct dbg_file *file = calloc(1, sizeof *file);
        if (!file) {
            error_no_memory(error);
            return NULL;
        }
        file->layout = layout;
        struct parser parser = {cursor_make(bytes, size), &file->arena, layout, keeps_variables,
                                NULL};
        read_file(&parser, file);
        if (!parser.cursor.failed)
            return file;
        if (parser.cursor.offset >= furthest.cursor.offset)
            furthest = parser;
        dbg_destroy(file);
    }
    error_format(error, "offset %#zx: %s", furthest.cursor.offset,
                 furthest.fault ? furthest.fault : "the file ends in the middle of a record");
    return NULL;
}

struct dbg_file *dbg_parse(const void *bytes, size_t size, struct error *error)
{
    return parse(bytes, size, true, error);
}

struct dbg_file *dbg_parse_without_variables(const void *bytes, size_t size, struct error *error)
{
    return parse(bytes, size, false, error);
}

void dbg_destroy(struct dbg_file *file)
{
    if (file)
        arena_deinit(&file->arena);
    free(file);
}

uint32_t dbg_payload_prologue_size(const struct dbg_object *object)
{
    const struct dbg_pair *pairs = object->index_map.items;
    size_t first = 0;
    uint32_t last_index = 0;
    for (size_t i = 0; i + 1 < object->index_map.count; i++) {
        if (pairs[i].visa < pairs[first].visa)
            first = i;
        if (pairs[i].visa > last_index)
            last_index = pairs[i].visa;
    }
    for (size_t i = first; i > 0; i--)
        if (pairs[i - 1].visa == last_index)
            return pairs[i].offset;
    return 0;
}
