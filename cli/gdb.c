/* igcdbg gdb: starts GDB as a child, and is its remote target. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/gdb.h"
#include "cli/replay.h"
#include "debugger/gdb/host-program.h"
#include "debugger/gdb/stub.h"
#include "debugger/oneapi/oneapi.h"
#include "debugger/remote/shown-source.h"
#include "jit-reader/gdb-traits.h"
#include "runtime/checks/suppression.h"

static const char help[] =
    "Usage: igcdbg gdb [OPTIONS] [GDB's options] PROGRAM\n"
    "       igcdbg gdb [OPTIONS] [GDB's options] --args PROGRAM [ARGUMENTS]\n"
    "       igcdbg gdb --dump PATH [--kernel NAME] [--source DIR] [GDB's options]\n"
    "       igcdbg gdb [OPTIONS] [GDB's options] --replay FILE\n"
    "Debug the GPU kernels of a program in GDB. They run on the emulated GPU.\n\n"
    "  --device NAME   the GPU to emulate (default: pvc)\n"
    "  --gdb PROGRAM   the GDB to start (default: gdb)\n"
    "  --dump PATH     browse the kernels of a dump, with no program\n"
    "  --dump-dir DIR  keep IGC's dumps there\n"
    "  --replay FILE   debug the launches of a capture, in place of a program\n"
    "  --check-nan     stop where a NaN or infinity that reaches memory is made\n"
    "  --suppress FILE do not stop at the faults that match its patterns; may be repeated\n"
    "  --no-default-suppressions\n"
    "                  stop at the known harmless faults of dpnp and oneMKL too\n"
    "  --unrepaired    give gdb-oneapi IGC's own debug information, as a GPU does\n"
    "  --optimized     leave the optimisers and the debug settings as the program has them\n\n"
    "In GDB, 'help igcdbg' lists the commands that are added.\n\n"
    "Examples:\n"
    "  igcdbg gdb python            then 'break sum.py:8' and 'run sum.py'\n"
    "  igcdbg gdb -batch -ex 'break sum.py:8' -ex run -ex bt --args python sum.py\n";

struct launcher {
    struct arena arena;
    struct gdb_arguments arguments;
    struct stub_options stub;
    struct gdb_dump dump;
    struct replay replay;
    struct suppressions suppressions;
    char *folder, *script;
    const char *device_library, *reader, *command_file;
    int folder_descriptor, listener;
    pid_t router;
    char plain_folder[64];
    struct sockaddr_un address;
    ARRAY(const char *) words; /* of GDB's command line */
};

static volatile sig_atomic_t gdb_pid;

/* GDB gets the terminal's signals itself. For the others, its end brings about ours. */
static void pass_to_gdb(int signal_number)
{
    if (gdb_pid > 0 && (signal_number == SIGTERM || signal_number == SIGHUP))
        kill(gdb_pid, signal_number);
}

static void catch_signals(void)
{
    static const int caught[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < COUNT_OF(caught); i++)
        sigaction(caught[i], &(struct sigaction){.sa_handler = pass_to_gdb}, NULL);
}

static bool find_plugins(struct launcher *launcher, struct error *error)
{
    struct arena *arena = &launcher->arena;
    const char *commands =
        launcher->stub.dialect == STUB_STOCK ? "igcdbg.gdb" : "igcdbg-emulator.gdb";
    return (launcher->device_library = command_find_plugin(SERVER_DEVICE_LIBRARY, arena, error)) &&
           (launcher->reader = command_find_plugin("igcdbg-reader.so", arena, error)) &&
           (launcher->command_file = command_find_plugin(commands, arena, error));
}

static bool write_elf(const char *path, const struct buffer *elf, struct error *error)
{
    return (path || error_no_memory(error)) && file_write(path, elf->data, elf->size, error);
}

/* The Python file that the command line names, or NULL. The caller frees it. */
static char *find_script(const struct gdb_arguments *given)
{
    const char *script = given->program;
    for (size_t i = 0; script && !text_ends_with(script, ".py"); i++)
        script = given->program_arguments[i];
    return script ? realpath(script, NULL) : NULL;
}

/* The stand-in has the program's name, so that GDB's messages read as they usually do. */
static bool write_files(struct launcher *launcher, struct error *error)
{
    const char *name = launcher->stub.program ? file_base_name(launcher->stub.program) : "";
    launcher->stub.stand_in =
        arena_printf(&launcher->arena, "%s/%s", launcher->folder, *name ? name : "program");
    launcher->stub.script = launcher->script = find_script(&launcher->arguments);
    SCOPED(buffer) program = {0}, cover = {0};
    const char *shown = launcher->script && !launcher->stub.speaks_mi
                            ? shown_source(launcher->script, launcher->folder, &launcher->arena)
                            : launcher->script;
    return host_program_write(shown, &program, error) &&
           write_elf(launcher->stub.stand_in, &program, error) &&
           host_program_write_cover(&cover, error) &&
           write_elf(arena_printf(&launcher->arena, "%s/.cover", launcher->folder), &cover, error);
}

