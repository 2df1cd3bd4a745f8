/* The description is JSON, cut into OpStrings that each begin with PREFIX:
 *
 *   version      1
 *   begin, size  the memory that has the homes
 *   frames       name, file, line, lines; call, the index of a place or -1; variables; constants
 *   places       mark, line, event, later (its statement's other lines); frame, an index; homes
 *
 * A variable has name, line, parameter and homes, each of those a type, a guard and an address. A
 * constant has name, dtype and bits. A frame's call comes before its own places. */
#include "dwarf/marked/description.h"

#include "base/text.h"
#include "dwarf/marked/marked.h"
#include "igc-dump/spirv.h"

#define PREFIX "igcdbg marks:"

enum {
    VERSION = 1,
    CALL_DEPTH_LIMIT = 64,
    STATEMENT_LINE_LIMIT = 10000,
};

const char *marked_find_description(const struct buffer *module, struct arena *arena)
{
    SCOPED(buffer) text = {0};
    for (const uint32_t *at = NULL; (at = spirv_next(module, at)) && opcode(at) != SpvOpFunction;)
        if (opcode(at) == SpvOpString && text_starts_with(spirv_string(at, 2), PREFIX))
            buffer_puts(&text, spirv_string(at, 2) + strlen(PREFIX));
    arena->failed |= text.failed;
    return text.size ? arena_strdup(arena, buffer_text(&text)) : NULL;
}

static const struct piece *piece_at(struct builder *builder, struct place place)
{
    const struct piece piece = {.lower = arena_copy(builder->arena, &place, sizeof place)};
    return piece.lower ? arena_copy(builder->arena, &piece, sizeof piece) : NULL;
}

/* It holds throughout the code. */
static void locate(struct builder *builder, struct model_variable *variable, struct place place,
                   const struct piece *guard)
{
    const struct model_location location = {{0, builder->model->code_size},
                                            piece_at(builder, place),
                                            1,
                                            EVIDENCE_SPIRV,
                                            .guard = guard};
    variable->locations = arena_copy(builder->arena, &location, sizeof location);
    variable->location_count = 1;
}

static bool read_home(struct builder *builder, struct description *description, json_t *json,
                      struct model_variable *variable)
{
    json_t *type;
    json_int_t guard, address;
    if (json_unpack(json, "{s:o, s:I, s:I}", "type", &type, "guard", &guard, "address", &address))
        return false;
    if (json_is_null(type)) {
        variable->reason = "igcdbg cannot store a value of its kind";
        return true;
    }
    locate(builder, variable, (struct place){PLACE_GLOBAL, .offset = address},
           piece_at(builder, (struct place){PLACE_GLOBAL, .size = 1, .offset = guard}));
    return (variable->type = marked_type(builder, description, type));
}

static bool read_variable(struct builder *builder, struct description *description, json_t *json,
                          struct marked_frame *frame)
{
    const char *name;
    int line, is_parameter;
    json_t *homes;
    if (json_unpack(json, "{s:s, s:i, s:b, s:o}", "name", &name, "line", &line, "parameter",
                    &is_parameter, "homes", &homes) ||
        !(name = builder_text(builder, name)))
        return false;
    size_t count = json_array_size(homes);
    struct model_variable *variables = arena_alloc(builder->arena, count + 1, sizeof *variables);
    for (size_t i = 0; variables && i < count; i++) {
        variables[i] = (struct model_variable){name,
                                               .file = frame->file,
                                               .line = line,
                                               .is_parameter = is_parameter && count == 1,
                                               .alternatives = variables,
                                               .alternative_count = count};
        if (!read_home(builder, description, json_array_get(homes, i), &variables[i]))
            return false;
    }
    return variables && count && ARRAY_APPEND(&builder->scratch, &frame->names, {variables, count});
}

