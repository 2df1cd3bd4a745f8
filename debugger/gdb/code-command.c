#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "debugger/gdb/commands.h"
#include "igc-dump/text-lines.h"

/* A kernel that is loaded, or one of a dump. */
struct code {
    const struct model *model;
    uint64_t address;
    const struct emu_program *program;
    const char *const *texts;
};

/* Gives one after another; `*position` begins at 0. */
static bool next_code(const struct answer *answer, size_t *position, struct code *code)
{
    const struct stub_options *options = answer->session->remote.options;
    const struct inferior *inferior = &answer->session->remote.inferior;
    size_t index = (*position)++;
    if (index < options->dumped_count) {
        const struct dumped_kernel *dumped = &options->dumped[index];
        *code = (struct code){dumped->model, dumped->address, .texts = dumped->texts};
        return true;
    }
    if (index - options->dumped_count >= inferior->kernels.count)
        return false;
    const struct inferior_kernel *kernel = &inferior->kernels.items[index - options->dumped_count];
    *code = (struct code){kernel->model, kernel->address, .program = kernel->program};
    return true;
}

static bool find_code(const struct answer *answer, uint64_t address, struct code *code)
{
    for (size_t position = 0; next_code(answer, &position, code);)
        if (address - code->address < code->model->code_size)
            return true;
    return false;
}

static const char *text_at(const struct code *code, uint32_t offset)
{
    if (offset >= code->model->code_size)
        return NULL;
    return code->texts ? code->texts[offset / EMU_CODE_ALIGNMENT]
                       : emu_program_text(code->program, offset);
}

struct listing {
    struct answer *answer;
    const struct code *kernel;
    /* The line that was named last, and the text of its file. */
    const struct model_line *line;
    ARRAY(const char *) source;
};

static void print_source(struct listing *listing, uint32_t offset)
{
    const struct model_line *line = model_line_at(listing->kernel->model, offset);
    const struct model_line *last = listing->line;
    if (!line || (last && last->file == line->file && last->line == line->line))
        return;
    if (!last || last->file != line->file) {
        char *rest = answer_read_file(listing->answer, line->file->path);
        listing->source.count = 0;
        for (const char *text; (text = text_next_line(&rest));)
            ARRAY_APPEND(&listing->answer->arena, &listing->source, text);
    }
    listing->line = line;
    size_t index = (size_t)line->line - 1;
    answer_print(
        listing->answer, "%s:%" PRIu32 "  %s\n", line->file->name, line->line,
        listing->source.items && index < listing->source.count ? listing->source.items[index] : "");
}

static void print_range(struct listing *listing, struct model_range range)
{
    const struct code *kernel = listing->kernel;
    for (uint32_t offset = range.begin; offset < range.end; offset += EMU_CODE_ALIGNMENT) {
        const char *text = text_at(kernel, offset);
        if (!text)
            continue;
        print_source(listing, offset);
        answer_print(listing->answer, "%s 0x%" PRIx64 " <+0x%04" PRIx32 ">  %s\n",
                     kernel->address + offset == listing->answer->pc ? "=>" : "  ",
                     kernel->address + offset, offset, text);
    }
}

static void print_scope(struct answer *answer, const struct code *kernel,
                        const struct model_scope *scope)
{
    struct listing listing = {.answer = answer, .kernel = kernel};
    answer_print(answer, "GPU code of %s:\n", scope->name);
    for (size_t i = 0; i < scope->range_count; i++)
        print_range(&listing, scope->ranges[i]);
}

static bool print_named(struct answer *answer, const struct code *kernel,
                        const struct model_scope *scope, const char *name)
{
    if (scope->name && scope->range_count && strcmp(scope->name, name) == 0) {
        print_scope(answer, kernel, scope);
        return true;
    }
    bool found = false;
    for (const struct model_scope *child = scope->children; child; child = child->next)
        found |= print_named(answer, kernel, child, name);
    return found;
}

static bool print_all_named(struct answer *answer, const char *name)
{
    bool found = false;
    struct code code;
    for (size_t position = 0; next_code(answer, &position, &code);)
        for (size_t i = 0; i < code.model->function_count; i++)
            found |= print_named(answer, &code, code.model->functions[i], name);
    return found;
}

