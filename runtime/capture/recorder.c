#include "config.h"

#include "runtime/capture/recorder.h"

#include <inttypes.h>
#include <jansson.h>
#include <sha2.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/quote.h"
#include "igc-dump/symbol-name.h"
#include "runtime/capture/format.h"
#include "runtime/capture/images.h"
#include "runtime/capture/writer.h"
#include "runtime/checks/kernel-facts.h"
#include "runtime/module.h"
#include "runtime/protocol/protocol.h"

#define JSON_STYLE JSON_INDENT(1)
/* What each launch may grow by when it is indented inside the manifest, and what the rest takes. */
#define MANIFEST_MARGIN 2

struct stored_kernel {
    uint64_t id, module_id;
    size_t module_number;
    /* Of texts and nulls. */
    json_t *argument_names;
};

struct recorder {
    struct recorder_options options;
    struct capture_writer *writer;
    json_t *modules, *launches;
    /* Its keys are the names of the kernels that were launched. */
    json_t *seen;
    ARRAY(struct stored_kernel) kernels;
    const char *device;
    uint64_t window, match_count, manifest_size;
    /* Nothing more is stored after a failure. */
    bool has_failed;
    struct error failure;

    /* The launch that is running, its record, and the allocations in that record's `memory`. */
    const struct launch *launch;
    json_t *record;
    ARRAY(struct emu_region) allocations;
    struct emu_region recent;
};

struct recorder *recorder_create(const struct recorder_options *options, struct error *error)
{
    struct recorder *recorder = calloc(1, sizeof *recorder);
    if (!recorder) {
        error_no_memory(error);
        return NULL;
    }
    recorder->options = *options;
    recorder->modules = json_array();
    recorder->launches = json_array();
    recorder->seen = json_object();
    recorder->writer = capture_writer_create(options->path, error);
    if (recorder->writer)
        return recorder;
    recorder_destroy(recorder);
    return NULL;
}

void recorder_destroy(struct recorder *recorder)
{
    if (!recorder)
        return;
    capture_writer_destroy(recorder->writer);
    json_decref(recorder->modules);
    json_decref(recorder->launches);
    json_decref(recorder->seen);
    json_decref(recorder->record);
    FOR_EACH (stored, &recorder->kernels)
        json_decref(stored->argument_names);
    free(recorder->kernels.items);
    free(recorder->allocations.items);
    free(recorder);
}

/* Returns `ok`. If that is false, the caller has put the reason in the recorder's `failure`. */
static bool check(struct recorder *recorder, bool ok)
{
    recorder->has_failed |= !ok;
    return ok;
}

static bool check_memory(struct recorder *recorder, bool ok)
{
    return check(recorder, ok || error_no_memory(&recorder->failure));
}

static void append(struct recorder *recorder, json_t *list, json_t *item)
{
    check_memory(recorder, json_array_append_new(list, item) == 0);
}

static void add_file(struct recorder *recorder, const char *name, const void *bytes, size_t size)
{
    if (!recorder->has_failed && check_memory(recorder, name))
        check(recorder,
              capture_writer_add(recorder->writer, name, bytes, size, &recorder->failure));
}

/* JSON's numbers cannot hold every address. */
static json_t *json_address(uint64_t address)
{
    return json_sprintf("0x%" PRIx64, address);
}

/* ---- Code, dumps and sources ---- */

/* A file that is gone, or whose name a reader would refuse, is left out. */
static void copy_file(struct recorder *recorder, const char *name, const char *path)
{
    SCOPED(buffer) contents = {0};
    struct error ignored;
    if (check_memory(recorder, name) && !capture_name_problem(name) &&
        file_read(path, &contents, &ignored))
        add_file(recorder, name, buffer_text(&contents), contents.size);
}

static void store_module(struct recorder *recorder, const struct loaded_kernel *kernel,
                         struct arena *arena)
{
    const struct module *module = kernel->module;
    json_t *variables = json_array();
    FOR_EACH (address, &module->allocations)
        append(recorder, variables, json_address(*address));
    append(recorder, recorder->modules, json_pack("{so}", "variables", variables));
    size_t number = json_array_size(recorder->modules);
    add_file(recorder, arena_printf(arena, CAPTURE_MODULES "/%zu/" CAPTURE_BINARY, number),
             module->bytes, module->size);
    struct file_paths dumps = file_list(kernel->dump_folder, "*", arena);
    check_memory(recorder, !arena->failed);
    FOR_EACH (path, &dumps)
        copy_file(recorder,
                  arena_printf(arena, CAPTURE_MODULES "/%zu/" CAPTURE_DUMPS "/%s", number,
                               file_base_name(*path)),
                  *path);
}

