/* The reader interface does not tell GDB's version, and most builds export no symbol that holds it.
 * Nor does the banner tell Intel's GDB, unless Intel built it: only its architectures do. */
#include "jit-reader/gdb-traits.h"

#include <stdlib.h>
#include <string.h>

#include "base/child.h"
#include "base/text.h"

/* "GNU gdb (Debian 13.1-3) 13.1": the brackets hold the packager's words. 0 for another line. */
static long major_version(const char *banner)
{
    const char *number = strrchr(banner, ')');
    number = strpbrk(number ? number : banner, "0123456789");
    return number && text_starts_with(banner, "GNU gdb") ? strtol(number, NULL, 10) : 0;
}

struct gdb_traits gdb_traits_of(const char *program)
{
    const char *arguments[] = {
        program, "-nx", "-batch", "-ex", "show version", "-ex", "complete set architecture intelg",
        NULL};
    SCOPED(buffer) answer = {0};
    struct error ignored;
    child_run(&(struct child_command){arguments, .output_limit = 8192}, &answer, NULL, &ignored);
    bool is_intels = strstr(buffer_text(&answer), "set architecture intelgt");
    buffer_truncate(&answer, strcspn(buffer_text(&answer), "\n"));
    long major = major_version(buffer_text(&answer));
    return (struct gdb_traits){.takes_line_tables =
                                   !is_intels && major > 0 && major != 14 && major != 15,
                               .knows_intel_gpus = is_intels};
}
