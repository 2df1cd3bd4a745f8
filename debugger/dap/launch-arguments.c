#include "debugger/dap/launch-arguments.h"

#include "base/text.h"

#define DEFAULT_PYTHON "python3"

/* An editor fills in "" for a variable that has no value. */
static const char *read_name(struct request *request, const char *key)
{
    const char *text = request_optional_text(request, request->arguments, key);
    return text && *text ? text : NULL;
}

static void add_word(struct request *request, struct launch_arguments *launch, const char *word)
{
    if (word)
        ARRAY_APPEND(&request->arena, &launch->words, arena_strdup(&request->arena, word));
}

static void read_words(struct request *request, struct launch_arguments *launch)
{
    const json_t *given = request_list(request, request->arguments, "args", JSON_STRING);
    const char *program = launch->program;
    if (!launch->python && program && text_ends_with(program, ".py"))
        launch->python = DEFAULT_PYTHON;
    /* Python would take it for an option. */
    if (program && *program == '-')
        program = arena_printf(&request->arena, "./%s", program);
    add_word(request, launch, launch->python);
    add_word(request, launch, program);
    for (size_t i = 0; i < json_array_size(given); i++)
        add_word(request, launch, json_string_value(json_array_get(given, i)));
    ARRAY_PUSH(&request->arena, &launch->words);

    if (launch->replay && (program || json_array_size(given)))
        request_fail(request, "'replay' takes no 'program' and no 'args'");
    if (!launch->replay && !program && !(launch->python && json_array_size(given)))
        request_fail(request, "name a 'program' to debug, or a capture to 'replay'");
}

static void read_environment(struct request *request, struct launch_arguments *launch)
{
    struct arena *arena = &request->arena;
    json_t *given = request_object(request, request->arguments, "env");
    /* Python holds back what it prints into a pipe, also while a kernel is stopped. */
    ARRAY_APPEND(arena, &launch->environment, arena_strdup(arena, "PYTHONUNBUFFERED=1"));
    for (void *at = json_object_iter(given); at; at = json_object_iter_next(given, at)) {
        const char *name = json_object_iter_key(at);
        const char *value = request_optional_text(request, given, name);
        if (!*name || strchr(name, '='))
            request_fail(request, "'%s' cannot be the name of a variable in 'env'", name);
        ARRAY_APPEND(arena, &launch->environment,
                     arena_printf(arena, "%s%s%s", name, value ? "=" : "", value ? value : ""));
    }
    ARRAY_PUSH(arena, &launch->environment);
}

bool launch_arguments_read(struct request *request, struct launch_arguments *launch)
{
    *launch = (struct launch_arguments){
        .program = read_name(request, "program"),
        .python = read_name(request, "python"),
        .folder = read_name(request, "cwd"),
        .device = read_name(request, "device"),
        .replay = read_name(request, "replay"),
        .suppress = read_name(request, "suppress"),
        .omits_default_suppressions =
            request_denies(request, request->arguments, "defaultSuppressions"),
        .finds_nans = request_flag(request, request->arguments, "checkNan"),
        .is_optimized = request_flag(request, request->arguments, "optimized"),
        .stops_on_entry = request_flag(request, request->arguments, "stopOnEntry"),
        .only_runs = request_flag(request, request->arguments, "noDebug"),
        .steps_in_libraries = request_denies(request, request->arguments, "justMyCode"),
    };
    read_words(request, launch);
    read_environment(request, launch);
    if (request->arena.failed)
        request_fail(request, "out of memory");
    return !request->has_failed;
}
