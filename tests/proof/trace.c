/* Plays a capture on the emulated GPU, and writes what the debugger would show: for each work item,
 * whenever it comes to another line, one line of JSON with its frames and their variables. Beside
 * igcdbg's values stand those of IGC's own DWARF. The first line of each launch lists the scopes,
 * and the last may tell of a fault.
 *
 *     trace CAPTURE EMPTY-FOLDER DEVICE-LIBRARY ITEMS OUTPUT [claims] [every-instruction]
 *
 * ITEMS has a bit for each first index to be traced. IGC's values are left out without `claims`.
 * It reads places from the emulator directly, and shares no code with the DWARF writers. */
#include <dwarf.h>
#include <jansson.h>
#include <libgen.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "dwarf/model-build.h"
#include "dwarf/model/entry-copy.h"
#include "igc-dump/dump-tree.h"
#include "runtime/capture/player.h"
#include "runtime/capture/unpack.h"
#include "runtime/server.h"

enum {
    VALUE_LIMIT = 256,
    FRAME_LIMIT = 32,
    THREAD_LIMIT = 64,
    REGISTER_BYTES = 256 * 64,
};

struct position {
    const struct model_scope *scope;
    uint32_t line;
};

struct tracer {
    const struct launch *launch;
    struct model *rebuilt, *claimed;
    FILE *output;
    uint32_t items;
    bool wants_claims;
    bool is_thorough; /* it stops at every instruction */
    struct emu_thread *thread;
    unsigned number, lane;
    uint8_t entry[THREAD_LIMIT][REGISTER_BYTES];
    struct position last[THREAD_LIMIT][EMU_MAX_LANES];
};

static bool copy_from(const uint8_t *bytes, size_t limit, uint64_t at, void *to, size_t size)
{
    return bytes && at <= limit && size <= limit - at && memcpy(to, bytes + at, size);
}

static bool read_memory(struct tracer *tracer, enum place_space space, uint64_t at, void *to,
                        size_t size)
{
    const struct emu_setup *setup = &tracer->launch->setup;
    const uint8_t *bytes = tracer->entry[tracer->number];
    size_t limit = REGISTER_BYTES;
    if (space == PLACE_GRF || space == PLACE_ACCUMULATOR) {
        bytes = emu_thread_registers(
            tracer->thread, space == PLACE_GRF ? EMU_FILE_GRF : EMU_FILE_ACCUMULATORS, &limit);
    } else if (space == PLACE_SCRATCH) {
        bytes = emu_thread_view(tracer->thread, EMU_SPACE_SCRATCH, &limit);
    } else if (space == PLACE_LOCAL || (space == PLACE_GLOBAL && at < RUNTIME_CODE_BASE)) {
        bytes = emu_thread_view(tracer->thread, EMU_SPACE_LOCAL, &limit);
        at &= ~PLACE_LOCAL_TAG;
    } else if (space == PLACE_GLOBAL &&
               at - emu_thread_private_address(tracer->thread) < setup->private_size) {
        bytes = emu_thread_view(tracer->thread, EMU_SPACE_PRIVATE, &limit);
        at -= emu_thread_private_address(tracer->thread);
    } else if (space == PLACE_GLOBAL) {
        const struct emu_region *region = emu_memory_find(setup->memory, at);
        return region && copy_from(region->bytes, region->size, at - region->address, to, size);
    }
    return copy_from(bytes, limit, at, to, size);
}

static bool read_place(struct tracer *tracer, const struct place *place, unsigned lane, void *to,
                       size_t size)
{
    if (place->space == PLACE_CONSTANT)
        return copy_from(place->bytes, place->size, 0, to, size);
    uint64_t sum =
        place->offset + place->stride * lane + (uint64_t)place->reg * tracer->rebuilt->grf_size;
    for (size_t i = 0; i < PLACE_MAX_TERMS && place->terms[i]; i++) {
        uint64_t term = 0, factor = !(i == 0 && place->factor);
        if (!read_place(tracer, place->terms[i], lane, &term, place->terms[i]->size) ||
            (!factor && !read_place(tracer, place->factor, lane, &factor, place->factor->size)))
            return false;
        sum += term * factor;
    }
    return place->space == PLACE_VALUE ? copy_from((uint8_t *)&sum, sizeof sum, 0, to, size)
                                       : read_memory(tracer, place->space, sum, to, size);
}

