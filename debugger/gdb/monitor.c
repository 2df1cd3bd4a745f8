/* What the commands and hooks of igcdbg.gdb ask of the stub, through "monitor".
 *
 * GDB's command language has no strings and cannot read a reply. So a command sends its arguments
 * one by one, then its name, and then sources the answer: a file of GDB commands. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "debugger/gdb/commands.h"
#include "debugger/gdb/gdb-state.h"
#include "debugger/gdb/packets.h"

enum {
    LARGEST_HISTORY_MIB = 1 << 20
};

static void note_command(struct session *session, const char *text)
{
    session->command = packet_take(&text, "stepi ")  ? COMMAND_STEP_INSTRUCTION
                       : packet_take(&text, "step ") ? COMMAND_STEP
                                                     : COMMAND_CONTINUE;
    packet_take(&text, "continue ");
    session->command_thread = packet_take_thread(&text);
}

static void note_end(struct answer *answer)
{
    if (answer->session->has_ended)
        answer_ask_back(answer, "info breakpoints", "unresolved");
    answer->session->has_ended = false;
}

/* GDB keeps its stand-in for the program, whatever file the user names. */
static void set_program(struct answer *answer)
{
    struct session *session = answer->session;
    const char *given = answer_join_words(answer, 0);
    char *name = arena_strdup(&session->remote.settings, given), *end = name;
    for (; name && *given; given++) {
        if (*given == '\\' && given[1])
            *end++ = *++given;
        else if (*given != '"' && *given != '\'')
            *end++ = *given;
    }
    if (name)
        *end = '\0';
    session->remote.program = name && *name ? name : NULL;
}

static void prepare_run(struct answer *answer)
{
    answer_ask_back(answer, "show inferior-tty", "terminal");
}

static void set_terminal(struct answer *answer)
{
    struct remote *remote = &answer->session->remote;
    const char *terminal = gdb_state_terminal(answer_input(answer));
    remote->terminal = terminal ? arena_strdup(&remote->settings, terminal) : NULL;
    answer_ask_back(answer, "info breakpoints", "remember");
}

static void run_to_first_kernel(struct answer *answer)
{
    answer->session->stops_in_first_kernel = true;
    buffer_printf(&answer->commands, "run %s\n", answer_join_words(answer, 0));
}

static void set_history_limit(struct answer *answer)
{
    struct inferior *inferior = &answer->session->remote.inferior;
    char *end;
    unsigned long limit = strtoul(answer_join_words(answer, 0), &end, 10);
    if (answer->words.count && (*end || limit == 0 || limit > LARGEST_HISTORY_MIB)) {
        answer_print(answer, "The limit must be 1 to %d MiB.\n", LARGEST_HISTORY_MIB);
        return;
    }
    if (answer->words.count)
        inferior->history_limit = inferior->debugger.history.limit = (size_t)limit << 20;
    answer_print(answer, "History may take %zu MiB.\n", inferior->history_limit >> 20);
}

static const struct {
    const char *name;
    void (*run)(struct answer *answer);
} requests[] = {
    {"in-python", in_python},
    {"pp", print_command_pp},
    {"why", print_command_why},
    {"printed", print_command_show},
    {"displayed", print_command_show_display},
    {"breakpoints-shown", break_command_show},
    {"condition", break_command_set_condition},
    {"conditioned", anchor_after_condition},
    {"anchor", anchor_pending},
    {"hooks", hooks_check},
    {"hooks-install", hooks_install},
    {"finish", note_finish},
    {"end", note_end},
    {"remember", unresolved_remember},
    {"unresolved", unresolved_explain},
    {"watch", watch_command_before},
    {"watched", watch_command_after},
    {"watch-locate", watch_command_locate},
    {"watch-adapt", watch_command_adapt},
    {"enabled", watch_command_after_enable},
    {"watch-renew", watch_command_renew},
    {"file", set_program},
    {"run", prepare_run},
    {"terminal", set_terminal},
    {"start", run_to_first_kernel},
    {"examined", machine_command_examined},
    {"history-limit", set_history_limit},
    {"work-item", item_command_go},
    {"lanes", item_command_lanes},
    {"launch-end", item_command_launch_end},
    {"array", array_command_start},
    {"array-by-shape", array_command_by_shape},
    {"registers", machine_command_registers},
    {"line-code", machine_command_line},
    {"code-at", machine_command_addresses},
    {"function-code", machine_command_function},
};