/* The rows around `offset` that have its line, or none. */
static struct model_range line_around(const struct model *model, uint32_t offset)
{
    const struct model_line *first = model->lines, *end = first + model->line_count;
    const struct model_line *row = model_line_at(model, offset), *after = row;
    enum {
        AROUND_NO_LINE = 64
    };
    if (!row)
        return (struct model_range){offset > AROUND_NO_LINE ? offset - AROUND_NO_LINE : 0,
                                    offset + AROUND_NO_LINE};
    while (after < end && after->line == row->line)
        after++;
    while (row > first && row[-1].line == row->line)
        row--;
    return (struct model_range){row->offset, after < end ? after->offset : model->code_size};
}

static void print_around(struct answer *answer, uint64_t address, bool whole_function)
{
    struct code code;
    if (!find_code(answer, address, &code)) {
        answer_print(answer, "No kernel has code at 0x%" PRIx64 ".\n", address);
        return;
    }
    const struct model_scope *function = model_function_at(code.model, address - code.address);
    if (whole_function && function)
        print_scope(answer, &code, function);
    else
        print_range(&(struct listing){.answer = answer, .kernel = &code},
                    line_around(code.model, address - code.address));
}

/* `text` is "ADDRESS", "START,END" or "START,+LENGTH", in GDB's expressions. */
static void ask_for_addresses(struct answer *answer, const char *text)
{
    const char *send = "eval \"monitor word %lx\", (long)";
    int first = (int)strcspn(text, ",");
    const char *second = text + first + strspn(text + first, ", ");
    buffer_printf(&answer->commands, "%s (%.*s)\n", send, first, text);
    if (*second == '+')
        buffer_printf(&answer->commands, "%s (%.*s) %s\n", send, first, text, second);
    else if (*second)
        buffer_printf(&answer->commands, "%s (%s)\n", send, second);
    buffer_puts(&answer->commands, "igcdbg-ask code-at\n");
}

static void print_code(struct answer *answer, bool whole_function)
{
    /* GDB's own command takes flags such as /s, which change nothing here. */
    const char *name =
        answer_join_words(answer, answer->words.count && *answer->words.items[0] == '/');
    const struct stub_options *options = answer->session->remote.options;
    if (*name && (strchr("$*0123456789", *name) || strchr(name, ','))) {
        ask_for_addresses(answer, name + (*name == '*'));
    } else if (*name) {
        if (!print_all_named(answer, name))
            answer_print(answer, "No loaded kernel has machine code for a function named %s.\n",
                         name);
    } else if (answer->view.is_work_item) {
        /* A caller's pc is that of the instruction after its call. */
        bool is_caller =
            answer->depth < execution_call_depth(answer->execution, answer->view.lane.thread);
        print_around(answer, answer->pc - is_caller, whole_function);
    } else if (options->dumped_count == 1) {
        print_around(answer, options->dumped->address, true);
    } else {
        answer_print(answer, "No work item is selected, so name a function.\n");
    }
}

void machine_command_line(struct answer *answer)
{
    print_code(answer, false);
}

void machine_command_function(struct answer *answer)
{
    print_code(answer, true);
}

/* From the instruction that holds `begin`. */
static void print_between(struct answer *answer, const struct code *code, uint64_t begin,
                          uint64_t end)
{
    uint32_t offset = (begin - code->address) & -EMU_CODE_ALIGNMENT, size = code->model->code_size;
    if (offset && !text_at(code, offset))
        offset -= EMU_CODE_ALIGNMENT;
    if (end > begin)
        print_range(
            &(struct listing){.answer = answer, .kernel = code},
            (struct model_range){offset, end - code->address < size ? end - code->address : size});
}

void machine_command_addresses(struct answer *answer)
{
    uint64_t begin = strtoull(answer_join_words(answer, 0), NULL, 16);
    struct code code;
    if (answer->words.count == 2 && find_code(answer, begin, &code))
        print_between(answer, &code, begin, strtoull(answer->words.items[1], NULL, 16));
    else
        print_around(answer, begin, true);
}

void machine_command_examined(struct answer *answer)
{
    uint64_t address = strtoull(answer_join_words(answer, 0), NULL, 16);
    struct code code;
    if (!find_code(answer, address, &code))
        return;
    answer_print(answer, "[Those bytes are not x86. The GPU's instruction there is:]\n");
    print_between(answer, &code, address, address + 1);
}