/* The socket is named through /proc, because $TMPDIR may be too long for a socket's address, or
 * hold a colon, which GDB would take for a port. */
static bool listen_for_gdb(struct launcher *launcher, struct error *error)
{
    launcher->folder_descriptor = open(launcher->folder, O_PATH | O_CLOEXEC);
    snprintf(launcher->plain_folder, sizeof launcher->plain_folder, "/proc/%d/fd/%d", (int)getpid(),
             launcher->folder_descriptor);
    launcher->stub.folder = launcher->folder;
    launcher->stub.exchange_folder = launcher->plain_folder;
    launcher->address.sun_family = AF_UNIX;
    snprintf(launcher->address.sun_path, sizeof launcher->address.sun_path, "%s/.gdb",
             launcher->plain_folder);
    launcher->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (bind(launcher->listener, (struct sockaddr *)&launcher->address, sizeof launcher->address) ||
        listen(launcher->listener, 1))
        return error_errno(error, "cannot make a socket in %s", launcher->folder);
    return true;
}

static void add_option(struct launcher *launcher, const char *option, const char *value)
{
    ARRAY_APPEND(&launcher->arena, &launcher->words, option);
    ARRAY_APPEND(&launcher->arena, &launcher->words, value);
}

static bool start_gdb(struct launcher *launcher, struct error *error)
{
    struct arena *arena = &launcher->arena;
    struct gdb_arguments *given = &launcher->arguments;
    bool is_stock = launcher->stub.dialect == STUB_STOCK;
    const char *address = launcher->address.sun_path;
    add_option(launcher, given->gdb, "-q");
    /* In hexadecimal, since the user's radix may be any. */
    add_option(launcher, "-iex",
               arena_printf(arena, "set $igcdbg_process = %#x, $igcdbg_folder = %#x",
                            (unsigned)getpid(), (unsigned)launcher->folder_descriptor));
    add_option(launcher, "-ix", launcher->command_file);
    if (is_stock) {
        add_option(launcher, "-iex", arena_printf(arena, "jit-reader-load %s", launcher->reader));
        /* The .gdbinit of the working folder comes between these two. */
        add_option(launcher, "-iex", arena_printf(arena, "igcdbg-connect %s", address));
        add_option(launcher, "-ex", "igcdbg-set-up");
        gdb_input_route_options(given, launcher->folder, launcher->plain_folder, arena);
    } else {
        /* A GPU inferior must have no executable, so the stand-in only brings in the arguments. */
        add_option(launcher, "-ex", "pipe with confirm off -- file | cat >/dev/null");
        add_option(launcher, "-ex", arena_printf(arena, "target extended-remote %s", address));
    }
    if (given->replay)
        add_option(launcher, "-iex",
                   arena_printf(arena, "set substitute-path / %s/", launcher->replay.sources));
    if (given->dump)
        add_option(launcher, "-ex",
                   arena_printf(arena, "pipe source %s/" GDB_DUMP_COMMANDS " | cat >/dev/null",
                                launcher->plain_folder));
    FOR_EACH (option, &given->options)
        ARRAY_APPEND(arena, &launcher->words, *option);
    add_option(launcher, "--args", launcher->stub.stand_in);
    for (char **argument = given->program_arguments; *argument; argument++)
        ARRAY_APPEND(arena, &launcher->words, *argument);
    ARRAY_APPEND(arena, &launcher->words, NULL);
    if (arena->failed)
        return error_no_memory(error);
    gdb_pid = launcher->stub.gdb_pid =
        is_stock ? gdb_input_start(given, launcher->words.items, &launcher->router, error)
                 : child_start(launcher->words.items, error);
    return gdb_pid > 0;
}

/* Returns GDB's exit status. It may end without connecting, as it does after a bad option. */
static int serve_gdb(struct launcher *launcher)
{
    int status = 0;
    while (child_poll(gdb_pid, &status) == 0) {
        if (poll(&(struct pollfd){launcher->listener, POLLIN, 0}, 1, 50) != 1)
            continue;
        int connection = accept4(launcher->listener, NULL, NULL, SOCK_CLOEXEC);
        if (connection < 0)
            continue;
        (launcher->stub.dialect == STUB_STOCK ? stub_serve : oneapi_serve)(connection,
                                                                           &launcher->stub);
        status = child_wait(gdb_pid);
        break;
    }
    gdb_pid = 0;
    return child_exit_code(status);
}

/* Asking takes a start of GDB, so the default one is taken to be stock. */
static bool choose_dialect(struct launcher *launcher, const struct gpu *gpu, struct error *error)
{
    const struct gdb_arguments *given = &launcher->arguments;
    bool is_oneapi = !given->dump && (given->unrepaired || strcmp(given->gdb, "gdb") != 0) &&
                     gdb_traits_of(given->gdb).knows_intel_gpus;
    if (is_oneapi && oneapi_knows(gpu))
        launcher->stub.dialect = given->unrepaired ? STUB_ONEAPI_UNREPAIRED : STUB_ONEAPI;
    else if (given->unrepaired && is_oneapi)
        return error_set(error, "--unrepaired needs a device that gdb-oneapi knows, not %s",
                         gpu->name);
    else if (given->unrepaired)
        return error_set(error, "--unrepaired needs --gdb gdb-oneapi; %s is not that", given->gdb);
    else if (is_oneapi)
        command_complain("gdb-oneapi does not know %s, so it is used as a stock GDB", gpu->name);
    return true;
}

