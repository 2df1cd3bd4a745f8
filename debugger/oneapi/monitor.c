/* What the "pp" of igcdbg-emulator.gdb asks of the stub. */
#include "base/file.h"
#include "debugger/oneapi/oneapi.h"
#include "debugger/remote/gdb-text.h"

/* `text` is the selected lane, if there is one. */
static bool answer_pp(struct oneapi *oneapi, const char *text, struct error *error)
{
    SCOPED(arena) arena = {0};
    SCOPED(buffer) input = {0}, commands = {0};
    const char *folder = oneapi->remote->options->exchange_folder;
    const char *input_path = arena_printf(&arena, "%s/" ANSWER_INPUT_FILE, folder);
    const char *answer_path = arena_printf(&arena, "%s/" ANSWER_FILE, folder);
    if (arena.failed)
        return error_no_memory(error);
    uint32_t thread = oneapi->remote->selected_thread;
    struct gdb_frame selected = {0};
    if (packet_take(&text, " ") && oneapi_thread(oneapi, thread)) {
        const struct execution *execution = oneapi->debugger->execution;
        struct lane lane = {thread - 1, (unsigned)packet_take_number(&text)};
        if (!file_read(input_path, &input, error))
            return false;
        if (execution_work_item(execution, lane, &(struct work_item){0}))
            selected = gdb_text_frame(execution, lane, buffer_text(&input));
    }
    gdb_text_pp(&commands, selected.is_found ? &selected.frame : NULL, buffer_text(&oneapi->words));
    return (!commands.failed || error_no_memory(error)) &&
           file_write(answer_path, commands.data, commands.size, error);
}

void oneapi_monitor(struct oneapi *oneapi, const char *text)
{
    SCOPED(buffer) line = {0};
    packet_take_hex(&text, &line, SIZE_MAX);
    text = buffer_text(&line);
    struct error error = {"the only command is 'pp'"};
    bool ok = true;
    if (packet_take(&text, "begin"))
        buffer_truncate(&oneapi->words, 0);
    else if (packet_take(&text, "word "))
        buffer_printf(&oneapi->words, "%s%s", oneapi->words.size ? " " : "", text);
    else
        ok = packet_take(&text, "pp") && answer_pp(oneapi, text, &error);
    if (!ok)
        connection_print(&oneapi->remote->connection, "igcdbg: %s\n", error.message);
    remote_put_status(oneapi->remote, ok);
}
