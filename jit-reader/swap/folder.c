#include "jit-reader/swap/folder.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "jit-reader/swap/folder-name.h"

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

const char *folder_open(int gdb_pid, struct arena *arena, struct error *error)
{
    const char *path = arena_printf(arena, SWAP_FOLDER_FORMAT, gdb_pid);
    return (path || error_no_memory(error)) && claim(gdb_pid, path, error) ? path : NULL;
}
