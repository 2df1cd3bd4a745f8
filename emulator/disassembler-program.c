/* Disassembly by the program iga64. A newer IGC that is unpacked beside the system's may need a
 * newer C library too, and then its libiga cannot be loaded into this process. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "base/igc2.h"
#include "emulator/disassembler.h"

/* The one beside the compiler, or else that of our copy of IGC 2, or else the one in PATH. */
static const char *find_program(struct arena *arena)
{
    const char *compiler = getenv("IGCDBG_OCLOC");
    const char *beside =
        compiler
            ? arena_printf(arena, "%.*siga64", (int)(file_base_name(compiler) - compiler), compiler)
            : NULL;
    return beside && strchr(beside, '/') && access(beside, X_OK) == 0
               ? beside
               : igc2_program("iga64", arena);
}

/* Each instruction's line begins with a comment that holds its offset in brackets. */
static bool read_lines(const struct listing *listing, char *text)
{
    bool found = false;
    for (const char *line; (line = strsep(&text, "\n"));) {
        const char *bracket = strstr(line, "/* ["), *end = strstr(line, "*/");
        size_t offset = bracket && end ? strtoul(bracket + 4, NULL, 16) : SIZE_MAX;
        if (offset < listing->size && offset % EMU_CODE_ALIGNMENT == 0) {
            emu_listing_add(listing, offset, end + 2);
            found = true;
        }
    }
    return found;
}

/* The exit status does not matter: one bad instruction makes iga64 fail. */
bool emu_disassemble_with_program(const struct listing *listing, struct error *error)
{
    const char *program = find_program(listing->arena);
    const char *arguments[] = {
        program,
        "-d",
        "-n",
        "-p",
        listing->gpu->iga_name,
        "-Xprint-pc",
        "-Xprint-hex-floats",
        "-Xno-print-ldst",
        "-Xno-print-bfnexprs",
        "--output-on-fail",
        "/dev/stdin",
        NULL,
    };
    struct child_command command = {arguments, .input = listing->code, .input_size = listing->size};
    SCOPED(buffer) output = {0};
    int failure = child_run(&command, &output, NULL, error) ? 0 : errno;
    bool is_whole = !output.failed, found = is_whole && read_lines(listing, (char *)output.data);
    if (found || !is_whole)
        return found || error_no_memory(error);
    return error_set(error,
                     "cannot decode code for %s: %s: %s; run " IGC2_INSTALLER ", or put IGC 2's "
                     "iga64 (Debian: libigc2-tools) beside IGCDBG_OCLOC or in PATH",
                     listing->gpu->name, program,
                     failure ? strerror(failure) : "it does not know the device");
}
