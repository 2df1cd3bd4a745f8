/* For LD_PRELOAD. Below the folder FULL_FOLDER, the write numbered FULL_AT fails with ENOSPC, and
 * so do all later ones unless FULL_ONCE is set. The processes count their writes together, by the
 * size of the file FULL_COUNTER. The folder also seems to be a file system of its own. */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

static bool is_inside(const char *path)
{
    const char *folder = setting("FULL_FOLDER");
    return strncmp(path, folder, strlen(folder)) == 0;
}

static bool is_refused(int descriptor)
{
    char link[32], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (readlink(link, path, sizeof path - 1) < 0 || !is_inside(path))
        return false;
    int counter = open(setting("FULL_COUNTER"), O_WRONLY | O_APPEND | O_CREAT, 0600);
    syscall(SYS_write, counter, "", 1);
    long number = lseek(counter, 0, SEEK_CUR), first = strtol(setting("FULL_AT"), NULL, 10);
    close(counter);
    errno = ENOSPC;
    return getenv("FULL_ONCE") ? number == first : number >= first;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
ssize_t write(int descriptor, const void *bytes, size_t size)
{
    return is_refused(descriptor) ? -1 : syscall(SYS_write, descriptor, bytes, size);
}

ssize_t writev(int descriptor, const struct iovec *parts, int count)
{
    return is_refused(descriptor) ? -1 : syscall(SYS_writev, descriptor, parts, count);
}

int rename(const char *from, const char *to)
{
    errno = EXDEV;
    return is_inside(from) != is_inside(to) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
