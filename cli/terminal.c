#include "cli/terminal.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/command.h"

enum {
    PROGRESS_DELAY_MS = 500,
    PROGRESS_INTERVAL_MS = 100,
    ESCAPE_WIDTH = 4
};

static bool is_output_terminal, has_colour, has_progress, is_progress_shown;
static long long next_progress;

static bool is_dumb(void)
{
    const char *kind = getenv("TERM");
    return kind && strcmp(kind, "dumb") == 0;
}

void terminal_prepare_output(void)
{
    const char *no_colour = getenv("NO_COLOR");
    is_output_terminal = isatty(STDOUT_FILENO);
    has_colour = is_output_terminal && !is_dumb() && !(no_colour && *no_colour);
    has_progress = isatty(STDERR_FILENO) && !is_dumb();
    next_progress = clock_milliseconds() + PROGRESS_DELAY_MS;
    /* Names and sources are UTF-8, whatever the user's locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    signal(SIGPIPE, SIG_DFL);
}

bool terminal_finish_output(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    if (errno != EPIPE)
        command_complain("cannot write the output: %s", strerror(errno));
    return false;
}

static bool is_plain(char byte)
{
    return byte >= ' ' && byte < 0x7f;
}

/* The bytes of the character that starts the text, and its width; 0 if it must be escaped. */
static size_t next_character(const char *text, size_t *width)
{
    *width = 1;
    if (is_plain(*text))
        return 1;
    if (*text == '\t')
        return 0;
    wchar_t character;
    size_t size = mbrtowc(&character, text, strnlen(text, MB_CUR_MAX), &(mbstate_t){0});
    int columns = size <= MB_CUR_MAX ? wcwidth(character) : -1;
    *width = columns < 0 ? ESCAPE_WIDTH : columns;
    return columns < 0 ? 0 : size;
}

void terminal_print(enum style style, const char *text)
{
    static const char *const codes[] = {[STYLE_HEADING] = "1",
                                        [STYLE_NAME] = "36",
                                        [STYLE_SOURCE] = "32",
                                        [STYLE_FAINT] = "2",
                                        [STYLE_WARNING] = "33"};
    terminal_make_room();
    bool is_styled = has_colour && style != STYLE_PLAIN && *text;
    if (is_styled)
        printf("\033[%sm", codes[style]);
    while (*text) {
        size_t length = 0, size, width;
        while (is_plain(text[length]))
            length++;
        while (text[length] && (size = next_character(text + length, &width)))
            length += size;
        fwrite_unlocked(text, 1, length, stdout);
        text += length;
        if (*text == '\t')
            putchar(' ');
        else if (*text)
            printf("\\x%02x", (unsigned char)*text);
        text += *text != '\0';
    }
    if (is_styled)
        fputs("\033[m", stdout);
}

void terminal_printf(enum style style, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);
    terminal_print(style, text ? text : "(out of memory)");
    free(text);
}

size_t terminal_width(const char *text)
{
    size_t total = 0;
    for (size_t width; *text; total += width) {
        width = 1;
        size_t size = is_plain(*text) ? 1 : next_character(text, &width);
        text += size ? size : 1;
    }
    return total;
}

void terminal_pad(size_t columns)
{
    static const char spaces[] = "                                ";
    for (size_t count; columns; columns -= count) {
        count = columns < strlen(spaces) ? columns : strlen(spaces);
        fwrite_unlocked(spaces, 1, count, stdout);
    }
}

void terminal_progress(const char *what, size_t done, size_t total)
{
    if (!has_progress || clock_milliseconds() < next_progress)
        return;
    next_progress = clock_milliseconds() + PROGRESS_INTERVAL_MS;
    is_progress_shown = true;
    if (total)
        fprintf(stderr, "\r%zu of %zu %s\033[K", done, total, what);
    else
        fprintf(stderr, "\r%zu %s\033[K", done, what);
    fflush(stderr);
}

void terminal_clear_progress(void)
{
    if (is_progress_shown)
        fputs("\r\033[K", stderr);
    fflush(stderr);
    is_progress_shown = false;
}

void terminal_make_room(void)
{
    if (is_progress_shown && is_output_terminal)
        terminal_clear_progress();
}

bool terminal_shows_status(void)
{
    /* A job in the background must not write into the shell's prompt. */
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return isatty(STDERR_FILENO) && !is_dumb() && (foreground <= 0 || foreground == getpgrp());
}

void terminal_status(const char *text)
{
    char safe[256];
    text_copy_safely(safe, sizeof safe, text);
    /* Erase to the end of the line, save the cursor, write without wrapping, and go back. */
    fprintf(stderr, "\033[K\0337\033[?7l%.*s\033[?7h\0338", (int)strcspn(safe, "\n"), safe);
}
