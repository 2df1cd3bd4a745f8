#include "cli/script/script.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <wordexp.h>

#include "base/file.h"
#include "base/text.h"

#define PROMPT "(gdb)"
#define BLANKS " \t\r\n"

enum {
    DEFAULT_TIMEOUT = 300,
    LONGEST_TIMEOUT = 24 * 60 * 60
};

static char *trim(struct arena *arena, const char *text)
{
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length && strchr(BLANKS, text[length - 1]))
        length--;
    return arena_strndup(arena, text, length);
}

/* As a shell would, with quotes and variables, but it runs no command. */
static bool add_words(struct script *script, string_list *list, const char *text,
                      struct error *error)
{
    wordexp_t words = {0};
    int failure = wordexp(text, &words, WRDE_NOCMD);
    if (failure)
        return error_set(error, "%s",
                         failure == WRDE_SYNTAX ? "a quote or a bracket is not closed"
                                                : "put shell characters such as | and ; in quotes");
    for (size_t i = 0; i < words.we_wordc; i++)
        ARRAY_APPEND(&script->arena, list, arena_strdup(&script->arena, words.we_wordv[i]));
    wordfree(&words);
    return true;
}

bool script_parse_seconds(const char *text, unsigned *seconds)
{
    char *end;
    unsigned long value = strtoul(text, &end, 10);
    *seconds = (unsigned)value;
    return !*end && value > 0 && value <= LONGEST_TIMEOUT;
}

static bool parse_environment(struct script *script, const char *value, struct error *error)
{
    if (!add_words(script, &script->environment, value, error))
        return false;
    for (size_t i = 0; i < script->environment.count && !script->arena.failed; i++)
        if (!strchr(script->environment.items[i], '='))
            return error_set(error, "'%s' is not NAME=VALUE", script->environment.items[i]);
    return true;
}

static bool parse_setting(struct script *script, char *line, struct error *error)
{
    const char *name = strsep(&line, ":");
    if (!line)
        return error_set(error, "expected a setting such as 'program:', or a '" PROMPT "' command");
    line += strspn(line, BLANKS);
    if (strcmp(name, "program") == 0 && script->program.count)
        return error_set(error, "the program is named twice");
    if (strcmp(name, "program") == 0)
        return add_words(script, &script->program, line, error);
    if (strcmp(name, "options") == 0)
        return add_words(script, &script->options, line, error);
    if (strcmp(name, "env") == 0)
        return parse_environment(script, line, error);
    if (strcmp(name, "timeout") == 0)
        return script_parse_seconds(line, &script->timeout) ||
               error_set(error, "the timeout must be 1 to %d seconds", LONGEST_TIMEOUT);
    return error_set(error, "'%s' is not a setting; there are program, options, env and timeout",
                     name);
}

static bool add_step(struct script *script, const char *command, unsigned number,
                     struct error *error)
{
    command += strspn(command, BLANKS);
    if (!*command)
        return error_set(error, "a command must follow '" PROMPT "'");
    if (script->steps.count == SCRIPT_STEP_LIMIT)
        return error_set(error, "a script may have at most %d commands", SCRIPT_STEP_LIMIT);
    ARRAY_APPEND(&script->arena, &script->steps,
                 {.line = number, .last_line = number, .command = command});
    return true;
}

static void extend_step(struct script *script, const char *line, unsigned number)
{
    struct step *step = &script->steps.items[script->steps.count - 1];
    if (line[0] == '>' && step->expectations.count == 0) {
        step->command = arena_printf(&script->arena, "%s\n%s", step->command, line + 1);
        step->last_line = number;
        return;
    }
    ARRAY_APPEND(&script->arena, &step->expectations,
                 {number, line + (line[0] == '!' || line[0] == '\\'), line[0] == '!'});
}

static bool parse_line(struct script *script, unsigned number, struct error *error)
{
    const char *raw = script->lines.items[number - 1];
    if (number == 1)
        raw = text_skip_byte_order_mark(raw);
    char *line = trim(&script->arena, raw);
    /* "#0" begins a frame, not a comment. */
    if (!line || !*line || (line[0] == '#' && (line[1] < '0' || line[1] > '9')))
        return true;
    if (text_starts_with(line, PROMPT))
        return add_step(script, line + strlen(PROMPT), number, error);
    if (script->steps.count == 0)
        return parse_setting(script, line, error);
    extend_step(script, line, number);
    return true;
}

static bool parse(struct script *script, const struct buffer *contents, struct error *error)
{
    const char *text = buffer_text(contents), *end = text + contents->size;
    for (unsigned number = 1; text < end && !script->arena.failed; number++) {
        size_t length = strcspn(text, "\n");
        if (text + length < end && !text[length])
            return error_set(error, "%s:%u: this is not UTF-8 text", script->path, number);
        length += text + length < end;
        const char *line = arena_strndup(&script->arena, text, length);
        if (line && ARRAY_APPEND(&script->arena, &script->lines, line) &&
            !parse_line(script, number, error))
            return error_context(error, "%s:%u", script->path, number);
        text += length;
    }
    if (script->arena.failed)
        return error_no_memory(error);
    if (script->steps.count == 0)
        return error_set(error, "%s:%zu: the script has no '" PROMPT "' command", script->path,
                         script->lines.count ? script->lines.count : 1);
    if (script->program.count == 0 && script->options.count == 0)
        return error_set(error, "%s:%u: 'program:' must come before the first command",
                         script->path, script->steps.items[0].line);
    return true;
}

bool script_read(struct script *script, const char *path, struct error *error)
{
    *script = (struct script){.path = path, .timeout = DEFAULT_TIMEOUT};
    struct stat status;
    if (stat(path, &status) == 0 && (size_t)status.st_size > SCRIPT_SIZE_LIMIT)
        return error_set(error, "%s: a script may have at most %zu MiB", path,
                         SCRIPT_SIZE_LIMIT >> 20);
    SCOPED(buffer) contents = {0};
    return file_read(path, &contents, error) && parse(script, &contents, error);
}

void script_deinit(struct script *script)
{
    arena_deinit(&script->arena);
}

bool script_expects_anything(const struct script *script)
{
    for (size_t i = 0; i < script->steps.count; i++)
        if (script->steps.items[i].expectations.count)
            return true;
    return false;
}