static void store_sources(struct recorder *recorder, const struct model *model, struct arena *arena)
{
    for (size_t i = 0; model && i < model->file_count; i++) {
        const char *path = model->files[i]->path;
        if (path[0] == '/')
            copy_file(recorder, capture_source_name(arena, path), path);
    }
}

static const struct stored_kernel *store_kernel(struct recorder *recorder,
                                                const struct loaded_kernel *kernel)
{
    struct stored_kernel stored = {kernel->id, kernel->module->id, .module_number = 0};
    FOR_EACH (known, &recorder->kernels) {
        if (known->id == stored.id)
            return known;
        if (known->module_id == stored.module_id)
            stored.module_number = known->module_number;
    }
    struct kernel_facts *facts = kernel_facts_load(kernel);
    struct stored_kernel *slot = facts ? ARRAY_PUSH(NULL, &recorder->kernels) : NULL;
    if (check_memory(recorder, slot)) {
        if (stored.module_number == 0) {
            store_module(recorder, kernel, &facts->arena);
            stored.module_number = json_array_size(recorder->modules);
        }
        store_sources(recorder, facts->model, &facts->arena);
        stored.argument_names = json_array();
        for (size_t i = 0; i < kernel->info->arguments.count; i++) {
            json_t *name = json_string(facts->argument_names[i]);
            append(recorder, stored.argument_names, name ? name : json_null());
        }
        *slot = stored;
    }
    kernel_facts_destroy(facts);
    return slot;
}

/* ---- Memory ---- */

/* A file of memory is named by its hash, so what has not changed is stored once. */
static json_t *store_bytes(struct recorder *recorder, const struct emu_region *region)
{
    char name[sizeof CAPTURE_MEMORY + SHA256_DIGEST_STRING_LENGTH] = CAPTURE_MEMORY "/";
    if (!recorder->has_failed)
        SHA256Data(region->bytes, region->size, name + sizeof CAPTURE_MEMORY);
    add_file(recorder, name, region->bytes, region->size);
    return json_string(name);
}

/* Stores the allocation that holds the address, if there is one and it is new to this launch. */
static bool note_address(struct recorder *recorder, uint64_t address)
{
    const struct heap *heap = recorder->launch->heap;
    const struct emu_region *pages = emu_memory_find(heap->pages, address);
    /* A launch may run on copies of the heap's allocations. */
    const struct emu_memory *memory =
        recorder->launch->memory == heap->pages ? heap->memory : recorder->launch->memory;
    const struct emu_region *region = pages ? emu_memory_find(memory, pages->address) : NULL;
    if (!region)
        return false;
    recorder->recent = *pages;
    uint64_t total = region->size;
    FOR_EACH (known, &recorder->allocations) {
        if (known->address == region->address)
            return true;
        total += known->size;
    }
    if (!check_memory(recorder, ARRAY_APPEND(NULL, &recorder->allocations, *region)))
        return true;
    check(recorder, total <= CAPTURE_SIZE_LIMIT ||
                        error_set(&recorder->failure, "it uses over %" PRIu64 " GiB of memory",
                                  CAPTURE_SIZE_LIMIT >> 30));
    append(recorder, json_object_get(recorder->record, "memory"),
           json_pack("{so sI so}", "address", json_address(region->address), "size",
                     (json_int_t)region->size, "before", store_bytes(recorder, region)));
    return true;
}

/* A pointer to freed memory is kept as such, so that a replay reports the same. */
static void note_pointer(struct recorder *recorder, uint64_t address)
{
    const struct range *freed =
        note_address(recorder, address) ? NULL : heap_find_freed(recorder->launch->heap, address);
    if (freed)
        append(recorder, json_object_get(recorder->record, "freed"),
               json_pack("{so sI}", "address", json_address(freed->address), "size",
                         (json_int_t)freed->size));
}

void recorder_watch(void *context, const struct emu_batch *batch)
{
    struct recorder *recorder = context;
    if (batch->access.space == EMU_SPACE_LOCAL || batch->access.space == EMU_SPACE_SCRATCH)
        return;
    for (uint32_t left = batch->channels; left; left &= left - 1) {
        uint64_t address = batch->addresses[__builtin_ctz(left)];
        if (address >= RUNTIME_HEAP_BASE &&
            address - recorder->recent.address >= recorder->recent.size)
            note_address(recorder, address);
    }
}

