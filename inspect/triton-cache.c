#include "inspect/triton-cache.h"

#include <ctype.h>
#include <jansson.h>

#include "base/child.h"
#include "base/file.h"
#include "base/igc2.h"
#include "base/packed.h"
#include "base/text.h"
#include "igc-dump/text-lines.h"
#include "isa/gpu.h"

#define ZEBIN_NAME "kernel.bin"
#define FIRST_LOCATION "#loc = loc(\""

static const char *text_of(const json_t *object, const char *key, struct arena *arena)
{
    const char *text = json_string_value(json_object_get(object, key));
    return arena_strdup(arena, text ? text : "");
}

static const char *options_of(const json_t *metadata, struct arena *arena)
{
    static const char *const keys[] = {"num_warps", "num_stages",   "num_ctas",
                                       "maxnreg",   "waves_per_eu", "shared"};
    SCOPED(buffer) text = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const json_t *value = json_object_get(metadata, keys[i]);
        if (json_is_integer(value))
            buffer_printf(&text, "%s%s=%" JSON_INTEGER_FORMAT, text.size ? " " : "", keys[i],
                          json_integer_value(value));
    }
    return arena_strdup(arena, buffer_text(&text));
}

/* SYCL numbers an architecture with its IP version and a byte more. */
static const char *device_of(const json_t *properties, struct arena *arena)
{
    uint64_t version =
        (uint64_t)json_integer_value(json_object_get(properties, "architecture")) >> 8;
    if (version == 0 || version > UINT32_MAX)
        return GPU_DEFAULT;
    return arena_printf(arena, "%u.%u.%u", (unsigned)(version >> 22),
                        (unsigned)(version >> 14 & 0xff), (unsigned)(version & 0x3f));
}

/* The first location in the IR is the kernel's, as in `#loc = loc("caf\C3\A9.py":6:0)`. A line
 * table need not have it: the first instruction may be from a helper in another file. */
static struct code_origin definition_in(const char *path, struct arena *arena)
{
    SCOPED(buffer) text = {0}, file = {0};
    struct error ignored;
    const char *at = path && file_read(path, &text, &ignored)
                         ? strstr(buffer_text(&text), FIRST_LOCATION)
                         : NULL;
    if (!at)
        return (struct code_origin){0};
    for (at += strlen(FIRST_LOCATION); *at && *at != '"'; at++) {
        bool is_escape = *at == '\\' && at[1];
        if (is_escape && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2])) {
            buffer_uint(&file, strtoul((char[]){at[1], at[2], '\0'}, NULL, 16), 1);
            at += 2;
        } else {
            buffer_append(&file, at += is_escape, 1);
        }
    }
    return (struct code_origin){arena_strdup(arena, buffer_text(&file)),
                                text_starts_with(at, "\":") ? text_number(at + 2, NULL) : 0, NULL};
}

bool triton_entry_read(const char *stage, struct arena *arena, struct triton_entry *entry)
{
    const char *dot = strrchr(file_base_name(stage), '.');
    const char *path = dot ? arena_printf(arena, "%.*s.json", (int)(dot - stage), stage) : NULL;
    SCOPED(buffer) text = {0};
    struct error ignored;
    json_t *metadata =
        path && file_read(path, &text, &ignored) ? json_loads(buffer_text(&text), 0, NULL) : NULL;
    const json_t *target = json_object_get(metadata, "target");
    const char *backend = json_string_value(json_object_get(target, "backend"));
    if (backend)
        *entry = (struct triton_entry){
            .name = text_of(metadata, "name", arena),
            .options = options_of(metadata, arena),
            .definition =
                definition_in(arena_printf(arena, "%.*s.ttir", (int)(dot - stage), stage), arena),
            .is_for_intel = text_is(backend, "xpu"),
            .device = device_of(json_object_get(target, "arch"), arena),
            .build_flags = text_of(metadata, "build_flags", arena),
        };
    bool is_found = backend && !arena->failed;
    json_decref(metadata);
    return is_found;
}

static const char *first_error_in(char *log)
{
    const char *cause = "it says nothing";
    for (const char *line; !strcasestr(cause, "error") && (line = text_next_line(&log));)
        cause = *line ? line : cause;
    return cause;
}

static bool run_ocloc(const struct triton_entry *entry, const struct buffer *spirv,
                      const char *folder, struct buffer *zebin, struct error *error)
{
    SCOPED(arena) arena = {0};
    const char *program = getenv("IGCDBG_OCLOC");
    if (!program || !*program)
        program = igc2_program("ocloc", &arena);
    const char *input = arena_printf(&arena, "%s/kernel.spv", folder);
    const char *output = arena_printf(&arena, "%s/" ZEBIN_NAME, folder);
    if (!input || !output)
        return error_no_memory(error);
    struct child_command command = {
        .arguments =
            (const char *[]){program, "compile", "-q", "-spirv_input", "-file", input, "-device",
                             entry->device, "-options", entry->build_flags, "-o", output, NULL},
        .merges_errors = true,
        .output_limit = FILE_SIZE_LIMIT,
    };
    SCOPED(buffer) log = {0};
    int status;
    if (!file_write(input, spirv->data, spirv->size, error) ||
        !child_run(&command, &log, &status, error))
        return false;
    return (status == 0 && file_read(output, zebin, error)) ||
           error_set(error, "%s did not compile it for %s (%.200s)", program, entry->device,
                     first_error_in((char *)log.data));
}

/* A cache may come from anyone, and options such as -igc_opts make the compiler write files.
 * Triton's own are switches, with no value. */
static bool check_flags(const char *flags, const char *spirv, struct error *error)
{
    for (const char *at = flags, *end; *(at = text_skip_blanks(at)); at = end) {
        end = text_word_end(at);
        bool is_switch = text_starts_with(at, "-cl-") || text_starts_with(at, "-ze-");
        for (const char *letter = at; letter < end; letter++)
            is_switch &= isalnum((uint8_t)*letter) || *letter == '-';
        if (!is_switch)
            return error_set(error,
                             "%s: it has only SPIR-V, and is not compiled: its build_flags have "
                             "%.*s, which is no -cl- or -ze- switch",
                             spirv, (int)(end - at), at);
    }
    return true;
}

static bool keep(const char *path, const struct buffer *zebin, struct error *error)
{
    uint64_t start = packed_size();
    if (!packed_append(zebin->data, zebin->size, error))
        return false;
    if (!path || !packed_add(path, start, zebin->size))
        return error_no_memory(error);
    packed_publish();
    return true;
}

const char *triton_entry_compile(const struct triton_entry *entry, const char *spirv,
                                 struct arena *arena, struct error *error)
{
    /* Below the real folder, a packed file would hide the real ones. */
    const char *path = arena_printf(arena, "ocloc:%s%s", strchr(spirv, '/') ? "" : "./", spirv);
    SCOPED(buffer) input = {0}, zebin = {0};
    struct error cause;
    if (!check_flags(entry->build_flags, spirv, error) || !file_read(spirv, &input, error))
        return NULL;
    char *folder = file_make_private_folder(&cause);
    bool ok = folder && run_ocloc(entry, &input, folder, &zebin, &cause);
    if (folder)
        file_remove_tree(folder);
    free(folder);
    if (!ok)
        error_format(error,
                     "%s: it has only SPIR-V, and %s; " IGC2_INSTALLER
                     " installs an ocloc, and IGCDBG_OCLOC chooses one",
                     spirv, cause.message);
    return ok && keep(path, &zebin, error) ? path : NULL;
}
