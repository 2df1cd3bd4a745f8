#include "driver/source/origin.h"

#include <pthread.h>

#include "base/hash.h"
#include "base/text.h"
#include "driver/source/templates.h"

/* A shorter file could be found at the end of a source by chance. */
#define PART_MINIMUM 32
/* PyOpenCL ends a source with this and a random name when its own cache is on. */
#define PYOPENCL_SUFFIX "\n\n__constant int pyopencl_defeat_cache_"

/* A place that holds the end of what is sought, or all of it. */
struct match {
    const struct candidate *candidate;
    size_t offset, size;
    unsigned weight;
    /* The literal or file has nothing else. */
    bool is_whole;
};

struct search {
    const char *source;
    struct bare_text bare;
    /* What is still to be found. */
    struct bare_span sought;
    struct evidence_list evidence;
    struct match best, rival;
    struct source_origin *origin;
};

static int compare_matches(const struct match *a, const struct match *b)
{
    if (a->size != b->size)
        return COMPARE(a->size, b->size);
    return a->weight != b->weight ? COMPARE(a->weight, b->weight)
                                  : COMPARE(a->is_whole, b->is_whole);
}

static uint32_t line_of(const struct match *match, size_t offset)
{
    return bare_text_line(&match->candidate->document->literals.text, match->offset + offset);
}

/* A file may be there twice, with its #includes and without. */
static bool is_same_place(const struct match *a, const struct match *b)
{
    return a->candidate == b->candidate && line_of(a, 0) == line_of(b, 0);
}

/* Of two that are as good, the one with the shorter name is less likely to be a backup. */
static void consider(struct search *search, struct match match)
{
    int order = compare_matches(&match, &search->best);
    if (order > 0) {
        search->best = match;
        search->rival = (struct match){0};
    } else if (order == 0 && strlen(match.candidate->document->name) <
                                 strlen(search->best.candidate->document->name)) {
        search->rival = search->best;
        search->best = match;
    } else if (order == 0 && !search->rival.candidate && !is_same_place(&match, &search->best)) {
        search->rival = match;
    }
}

/* Programs often put their own definitions, or another file, before a file that they have read. */
static bool ends_with_file(const struct search *search, const char *text, size_t size)
{
    const char *end = buffer_text(&search->bare.characters) + search->sought.end;
    return size >= PART_MINIMUM && size < search->sought.end - search->sought.begin &&
           memcmp(end - size, text, size) == 0;
}

/* Its size is 0 if there is none. */
static struct match match_literal(const struct search *search, const struct document *document,
                                  const struct literal *literal)
{
    const struct bare_text *bare = &document->literals.text;
    struct bare_span span = bare_text_trim(bare, literal->span);
    const char *text = buffer_text(&bare->characters) + span.begin;
    size_t size = span.end - span.begin, sought = search->sought.end - search->sought.begin;
    if (!document->is_python && ends_with_file(search, text, size))
        return (struct match){.offset = span.begin, .size = size, .is_whole = true};
    /* What comes before a file counts only if it is a whole file too. */
    if (search->origin->pieces.count && (document->is_python || size != sought))
        return (struct match){0};
    const char *found =
        memmem(text, size, buffer_text(&search->bare.characters) + search->sought.begin, sought);
    return found ? (struct match){.offset = span.begin + (size_t)(found - text),
                                  .size = sought,
                                  .is_whole = size == sought}
                 : (struct match){0};
}

static bool may_hold(const struct document *document, const void *search)
{
    FOR_EACH (literal, &document->literals.all)
        if (match_literal(search, document, literal).size)
            return true;
    return false;
}

static bool find_best(struct search *search)
{
    search->best = search->rival = (struct match){0};
    FOR_EACH (candidate, &search->evidence.candidates) {
        FOR_EACH (literal, &candidate->document->literals.all) {
            struct match match = match_literal(search, candidate->document, literal);
            if (!match.size)
                continue;
            match.candidate = candidate;
            match.weight = evidence_weigh(&search->evidence, candidate, literal);
            consider(search, match);
        }
    }
    return search->best.size;
}

