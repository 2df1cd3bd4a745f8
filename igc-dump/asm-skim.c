#include "igc-dump/asm-skim.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/packed.h"
#include "base/text.h"

#define DECLARE "//.declare "
enum {
    CHUNK_SIZE = 1 << 14,
    SLACK = 16,
    TAIL_SIZE = 1024,
    REGISTER_LIMIT = 512
};

struct skimmer {
    struct asm_skim *skim;
    bool is_used[REGISTER_LIMIT];
};

/* The text is followed by SLACK zeros. */
#define STARTS_WITH(text, literal) (memcmp(text, literal, sizeof(literal) - 1) == 0)

/* `V0157 (57) rf=r size=64 type=q align=16 words (r41.0)`. An alias adds nothing. */
static void read_declaration(struct skimmer *skimmer, const char *text, const char *end)
{
    const char *type = memchr(text, '=', end - text);
    if (!type || !STARTS_WITH(type, "=r size="))
        return;
    type += strlen("=r size=");
    uint64_t bytes = text_take_number(&type);
    const char *place = end - type > 16 && STARTS_WITH(type, " type=") ? type + 7 : NULL;
    if (!place || STARTS_WITH(place + (*place != ' '), " alias") ||
        !(place = memchr(place, '(', end - place)) || place[1] != 'r')
        return;
    place += 2;
    uint64_t reg = text_take_number(&place), grf_size = skimmer->skim->header.grf_size;
    /* What is smaller than a register never runs into the next, and the rest starts with one. */
    for (uint64_t covered = 0; covered < bytes && reg < REGISTER_LIMIT; covered += grf_size) {
        skimmer->skim->registers_used += !skimmer->is_used[reg];
        skimmer->is_used[reg++] = true;
    }
}

/* Returns how many bytes of whole lines it took; 0 once the declarations are over. */
static size_t read_declarations(struct skimmer *skimmer, const char *text, size_t size)
{
    const char *line = text;
    for (const char *end; (end = memchr(line, '\n', text + size - line)); line = end + 1) {
        if (STARTS_WITH(line, DECLARE))
            read_declaration(skimmer, line + strlen(DECLARE), end);
        else if (*line != '\r' && *line != '\n' && !text_starts_with(line, "//."))
            return 0;
    }
    return line - text;
}

/* A whole file, or a part of the store of packed files. */
struct extent {
    int descriptor;
    off_t start, size;
};

static size_t read_at(struct extent file, char *text, off_t size, off_t offset)
{
    size = size < file.size - offset ? size : file.size - offset;
    ssize_t got = pread(file.descriptor, text, size, file.start + offset);
    memset(text + (got > 0 ? got : 0), 0, SLACK);
    return got > 0 ? got : 0;
}

static void skim_file(struct extent file, struct arena *arena, struct asm_skim *skim)
{
    char text[CHUNK_SIZE + SLACK];
    size_t size = read_at(file, text, CHUNK_SIZE, 0);
    const char *first = strstr(text, "\n" DECLARE);
    skim->header =
        asm_parse_header(arena_strndup(arena, text, first ? (size_t)(first - text) : size));
    struct skimmer skimmer = {.skim = skim};
    if (first && skim->header.grf_size) {
        off_t offset = first + 1 - text;
        for (size_t taken = read_declarations(&skimmer, first + 1, size - offset); taken;
             taken = read_declarations(&skimmer, text, size))
            size = read_at(file, text, CHUNK_SIZE, offset += (off_t)taken);
    }
    read_at(file, text, TAIL_SIZE, file.size > TAIL_SIZE ? file.size - TAIL_SIZE : 0);
    skim->looks_whole =
        first && (strstr(text, "\n//.accSubDef") || strstr(text, "\n// Bank Conflict"));
}

bool asm_skim(const char *path, struct arena *arena, struct asm_skim *skim, struct error *error)
{
    *skim = (struct asm_skim){0};
    const struct packed_file *packed = packed_find(path);
    if (packed) {
        skim_file((struct extent){packed_descriptor(), (off_t)packed->offset, (off_t)packed->size},
                  arena, skim);
        return true;
    }
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return error_errno(error, "%s", path);
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
        skim_file((struct extent){descriptor, 0, status.st_size}, arena, skim);
    close(descriptor);
    return true;
}
