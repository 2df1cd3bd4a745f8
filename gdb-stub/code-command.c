#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "gdb-stub/machine-commands.h"
#include "igc-dump/text-lines.h"

struct listing {
    struct answer *answer;
    const struct symbol_file *kernel;
    /* The line that was named last, and the text of its file. */
    const struct model_line *line;
    ARRAY(const char *) source;
};

static void read_source(struct listing *listing, const struct model_file *file)
{
    struct buffer contents = {0};
    struct error error;
    struct arena *arena = &listing->answer->arena;
    listing->source.count = 0;
    char *rest = file_read(file->path, &contents, &error)
                     ? arena_strdup(arena, buffer_text(&contents))
                     : NULL;
    for (const char *line, **slot;
         (line = text_next_line(&rest)) && (slot = ARRAY_PUSH(arena, &listing->source));)
        *slot = line;
    buffer_deinit(&contents);
}

static void print_source(struct listing *listing, uint32_t offset)
{
    const struct model_line *line = model_line_at(listing->kernel->model, offset);
    const struct model_line *last = listing->line;
    if (!line || (last && last->file == line->file && last->line == line->line))
        return;
    if (!last || last->file != line->file)
        read_source(listing, line->file);
    listing->line = line;
    size_t index = (size_t)line->line - 1;
    answer_print(
        listing->answer, "%s:%" PRIu32 "  %s\n", line->file->name, line->line,
        listing->source.items && index < listing->source.count ? listing->source.items[index] : "");
}

static void print_range(struct listing *listing, struct model_range range)
{
    const struct symbol_file *kernel = listing->kernel;
    for (uint32_t offset = range.begin; offset < range.end; offset += EMU_CODE_ALIGNMENT) {
        const char *text = emu_program_text(kernel->program, offset);
        if (!text)
            continue;
        print_source(listing, offset);
        answer_print(listing->answer, "%s 0x%" PRIx64 " <+0x%04" PRIx32 ">  %s\n",
                     kernel->code_address + offset == listing->answer->pc ? "=>" : "  ",
                     kernel->code_address + offset, offset, text);
    }
}

static void print_scope(struct answer *answer, const struct symbol_file *kernel,
                        const struct model_scope *scope)
{
    struct listing listing = {.answer = answer, .kernel = kernel};
    answer_print(answer, "GPU code of %s:\n", scope->name);
    for (size_t i = 0; i < scope->range_count; i++)
        print_range(&listing, scope->ranges[i]);
}

static bool print_named(struct answer *answer, const struct symbol_file *kernel,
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

static void print_all_named(struct answer *answer, const char *name)
{
    const struct symbols *symbols = &answer->session->process.symbols;
    bool found = false;
    for (size_t i = 0; i < symbols->files.count; i++) {
        const struct symbol_file *kernel = &symbols->files.items[i];
        for (size_t k = 0; kernel->program && k < kernel->model->function_count; k++)
            found |= print_named(answer, kernel, kernel->model->functions[k], name);
    }
    if (!found)
        answer_print(answer, "No loaded kernel has machine code for a function named %s.\n", name);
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

static void print_code(struct answer *answer, bool whole_function)
{
    /* GDB's own command takes flags such as /s, which change nothing here. */
    size_t first = answer->words.count && answer->words.items[0][0] == '/';
    if (answer->words.count > first && strcmp(answer->words.items[first], "$pc") != 0) {
        print_all_named(answer, answer_join_words(answer, first));
        return;
    }
    const struct symbols *symbols = &answer->session->process.symbols;
    for (size_t i = 0; answer->view.is_work_item && i < symbols->files.count; i++) {
        const struct symbol_file *kernel = &symbols->files.items[i];
        uint64_t offset = answer->pc - kernel->code_address;
        if (offset >= kernel->code_size || !kernel->program)
            continue;
        /* A caller's pc is that of the instruction after its call. */
        offset -= answer->depth < execution_call_depth(answer->session->process.execution,
                                                       answer->view.lane.thread);
        const struct model_scope *function = model_function_at(kernel->model, offset);
        if (whole_function && function)
            print_scope(answer, kernel, function);
        else
            print_range(&(struct listing){.answer = answer, .kernel = kernel},
                        line_around(kernel->model, offset));
        return;
    }
    answer_print(answer, "No work item is selected, so name a function.\n");
}

void machine_command_line(struct answer *answer)
{
    print_code(answer, false);
}

void machine_command_function(struct answer *answer)
{
    print_code(answer, true);
}

void machine_command_examined(struct answer *answer)
{
    const struct symbols *symbols = &answer->session->process.symbols;
    uint64_t address = strtoull(answer_join_words(answer, 0), NULL, 16);
    for (size_t i = 0; i < symbols->files.count; i++) {
        const struct symbol_file *kernel = &symbols->files.items[i];
        if (address - kernel->code_address >= kernel->code_size || !kernel->program)
            continue;
        uint32_t offset = (address - kernel->code_address) & -EMU_CODE_ALIGNMENT;
        if (offset && !emu_program_text(kernel->program, offset))
            offset -= EMU_CODE_ALIGNMENT;
        answer_print(answer, "[Those bytes are not x86. The GPU's instruction there is:]\n");
        print_range(&(struct listing){.answer = answer, .kernel = kernel},
                    (struct model_range){offset, offset + 1});
    }
}
