#include "driver/host/callers.h"

#include <pthread.h>
#include <search.h>

#include "base/quote.h"
#include "base/text.h"

static bool is_library_module(const char *module)
{
    /* These are known by name, since a checkout of one is in no site-packages. */
    static const char *const packages[] = {
        "numba",   "numba_dpex", "dpctl",   "dpnp",   "pyopencl", "pytools", "tinygrad",
        "IPython", "ipykernel",  "_pytest", "pluggy", "_igcdbg",  "triton",  "torch",
    };
    size_t size = strcspn(module, ".");
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        if (strlen(packages[i]) == size && strncmp(module, packages[i], size) == 0)
            return !strstr(module, ".examples.") && !strstr(module, ".tests.");
    return false;
}

/* What pip writes into bin/ to start a package, such as `pytest`. */
static bool is_entry_point(const char *file)
{
    const char *folder = strstr(file, "/bin/");
    return folder && !strpbrk(folder + strlen("/bin/"), "/.");
}

enum ownership callers_ownership(const char *file, const char *module)
{
    /* PyOpenCL generates a function to launch each kernel, with globals that have no name. */
    if (is_library_module(module) || text_starts_with(file, "<frozen ") ||
        text_starts_with(file, "<pyopencl ") || text_starts_with(file, "<generated"))
        return OWNED_BY_LIBRARY;
    if (strstr(file, "/site-packages/") || strstr(file, "/dist-packages/") || is_entry_point(file))
        return OWNED_BY_PACKAGE;
    return strstr(file, "/lib/python3.") || strstr(file, "/lib64/python3.") ? OWNED_BY_LIBRARY
                                                                            : OWNED_BY_USER;
}

/* A line that has made a launch. Its file is read only the first time. */
struct known_line {
    const char *name;
    uint32_t line;
    /* NULL if there is no file of that name. */
    const char *path, *text;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* A search tree, which only grows, and its memory. */
static void *known_lines;
static struct arena known_arena;

static int compare_lines(const void *left, const void *right)
{
    const struct known_line *a = left, *b = right;
    return a->line != b->line ? COMPARE(a->line, b->line) : strcmp(a->name, b->name);
}

static struct known_line read_line(const struct interpreter_frame *frame)
{
    struct known_line known = {arena_strdup(&known_arena, frame->file), frame->line, NULL, NULL};
    char *path = canonicalize_file_name(frame->file);
    if (path) {
        known.path = arena_strdup(&known_arena, path);
        known.text = quote_file_line(&known_arena, path, frame->line);
    }
    free(path);
    struct known_line *kept = arena_copy(&known_arena, &known, sizeof known);
    if (!known_arena.failed)
        tsearch(kept, &known_lines, compare_lines);
    return known;
}

static struct launch_frame describe(const struct interpreter_frame *frame, struct arena *arena)
{
    pthread_mutex_lock(&lock);
    struct known_line key = {frame->file, frame->line, NULL, NULL};
    struct known_line **node = tfind(&key, &known_lines, compare_lines);
    struct known_line known = node ? **node : read_line(frame);
    pthread_mutex_unlock(&lock);
    bool is_file = known.path && known.text;
    return (struct launch_frame){is_file ? known.path : arena_strdup(arena, frame->file),
                                 arena_strdup(arena, frame->function),
                                 is_file ? known.text : quote_line(arena, frame->text),
                                 frame->line};
}

/* Beyond pytest's runner there is only what started that, such as xdist's `python -c`. */
static void drop_test_runner(struct interpreter_facts *facts)
{
    for (size_t i = 0; i < facts->frames.count; i++)
        if (strcmp(facts->frames.items[i].module, "_pytest.runner") == 0)
            facts->frames.count = i;
}

void callers_find(struct launch_origin *origin, struct arena *arena)
{
    SCOPED(interpreter_facts) facts = {0};
    interpreter_read(INTERPRETER_FRAMES, &facts);
    drop_test_runner(&facts);
    for (enum ownership wanted = OWNED_BY_USER; wanted < OWNED_BY_LIBRARY && !origin->frames.count;
         wanted++)
        FOR_EACH (frame, &facts.frames)
            if (origin->frames.count < LAUNCH_FRAME_LIMIT &&
                callers_ownership(frame->file, frame->module) == wanted)
                ARRAY_APPEND(arena, &origin->frames, describe(frame, arena));
    if (arena->failed)
        origin->frames.count = 0;
}
