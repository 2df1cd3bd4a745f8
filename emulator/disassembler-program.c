/* Disassembly by the program iga64. A newer IGC that is unpacked beside the system's may need a
 * newer C library too, and then its libiga cannot be loaded into this process. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "emulator/disassembler.h"

/* The one beside the compiler, or else the one in PATH. */
static const char *find_program(struct arena *arena)
{
    const char *compiler = getenv("IGCDBG_OCLOC");
    const char *beside =
        compiler
            ? arena_printf(arena, "%.*siga64", (int)(file_base_name(compiler) - compiler), compiler)
            : NULL;
    return beside && strchr(beside, '/') && access(beside, X_OK) == 0 ? beside : "iga64";
}

/* Returns 0 or an error number. Its status does not matter: one bad instruction makes it fail. */
static int run(const char *program, const char *platform, int input, int output)
{
    const char *arguments[] = {
        program,
        "-d",
        "-n",
        "-p",
        platform,
        "-Xprint-pc",
        "-Xprint-hex-floats",
        "-Xno-print-ldst",
        "-Xno-print-bfnexprs",
        "--output-on-fail",
        "/dev/stdin",
        NULL,
    };
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t process;
    int failure =
        posix_spawnp(&process, program, &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (!failure)
        TEMP_FAILURE_RETRY(waitpid(process, NULL, 0));
    return failure;
}

/* Each instruction's line begins with a comment that holds its offset in brackets. */
static bool read_lines(const struct listing *listing, FILE *stream)
{
    bool found = false;
    char *line = NULL;
    rewind(stream);
    for (size_t room = 0; getline(&line, &room, stream) > 0;) {
        const char *bracket = strstr(line, "/* ["), *end = strstr(line, "*/");
        size_t offset = bracket && end ? strtoul(bracket + 4, NULL, 16) : SIZE_MAX;
        if (offset < listing->size && offset % EMU_CODE_ALIGNMENT == 0) {
            emu_listing_add(listing, offset, end + 2);
            found = true;
        }
    }
    free(line);
    return found;
}

static bool convert(const struct listing *listing, int input, FILE *output, struct error *error)
{
    const char *program = find_program(listing->arena);
    int failure = run(program, listing->gpu->iga_name, input, fileno(output));
    if (!failure && read_lines(listing, output))
        return true;
    return error_set(error,
                     "cannot decode code for %s: %s: %s; put IGC 2's iga64 (Debian: libigc2-tools) "
                     "beside IGCDBG_OCLOC or in PATH",
                     listing->gpu->name, program,
                     failure ? strerror(failure) : "it does not know the device");
}

bool emu_disassemble_with_program(const struct listing *listing, struct error *error)
{
    int input = memfd_create("code", MFD_CLOEXEC);
    FILE *output = tmpfile();
    bool ok = input >= 0 && output && file_write_all(input, listing->code, listing->size)
                  ? convert(listing, input, output, error)
                  : error_set(error, "cannot make a temporary file: %s", strerror(errno));
    if (input >= 0)
        close(input);
    if (output)
        fclose(output);
    return ok;
}