static bool read_constant(struct builder *builder, struct description *description, json_t *json,
                          struct marked_frame *frame)
{
    const struct model_type *type = marked_type(builder, description, json);
    const char *name;
    json_int_t bits;
    if (!type || type->size > sizeof bits ||
        json_unpack(json, "{s:s, s:I}", "name", &name, "bits", &bits))
        return false;
    struct place place = {PLACE_CONSTANT, .size = type->size,
                          .bytes = arena_copy(builder->arena, &bits, sizeof bits)};
    struct model_variable constant = {builder_text(builder, name), type, .next = frame->constants,
                                      .role = MODEL_ROLE_CONSTANT};
    locate(builder, &constant, place, NULL);
    return (frame->constants = arena_copy(builder->arena, &constant, sizeof constant));
}

static bool read_frame(struct builder *builder, struct description *description, json_t *json,
                       struct marked_frame *frame)
{
    const char *name, *file;
    int line, call;
    json_t *variables, *constants;
    if (json_unpack(json, "{s:s, s:s, s:i, s:i, s:o, s:o}", "name", &name, "file", &file, "line",
                    &line, "call", &call, "variables", &variables, "constants", &constants))
        return false;
    bool is_kernel = frame == description->frames;
    if (!is_kernel &&
        ((size_t)call >= description->place_count || description->places[call].frame >= frame))
        return false;
    *frame = (struct marked_frame){builder_text(builder, name), builder_file(builder, file), line,
                                   .call = is_kernel ? NULL : &description->places[call]};
    frame->depth = is_kernel ? 0 : frame->call->frame->depth + 1;
    const json_t *lines = json_object_get(json, "lines");
    for (size_t i = 0; i < json_array_size(lines); i++)
        ARRAY_APPEND(builder->arena, &frame->lines, json_integer_value(json_array_get(lines, i)));
    for (size_t i = 0; i < json_array_size(variables); i++)
        if (!read_variable(builder, description, json_array_get(variables, i), frame))
            return false;
    for (size_t i = 0; i < json_array_size(constants); i++)
        if (!read_constant(builder, description, json_array_get(constants, i), frame))
            return false;
    return frame->name && frame->file && frame->depth < CALL_DEPTH_LIMIT;
}

static bool read_place(const struct description *description, json_t *json,
                       struct marked_place *place)
{
    int mark, frame, line, is_event, later = 0;
    json_t *homes;
    if (json_unpack(json, "{s:i, s:i, s:i, s:b, s?i, s:o}", "mark", &mark, "frame", &frame, "line",
                    &line, "event", &is_event, "later", &later, "homes", &homes) ||
        (size_t)frame >= description->frame_count || (unsigned)later > STATEMENT_LINE_LIMIT)
        return false;
    *place = (struct marked_place){mark, &description->frames[frame], line, is_event, later, homes};
    return true;
}

bool description_read(struct builder *builder, const char *text, struct description *description)
{
    int version;
    json_int_t begin, size;
    json_t *frames, *places;
    *description = (struct description){.root = json_loads(text, 0, NULL)};
    if (json_unpack(description->root, "{s:i, s:I, s:I, s:o, s:o}", "version", &version, "begin",
                    &begin, "size", &size, "frames", &frames, "places", &places) ||
        version != VERSION || size <= 0)
        return false;
    description->begin = begin;
    description->size = size;
    description->frame_count = json_array_size(frames);
    description->place_count = json_array_size(places);
    description->frames =
        arena_alloc(&builder->scratch, description->frame_count + 1, sizeof *description->frames);
    description->places =
        arena_alloc(&builder->scratch, description->place_count + 1, sizeof *description->places);
    if (!description->frames || !description->places)
        return false;
    for (size_t i = 0; i < description->place_count; i++)
        if (!read_place(description, json_array_get(places, i), &description->places[i]))
            return false;
    for (size_t i = 0; i < description->frame_count; i++)
        if (!read_frame(builder, description, json_array_get(frames, i), &description->frames[i]))
            return false;
    for (size_t i = description->place_count; i-- > 0;) {
        const struct marked_place *place = &description->places[i];
        description->frames[place->frame - description->frames].entry = place;
    }
    return true;
}

void description_deinit(struct description *description)
{
    json_decref(description->root);
}
