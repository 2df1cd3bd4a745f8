/* igcdbg dap: a debug adapter on standard input and output. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/replay.h"
#include "debugger/dap/dap.h"
#include "runtime/server.h"

static const char help[] =
    "Usage: igcdbg dap\n"
    "Debug the GPU kernels of a program from an editor, and with debugpy the Python around them.\n"
    "The editor starts this command, and speaks the Debug Adapter Protocol on its standard input\n"
    "and output.\n\n"
    "  -h, --help  show this help\n\n"
    "The arguments of a launch:\n"
    "  program      the Python file to debug, or any other program\n"
    "  python       the interpreter (default: python3)\n"
    "  args         the program's arguments\n"
    "  cwd, env     its folder, and changes to its environment\n"
    "  device       the GPU to emulate (default: " GPU_DEFAULT ")\n"
    "  optimized    leave the optimisers and the debug settings as the program has them\n"
    "  replay       a capture to debug, in place of a program\n"
    "  checkNan     stop where a NaN or infinity that reaches memory is made\n"
    "  suppress     a file of patterns for faults that are not to stop it\n"
    "  defaultSuppressions\n"
    "               false stops at the known harmless faults of dpnp and oneMKL too\n"
    "  stopOnEntry  stop in the first kernel that has debug information\n"
    "  justMyCode   false lets the host stop and step in installed packages too\n\n"
    "Examples:\n"
    "  {\"type\": \"igcdbg\", \"request\": \"launch\", \"program\": \"sum.py\"}\n";

static int ending;

static void note_signal(int signal_number)
{
    (void)signal_number;
    int saved_errno = errno;
    eventfd_write(ending, 1);
    errno = saved_errno;
}

static void catch_signals(void)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGHUP};
    signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; i < COUNT_OF(caught); i++)
        sigaction(caught[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
}

static bool open_capture(void *context, const char *path, const char **device,
                         struct dap_capture *capture, struct error *error)
{
    struct replay *replay = context;
    replay_close(replay);
    *replay = (struct replay){0};
    bool ok = replay_open(replay, path, device, error);
    *capture = (struct dap_capture){replay->arguments, replay->sources};
    return ok;
}

/* The protocol gets descriptors of its own, so that nothing that a library prints can get into it.
 */
static bool take_streams(struct dap_options *options, struct error *error)
{
    options->input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    options->output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (options->input < 0 || options->output < 0)
        return error_errno(error, "cannot use standard input and output");
    if (dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
    options->ending = ending = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return ending >= 0 || error_errno(error, "cannot make an eventfd");
}

static int serve(void)
{
    struct error error;
    struct replay replay = {0};
    SCOPED(arena) arena = {0};
    struct dap_options options = {.device_library =
                                      command_find_plugin(SERVER_DEVICE_LIBRARY, &arena, &error),
                                  .open_capture = open_capture,
                                  .context = &replay};
    if (!options.device_library || !take_streams(&options, &error))
        return command_complain("%s", error.message);
    catch_signals();
    bool ok = dap_serve(&options, &error);
    replay_close(&replay);
    return ok ? EXIT_FINE : command_complain("%s", error.message);
}

int command_dap(int argc, char **argv)
{
    static const struct option known[] = {{"help", no_argument, NULL, 'h'}, {0}};
    int option = getopt_long(argc, argv, "h", known, NULL);
    if (option == 'h') {
        fputs(help, stdout);
        return EXIT_FINE;
    }
    if (option != -1)
        return command_hint_help(argv[0]);
    if (optind < argc)
        return command_refuse(argv[0], "dap takes no arguments; the editor names the program");
    return serve();
}
