/* igcdbg-swap does for igcdbg-swap.gdb what GDB's command language cannot. GDB runs it as its
 * child, with the session's state as input, and on success sources two files from the folder.
 *
 *   igcdbg-swap start            makes the folder, with "commands" and a link "home" to this one
 *   igcdbg-swap dumps            the input is the folder that the user named, as typed
 *   igcdbg-swap fetch REQUEST    the steps of plan.h
 *   igcdbg-swap swap REQUEST */
#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wordexp.h>

#include "base/child.h"
#include "base/file.h"
#include "base/message.h"
#include "jit-reader/swap/folder-name.h"
#include "jit-reader/swap/plan.h"

static const char *const requests[] = {
    [REQUEST_REPAIR] = "repair",
    [REQUEST_REPAIR_ON_LOAD] = "repair-on-load",
    [REQUEST_RESTORE] = "restore",
    [REQUEST_EVENT] = "event",
};

struct cleanup {
    int gdb_pid;
    const char *path;
};

static int remove_after_gdb(void *context)
{
    const struct cleanup *cleanup = context;
    /* It must hold neither the terminal nor a pipe that someone waits on. */
    setsid();
    closefrom(0);
    while (kill(cleanup->gdb_pid, 0) == 0)
        usleep(250000);
    file_remove_tree(cleanup->path);
    return EXIT_SUCCESS;
}

static bool claim(int gdb_pid, const char *path, struct error *error)
{
    if (mkdir(path, S_IRWXU) == 0) {
        /* If this fails, the folder only stays behind. */
        child_fork(remove_after_gdb, &(struct cleanup){gdb_pid, path}, error);
        return true;
    }
    struct stat status;
    if (errno != EEXIST || lstat(path, &status) != 0)
        return error_errno(error, "cannot make %s", path);
    /* GDB runs the commands that it finds there. */
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
        status.st_mode & (S_IRWXG | S_IRWXO))
        return error_set(error, "%s is in the way: it is not a private folder of yours", path);
    return true;
}

/* Returns the path of the folder of folder-name.h. The first call makes it, and leaves a process
 * behind that removes it when GDB has ended. Fails if something else has its name. */
static const char *folder_open(int gdb_pid, struct arena *arena, struct error *error)
{
    const char *path = arena_printf(arena, SWAP_FOLDER_FORMAT, gdb_pid);
    return (path || error_no_memory(error)) && claim(gdb_pid, path, error) ? path : NULL;
}

static bool save(struct plan *plan, const char *name, const struct buffer *contents,
                 struct error *error)
{
    const char *path = arena_printf(&plan->arena, "%s/%s", plan->folder, name);
    if (plan->arena.failed || contents->failed)
        return error_no_memory(error);
    return file_write(path, contents->data, contents->size, error);
}

/* Through this link, GDB commands reach the installed folder without having to quote its name. */
static bool link_home(const char *link, struct error *error)
{
    char *program = realpath("/proc/self/exe", NULL);
    unlink(link);
    bool ok = (program && symlink(dirname(program), link) == 0) ||
              error_errno(error, "cannot make %s", link);
    free(program);
    return ok;
}

static bool start(struct plan *plan, struct error *error)
{
    static const char blank[] = "@FOLDER@";
    const char *link = arena_printf(&plan->arena, "%s/home", plan->folder);
    const char *path = arena_printf(&plan->arena, "%s/home/igcdbg-swap.gdb", plan->folder);
    SCOPED(buffer) form = {0}, commands = {0};
    bool ok = ((link && path) || error_no_memory(error)) && link_home(link, error) &&
              file_read(path, &form, error);
    const char *rest = buffer_text(&form);
    for (const char *at; (at = strstr(rest, blank)); rest = at + strlen(blank))
        buffer_printf(&commands, "%.*s%s", (int)(at - rest), rest, plan->folder);
    buffer_puts(&commands, rest);
    return ok && save(plan, "commands", &commands, error);
}

static bool remember_dumps(struct plan *plan, struct error *error)
{
    char *line = NULL, *path = NULL;
    size_t capacity = 0;
    wordexp_t words = {0};
    bool ok = getline(&line, &capacity, stdin) > 0 && wordexp(line, &words, WRDE_NOCMD) == 0;
    if (!ok || words.we_wordc != 1)
        error_format(error, "name one dump folder, in quotes if it has spaces or brackets");
    else if (!(path = realpath(words.we_wordv[0], NULL)))
        error_format_errno(error, "%s", words.we_wordv[0]);
    if (ok)
        wordfree(&words);
    ok = path && save(plan, "dumps",
                      &(struct buffer){.data = (uint8_t *)path, .size = strlen(path)}, error);
    free(path);
    free(line);
    return ok;
}

/* The folder that the user named last; else the one in which IGC was told to dump. */
static const char *find_dumps(struct plan *plan)
{
    SCOPED(buffer) named = {0};
    struct error ignored;
    const char *file = arena_printf(&plan->arena, "%s/dumps", plan->folder);
    const char *path = file && file_read(file, &named, &ignored)
                           ? arena_strdup(&plan->arena, buffer_text(&named))
                           : getenv("IGC_DumpToCustomDir");
    return path && *path ? path : NULL;
}

static bool answer(struct plan *plan, void (*step)(struct plan *), struct error *error)
{
    if (!gdb_state_read(&plan->state, stdin))
        return error_no_memory(error);
    plan->dumps.path = find_dumps(plan);
    step(plan);
    return save(plan, "changes", &plan->changes, error) &&
           save(plan, "answer", &plan->answer, error);
}

static bool take_step(struct plan *plan, int argc, char **argv, struct error *error)
{
    while (argc == 3 && plan->request < COUNT_OF(requests) &&
           strcmp(argv[2], requests[plan->request]) != 0)
        plan->request++;
    bool is_start = argc == 2 && strcmp(argv[1], "start") == 0;
    bool is_dumps = argc == 2 && strcmp(argv[1], "dumps") == 0;
    const char *step = argc == 3 && plan->request < COUNT_OF(requests) ? argv[1] : "";
    if (!is_start && !is_dumps && strcmp(step, "fetch") != 0 && strcmp(step, "swap") != 0)
        return error_set(error, "this program is for GDB to run: source igcdbg-oneapi.gdb there");
    if (!(plan->folder = folder_open(getppid(), &plan->arena, error)))
        return false;
    if (*step)
        return answer(plan, strcmp(step, "fetch") == 0 ? plan_fetch : plan_swap, error);
    return is_start ? start(plan, error) : remember_dumps(plan, error);
}

int main(int argc, char **argv)
{
    struct plan plan = {0};
    struct error error;
    bool ok = take_step(&plan, argc, argv, &error);
    if (!ok)
        message_print("%s", error.message);
    dump_tree_destroy(plan.dumps.tree);
    buffer_deinit(&plan.changes);
    buffer_deinit(&plan.answer);
    arena_deinit(&plan.state.arena);
    arena_deinit(&plan.arena);
    return ok ? EXIT_SUCCESS : 2;
}