static json_t *decode_number(const struct model_type *type, const uint8_t *bytes)
{
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } number = {0};
    memcpy(&number, bytes, type->size);
    if (type->encoding == DW_ATE_float) {
        double real = type->size == sizeof number.narrow ? number.narrow : number.wide;
        return isfinite(real) ? json_real(real) : json_string("not finite");
    }
    unsigned unused = type->encoding == DW_ATE_signed || type->encoding == DW_ATE_signed_char
                          ? 64 - 8 * type->size
                          : 0;
    /* Jansson has no integer this large. */
    if (type->encoding == DW_ATE_unsigned && number.bits > INT64_MAX)
        return json_sprintf("%llu", (unsigned long long)number.bits);
    return json_integer((int64_t)(number.bits << unused) >> unused);
}

/* A part that is missing is null, and a pointer is {"*": what it points to}. */
static json_t *decode(struct tracer *tracer, const struct model_type *type, const uint8_t *bytes,
                      const uint8_t *known)
{
    bool is_whole = !memchr(known, 0, type->size);
    json_t *parts;
    switch (type->kind) {
    case MODEL_TYPE_BASE:
    case MODEL_TYPE_ENUM:
        return is_whole && type->size <= sizeof(uint64_t) ? decode_number(type, bytes)
                                                          : json_null();
    case MODEL_TYPE_POINTER: {
        const struct model_type *target = model_strip_type(type->target);
        uint64_t address = 0, element;
        memcpy(&address, bytes, type->size);
        if (!is_whole || !target || target->kind != MODEL_TYPE_BASE)
            return json_null();
        return json_pack("{so}", "*",
                         read_memory(tracer, PLACE_GLOBAL, address, &element, target->size)
                             ? decode_number(target, (uint8_t *)&element)
                             : json_string("unreadable"));
    }
    case MODEL_TYPE_ARRAY:
        parts = json_array();
        for (uint64_t i = 0, size = type->target->size; i < type->count; i++)
            json_array_append_new(parts,
                                  decode(tracer, type->target, bytes + i * size, known + i * size));
        return parts;
    case MODEL_TYPE_STRUCT:
    case MODEL_TYPE_UNION:
        parts = json_object();
        for (const struct model_member *member = type->members;
             member < type->members + type->member_count; member++)
            json_object_set_new(
                parts, member->name,
                decode(tracer, member->type, bytes + member->value, known + member->value));
        return parts;
    default:
        return decode(tracer, type->target, bytes, known);
    }
}

static json_t *read_location(struct tracer *tracer, const struct model_location *location,
                             const struct model_type *type)
{
    uint8_t bytes[VALUE_LIMIT] = {0}, known[VALUE_LIMIT] = {0};
    const struct model_type *own = model_strip_type(type);
    type = location->stored_type ? location->stored_type : type;
    for (size_t i = 0, done = 0; i < location->piece_count && type->size <= VALUE_LIMIT; i++) {
        const struct piece *piece = &location->pieces[i];
        size_t size = piece->size && location->piece_count > 1 ? piece->size : type->size;
        bool is_upper = piece->upper && tracer->lane >= PLACE_HALF_LANES;
        if (piece->lower &&
            !read_place(tracer, is_upper ? piece->upper : piece->lower,
                        tracer->lane - (is_upper ? PLACE_HALF_LANES : 0), bytes + done, size))
            return json_string("unreadable");
        memset(known + done, piece->lower != NULL, size);
        done += size;
    }
    json_t *value = type->size <= VALUE_LIMIT ? decode(tracer, type, bytes, known) : json_null();
    if (!location->stored_type || own->encoding != DW_ATE_unsigned || !json_is_integer(value))
        return value;
    /* A negative number wraps around in an unsigned variable. */
    int64_t number = json_integer_value(value);
    json_decref(value);
    return decode_number(own, (uint8_t *)&number);
}

