/* igcdbg where: the source frames at one offset in a kernel's code. */

#include "cli/command.h"
#include "cli/inspect.h"
#include "cli/json.h"
#include "cli/terminal.h"
#include "inspect/scope-tree.h"

static const char help[] =
    "Usage: igcdbg where [OPTIONS] PATH OFFSET\n"
    "Print 'function at file:line' for each frame at an offset in the code, innermost first.\n"
    "\n" INSPECT_HELP "\n"
    "PATH is a folder with dumps, one file of a dump or a binary; it must hold one kernel, or one\n"
    "of the name given. OFFSET counts bytes from the kernel's start, in decimal or after 0x.\n\n"
    "Examples:\n"
    "  igcdbg where dumps 0x6c0\n"
    "  igcdbg where --kernel top kernel.bin 336\n";

enum {
    FRAME_LIMIT = 1024
};

static void print_frame(const struct model_frame *frame, const struct model_file *file)
{
    terminal_print(STYLE_NAME, frame->function);
    if (frame->file && file)
        terminal_printf(STYLE_PLAIN, " at %s:%u", file->name, frame->line);
    else
        terminal_print(STYLE_FAINT, " (no source line)");
    if (frame->scope->evidence == EVIDENCE_INFERRED)
        terminal_print(STYLE_WARNING, " (inferred)");
    putchar('\n');
}

static bool show_frames(const struct model *model, unsigned long long offset, bool is_json)
{
    static struct model_frame frames[FRAME_LIMIT];
    if (offset >= model->code_size)
        return !command_complain("offset 0x%llx is outside the kernel's 0x%x bytes of code", offset,
                                 model->code_size);
    size_t count = model_frames_at(model, offset, frames, FRAME_LIMIT);
    const struct model_line *row = model_line_at(model, offset);
    struct json_rows rows = {0};
    for (size_t i = 0; i < count; i++) {
        const struct model_frame *frame = &frames[i];
        if (!is_json)
            print_frame(frame, i ? frames[i - 1].scope->call_file : row ? row->file : NULL);
        else
            json_rows_add(&rows, json_pack("{so so so ss}", "function", json_text(frame->function),
                                           "file", json_text(frame->file), "line",
                                           json_number_if(frame->file, frame->line), "evidence",
                                           evidence_name(frame->scope->evidence)));
    }
    if (count == 0 && !is_json)
        puts("?? (no function has this code)");
    return !is_json || json_rows_end(&rows);
}

int command_where(int argc, char **argv)
{
    struct inspection inspection = {0};
    inspect_parse(&inspection, &(struct inspect_syntax){.help = help, .operand_limit = 1}, argc,
                  argv);
    if (optind == argc)
        return command_refuse(argv[0], "'where' needs a PATH and an OFFSET");
    uint64_t offset;
    if (!command_parse_number(argv[optind], &offset))
        return command_refuse(argv[0], "'%s' is not an offset such as 0x6c0 or 1728", argv[optind]);
    struct dump_variant *variant = inspect_one_kernel(&inspection);
    struct model *model = variant ? inspect_load_model(&inspection, variant) : NULL;
    bool ok = model && show_frames(model, offset, inspection.is_json);
    model_destroy(model);
    return inspect_finish(&inspection, ok ? EXIT_FINE : EXIT_TROUBLE);
}
