/* igcdbg repair: a kernel's rebuilt debug information as an ELF file. */
#include <sys/stat.h>

#include "base/file.h"
#include "cli/command.h"
#include "cli/inspect.h"
#include "dwarf/write/repair.h"

static const char help[] =
    "Usage: igcdbg repair [OPTIONS] [PATH] -o FILE\n"
    "Write a linked ELF file with a kernel's rebuilt scopes, lines and variables.\n\n"
    "  -o, --output FILE  where to write it\n"
    "  --for DEBUGGER     'gdb' (the default) for standard DWARF, or 'gdb-oneapi'\n"
    "  --address NUMBER   where the kernel's code is loaded (default: 0)\n"
    "  -k, --kernel NAME  the kernel of that name, if PATH holds several\n"
    "  -s, --source DIR   look for source files there first\n"
    "  -h, --help         show this help\n\n" INSPECT_PATH_HELP "\n"
    "Examples:\n"
    "  igcdbg repair dumps -o kernel.elf\n"
    "  igcdbg repair dumps --for gdb-oneapi --address 0xffff8000fff80000 -o kernel.elf\n";

struct request {
    const char *output;
    bool is_for_oneapi;
    uint64_t address;
};

static bool take_option(void *context, int option, const char *value)
{
    struct request *request = context;
    if (option == 'o') {
        request->output = value;
    } else if (option == 'f') {
        request->is_for_oneapi = strcmp(value, "gdb-oneapi") == 0;
        if (!request->is_for_oneapi && strcmp(value, "gdb") != 0)
            return !command_complain("--for takes 'gdb' or 'gdb-oneapi', not '%s'", value);
    } else if (!command_parse_number(value, &request->address)) {
        return !command_complain("'%s' is not an address such as 0x10000", value);
    }
    return true;
}

static bool is_same_file(const char *path, const struct stat *other)
{
    struct stat status;
    return path && stat(path, &status) == 0 && status.st_dev == other->st_dev &&
           status.st_ino == other->st_ino;
}

/* Whether the output would replace one of the dump's files, or a source. */
static bool is_input(const char *output, const struct dump_variant *variant,
                     const struct model *model)
{
    struct stat status;
    if (stat(output, &status) != 0)
        return false;
    SCOPED(arena) arena = {0};
    bool is_found = false;
    /* The folder may be in an archive. */
    for (char *folder = arena_strdup(&arena, variant->folder), *end = folder; end;) {
        is_found |= is_same_file(folder, &status);
        if ((end = strrchr(folder, '/')))
            *end = '\0';
    }
    for (size_t kind = 0; kind < DUMP_KIND_COUNT; kind++)
        is_found |= is_same_file(variant->files[kind].path, &status);
    for (size_t kind = 0; kind < COUNT_OF(variant->function_files); kind++)
        FOR_EACH (file, &variant->function_files[kind])
            is_found |= is_same_file(file->path, &status);
    for (size_t i = 0; i < model->file_count; i++)
        is_found |= is_same_file(dump_find_source(variant, model->files[i]->path, &arena), &status);
    return is_found;
}

static bool make_file(const struct request *request, const struct dump_variant *variant,
                      const struct model *model, struct buffer *elf, struct error *error)
{
    if (is_input(request->output, variant, model))
        return error_set(error, "%s is part of the dump; name another file", request->output);
    if (request->address > UINT64_MAX - model->code_size)
        return error_set(error, "the code does not fit above that address");
    if (!request->is_for_oneapi)
        return repair_write(model, request->address, elf, error);
    struct oneapi_repair_options options = {.variant = variant, .load_address = request->address};
    return oneapi_repair_write(model, &options, elf, error);
}

int command_repair(int argc, char **argv)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"for", required_argument, NULL, 'f'},
        {"address", required_argument, NULL, 'a'},
        {"kernel", required_argument, NULL, 'k'},
        {"source", required_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct request request = {0};
    struct inspection inspection = {.is_for_debugger = true};
    const struct inspect_syntax syntax = {help, options, "o:k:s:h", take_option,
                                          .context = &request};
    inspect_parse(&inspection, &syntax, argc, argv);
    if (!request.output)
        return command_refuse(argv[0], "'repair' needs -o FILE");
    struct dump_variant *variant = inspect_one_kernel(&inspection);
    struct model *model = variant ? inspect_load_model(&inspection, variant) : NULL;
    SCOPED(buffer) elf = {0};
    struct error error;
    bool ok = model && make_file(&request, variant, model, &elf, &error) &&
              file_write(request.output, elf.data, elf.size, &error);
    if (model && !ok)
        command_complain("%s", error.message);
    for (const struct model_note *note = ok ? model->notes : NULL; note; note = note->next)
        if (note->kind == MODEL_NOTE_SOURCE_STALE || note->kind == MODEL_NOTE_NOT_REBUILT)
            command_complain("%s", note->text);
    model_destroy(model);
    return inspect_finish(&inspection, ok ? EXIT_FINE : EXIT_TROUBLE);
}