/* As on a GPU, igcdbg-repair finds the dumps by IGC's variable. */
static bool keep_dumps(struct launcher *launcher, struct error *error)
{
    const char **folder = &launcher->stub.server.dump_folder;
    *folder = launcher->arguments.dump_folder;
    if (launcher->stub.dialect != STUB_ONEAPI_UNREPAIRED)
        return true;
    if (!*folder)
        *folder = arena_printf(&launcher->arena, "%s/.dumps", launcher->folder);
    return (*folder && setenv("IGC_DumpToCustomDir", *folder, true) == 0) || error_no_memory(error);
}

static bool choose_program(struct launcher *launcher, struct error *error)
{
    struct gdb_arguments *given = &launcher->arguments;
    if (!given->replay) {
        given->device = given->device ? given->device : GPU_DEFAULT;
        return true;
    }
    if (given->program || given->dump)
        return error_set(error, "--replay takes no program and no --dump");
    if (!replay_open(&launcher->replay, given->replay, &given->device, error))
        return false;
    given->program = launcher->replay.arguments[0];
    return true;
}

static bool read_suppressions(struct launcher *launcher, struct error *error)
{
    launcher->stub.suppressions = &launcher->suppressions;
    FOR_EACH (path, &launcher->arguments.suppression_files)
        if (!suppressions_read(&launcher->suppressions, *path, error))
            return false;
    return launcher->arguments.omits_default_suppressions ||
           suppressions_add_defaults(&launcher->suppressions, error);
}

static bool prepare(struct launcher *launcher, struct error *error)
{
    const struct gdb_arguments *given = &launcher->arguments;
    if (given->dump && given->program)
        return error_set(error,
                         "--dump takes no program; to keep a program's dumps, use --dump-dir");
    catch_signals();
    if (!read_suppressions(launcher, error) || !choose_program(launcher, error))
        return false;
    const struct gpu *gpu = gpu_find(given->device, error);
    if (!gpu || !choose_dialect(launcher, gpu, error) || !find_plugins(launcher, error))
        return false;
    launcher->stub.program = given->program;
    launcher->stub.finds_nans = given->finds_nans;
    launcher->stub.speaks_mi = given->speaks_mi;
    launcher->stub.server = (struct server_options){.device = given->device,
                                                    .device_library = launcher->device_library,
                                                    .under_debugger = true,
                                                    .full_debug_info = !given->optimized,
                                                    .adds_line_tables = given->finds_nans};
    return (launcher->folder = file_make_private_folder(error)) && write_files(launcher, error) &&
           keep_dumps(launcher, error) && listen_for_gdb(launcher, error);
}

/* False after a complaint. */
static bool load_dump(struct launcher *launcher)
{
    const struct gdb_arguments *given = &launcher->arguments;
    launcher->dump.inspection.search = (struct dump_search){
        .path = given->dump, .kernel = given->kernel, .source_folder = given->source_folder};
    return !given->dump || gdb_dump_load(&launcher->dump, &launcher->stub);
}

static int launch(struct launcher *launcher)
{
    struct error error;
    if (!prepare(launcher, &error))
        return command_complain("%s", error.message);
    if (!load_dump(launcher))
        return EXIT_TROUBLE;
    return start_gdb(launcher, &error) ? serve_gdb(launcher)
                                       : command_complain("%s", error.message);
}

static void clean_up(struct launcher *launcher)
{
    if (launcher->router > 0 && kill(launcher->router, SIGKILL) == 0)
        child_wait(launcher->router);
    gdb_dump_deinit(&launcher->dump);
    if (launcher->listener >= 0)
        close(launcher->listener);
    if (launcher->folder_descriptor >= 0)
        close(launcher->folder_descriptor);
    if (launcher->folder)
        file_remove_tree(launcher->folder);
    replay_close(&launcher->replay);
    suppressions_deinit(&launcher->suppressions);
    free(launcher->folder);
    free(launcher->script);
    arena_deinit(&launcher->arena);
}

int command_gdb(int argc, char **argv)
{
    struct launcher launcher = {
        .arguments = {.gdb = "gdb"}, .folder_descriptor = -1, .listener = -1};
    struct error error;
    int status = EXIT_FINE;
    if (!gdb_arguments_parse(argc, argv, &launcher.arena, &launcher.arguments, &error)) {
        status = command_refuse(argv[0], "%s", error.message);
    } else if (launcher.arguments.help) {
        fputs(help, stdout);
    } else {
        status = launch(&launcher);
    }
    clean_up(&launcher);
    return status;
}
