#include "base/igc2.h"

#include <stdlib.h>
#include <unistd.h>

/* scripts/igcdbg-get-igc-2 chooses the same folder. */
#define PROGRAMS "igcdbg/igc-2/bin"

const char *igc2_program(const char *name, struct arena *arena)
{
    const char *data = getenv("XDG_DATA_HOME"), *home = getenv("HOME"), *path = NULL;
    if (data && *data == '/')
        path = arena_printf(arena, "%s/" PROGRAMS "/%s", data, name);
    else if (home && *home == '/')
        path = arena_printf(arena, "%s/.local/share/" PROGRAMS "/%s", home, name);
    return path && access(path, X_OK) == 0 ? path : name;
}
