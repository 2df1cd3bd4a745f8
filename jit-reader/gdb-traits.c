/* The reader interface does not tell GDB's version, and most builds export no symbol that holds it.
 * Nor does the banner tell Intel's GDB, unless Intel built it: only its architectures do. */
#include "jit-reader/gdb-traits.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"

/* "GNU gdb (Debian 13.1-3) 13.1": the brackets hold the packager's words. 0 for another line. */
static long major_version(const char *banner)
{
    const char *number = strrchr(banner, ')');
    number = strpbrk(number ? number : banner, "0123456789");
    return number && text_starts_with(banner, "GNU gdb") ? strtol(number, NULL, 10) : 0;
}

static bool spawn_gdb(const char *program, int output, pid_t *child)
{
    char *const arguments[] = {(char *)program,
                               "-nx",
                               "-batch",
                               "-ex",
                               "show version",
                               "-ex",
                               "complete set architecture intelg",
                               NULL};
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return false;
    bool ok =
        posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDERR_FILENO) == 0 &&
        posix_spawnp(child, program, &actions, NULL, arguments, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    return ok;
}

/* Leaves `answer` empty on failure. */
static void read_answer(const char *program, char *answer, size_t capacity)
{
    int ends[2];
    pid_t child;
    size_t size = 0;
    answer[0] = '\0';
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    bool is_running = spawn_gdb(program, ends[1], &child);
    close(ends[1]);
    while (is_running && size + 1 < capacity) {
        ssize_t count = TEMP_FAILURE_RETRY(read(ends[0], answer + size, capacity - size - 1));
        if (count <= 0)
            break;
        size += count;
    }
    close(ends[0]);
    if (is_running)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    answer[size] = '\0';
}

struct gdb_traits gdb_traits_of(const char *program)
{
    char answer[8192];
    read_answer(program, answer, sizeof answer);
    bool is_intels = strstr(answer, "set architecture intelgt");
    answer[strcspn(answer, "\n")] = '\0';
    long major = major_version(answer);
    return (struct gdb_traits){.takes_line_tables =
                                   !is_intels && major > 0 && major != 14 && major != 15,
                               .knows_intel_gpus = is_intels};
}