/* ---- Launches ---- */

static json_t *store_argument(struct recorder *recorder, size_t index, json_t *name)
{
    const struct launch_argument *argument = &recorder->launch->arguments[index];
    enum zeinfo_argument_kind kind = recorder->launch->kernel->info->arguments.items[index].kind;
    name = json_is_string(name) ? name : NULL;
    if (kind == ZEINFO_ARGUMENT_LOCAL)
        return json_pack("{sO* sI}", "name", name, "size", (json_int_t)argument->size);
    if (argument->sampler)
        return json_pack("{sO* so}", "name", name, "sampler",
                         capture_sampler_record(argument->sampler));
    if (argument->image) {
        note_pointer(recorder, argument->address);
        return json_pack("{sO* so so}", "name", name, "address", json_address(argument->address),
                         "image", capture_image_record(argument->image));
    }
    if (kind != ZEINFO_ARGUMENT_VALUE) {
        note_pointer(recorder, argument->address);
        return json_pack("{sO* so sI so* so* so*}", "name", name, "address",
                         json_address(argument->address), "size", (json_int_t)argument->size,
                         "lead", argument->lead ? json_integer((json_int_t)argument->lead) : NULL,
                         "read_only", argument->flags & PROTOCOL_READ_ONLY ? json_true() : NULL,
                         "sub_buffer", argument->flags & PROTOCOL_SUB_BUFFER ? json_true() : NULL);
    }
    json_t *bytes = json_array();
    for (size_t i = 0; i < argument->size; i++)
        append(recorder, bytes, json_integer(argument->value[i]));
    /* A struct may hold pointers. */
    struct cursor words = cursor_make(argument->value, argument->size);
    while (cursor_remaining(&words) >= sizeof(uint64_t))
        note_pointer(recorder, cursor_u64(&words));
    return json_pack("{sO* so}", "name", name, "bytes", bytes);
}

static json_t *json_tensor(struct recorder *recorder, const struct argument_description *tensor)
{
    json_t *shape = json_array(), *strides = json_array();
    FOR_EACH (axis, &tensor->axes) {
        append(recorder, shape, json_integer((json_int_t)axis->size));
        append(recorder, strides, json_integer(axis->stride));
    }
    return json_pack("{sI so so sI sI}", "item_size", (json_int_t)tensor->item_size, "shape", shape,
                     "strides", strides, "storage_size", (json_int_t)tensor->storage_size,
                     "storage_offset", (json_int_t)tensor->storage_offset);
}

static json_t *with_description(struct recorder *recorder, json_t *argument, size_t index)
{
    const struct argument_description *own = &recorder->launch->arguments[index].description;
    SCOPED(arena) arena = {0};
    if (!argument || !own->name)
        return argument;
    json_t *keys = json_pack("{ss ss so*}", "name", quote_utf8(&arena, own->name), "type",
                             quote_utf8(&arena, own->type), "tensor",
                             own->item_size ? json_tensor(recorder, own) : NULL);
    check_memory(recorder, json_object_update_new(argument, keys) == 0 ? argument : NULL);
    return argument;
}

static json_t *json_sizes(const uint64_t sizes[3])
{
    return json_pack("[III]", (json_int_t)sizes[0], (json_int_t)sizes[1], (json_int_t)sizes[2]);
}

static json_t *store_frames(struct recorder *recorder)
{
    SCOPED(arena) arena = {0};
    json_t *frames = json_array();
    FOR_EACH (frame, &recorder->launch->origin.frames)
        append(recorder, frames,
               json_pack("{ss sI ss ss}", "file", quote_utf8(&arena, frame->file), "line",
                         (json_int_t)frame->line, "function", quote_utf8(&arena, frame->function),
                         "text", quote_utf8(&arena, frame->text)));
    return frames;
}

static void begin_record(struct recorder *recorder, const char *name, json_int_t number)
{
    const struct launch *launch = recorder->launch;
    const struct stored_kernel *stored = store_kernel(recorder, launch->kernel);
    json_t *text = json_string(name);
    recorder->record = json_pack(
        "{so sI sI so sI sI si so so so s[] s[] s[]}", "kernel", text ? text : json_string("?"),
        "number", number, "launch", (json_int_t)launch->origin.number, "frames",
        store_frames(recorder), "module", (json_int_t)(stored ? stored->module_number : 0),
        "kernel_index", (json_int_t)launch->kernel->index, "dimensions", (int)launch->dimensions,
        "global_offset", json_sizes(launch->global_offset), "global_size",
        json_sizes(launch->global_size), "local_size", json_sizes(launch->local_size), "arguments",
        "memory", "freed");
    if (!stored || !check_memory(recorder, recorder->record))
        return;
    if (launch->is_cut)
        check_memory(recorder,
                     json_object_set_new(recorder->record, "group",
                                         json_integer((json_int_t)launch->first_group)) == 0);
    for (size_t i = 0; i < launch->kernel->info->arguments.count; i++)
        append(recorder, json_object_get(recorder->record, "arguments"),
               with_description(
                   recorder, store_argument(recorder, i, json_array_get(stored->argument_names, i)),
                   i));
}