/* A block's variable hides one of the same name further out. */
static void add_values(struct tracer *tracer, json_t *values, const struct model_scope *scope,
                       uint32_t offset)
{
    for (const struct model_variable *variable = scope->variables; variable;
         variable = variable->next) {
        json_object_del(values, variable->name);
        const struct model_location *location = model_location_at(variable, offset);
        if (location && variable->role != MODEL_ROLE_GLOBAL &&
            !model_is_unassigned_at(variable, offset))
            json_object_set_new(values, variable->name,
                                read_location(tracer, location, variable->type));
    }
    for (const struct model_scope *child = scope->children; child; child = child->next)
        if (child->kind == MODEL_SCOPE_BLOCK && model_scope_holds(child, offset))
            add_values(tracer, values, child, offset);
}

static json_t *read_frames(struct tracer *tracer, const struct model *model, uint32_t offset)
{
    struct model_frame frames[FRAME_LIMIT];
    json_t *list = json_array();
    size_t count = model ? model_frames_at(model, offset, frames, FRAME_LIMIT) : 0;
    for (size_t i = 0; i < count; i++) {
        json_t *values = json_object();
        add_values(tracer, values, frames[i].scope, offset);
        json_array_append_new(list, json_pack("[sio]", frames[i].function, frames[i].line, values));
    }
    return list;
}

static void write_record(struct tracer *tracer, json_t *record)
{
    json_dumpf(record, tracer->output, JSON_COMPACT);
    fputc('\n', tracer->output);
    json_decref(record);
}

static void observe(struct tracer *tracer, uint64_t group)
{
    uint32_t offset = emu_thread_ip(tracer->thread);
    struct model_frame frame;
    if (!model_frames_at(tracer->rebuilt, offset, &frame, 1) || !frame.line ||
        model_line_at(tracer->rebuilt, offset)->is_not_stmt ||
        offset < model_function_at(tracer->rebuilt, offset)->prologue_end)
        return;
    for (uint32_t lanes = emu_thread_active_lanes(tracer->thread); lanes; lanes &= lanes - 1) {
        struct position *last = &tracer->last[tracer->number][tracer->lane = __builtin_ctz(lanes)];
        struct work_item item;
        bool is_first = last->scope != frame.scope || last->line != frame.line;
        if (!(is_first || tracer->is_thorough) ||
            !launch_work_item(tracer->launch, group, tracer->number, tracer->lane, &item) ||
            item.global_id[0] >= 32 || !(tracer->items >> item.global_id[0] & 1))
            continue;
        *last = (struct position){frame.scope, frame.line};
        write_record(tracer, json_pack("{s[II] si so so}", "item", (json_int_t)item.global_id[0],
                                       (json_int_t)item.global_id[1], "offset", offset, "rebuilt",
                                       read_frames(tracer, tracer->rebuilt, offset), "claimed",
                                       read_frames(tracer, tracer->claimed, offset)));
    }
}

static bool run_group(struct tracer *tracer, struct emu_group *group, uint64_t index,
                      struct error *error)
{
    launch_start_group(tracer->launch, group, index);
    memset(tracer->last, 0, sizeof tracer->last);
    unsigned count = emu_group_thread_count(group), running = count;
    if (count > THREAD_LIMIT)
        return error_set(error, "the work-group is too large to trace");
    for (unsigned i = 0; i < count; i++) {
        size_t size;
        const uint8_t *registers =
            emu_thread_registers(emu_group_thread(group, i), EMU_FILE_GRF, &size);
        memcpy(tracer->entry[i], registers, size);
        uint32_t offset = emu_thread_private_address(emu_group_thread(group, i)) -
                          tracer->launch->setup.private_address;
        memcpy(tracer->entry[i] + ENTRY_COPY_PRIVATE_OFFSET, &offset, sizeof offset);
    }
    for (unsigned i = 0; running; i = (i + 1) % count) {
        tracer->thread = emu_group_thread(group, tracer->number = i);
        while (emu_thread_state(tracer->thread) == EMU_THREAD_READY) {
            struct emu_fault fault;
            observe(tracer, index);
            enum emu_stop stop =
                emu_thread_run(tracer->thread, &(struct emu_control){.budget = 1}, &fault);
            if (stop == EMU_STOP_FAULT)
                return error_set(error, "%s at offset %#x", fault.cause, fault.offset);
            running -= emu_thread_state(tracer->thread) == EMU_THREAD_DONE;
        }
    }
    return true;
}

