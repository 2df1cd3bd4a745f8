#include "debugger/gdb/gdb-state.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* `text` is as "#1  0x200001a0 in name (...". */
static bool names_function(const char *text, const char *function)
{
    const char *end = strstr(text, " (");
    size_t length = strlen(function);
    return end && (size_t)(end - text) > length && *(end - length - 1) == ' ' &&
           strncmp(end - length, function, length) == 0;
}

struct gdb_frame gdb_state_frame(const struct answer *answer, const char *text)
{
    struct gdb_frame selected = {.level = (unsigned)strtoul(text + (*text == '#'), NULL, 10)};
    selected.true_level = selected.level;
    for (unsigned level = selected.level;
         answer->view.is_work_item &&
         frame_find(answer->execution, answer->view.lane, level, &selected.frame);
         level++) {
        if (selected.frame.depth == answer->depth &&
            names_function(text, selected.frame.source.function)) {
            selected.is_found = true;
            selected.true_level = level;
            break;
        }
    }
    return selected;
}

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

const char *gdb_state_terminal(char *text)
{
    char *open = strchr(text, '"'), *close = strrchr(text, '"');
    if (!open || close - open <= 1)
        return NULL;
    *close = '\0';
    return open + 1;
}
