/* Each command is a file that GDB sources, and a mark is printed before it and, from inside the
 * file, after it. So a command can have several lines, and one that fails loses its second mark. */
#include "cli/script/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define BEGIN_MARK "\036begin\036"
#define END_MARK "\036end\036"
#define SOURCED_ERROR ": Error in sourced command file:"

enum {
    GRACE_MILLISECONDS = 3000
};

int64_t trial_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void add_word(struct trial *trial, string_list *words, const char *word)
{
    const char **slot = ARRAY_PUSH(&trial->arena, words);
    if (slot)
        *slot = word;
}

static void add_words(struct trial *trial, string_list *words, const string_list *more)
{
    for (size_t i = 0; i < more->count; i++)
        add_word(trial, words, more->items[i]);
}

static bool add_step(struct trial *trial, string_list *words, size_t index, struct error *error)
{
    const char *path = arena_printf(&trial->arena, "%s/%zu.gdb", trial->folder, index);
    const char *text = arena_printf(&trial->arena, "%s\necho " END_MARK "\n",
                                    trial->script->steps.items[index].command);
    add_word(trial, words, "-ex");
    add_word(trial, words, "echo " BEGIN_MARK);
    add_word(trial, words, "-x");
    add_word(trial, words, path);
    return trial->arena.failed ? error_no_memory(error)
                               : file_write(path, text, strlen(text), error);
}

static bool make_command_line(struct trial *trial, const struct trial_options *options,
                              string_list *words, struct error *error)
{
    static const char *const first[] = {"igcdbg", "gdb", "-nx", "-batch"};
    const struct script *script = trial->script;
    for (size_t i = 0; i < COUNT_OF(first); i++)
        add_word(trial, words, first[i]);
    add_words(trial, words, &script->options);
    add_words(trial, words, &options->arguments);
    for (size_t i = 0; i < script->steps.count; i++)
        if (!add_step(trial, words, i, error))
            return false;
    add_word(trial, words, "-ex");
    add_word(trial, words, "echo " BEGIN_MARK);
    if (script->program.count)
        add_word(trial, words, "--args");
    add_words(trial, words, &script->program);
    add_word(trial, words, NULL);
    return !trial->arena.failed || error_no_memory(error);
}

static _Noreturn void become_session(const struct script *script, char *path, char **words,
                                     int output)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    /* What the program prints must come out under the command during which it does. */
    setenv("PYTHONUNBUFFERED", "1", false);
    for (size_t i = 0; i < script->environment.count; i++)
        putenv((char *)script->environment.items[i]);
    if (chdir(dirname(path)) == 0)
        execv("/proc/self/exe", words);
    perror("cannot start igcdbg gdb");
    _exit(127);
}

static bool start_session(struct trial *trial, const struct trial_options *options,
                          struct error *error)
{
    string_list words = {0};
    char *path = arena_strdup(&trial->arena, trial->script->path);
    trial->outputs = arena_alloc(&trial->arena, trial->script->steps.count, sizeof *trial->outputs);
    int ends[2];
    if (!(trial->folder = file_make_private_folder(error)) ||
        !make_command_line(trial, options, &words, error))
        return false;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_errno(error, "cannot make a pipe");
    trial->descriptor = ends[0];
    fcntl(trial->descriptor, F_SETFL, O_NONBLOCK);
    trial->process = fork();
    if (trial->process == 0)
        become_session(trial->script, path, (char **)words.items, ends[1]);
    bool ok = trial->process > 0 || error_errno(error, "cannot start a process");
    close(ends[1]);
    return ok;
}

struct trial *trial_start(const struct script *script, const struct trial_options *options,
                          struct error *error)
{
    struct trial *trial = calloc(1, sizeof *trial);
    if (!trial) {
        error_no_memory(error);
        return NULL;
    }
    trial->script = script;
    trial->descriptor = -1;
    trial->timeout = options->timeout  ? options->timeout
                     : script->timeout ? script->timeout
                                       : options->default_timeout;
    trial->deadline = trial_now() + (int64_t)trial->timeout * 1000;
    if (start_session(trial, options, error))
        return trial;
    trial_destroy(trial);
    return NULL;
}

/* The session cleans up after itself if it is asked to end, so it gets a moment to. */
static void end_session(struct trial *trial)
{
    if (trial->descriptor >= 0)
        close(trial->descriptor);
    trial->descriptor = -1;
    if (trial->process <= 0)
        return;
    if (trial->end != TRIAL_FINISHED)
        kill(trial->process, SIGTERM);
    int64_t deadline = trial_now() + GRACE_MILLISECONDS;
    while (waitpid(trial->process, &trial->wait_status, WNOHANG) == 0) {
        if (trial_now() > deadline)
            kill(-trial->process, SIGKILL);
        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    }
    trial->process = 0;
}

void trial_destroy(struct trial *trial)
{
    if (!trial)
        return;
    trial->end = TRIAL_CANCELLED;
    end_session(trial);
    if (trial->folder)
        file_remove_tree(trial->folder);
    free(trial->folder);
    buffer_deinit(&trial->transcript);
    arena_deinit(&trial->arena);
    free(trial);
}

static const char *find_mark(const char *text, const char *end, const char *mark)
{
    return memmem(text, (size_t)(end - text), mark, strlen(mark));
}

static void take_output(struct trial *trial, struct step_output *output, const char *text,
                        const char *end)
{
    const char *mark = find_mark(text, end, END_MARK);
    match_add_text(output, &trial->arena, text, (size_t)((mark ? mark : end) - text));
    if (mark) {
        mark += strlen(END_MARK);
        match_add_text(output, &trial->arena, mark, (size_t)(end - mark));
    }
    output->is_error = !mark;
    for (size_t i = output->lines.count; i-- > 0;)
        if (text_ends_with(output->lines.items[i], SOURCED_ERROR))
            ARRAY_REMOVE(&output->lines, i);
}

static void split_transcript(struct trial *trial)
{
    const char *text = buffer_text(&trial->transcript), *end = text + trial->transcript.size;
    for (size_t i = 0; i <= trial->script->steps.count; i++) {
        struct step_output *output = i ? &trial->outputs[i - 1] : &trial->preamble;
        const char *next = find_mark(text, end, BEGIN_MARK);
        take_output(trial, output, text, next ? next : end);
        output->is_complete = next;
        if (!next)
            break;
        text = next + strlen(BEGIN_MARK);
    }
}

void trial_advance(struct trial *trial)
{
    if (trial->descriptor < 0)
        return;
    char bytes[1 << 16];
    ssize_t size = read(trial->descriptor, bytes, sizeof bytes);
    bool is_open = size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
    if (size > 0)
        buffer_append(&trial->transcript, bytes, (size_t)size);
    if (trial->transcript.size > TRIAL_OUTPUT_LIMIT || trial->transcript.failed)
        trial->end = TRIAL_TOO_MUCH_OUTPUT;
    else if (is_open && trial_now() >= trial->deadline)
        trial->end = TRIAL_TIMED_OUT;
    else if (is_open)
        return;
    end_session(trial);
    split_transcript(trial);
    if (trial->arena.failed)
        trial->end = TRIAL_TOO_MUCH_OUTPUT;
}