/* [function, variable, whether it has a location] for each variable; null for a scope with code. */
static void list_scope(json_t *list, const struct model_scope *scope, const char *function)
{
    function = scope->name ? scope->name : function;
    json_array_append_new(list, json_pack("[snb]", function, scope->range_count != 0));
    for (const struct model_variable *variable = scope->variables; variable;
         variable = variable->next)
        json_array_append_new(
            list, json_pack("[ssb]", function, variable->name, variable->location_count != 0));
    for (const struct model_scope *child = scope->children; child; child = child->next)
        list_scope(list, child, function);
}

static json_t *list_model(const struct model *model)
{
    json_t *list = json_array();
    for (size_t i = 0; model && i < model->function_count; i++)
        list_scope(list, model->functions[i], "");
    return list;
}

static bool load_models(struct tracer *tracer, struct error *error)
{
    const struct loaded_kernel *kernel = tracer->launch->kernel;
    struct dump_tree *tree = dump_tree_scan(
        &(struct dump_search){.path = kernel->dump_folder, .wants_all = true}, error);
    const struct dump_variant *variant = NULL;
    bool ok =
        tree &&
        dump_tree_find(tree, kernel->name, kernel->code, kernel->code_size, &variant, error) &&
        (variant || error_set(error, "%s has no dump", kernel->name)) &&
        (tracer->rebuilt = model_load_variant(variant, error)) &&
        (!tracer->wants_claims || (tracer->claimed = model_load_claims(variant, error)));
    dump_tree_destroy(tree);
    return ok;
}

static bool trace_launch(struct tracer *tracer, struct error *error)
{
    tracer->rebuilt = tracer->claimed = NULL;
    struct emu_group *group =
        load_models(tracer, error) ? emu_group_create(&tracer->launch->setup, error) : NULL;
    bool ok = group;
    if (ok)
        write_record(tracer, json_pack("{ss so so}", "kernel", tracer->launch->kernel->name,
                                       "rebuilt", list_model(tracer->rebuilt), "claimed",
                                       list_model(tracer->claimed)));
    for (uint64_t i = 0; ok && i < tracer->launch->group_total; i++) {
        if (run_group(tracer, group, i, error))
            continue;
        write_record(tracer, json_pack("{ss}", "fault", error->message));
        break;
    }
    emu_group_destroy(group);
    model_destroy(tracer->rebuilt);
    model_destroy(tracer->claimed);
    return ok;
}

static bool serve(struct tracer *tracer, struct server *server, struct error *error)
{
    struct server_event event = {0};
    while (event.kind != SERVER_PROGRAM_ENDED) {
        if (!server_wait(server, -1, &event, error))
            return false;
        tracer->launch = event.launch;
        if (event.kind != SERVER_LAUNCH)
            continue;
        if (!trace_launch(tracer, error))
            return false;
        server_finish_launch(server, NULL);
    }
    return event.wait_status == 0 || error_set(error, "the capture was not played to its end");
}

static bool trace_capture(int argc, char **argv, struct error *error)
{
    static struct tracer tracer;
    if (argc < 6)
        return error_set(error, "too few arguments");
    if (!(tracer.output = fopen(argv[5], "we")))
        return error_errno(error, "%s", argv[5]);
    tracer.items = strtoul(argv[4], NULL, 0);
    for (int i = 6; i < argc; i++) {
        tracer.wants_claims |= strcmp(argv[i], "claims") == 0;
        tracer.is_thorough |= strcmp(argv[i], "every-instruction") == 0;
    }
    struct arena arena = {0};
    struct unpacked unpacked;
    struct server *server = NULL;
    if (capture_unpack(argv[1], argv[2], &arena, &unpacked, error))
        server = server_start(
            &(struct server_options){.device = unpacked.device, .device_library = argv[3]},
            (char *[]){(char *)unpacked.program, NULL}, error);
    bool ok = server && serve(&tracer, server, error);
    server_destroy(server);
    arena_deinit(&arena);
    return (fclose(tracer.output) == 0 || error_errno(error, "%s", argv[5])) && ok;
}

int main(int argc, char **argv)
{
    struct error error;
    bool differs;
    bool ok = strcmp(file_base_name(argv[0]), CAPTURE_PLAYER) == 0
                  ? capture_play(dirname(argv[0]), &differs, &error)
                  : trace_capture(argc, argv, &error);
    if (!ok)
        fprintf(stderr, "trace: %s\n", error.message);
    return !ok;
}
