/* The reader interface does not tell GDB's version, and most builds export no symbol that holds it.
 * So the running program is started once more, with --version. */
#include "jit-reader/gdb-version.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"

bool gdb_banner_takes_line_tables(const char *banner)
{
    /* "GNU gdb (Debian 13.1-3) 13.1": the brackets hold the packager's words. */
    const char *number = strrchr(banner, ')');
    if (!text_starts_with(banner, "GNU gdb") || strcasestr(banner, "intel") ||
        strcasestr(banner, "oneapi"))
        return false;
    for (number = number ? number : banner; *number && !isdigit((unsigned char)*number);)
        number++;
    long major = strtol(number, NULL, 10);
    return major > 0 && major != 14 && major != 15;
}

static bool spawn_version(int output, pid_t *child)
{
    char *const arguments[] = {"gdb", "-nx", "--version", NULL};
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return false;
    bool ok =
        posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) == 0 &&
        posix_spawn(child, "/proc/self/exe", &actions, NULL, arguments, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    return ok;
}

/* Leaves `banner` empty on failure. */
static void read_banner(char *banner, size_t capacity)
{
    int ends[2];
    pid_t child;
    size_t size = 0;
    banner[0] = '\0';
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    bool is_running = spawn_version(ends[1], &child);
    close(ends[1]);
    while (is_running && size + 1 < capacity) {
        ssize_t count = TEMP_FAILURE_RETRY(read(ends[0], banner + size, capacity - size - 1));
        if (count <= 0)
            break;
        size += count;
    }
    close(ends[0]);
    if (is_running)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    banner[size] = '\0';
    banner[strcspn(banner, "\n")] = '\0';
}

bool gdb_takes_line_tables(void)
{
    static bool is_known, takes_them;
    if (!is_known) {
        char banner[1024];
        read_banner(banner, sizeof banner);
        takes_them = gdb_banner_takes_line_tables(banner);
        is_known = true;
    }
    return takes_them;
}
