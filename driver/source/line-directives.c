#include "driver/source/line-directives.h"

#include "base/text.h"

struct writer {
    const char *source;
    /* How much of it has been written. */
    size_t done;
    struct buffer *out;
};

static void copy_to(struct writer *writer, size_t offset)
{
    if (offset > writer->done)
        buffer_append(writer->out, writer->source + writer->done, offset - writer->done);
    writer->done = offset > writer->done ? offset : writer->done;
}

/* `path` may be NULL, for the file that is current. */
static void put_directive(struct writer *writer, uint32_t line, const char *path)
{
    struct buffer *out = writer->out;
    buffer_printf(out, "%s#line %u%s", out->size && out->data[out->size - 1] != '\n' ? "\n" : "",
                  line, path ? " \"" : "");
    for (const unsigned char *at = (const unsigned char *)path; at && *at; at++)
        buffer_printf(out, *at < ' ' || *at > '~' || strchr("\"\\?", *at) ? "\\%03o" : "%c", *at);
    buffer_puts(out, path ? "\"\n" : "\n");
}

static size_t line_start(const char *source, size_t offset)
{
    const char *newline = memrchr(source, '\n', offset);
    return newline ? (size_t)(newline + 1 - source) : 0;
}

/* The last character before `offset` that is not blank, or NULL. */
static const char *last_before(const char *source, size_t offset)
{
    while (offset > 0 && strchr(" \t\r", source[offset - 1]))
        offset--;
    return offset ? source + offset - 1 : NULL;
}

/* Where a directive for the character at `offset` can go without changing the program's meaning;
 * SIZE_MAX if nowhere. Within a line, that is only between statements. */
static size_t find_room(const char *source, size_t offset)
{
    size_t start = line_start(source, offset);
    const char *previous_end = start ? last_before(source, start - 1) : NULL;
    if (previous_end && *previous_end == '\\')
        return SIZE_MAX;
    size_t first = start;
    while (first < offset && !bare_text_keeps(source[first]))
        first++;
    if (first == offset)
        return start;
    const char *line = source + start;
    bool is_plain =
        strcspn(line, "#\"'") > offset - start && !memmem(line, offset - start, "//", 2);
    return is_plain && strchr(";{}", *last_before(source, offset)) ? offset : SIZE_MAX;
}

static uint32_t count_lines(const char *source, size_t begin, size_t end)
{
    uint32_t count = 0;
    for (size_t i = begin; i < end; i++)
        count += source[i] == '\n';
    return count;
}

static void put_piece(struct writer *writer, const struct source_piece *piece)
{
    const struct source_mark *previous = NULL;
    /* The compiler ignores a directive in a comment or under a false #if. So once the lines have
     * parted from those of the file, each gets its own. */
    bool has_parted = false;
    FOR_EACH (mark, &piece->marks) {
        has_parted |= previous &&
                      mark->line != previous->line +
                                        count_lines(writer->source, previous->offset, mark->offset);
        size_t room = !previous || has_parted ? find_room(writer->source, mark->offset) : SIZE_MAX;
        if (room != SIZE_MAX) {
            copy_to(writer, room);
            put_directive(writer, mark->line, previous ? NULL : piece->name);
        }
        if (previous || room != SIZE_MAX)
            previous = mark;
    }
}

void line_directives_add(const char *source, const struct source_origin *origin,
                         const char *generated_path, struct buffer *marked)
{
    struct writer writer = {source, (size_t)(text_skip_byte_order_mark(source) - source), marked};
    if (origin->is_generated)
        put_directive(&writer, 1, generated_path);
    for (size_t i = origin->pieces.count; i-- > 0;)
        put_piece(&writer, &origin->pieces.items[i]);
    copy_to(&writer, strlen(source));
}
