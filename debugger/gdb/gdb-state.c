#include "debugger/gdb/gdb-state.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define USER_COMMAND "User command \""

/* What follows the first `marker` in a row, without blanks; NULL if it has none. */
static char *after(const char *row, const char *marker)
{
    const char *found = strstr(row, marker);
    return found ? text_skip_blanks(found + strlen(marker)) : NULL;
}

static const char *watch_command_of(const char *row)
{
    const char *type = text_skip_blanks(text_word_end(row));
    return text_starts_with(type, "read ")  ? "rwatch"
           : text_starts_with(type, "acc ") ? "awatch"
                                            : "watch";
}

bool gdb_state_next_breakpoint(char **table, struct gdb_breakpoint *breakpoint)
{
    char *row;
    while ((row = strsep(table, "\n")) && !isdigit((uint8_t)row[0]))
        continue;
    if (!row)
        return false;
    *breakpoint = (struct gdb_breakpoint){
        .number = strtoul(row, NULL, 10),
        .pending_location = after(row, "<PENDING>"),
        .expression = strstr(row, "watchpoint ") ? after(row, " keep y ") : NULL,
        .command = watch_command_of(row),
    };
    while (*table && **table == '\t') {
        row = strsep(table, "\n");
        breakpoint->is_for_one_thread |= text_starts_with(row, "\tstop only in thread");
        breakpoint->was_hit |= text_starts_with(row, "\tbreakpoint already hit");
        if (text_starts_with(row, "\tstop only if "))
            breakpoint->condition = after(row, " if ");
    }
    return true;
}

bool gdb_state_has_disabled(const char *table)
{
    return strstr(table, " keep n ") || strstr(table, " del  n ") || strstr(table, " dis  n ");
}

const char *gdb_state_next_user_command(const char *text, int *length)
{
    if (!text_starts_with(text, USER_COMMAND)) {
        if (!(text = strstr(text, "\n" USER_COMMAND)))
            return NULL;
        text++;
    }
    text += strlen(USER_COMMAND);
    *length = (int)strcspn(text, "\"");
    return text;
}

const char *gdb_state_user_command(const char *text, const char *name, int *length)
{
    while ((text = gdb_state_next_user_command(text, length)) &&
           ((size_t)*length != strlen(name) || !text_starts_with(text, name)))
        continue;
    if (!text)
        return NULL;
    text += strcspn(text, "\n");
    const char *end = strstr(text, "\n" USER_COMMAND);
    *length = (int)(end ? (size_t)(end - text) : strlen(text));
    return text;
}

const char *gdb_state_terminal(char *text)
{
    char *open = strchr(text, '"'), *close = strrchr(text, '"');
    if (!open || close - open <= 1)
        return NULL;
    *close = '\0';
    return open + 1;
}
