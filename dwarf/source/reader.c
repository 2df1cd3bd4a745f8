#include "dwarf/source/reader.h"

int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

uint32_t reader_add_node(struct reader *reader, uint32_t line)
{
    struct flow_graph *graph = &reader->function->graph;
    uint32_t point = graph->nodes.count;
    ARRAY_APPEND(reader->arena, &graph->nodes, {.line = line, .predecessors = reader->open});
    reader->open = (struct points){0};
    ARRAY_APPEND(reader->arena, &reader->open, point);
    reader->is_closed = false;
    return point;
}

uint32_t reader_visit(struct reader *reader, uint32_t line)
{
    const struct flow_graph *graph = &reader->function->graph;
    uint32_t last = graph->nodes.count - 1;
    return !reader->is_closed && reader->open.count == 1 && reader->open.items[0] == last &&
                   graph->nodes.items[last].line == line
               ? last
               : reader_add_node(reader, line);
}

void reader_start(struct reader *reader)
{
    reader_add_node(reader, 0);
    reader->first_line = reader->function->first_line;
    reader->last_line = reader->function->line;
}

void reader_finish(struct reader *reader, uint32_t line)
{
    struct source_function *function = reader->function;
    reader_join(reader, reader->returns);
    reader_add_node(reader, line);
    FOR_EACH (assignment, &function->assignments)
        if (assignment->name && assignment->value.kind != ASSIGN_FUNCTION &&
            !source_is_nonlocal(function, assignment->name))
            ARRAY_APPEND(reader->arena, &function->locals, assignment->name);
    ARRAY_SORT(&function->locals, compare_texts);
}

bool reader_enter(struct reader *reader)
{
    if (reader->depth == SOURCE_DEPTH_LIMIT || reader->arena->failed) {
        reader->function->is_unread = true;
        return false;
    }
    reader->depth++;
    return true;
}

void reader_leave(struct reader *reader)
{
    reader->depth--;
}

void reader_begin_statement(struct reader *reader, struct phrase phrase)
{
    reader->first_line = phrase.begin->line;
    reader->last_line = phrase.end->line;
    reader->first_node = reader_visit(reader, phrase.begin->line);
}

void reader_assign(struct reader *reader, uint32_t line, struct source_assignment assignment)
{
    assignment.node = reader_visit(reader, line);
    assignment.first_node = reader->first_node;
    assignment.first_line = reader->first_line;
    assignment.last_line = reader->last_line;
    ARRAY_APPEND(reader->arena, &reader->function->assignments, assignment);
    reader->is_closed = true;
}

void reader_call(struct reader *reader, const struct token *name, bool is_method)
{
    ARRAY_APPEND(reader->arena, &reader->function->calls,
                 {token_copy(name, reader->arena), is_method, name->line,
                  reader_visit(reader, name->line), reader->block});
    reader->is_closed = true;
}

void reader_fork(struct reader *reader, struct points *to)
{
    FOR_EACH (from, &reader->open)
        ARRAY_APPEND(reader->arena, to, *from);
    reader->is_closed = true;
    reader->block++;
}

void reader_jump(struct reader *reader, struct points *to)
{
    reader_fork(reader, to);
    reader->open.count = 0;
}

void reader_join(struct reader *reader, struct points from)
{
    FOR_EACH (point, &from)
        ARRAY_APPEND(reader->arena, &reader->open, *point);
    reader->block += from.count != 0;
}

void reader_exit(struct reader *reader, bool is_continue)
{
    struct exits *exits = reader->exits;
    while (exits && is_continue && exits->is_switch)
        exits = exits->outer;
    if (exits)
        reader_jump(reader, is_continue ? &exits->continues : &exits->breaks);
}

void reader_open_loop(struct reader *reader, struct exits *exits, uint32_t line)
{
    reader_visit(reader, line);
    *exits = (struct exits){.header = reader_add_node(reader, line), .outer = reader->exits};
    reader->exits = exits;
    reader->block++;
}

void reader_go_back(struct reader *reader, uint32_t header, uint32_t line)
{
    uint32_t latch = reader_add_node(reader, line);
    ARRAY_APPEND(reader->arena, &reader->function->graph.loops, {.header = header, .latch = latch});
    reader->open.count = 0;
    reader->block++;
}

void reader_close_loop(struct reader *reader, struct exits *exits, uint32_t line)
{
    reader_join(reader, exits->continues);
    reader_go_back(reader, exits->header, line);
    reader->exits = exits->outer;
}

static void read_or(struct reader *reader, struct phrase phrase, struct points *if_false)
{
    struct points if_true = {0};
    for (const struct token *word; (word = FIND(phrase, reader->syntax->or_word)) != phrase.end;
         phrase.begin = word + 1) {
        struct points next = {0};
        reader_condition(reader, PHRASE(phrase.begin, word), &next);
        reader_jump(reader, &if_true);
        reader_join(reader, next);
    }
    reader_condition(reader, phrase, if_false);
    reader_join(reader, if_true);
}

static void read_and(struct reader *reader, struct phrase phrase, struct points *if_false)
{
    for (const struct token *word; (word = FIND(phrase, reader->syntax->and_word)) != phrase.end;
         phrase.begin = word + 1)
        reader_condition(reader, PHRASE(phrase.begin, word), if_false);
    reader_condition(reader, phrase, if_false);
}

static void read_not(struct reader *reader, struct phrase operand, struct points *if_false)
{
    struct points if_true = {0};
    reader_condition(reader, operand, &if_true);
    reader_jump(reader, if_false);
    reader_join(reader, if_true);
}

static void read_test(struct reader *reader, struct phrase phrase, struct points *if_false)
{
    reader->syntax->read_expression(reader, phrase);
    reader_visit(reader, phrase.end[-1].line);
    if (phrase.begin + 1 != phrase.end ||
        !TOKEN_IS_ANY(phrase.begin, "1", reader->syntax->true_word))
        reader_fork(reader, if_false);
}

void reader_condition(struct reader *reader, struct phrase phrase, struct points *if_false)
{
    if (!reader_enter(reader))
        return;
    const struct syntax *syntax = reader->syntax;
    phrase = phrase_strip(phrase);
    bool is_logical = phrase_find(phrase, syntax->looser) == phrase.end;
    struct phrase operand = syntax->negated(phrase);
    if (is_logical && HAS(phrase, syntax->or_word))
        read_or(reader, phrase, if_false);
    else if (is_logical && HAS(phrase, syntax->and_word))
        read_and(reader, phrase, if_false);
    else if (is_logical && operand.begin < operand.end)
        read_not(reader, operand, if_false);
    else
        read_test(reader, phrase, if_false);
    reader_leave(reader);
}

void reader_choice(struct reader *reader, struct phrase test, struct phrase first,
                   struct phrase second)
{
    struct points if_false = {0}, done = {0};
    reader_condition(reader, test, &if_false);
    reader->syntax->read_expression(reader, first);
    reader_jump(reader, &done);
    reader_join(reader, if_false);
    reader->syntax->read_expression(reader, second);
    reader_join(reader, done);
}

bool reader_short_circuit(struct reader *reader, struct phrase phrase)
{
    if (!HAS(phrase, reader->syntax->or_word, reader->syntax->and_word))
        return false;
    struct points if_false = {0};
    reader_condition(reader, phrase, &if_false);
    reader_join(reader, if_false);
    return true;
}
