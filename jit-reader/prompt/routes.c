#include "jit-reader/prompt/routes.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"

#define BLANKS " \t\r\n"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

/* In `names`, a "|" follows the shortest abbreviation of each word. */
static bool take_command(const char **line, const char *names)
{
    const char *at = *line;
    while (*names) {
        at += strspn(at, BLANKS);
        size_t length = strspn(at, NAME_LETTERS), shortest = strcspn(names, "| ");
        const char *rest = names + shortest + (names[shortest] == '|');
        size_t more = strcspn(rest, " ");
        if (length < shortest || length > shortest + more || strncmp(at, names, shortest) != 0 ||
            strncmp(at + shortest, rest, length - shortest) != 0)
            return false;
        at += length;
        names = text_skip_blanks(rest + more);
    }
    *line = at + strspn(at, BLANKS);
    return true;
}

/* The list ends with NULL. */
static bool take_any(const char **line, const char *const *list)
{
    while (*list && !take_command(line, *list))
        list++;
    return *list;
}

enum route route_of(const char *line, const char **arguments)
{
    static const char *const commands[][6] = {
        [ROUTE_PRINT] = {"p", "print", "ins|pect"},
        [ROUTE_OUTPUT] = {"ou|tput"},
        [ROUTE_PRINTF] = {"printf"},
        [ROUTE_DISPLAY] = {"disp|lay"},
        [ROUTE_SET_VARIABLE] = {"set var|iable"},
        [ROUTE_WATCH] = {"wa|tch", "rw|atch", "aw|atch"},
        [ROUTE_BREAK] = {"b|reak", "tb|reak", "hb|reak", "thb|reak"},
        [ROUTE_CONDITION] = {"cond|ition"},
        [ROUTE_DPRINTF] = {"dp|rintf"},
        [ROUTE_INFO_BREAKPOINTS] = {"i b|reakpoints", "inf|o b|reakpoints", "i wat|chpoints",
                                    "inf|o wat|chpoints"},
        [ROUTE_SOURCE] = {"so|urce"},
    };
    *arguments = line;
    for (size_t route = 0; route < COUNT_OF(commands); route++)
        if (take_any(arguments, commands[route]))
            return (enum route)route;
    return ROUTE_NONE;
}

/* Where the prefix belongs in the line; NULL if nowhere. */
static const char *find_routed(const char *line)
{
    static const char *const wrappers[] = {"t|hread a|pply", "f|rame ap|ply", "taas", "faas",
                                           "tfaas",          "w|ith",         "pipe", NULL};
    const char *arguments, *at = line;
    enum route route = route_of(line, &arguments);
    /* GDB hands the stub words, which would lose such blanks in a file's name. */
    if (route == ROUTE_SOURCE && (strstr(arguments, "  ") || strchr(arguments, '\t')))
        return NULL;
    if (route)
        return *arguments || route == ROUTE_INFO_BREAKPOINTS ? text_skip_blanks(line) : NULL;
    if (!take_any(&at, wrappers))
        return NULL;
    /* The setting of "with" may be "print ..." itself. */
    if (take_command(&line, "w|ith"))
        return (at = strstr(at, " -- ")) ? find_routed(at + strlen(" -- ")) : NULL;
    at += strspn(at, BLANKS);
    while (*at && (strchr("-$0123456789", *at) || text_starts_with(at, "all ") ||
                   text_starts_with(at, "level ")))
        at = text_skip_blanks(text_word_end(at));
    return find_routed(at);
}

static void follow_blocks(struct router *router, const char *line)
{
    static const char *const own[] = {"if", "whi|le", "comm|ands", "def|ine", NULL},
                             *const foreign[] = {"py|thon", "gu|ile", "compi|le", "expr|ession",
                                                 NULL};
    const char *rest = line;
    if (take_command(&rest, "end")) {
        if (router->depth == router->kept_depth)
            *router = (struct router){.depth = router->depth};
        router->depth -= router->depth > 0;
    } else if (router->is_foreign) {
        return;
    } else if (take_any(&rest, own)) {
        router->depth++;
        /* An answer is sourced, which there would run a breakpoint's commands too early. */
        if (!router->kept_depth && take_command(&rest, "hook-stop"))
            router->kept_depth = router->depth;
    } else if (take_command(&rest, "doc|ument") || (take_any(&rest, foreign) && !*rest)) {
        router->kept_depth = ++router->depth;
        router->is_foreign = true;
    }
}

void router_put_line(struct router *router, const char *line, struct buffer *routed)
{
    const char *name = line, *place = NULL;
    if (!router->is_continued) {
        /* igcdbg has hooks of its own, which it adds again (debugger/gdb/hooks.c). */
        if (!router->depth && take_command(&name, "def|ine") && text_starts_with(name, "hook"))
            buffer_puts(routed, "with confirm off -- ");
        /* A variable such as $arg1 or $argcount would be taken for an argument of the prefix. */
        bool is_kept = router->kept_depth || (!router->depth && strstr(line, "$arg"));
        place = is_kept ? NULL : find_routed(line);
        follow_blocks(router, line);
    }
    if (place) {
        buffer_append(routed, line, (size_t)(place - line));
        buffer_puts(routed, ROUTE_PREFIX);
    }
    buffer_puts(routed, place ? place : line);
    size_t length = strcspn(line, "\r\n");
    router->is_continued = length && line[length - 1] == '\\';
}

const char *route_file(const char *path, const char *folder, struct arena *arena)
{
    SCOPED(buffer) text = {0}, routed = {0};
    struct error error;
    if (text_ends_with(path, ".py") || text_ends_with(path, ".scm") ||
        !file_read(path, &text, &error))
        return NULL;
    struct router router = {0};
    for (const char *at = buffer_text(&text); *at;) {
        size_t length = strcspn(at, "\n");
        length += at[length] == '\n';
        const char *line = arena_strndup(arena, at, length);
        if (!line)
            return NULL;
        router_put_line(&router, line, &routed);
        at += length;
    }
    if (routed.failed || routed.size <= text.size)
        return NULL;
    char *own = arena_printf(arena, "%s/commands-XXXXXX", folder);
    const char *copy =
        own && mkdtemp(own) ? arena_printf(arena, "%s/%s", own, file_base_name(path)) : NULL;
    return copy && file_write(copy, routed.data, routed.size, &error) ? copy : NULL;
}
