/* A machine often has several versions of a disassembler, of which the older do not know a new
 * GPU. So each that is found is tried, until one reads the code. */
#include "inspect/offload/disassembly.h"

#include <glob.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "base/text.h"
#include "igc-dump/symbol-name.h"
#include "igc-dump/text-lines.h"

#define WHEELS "../lib/python3*/*-packages/"

static const struct tool {
    const char *name, *variable, *cure;
    const char *places[3]; /* patterns, from each folder in PATH */
    const char *options[4];
} tools[VENDOR_COUNT] = {
    [VENDOR_AMD] = {"llvm-objdump",
                    "IGCDBG_LLVM_OBJDUMP",
                    "install an LLVM that is as new as the GPU (Debian: llvm-19 or later), or ROCm",
                    {"llvm-objdump", "llvm-objdump-[0-9]*", "../llvm/bin/llvm-objdump"},
                    {"--disassemble", "--disassemble-zeroes", "--line-numbers", "-"}},
    [VENDOR_NVIDIA] = {"nvdisasm",
                       "IGCDBG_NVDISASM",
                       "install one that knows the GPU, with 'pip install nvidia-cuda-nvdisasm' or "
                       "the CUDA toolkit",
                       {"nvdisasm", WHEELS "nvidia/*/bin/nvdisasm",
                        WHEELS "triton/backends/nvidia/bin/nvdisasm"},
                       {"--print-code", "--print-line-info-inline", "--no-vliw", "/dev/stdin"}},
};

static void add_programs(const char *folder, size_t length, const char *place, struct arena *arena,
                         struct file_paths *programs)
{
    SCOPED(buffer) pattern = {0};
    for (size_t i = 0; i < length; i++)
        buffer_printf(&pattern, "%s%c", strchr("*?[\\", folder[i]) ? "\\" : "", folder[i]);
    buffer_printf(&pattern, "/%s", place);
    glob_t found = {0};
    glob(buffer_text(&pattern), 0, NULL, &found);
    /* The highest version comes first. */
    for (size_t i = found.gl_pathc; i-- > 0;) {
        bool is_new = access(found.gl_pathv[i], X_OK) == 0;
        FOR_EACH (known, programs)
            is_new &= !file_is_same(*known, found.gl_pathv[i]);
        const char *path = is_new ? arena_strdup(arena, found.gl_pathv[i]) : NULL;
        if (path)
            ARRAY_APPEND(arena, programs, path);
    }
    globfree(&found);
}

static struct file_paths find_programs(const struct tool *tool, struct arena *arena)
{
    struct file_paths programs = {0};
    const char *chosen = getenv(tool->variable);
    if (chosen && *chosen) {
        ARRAY_APPEND(arena, &programs, chosen);
        return programs;
    }
    for (size_t i = 0; i < COUNT_OF(tool->places); i++) {
        for (const char *rest = getenv("PATH"); rest && *(rest += strspn(rest, ":"));) {
            size_t length = strcspn(rest, ":");
            add_programs(rest, length, tool->places[i], arena, &programs);
            rest += length;
        }
    }
    return programs;
}

/* Its warnings would cut into its output, so it is run again for its last words. */
static bool explain_failure(struct child_command command, int status, struct error *error)
{
    SCOPED(buffer) output = {0};
    command.merges_errors = true;
    child_run(&command, &output, NULL, error);
    const char *cause = "";
    char *rest = (char *)output.data;
    for (const char *line; (line = text_next_line(&rest));)
        if (*line && !strcasestr(cause, "error") && !strstr(cause, "fatal"))
            cause = line;
    return error_set(error, "%s ended with status %d%s%.200s%s", command.arguments[0],
                     child_exit_code(status), *cause ? " (" : "", cause, *cause ? ")" : "");
}

/* nvdisasm takes seconds for a megabyte, so it is told which functions are wanted. */
static const char *selection_in(const struct code_object *object, const char *wanted,
                                struct arena *arena)
{
    enum {
        LENGTH_LIMIT = 4096
    };
    SCOPED(buffer) list = {0};
    FOR_EACH (part, &object->parts)
        if (wanted && object->vendor == VENDOR_NVIDIA && part->section &&
            symbol_is_named(part->symbol, wanted))
            buffer_printf(&list, "%s%zu", list.size ? "," : "", part->symbol_index);
    return list.size && list.size < LENGTH_LIMIT
               ? arena_printf(arena, "--cuda-function-index=%s", buffer_text(&list))
               : NULL;
}

