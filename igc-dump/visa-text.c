/* vISA text has directives that start with a dot, then one instruction per line. Each ends with
 * `/// $N`, the index by which the `.dbg` knows it. The pseudo-instructions `FILE "path"` and
 * `LOC line` give the source of those that follow. */
#include "igc-dump/visa-text.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "igc-dump/text-lines.h"

struct parser {
    struct arena *arena;
    struct visa_text *visa;
    const char *file;
    uint32_t line;
    const char *frame_pointer; /* the variable that is declared as an alias of %fp */
};

static const char *copy_quoted(struct arena *arena, const char *text)
{
    const char *open = strchr(text, '"');
    const char *close = strrchr(text, '"');
    return open != close ? arena_strndup(arena, open + 1, close - open - 1) : NULL;
}

/* The destination is the first operand, after the execution size: `mov (M1_NM, 1) V0044(0,0)<1>`.
 */
static bool writes_variable(const char *instruction, const char *variable)
{
    const char *operand = variable ? strchr(instruction, ')') : NULL;
    if (!operand)
        return false;
    operand += 1 + strspn(operand + 1, " \t");
    return text_starts_with(operand, variable) && operand[strlen(variable)] == '(';
}

static void read_instruction(struct parser *parser, char *line)
{
    static const char mark[] = "/// $";
    const char *comment = strstr(line, mark);
    if (!comment)
        return;
    uint32_t index = strtoul(comment + strlen(mark), NULL, 10);
    size_t count = parser->visa->instructions.count;
    if (count && index <= parser->visa->instructions.items[count - 1].index)
        return;
    struct visa_instruction *instruction = ARRAY_PUSH(parser->arena, &parser->visa->instructions);
    if (instruction)
        *instruction = (struct visa_instruction){
            .index = index,
            .file = parser->file,
            .line = parser->line,
            .sets_frame_pointer = writes_variable(line, parser->frame_pointer),
            .is_return = text_after_keyword(line, "fret") || text_after_keyword(line, "ret"),
        };
}

static void read_line(struct parser *parser, char *line)
{
    char *value = text_after_keyword(line, "LOC");
    if (value) {
        parser->line = strtoul(value, NULL, 10);
    } else if (text_after_keyword(line, "FILE")) {
        parser->file = copy_quoted(parser->arena, line);
    } else if (text_after_keyword(line, ".kernel") ||
               text_after_keyword(line, ".global_function")) {
        parser->visa->name = copy_quoted(parser->arena, line);
    } else if (text_after_keyword(line, ".function")) {
        parser->line = 0;
    } else if (text_after_keyword(line, ".decl") && strstr(line, "alias=<%fp,")) {
        value = text_after_keyword(line, ".decl");
        parser->frame_pointer = strsep(&value, " \t");
    } else {
        read_instruction(parser, line);
    }
}

bool visa_text_parse(char *text, struct arena *arena, struct visa_text *visa, struct error *error)
{
    struct parser parser = {.arena = arena, .visa = visa};
    for (char *line; (line = text_next_line(&text));)
        read_line(&parser, line);
    return !arena->failed || error_no_memory(error);
}

static int compare_index(const void *index, const void *instruction)
{
    uint32_t left = *(const uint32_t *)index;
    uint32_t right = ((const struct visa_instruction *)instruction)->index;
    return (left > right) - (left < right);
}

const struct visa_instruction *visa_text_find(const struct visa_text *visa, uint32_t index)
{
    if (visa->instructions.count == 0)
        return NULL;
    return bsearch(&index, visa->instructions.items, visa->instructions.count,
                   sizeof(struct visa_instruction), compare_index);
}
