#include "emulator/disassembler.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "base/igc2.h"
#include "emulator/iga.h"
#include "isa/instruction.h"

/* An instruction has 16 bytes, or 8 if this bit is set. */
#define COMPACTED (UINT64_C(1) << 29)

static void add_text(const struct listing *listing, size_t offset, const char *text)
{
    char *copy = arena_strdup(listing->arena, text);
    listing->texts[offset / EMU_CODE_ALIGNMENT] = copy ? isa_squeeze(copy) : NULL;
}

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
            add_text(listing, offset, end + 2);
            found = true;
        }
    }
    return found;
}

/* A newer IGC that is unpacked beside the system's may need a newer C library too, and then its
 * libiga cannot be loaded into this process. The exit status does not matter: one bad instruction
 * makes iga64 fail. */
static bool run_iga64(const struct listing *listing, struct error *error)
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
    if (output.failed)
        return error_no_memory(error);
    if (read_lines(listing, (char *)output.data))
        return true;
    return error_set(error,
                     "cannot decode code for %s: %s: %s; run " IGC2_INSTALLER ", or put IGC 2's "
                     "iga64 (Debian: libigc2-tools) beside IGCDBG_OCLOC or in PATH",
                     listing->gpu->name, program,
                     failure ? strerror(failure) : "it does not know the device");
}

/* Returns the instruction's size. Without a context it only names what has no text yet. */
static size_t add_instruction(const struct listing *listing, size_t offset, void *context)
{
    static const struct iga_disassemble_options options = {
        .size = sizeof options,
        .format = IGA_FORMAT_NUMERIC_LABELS | IGA_FORMAT_HEX_FLOATS,
    };
    uint64_t words[2] = {0};
    size_t available = listing->size - offset;
    memcpy(words, listing->code + offset, available < sizeof words ? available : sizeof words);
    size_t size = words[0] & COMPACTED ? 8 : 16;

    char *text = NULL;
    const char **slot = &listing->texts[offset / EMU_CODE_ALIGNMENT];
    if (context && size <= available &&
        iga_context_disassemble_instruction(context, &options, words, NULL, NULL, &text) ==
            IGA_SUCCESS)
        add_text(listing, offset, text);
    else if (!*slot)
        *slot = arena_printf(listing->arena, "undecodable 0x%016" PRIx64, words[0]);
    return size;
}

bool emu_disassemble(const struct listing *listing, struct error *error)
{
    struct iga_context_options options = {sizeof options, listing->gpu->iga_platform};
    void *context = NULL;
    if (iga_context_create(&options, &context) != IGA_SUCCESS) {
        context = NULL;
        if (listing->size > 0 && !run_iga64(listing, error))
            return false;
    }
    for (size_t offset = 0; offset < listing->size;)
        offset += add_instruction(listing, offset, context);
    if (context)
        iga_context_release(context);
    return !listing->arena->failed || error_no_memory(error);
}
