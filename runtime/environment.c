/* The environment variables that the program is started with. */
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "runtime/protocol/protocol.h"
#include "runtime/subreaper.h"

struct setting {
    const char *name, *value;
};

/* The user's own values win over those in these tables. */
static const struct setting always[] = {
    /* SYCL hides OpenCL GPUs that its configuration does not list. */
    {"SYCL_CONFIG_FILE_NAME", "/dev/null"},
    /* On a machine that has a real GPU, SYCL would prefer it, through Level Zero. */
    {"ONEAPI_DEVICE_SELECTOR", "opencl:*"},
    /* On Level Zero, SYCL would cut many arrays from one allocation, and hide their bounds. */
    {"UR_L0_DISABLE_USM_ALLOCATOR", "1"},
    /* That cache adds a random name to each source, which would defeat ours. */
    {"PYOPENCL_NO_CACHE", "1"},
    /* Enough to name the line of a fault. */
    {"IGCDBG_BUILD_OPTIONS", "-g"},
#ifdef __SANITIZE_ADDRESS__
    /* The device brings the sanitizer's library into a program that was not linked with it. */
    {"ASAN_OPTIONS", "verify_asan_link_order=0"},
#endif
};

static const struct setting for_debugging[] = {
    {"IGCDBG_BUILD_OPTIONS", "-g -cl-opt-disable"},
    {"NUMBA_DEBUGINFO", "1"},
    {"NUMBA_OPT", "0"},
    {"NUMBA_DPEX_OPT", "0"},
    {"NUMBA_EXTEND_VARIABLE_LIFETIMES", "1"},
    {"NUMBA_DPEX_BUILD_KERNEL_OPTIONS", "-g -cl-opt-disable"},
};

static const struct setting all_configs = {"IGCDBG_TRITON_CONFIG", "all"};

static bool apply(const struct setting *settings, size_t count, bool overwrite)
{
    for (size_t i = 0; i < count; i++) {
        const struct setting *setting = &settings[i];
        if (setting->value ? setenv(setting->name, setting->value, overwrite)
                           : unsetenv(setting->name))
            return false;
    }
    return true;
}

/* The interpreter that a script's "#!" line names, or NULL. */
static char *find_interpreter(struct arena *arena, const char *script)
{
    char line[512] = "";
    FILE *stream = fopen(script, "re");
    if (!stream)
        return NULL;
    bool has_line = fgets(line, sizeof line, stream) && strncmp(line, "#!", 2) == 0;
    fclose(stream);
    const char *blanks = " \t\r\n";
    for (char *word = has_line ? strtok(line + 2, blanks) : NULL; word; word = strtok(NULL, blanks))
        if (strcmp(file_base_name(word), "env") != 0 && word[0] != '-' && !strchr(word, '='))
            return file_find_program(word, arena);
    return NULL;
}

/* The lib folder under `prefix`, if the SYCL runtime is in it. */
static const char *sycl_folder(struct arena *arena, const char *prefix)
{
    char *folder = prefix ? arena_printf(arena, "%s/lib", prefix) : NULL;
    char *real = folder ? realpath(folder, NULL) : NULL;
    folder = file_list(real, "libsycl.so*", arena).count ? arena_strdup(arena, real) : NULL;
    free(real);
    return folder;
}

static const char *sycl_folder_of_program(struct arena *arena, char *path)
{
    return path ? sycl_folder(arena, arena_printf(arena, "%s/..", dirname(path))) : NULL;
}

/* pip puts the SYCL runtime in the environment's lib folder, where nothing looks for it. */
static const char *find_sycl_folder(struct arena *arena, const char *program)
{
    char *path = file_find_program(program, arena);
    const char *folder = sycl_folder_of_program(arena, path ? find_interpreter(arena, path) : NULL);
    if (!folder)
        folder = sycl_folder_of_program(arena, path);
    return folder ? folder : sycl_folder(arena, getenv("VIRTUAL_ENV"));
}

/* A folder beside the device's library, for a list of paths. Those have no way to quote their
 * separators, so a path with one of them gives way to a link. */
static const char *listable_folder(struct arena *arena, const char *device_library,
                                   const char *session_folder, const char *name)
{
    int length = (int)(file_base_name(device_library) - device_library);
    const char *folder = arena_printf(arena, "%.*s%s", length, device_library, name);
    if (!folder || !strpbrk(folder, ":;,"))
        return folder;
    const char *link = arena_printf(arena, "%s/%s", session_folder, name);
    return link && symlink(folder, link) == 0 ? link : NULL;
}