static bool run(struct disassembly *disassembly, const char *program, struct file_span code,
                const char *selection, struct error *error)
{
    const char *const *options = tools[disassembly->entry->object.vendor].options;
    struct child_command command = {
        .arguments = (const char *[]){program, options[0], options[1], options[2], options[3],
                                      selection, NULL},
        .input = code.bytes,
        .input_size = code.size,
        .output_limit = FILE_SIZE_LIMIT,
    };
    int status;
    buffer_truncate(&disassembly->text, 0);
    return child_run(&command, &disassembly->text, &status, error) &&
           (status == 0 || explain_failure(command, status, error));
}

static bool disassemble(struct disassembly *disassembly, const struct offload_part *part,
                        const char *wanted, struct error *error)
{
    const struct offload_entry *entry = part->entry;
    const struct tool *tool = &tools[entry->object.vendor];
    struct file_paths programs = find_programs(tool, &disassembly->arena);
    if (programs.count == 0)
        return error_set(error, "%s is not found; %s, and have it in PATH or in %s", tool->name,
                         tool->cure, tool->variable);
    SCOPED(buffer) unpacked = {0};
    struct file_span code;
    if (!offload_entry_bytes(entry, &unpacked, &code, error))
        return error_context(error, "%s", part->file->path);
    const char *selection = selection_in(&entry->object, wanted, &disassembly->arena);
    struct error first, later;
    FOR_EACH (program, &programs) {
        if (!run(disassembly, *program, code, selection,
                 program == programs.items ? &first : &later))
            continue;
        disassembly_parse(disassembly, &entry->object);
        return (!disassembly->arena.failed && !disassembly->text.failed) || error_no_memory(error);
    }
    return error_set(error, "%s: the code for %s: %s; if the file is sound, %s; %s chooses it",
                     part->file->path, entry->target, first.message, tool->cure, tool->variable);
}

static int compare_name(const void *name, const void *section)
{
    return strcmp(name, ((const struct disassembled_section *)section)->name);
}

/* Null unless they reach from its start to its end. Before sm_70, a word of scheduling
 * information comes first. */
static const struct disassembled *find_instructions(const struct disassembly *disassembly,
                                                    const struct code_part *part, size_t *count)
{
    const struct disassembled_section *section =
        part->section && disassembly->sections.count
            ? bsearch(part->section, disassembly->sections.items, disassembly->sections.count,
                      sizeof *section, compare_name)
            : NULL;
    if (!section || part->address > INT32_MAX || part->size > INT32_MAX)
        return NULL;
    uint32_t end = part->address + part->size;
    size_t first = ARRAY_SEEK(&section->instructions, address, part->address);
    if (!(*count = ARRAY_SEEK(&section->instructions, address, end) - first))
        return NULL;
    const struct disassembled *found = &section->instructions.items[first];
    const struct disassembled *last = &found[*count - 1];
    return found->address <= part->address + 8 && last->address + last->size >= end ? found : NULL;
}

const struct disassembled *disassembly_of(struct disassembly *disassembly,
                                          const struct offload_part *part, const char *wanted,
                                          size_t *count, struct error *error)
{
    if (disassembly->entry != part->entry) {
        disassembly_deinit(disassembly);
        disassembly->entry = part->entry;
        disassembly->has_failed = !disassemble(disassembly, part, wanted, &disassembly->failure);
    }
    const struct disassembled *found =
        disassembly->has_failed ? NULL : find_instructions(disassembly, part->part, count);
    if (disassembly->has_failed)
        *error = disassembly->failure;
    else if (!found)
        error_format(error, "%s: the code for %s: %s did not print all of %s", part->file->path,
                     part->entry->target, tools[part->entry->object.vendor].name,
                     part->part->symbol);
    return found;
}

void disassembly_deinit(struct disassembly *disassembly)
{
    buffer_deinit(&disassembly->text);
    arena_deinit(&disassembly->arena);
    *disassembly = (struct disassembly){0};
}