static void take_words(struct answer *answer)
{
    struct buffer *words = &answer->session->words;
    for (size_t at = 0; at < words->size; at += strlen(buffer_text(words) + at) + 1) {
        const char *word = arena_strdup(&answer->arena, buffer_text(words) + at);
        if (word)
            ARRAY_APPEND(&answer->arena, &answer->words, word);
    }
    buffer_truncate(words, 0);
}

/* `text` is the request's name, and may go on with the selected thread, pc and frame record. */
static bool ask(struct session *session, const char *text)
{
    unsigned depth = session->answer_depth++;
    struct answer answer = {session, .nesting = depth, .execution = session->debugger->execution};
    if (packet_take(&text, ANSWER_WITH_INPUT))
        session->input_nesting = depth - 1;
    answer.has_frame_input = packet_take(&text, ANSWER_WITH_FRAME);
    const char *name = text;
    size_t length = strcspn(text, " ");
    text += length;
    answer.view = view_of_thread(session, packet_take_thread(&text));
    answer.pc = packet_take_number(&text);
    answer.depth = view_frame_depth(packet_take_number(&text));
    take_words(&answer);
    /* An error in a sourced file would name that file, so it only defines a command. Within a
     * block, "define" asks nothing and runs no hook. GDB 12 crashes if a running command is defined
     * again, so an answer within another has another name. */
    buffer_printf(&answer.commands, "if 1\nset $igcdbg_answer = %#x\ndefine igcdbg-answer-%x\n",
                  depth, depth);
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        answer.request = requests[i].name;
        if (strlen(answer.request) == length && strncmp(name, answer.request, length) == 0)
            requests[i].run(&answer);
    }
    buffer_printf(&answer.commands, "monitor answered %x\nend\nend\n", depth);

    struct error error = {"out of memory"};
    const char *path =
        arena_printf(&answer.arena, "%s/" ANSWER_FILE, session->remote.options->exchange_folder);
    bool ok = !answer.arena.failed && !answer.commands.failed &&
              file_write(path, buffer_text(&answer.commands), answer.commands.size, &error);
    if (!ok)
        connection_print(&session->remote.connection, "igcdbg: %s\n", error.message);
    buffer_deinit(&answer.commands);
    arena_deinit(&answer.arena);
    return ok;
}

/* `text` is what GDB takes the number 10 for. */
static void begin_words(struct session *session, const char *text)
{
    buffer_truncate(&session->words, 0);
    session->has_other_radix = strcmp(text, "10") != 0;
}

/* An option of GDB's may hold several lines. In an answer, each would be a command. */
static void add_word(struct session *session, const char *text)
{
    for (; *text; text++)
        buffer_append(&session->words, *text == '\n' ? " " : text, 1);
    buffer_append(&session->words, "", 1);
}

void monitor_run(struct session *session, const char *text)
{
    SCOPED(buffer) line = {0};
    packet_take_hex(&text, &line, SIZE_MAX);
    text = buffer_text(&line);
    bool ok = true;
    if (packet_take(&text, "command "))
        note_command(session, text);
    else if (packet_take(&text, "stop"))
        note_stop(session);
    else if (packet_take(&text, "host-frames"))
        note_host_frames(session);
    else if (packet_take(&text, "disabled"))
        session->has_disabled = true;
    else if (packet_take(&text, "answered "))
        session->answer_depth = (unsigned)packet_take_number(&text);
    else if (packet_take(&text, "begin "))
        begin_words(session, text);
    else if (packet_take(&text, "word "))
        add_word(session, text);
    else if (packet_take(&text, "ask "))
        ok = ask(session, text);
    else
        connection_print(&session->remote.connection, "igcdbg's commands are in 'help igcdbg'.\n");
    remote_put_status(&session->remote, ok);
}