static void add_piece(struct search *search)
{
    struct arena *arena = &search->origin->arena;
    const struct match *match = &search->best;
    const struct document *document = match->candidate->document;
    struct source_piece piece = {
        .name = arena_strdup(arena, document->name),
        .cell_text = document->cell_text ? arena_strdup(arena, document->cell_text) : NULL};
    size_t begin = search->sought.end - match->size, index = 0;
    char previous = '\n';
    for (const char *at = search->source; *at && index < search->sought.end; at++) {
        if (!bare_text_keeps(*at) || index++ < begin)
            continue;
        uint32_t line = line_of(match, index - 1 - begin);
        const struct source_mark *last = ARRAY_LAST(&piece.marks);
        if (*at != '\n' && (previous == '\n' || !last || last->line != line))
            ARRAY_APPEND(arena, &piece.marks, {(size_t)(at - search->source), line});
        previous = *at;
    }
    ARRAY_APPEND(arena, &search->origin->pieces, piece);
    search->sought = bare_text_trim(&search->bare, (struct bare_span){search->sought.begin, begin});
}

static bool is_news(const char *sentence)
{
    static ARRAY(uint64_t) told;
    uint64_t hash = hash_text(HASH_START, sentence);
    FOR_EACH (known, &told)
        if (*known == hash)
            return false;
    ARRAY_APPEND(NULL, &told, hash);
    return true;
}

static void note_doubt(struct search *search)
{
    const struct match *best = &search->best, *rival = &search->rival;
    if (!rival->candidate)
        return;
    const char *doubt = arena_printf(
        &search->origin->arena,
        "the origin of a program's source is ambiguous: the same text is at %s:%u and at %s:%u. "
        "Lines are given as in the first",
        best->candidate->document->name, line_of(best, 0), rival->candidate->document->name,
        line_of(rival, 0));
    if (is_news(doubt))
        search->origin->doubt = doubt;
}

/* A literal such as "a;\nb;" would give a whole program one line, through which nobody can step. */
static bool loses_its_lines(const struct search *search)
{
    const struct match *match = &search->best;
    const char *end = buffer_text(&search->bare.characters) + search->sought.end;
    return line_of(match, 0) == line_of(match, match->size - 1) &&
           memchr(end - match->size, '\n', match->size);
}

static void find_pieces(struct search *search)
{
    if (search->sought.begin < search->sought.end && !find_best(search))
        evidence_add_guesses(&search->evidence, may_hold, search);
    while (search->sought.begin < search->sought.end && find_best(search) &&
           !loses_its_lines(search)) {
        note_doubt(search);
        add_piece(search);
    }
}

void source_origin_find(struct source_origin *origin, const char *source)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    SCOPED(interpreter_facts) facts = {0};
    interpreter_read(INTERPRETER_FRAMES | INTERPRETER_CELLS | INTERPRETER_FILES, &facts);
    struct search search = {.source = source, .origin = origin};
    const char *suffix = strstr(source, PYOPENCL_SUFFIX);
    size_t size = suffix ? (size_t)(suffix - source) : strlen(source);
    bare_text_add_all(&search.bare, source, size);
    search.sought =
        bare_text_trim(&search.bare, (struct bare_span){0, search.bare.characters.size});

    pthread_mutex_lock(&lock);
    evidence_gather(&search.evidence, &facts, size);
    find_pieces(&search);
    if (origin->arena.failed || search.bare.characters.failed)
        origin->pieces.count = 0;
    origin->is_generated = !origin->pieces.count || search.sought.begin < search.sought.end;
    if (origin->is_generated)
        templates_trace(&search.evidence, &search.bare, origin);
    pthread_mutex_unlock(&lock);

    evidence_list_deinit(&search.evidence);
    bare_text_deinit(&search.bare);
}

void source_origin_deinit(struct source_origin *origin)
{
    arena_deinit(&origin->arena);
}
