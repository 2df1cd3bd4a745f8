/* What is sent to the editor. */
#ifndef DEBUGGER_DAP_EDITOR_H
#define DEBUGGER_DAP_EDITOR_H

#include "debugger/dap/request.h"

struct editor {
    int output;
    json_int_t last_seq;
    /* The session is over: nothing more is to be read or run. */
    bool has_left;
    /* While a request is handled, its events wait here for its response. */
    json_t *held_events;
    /* What it has said of itself. Its first line and column are 1 less these. */
    bool lines_start_at_0, columns_start_at_0;
};

/* These take the body, which may be NULL. */
void editor_hold_events(struct editor *editor);
void editor_respond(struct editor *editor, const struct request *request, json_t *body);
void editor_event(struct editor *editor, const char *name, json_t *body);

/* The category is "stdout" or "stderr" for the program's text, and "console" for ours. */
void editor_output(struct editor *editor, const char *category, json_t *text);
void editor_say(struct editor *editor, const char *text);

/* A line or an address in the editor's terms. */
static inline int editor_line(const struct editor *editor, uint32_t line)
{
    return line > INT32_MAX ? 0 : (int)line - (line && editor->lines_start_at_0);
}
json_t *editor_address(uint64_t address);
/* The address in two arguments: a reference, and "offset". */
uint64_t editor_read_address(struct request *request, const json_t *object, const char *key);

#endif
