#include "debugger/crosscheck/debugger-command.h"

#include <inttypes.h>

#include "base/file.h"

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+-"

static bool is_plain(const char *text)
{
    return *text && !text[strspn(text, PLAIN_CHARACTERS)];
}

static void put_shell_word(struct buffer *text, const char *word)
{
    if (is_plain(word)) {
        buffer_printf(text, " %s", word);
        return;
    }
    buffer_puts(text, " '");
    for (; *word; word++)
        buffer_printf(text, *word == '\'' ? "'\\'%c" : "%c", *word);
    buffer_puts(text, "'");
}

/* GDB cannot be given a name with a double quote or a control character in it. */
static bool put_location(const struct mismatch *mismatch, struct buffer *command)
{
    struct model_frame frames[REPORT_FRAME_LIMIT];
    if (!report_find_frames(mismatch->twin->facts, &mismatch->finding.spot.site, frames))
        return false;
    const char *name = file_base_name(frames->file);
    for (const char *at = name; *at; at++)
        if (*at == '"' || (uint8_t)*at < ' ')
            return false;
    const char *quote = is_plain(name) ? "" : "\"";
    buffer_printf(command, "break %s%s%s:%" PRIu32, quote, name, quote, frames->line);
    return true;
}

static void put_condition(const struct mismatch *mismatch, struct buffer *command)
{
    const struct launch *launch = mismatch->twin->launch;
    struct work_item item = report_work_item(launch, &mismatch->finding.spot);
    for (unsigned i = 0; i < launch->dimensions; i++)
        buffer_printf(command, " %s global_id.%c == %" PRIu64, i ? "&&" : "if", "xyz"[i],
                      item.global_id[i]);
}

void debugger_command_put(const struct mismatch *mismatch, const char *capture, bool has_asked,
                          struct buffer *text)
{
    if (!capture) {
        if (!has_asked)
            buffer_puts(text, "\n  to debug it there, or to report it, add --capture FILE");
        return;
    }
    SCOPED(buffer) command = {0};
    buffer_puts(text, "\n  to debug it there:\n    igcdbg gdb --replay");
    put_shell_word(text, capture);
    if (!put_location(mismatch, &command))
        return;
    put_condition(mismatch, &command);
    buffer_puts(text, " -ex");
    put_shell_word(text, buffer_text(&command));
    buffer_puts(text, " -ex run");
}
