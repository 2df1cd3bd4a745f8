#include "gdb-stub/monitor.h"

static void note_command(struct session *session, const char *arguments)
{
    session->command = packet_take(&arguments, "stepi ")  ? COMMAND_STEP_INSTRUCTION
                       : packet_take(&arguments, "step ") ? COMMAND_STEP
                                                          : COMMAND_CONTINUE;
    session->command_thread = session_take_thread(&arguments);
}

static const struct {
    const char *name;
    void (*run)(struct session *session, const char *arguments);
} commands[] = {
    {"command ", note_command},
};

void monitor_run(struct session *session, const char *text)
{
    struct buffer line = {0};
    packet_take_hex(&text, &line, SIZE_MAX);
    const char *arguments = buffer_text(&line);
    size_t i = 0;
    while (i < COUNT_OF(commands) && !packet_take(&arguments, commands[i].name))
        i++;
    if (i < COUNT_OF(commands))
        commands[i].run(session, arguments);
    else
        connection_print(&session->connection, "igcdbg's commands are in 'help user-defined'.\n");
    buffer_puts(&session->reply, "OK");
    buffer_deinit(&line);
}