bool recorder_options_choose(const struct recorder_options *options,
                             const struct loaded_kernel *kernel, const char *name,
                             uint64_t *match_count)
{
    if (options->kernel && strcmp(options->kernel, name) != 0 &&
        strcmp(options->kernel, kernel->name) != 0)
        return false;
    return ++*match_count == options->launch || options->launch == 0;
}

bool recorder_begin(struct recorder *recorder, const struct launch *launch)
{
    SCOPED(arena) arena = {0};
    const char *name = symbol_source_name(&arena, launch->kernel->name);
    if (recorder->has_failed || !check_memory(recorder, name))
        return false;
    json_int_t number = json_integer_value(json_object_get(recorder->seen, name)) + 1;
    json_object_set_new_nocheck(recorder->seen, name, json_integer(number));
    if (!recorder_options_choose(&recorder->options, launch->kernel, name, &recorder->match_count))
        return false;
    recorder->launch = launch;
    recorder->device = launch->kernel->gpu->name;
    recorder->window = recorder->window ? recorder->window : launch->heap->address;
    check(recorder, recorder->window == launch->heap->address ||
                        error_set(&recorder->failure, "its process has other addresses"));
    begin_record(recorder, name, number);
    return true;
}

void recorder_end(struct recorder *recorder, bool has_finished)
{
    json_t *memory = json_object_get(recorder->record, "memory");
    for (size_t i = 0; has_finished && i < recorder->allocations.count; i++) {
        json_t *after = store_bytes(recorder, &recorder->allocations.items[i]);
        check_memory(recorder, json_object_set_new(json_array_get(memory, i), "after", after) == 0);
    }
    check_memory(recorder,
                 json_object_set(recorder->record, "finished", json_boolean(has_finished)) == 0);
    recorder->manifest_size += MANIFEST_MARGIN * json_dumpb(recorder->record, NULL, 0, JSON_STYLE);
    check(recorder, recorder->manifest_size < CAPTURE_MANIFEST_LIMIT ||
                        error_set(&recorder->failure, "there are too many launches"));
    if (!recorder->has_failed)
        append(recorder, recorder->launches, json_incref(recorder->record));
    json_decref(recorder->record);
    recorder->record = NULL;
    recorder->allocations.count = 0;
    recorder->recent = (struct emu_region){0};
}

static bool explain_no_launch(const struct recorder *recorder, struct error *error)
{
    SCOPED(buffer) list = {0};
    const char *name;
    json_t *count;
    json_object_foreach(recorder->seen, name, count)
        buffer_printf(&list, "\n  %s: %" JSON_INTEGER_FORMAT, name, json_integer_value(count));
    error_format(error, "%s was not written: %s%s", recorder->options.path,
                 list.size ? "no launch was the one chosen; the launches of each kernel were"
                           : "the program launched no kernel",
                 buffer_text(&list));
    return false;
}

bool recorder_finish(struct recorder *recorder, size_t *launch_count, struct error *error)
{
    size_t count = json_array_size(recorder->launches);
    *launch_count = 0;
    if (count == 0 && !recorder->has_failed)
        return explain_no_launch(recorder, error);
    if (count > 0) {
        json_t *manifest = json_pack("{ss si ss ss so sO sO}", "format", CAPTURE_FORMAT, "version",
                                     CAPTURE_VERSION, "producer", PACKAGE_STRING, "device",
                                     recorder->device, "window", json_address(recorder->window),
                                     "modules", recorder->modules, "launches", recorder->launches);
        char *text = json_dumps(manifest, JSON_STYLE);
        if (text ? capture_writer_finish(recorder->writer, text, error) : error_no_memory(error))
            *launch_count = count;
        free(text);
        json_decref(manifest);
    }
    if (recorder->has_failed)
        return error_set(error, "launch %zu could not be captured, nor any after it: %s", count + 1,
                         recorder->failure.message);
    return *launch_count > 0;
}
