/* GDB parses a command's expression as C, and has no hook that sees the text first. So a command
 * that may hold Python gets the prefix "in-python" on its way into GDB, and the stub then decides
 * (debugger/gdb/in-python.c). Lines come from GDB's options, from files, from a pipe, and from
 * readline (readline.c). */
#ifndef JIT_READER_PROMPT_ROUTES_H
#define JIT_READER_PROMPT_ROUTES_H

#include "base/arena.h"
#include "base/buffer.h"

#define ROUTE_PREFIX "in-python "
/* Set for a GDB that has that command. */
#define ROUTES_VARIABLE "IGCDBG_ROUTES"

enum route {
    ROUTE_NONE,
    ROUTE_PRINT,
    ROUTE_OUTPUT,
    ROUTE_PRINTF,
    ROUTE_DISPLAY,
    ROUTE_SET_VARIABLE,
    ROUTE_WATCH,
    ROUTE_BREAK,
    ROUTE_CONDITION,
    ROUTE_DPRINTF,
    ROUTE_INFO_BREAKPOINTS,
    ROUTE_SOURCE,
};

/* Knows GDB's abbreviations. `arguments` gets what follows the command's name and any blanks. */
enum route route_of(const char *line, const char **arguments);

/* Follows the blocks of GDB's language from line to line. A zeroed struct is at the top level. */
struct router {
    unsigned depth;
    /* If not 0, the depth of the block whose lines are left alone. */
    unsigned kept_depth;
    /* That block is not in GDB's language. */
    bool is_foreign;
    /* The last line ended in a backslash. */
    bool is_continued;
};

/* Appends the line, which may have its end, with any prefix that it needs. */
void router_put_line(struct router *router, const char *line, struct buffer *routed);

/* The file that GDB is to source for `path`: a copy with the same name and line numbers in a new
 * folder within `folder`. NULL if none is needed or can be made, or if it is not GDB's language. */
const char *route_file(const char *path, const char *folder, struct arena *arena);

/* In the plugin: sends what the user types through a router, if this GDB's readline is found. */
void readline_attach(void);
void readline_detach(void);

#endif