/* Either may be NULL or empty. */
static const char *join_paths(struct arena *arena, const char *first, const char *second)
{
    if (!first || !*first)
        return second;
    return second && *second ? arena_printf(arena, "%s:%s", first, second) : first;
}

/* The Level Zero driver has the loader's name, and stands in for the system's. A loader that the
 * program brings itself comes first, and takes it as its only driver. */
static bool add_libraries(struct arena *arena, const char *program, const char *device_library,
                          const char *session_folder)
{
    const char *folders = find_sycl_folder(arena, program);
    const char *level_zero = listable_folder(arena, device_library, session_folder, "level-zero");
    const char *driver =
        level_zero ? arena_printf(arena, "%s/libze_loader.so.1", level_zero) : NULL;
    if (!driver)
        return false;
    if (access(driver, F_OK) == 0) {
        folders = join_paths(arena, folders, level_zero);
        if (setenv("ZE_ENABLE_ALT_DRIVERS", driver, true) != 0)
            return false;
    }
    if (!folders)
        return !arena->failed;
    const char *before = getenv("LD_LIBRARY_PATH");
    const struct setting settings[] = {
        {PROTOCOL_LIBRARIES_VARIABLE, before ? before : ""},
        {"LD_LIBRARY_PATH", join_paths(arena, before, folders)},
    };
    return !arena->failed && apply(settings, COUNT_OF(settings), true);
}

/* Python runs the first sitecustomize.py in its path, and ours goes on to the user's own. */
static bool add_python_folder(struct arena *arena, const char *device_library,
                              const char *session_folder)
{
    const char *folder = listable_folder(arena, device_library, session_folder, "python");
    const char *path = folder ? join_paths(arena, folder, getenv("PYTHONPATH")) : NULL;
    return path && setenv("PYTHONPATH", path, true) == 0;
}

/* Numba's cache does not tell one level of optimisation from another. With the user's own, a
 * function would come without debug information, or stay unoptimised in later runs. */
static bool prepare_for_debugging(struct arena *arena, const char *session_folder)
{
    const char *cache = arena_printf(arena, "%s/numba-cache", session_folder);
    return cache && setenv("NUMBA_CACHE_DIR", cache, true) == 0 &&
           apply(for_debugging, COUNT_OF(for_debugging), false);
}

bool environment_prepare(const struct server_options *options, const char *session_folder,
                         const char *program, struct error *error)
{
    SCOPED(arena) arena = {0};
    /* Both ICD loaders take a folder of files that each name a library, and it replaces the
     * system's. Only Khronos's adds the libraries of the second variable. */
    const struct setting session[] = {
        {"OCL_ICD_VENDORS", session_folder},
        {"OCL_ICD_FILENAMES", NULL},
        {PROTOCOL_SESSION_VARIABLE, session_folder},
        {PROTOCOL_DEVICE_VARIABLE, options->device},
        {PROTOCOL_DUMPS_VARIABLE, options->dump_folder},
        {PROTOCOL_DEBUG_BUILD_VARIABLE, options->full_debug_info ? "1" : NULL},
        {PROTOCOL_LINES_VARIABLE, options->adds_line_tables ? "1" : NULL},
        {PROTOCOL_RACES_VARIABLE, options->checks_races ? "1" : NULL},
        {PROTOCOL_FILL_VARIABLE, options->fill ? arena_printf(&arena, "%u", options->fill) : NULL},
        {PROTOCOL_LOCKSTEP_VARIABLE, options->is_lockstep || options->under_debugger ? "1" : NULL},
    };
    bool ok = true;
    for (char *const *change = options->environment; ok && change && *change; change++)
        ok = (strchr(*change, '=') ? putenv(*change) : unsetenv(*change)) == 0;
    ok = ok && apply(session, COUNT_OF(session), true) &&
         (!options->full_debug_info || prepare_for_debugging(&arena, session_folder)) &&
         (!options->checks_all_configs || apply(&all_configs, 1, true)) &&
         apply(always, COUNT_OF(always), false) &&
         add_libraries(&arena, program, options->device_library, session_folder) &&
         add_python_folder(&arena, options->device_library, session_folder);
    return ok || error_errno(error, "cannot set the environment");
}
