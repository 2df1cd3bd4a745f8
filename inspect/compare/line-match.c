/* The lines of a file are aligned as a text diff would align them. Where the text of each build is
 * not known, the evidence is a line's code and its number. */
#include "inspect/compare/match.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/hash.h"
#include "inspect/compare/anchors.h"

enum {
    /* A range whose table would have more cells to align is first cut at its anchors. */
    UNCUT_CELL_LIMIT = 1 << 16,
    /* What then still has more is paired by position. */
    CELL_LIMIT = 1 << 24
};

struct entry {
    uint32_t number;
    const char *text;
    uint64_t text_hash;
    uint64_t code; /* the sum of its instructions' hashes */
    bool has_code;
    uint32_t pair;
};

/* A file of one build. */
struct side {
    const struct flow *flow;
    const struct model_file *file; /* may be null */
    const struct source_text *text;
    ARRAY(struct entry) entries; /* by number */
    size_t done;                 /* entries that are in a pair */
    uint32_t first, last;        /* the lines that the kernel's code spans */
};

struct aligner {
    struct side sides[2];
    bool trusts_text, has_whole_text;
    int64_t shift; /* from a line of the first to that of the second, at the last match */
    struct line_match *match;
    struct arena *arena;
};

static uint64_t hash_unspaced(const char *text)
{
    uint64_t hash = HASH_START;
    for (; text && *text; text++)
        if (*text != ' ' && *text != '\t')
            hash = hash_bytes(hash, text, 1);
    return hash;
}

static void collect(struct side *side, bool takes_whole_text, struct arena *arena)
{
    const struct listed_instruction *code = side->flow->listing->instructions.items;
    struct entry *entry;
    side->first = UINT32_MAX;
    for (size_t i = 0; side->file && i < side->flow->count; i++) {
        const struct form *form = &side->flow->nodes[i].form;
        if (code[i].file != side->file || !(entry = ARRAY_PUSH(arena, &side->entries)))
            continue;
        *entry = (struct entry){.number = code[i].line, .has_code = true};
        entry->code = form->only_waits ? 0 : hash_number(form->operation, form->constants);
        const struct model_scope *function = code[i].function;
        uint32_t first = function && function->file == side->file && function->line &&
                                 function->line < code[i].line
                             ? function->line
                             : code[i].line;
        side->first = first < side->first ? first : side->first;
        side->last = code[i].line > side->last ? code[i].line : side->last;
    }
    for (size_t i = 1; takes_whole_text && i < side->text->line_count; i++)
        if (*side->text->lines[i] && (entry = ARRAY_PUSH(arena, &side->entries)))
            entry->number = i;
    struct entry *entries = side->entries.items;
    ARRAY_SORT_BY(&side->entries, number);
    size_t count = 0;
    for (size_t i = 0; i < side->entries.count; i++) {
        if (count && entries[count - 1].number == entries[i].number) {
            entries[count - 1].code += entries[i].code;
            entries[count - 1].has_code |= entries[i].has_code;
            continue;
        }
        entry = &entries[count++];
        *entry = entries[i];
        entry->text = source_text_line(side->text, entry->number);
        entry->text_hash = hash_unspaced(entry->text);
    }
    side->entries.count = count;
}

static uint32_t similarity(const struct aligner *aligner, size_t i, size_t j)
{
    const struct entry *a = &aligner->sides[0].entries.items[i];
    const struct entry *b = &aligner->sides[1].entries.items[j];
    uint32_t same_code = a->has_code && b->has_code && a->code == b->code;
    uint32_t same_number = a->number == b->number;
    if (aligner->trusts_text && a->text && b->text)
        return a->text_hash == b->text_hash ? 8 + 2 * same_code + same_number : 0;
    return 3 * same_code + 2 * same_number;
}

/* Takes the next entry of one side, or of both. */
static void add_pair(struct aligner *aligner, bool takes_first, bool takes_second)
{
    struct line_pair pair = {0};
    struct entry *entries[2] = {NULL, NULL};
    bool has_code = false, is_inside = false;
    for (int i = 0; i < 2; i++) {
        struct side *side = &aligner->sides[i];
        if (!(i ? takes_second : takes_first))
            continue;
        struct entry *entry = entries[i] = &side->entries.items[side->done++];
        pair.sides[i] = (struct source_line){side->file->name, entry->number, entry->text};
        has_code |= entry->has_code;
        is_inside |= entry->number >= side->first && entry->number <= side->last;
    }
    if (entries[0] && entries[1])
        pair.is_edited = aligner->trusts_text && entries[0]->text && entries[1]->text &&
                         entries[0]->text_hash != entries[1]->text_hash;
    else
        pair.is_edited = aligner->has_whole_text;
    if (!(has_code || (pair.is_edited && is_inside)) ||
        !ARRAY_APPEND(aligner->arena, &aligner->match->pairs, pair))
        return;
    for (int i = 0; i < 2; i++)
        if (entries[i])
            entries[i]->pair = aligner->match->pairs.count - 1;
}

/* Between two matches, lines are paired that have shifted as far as either of those. */
static void add_gap(struct aligner *aligner, size_t a_end, size_t b_end, int64_t next_shift)
{
    struct side *a = &aligner->sides[0], *b = &aligner->sides[1];
    bool is_even = aligner->has_whole_text && a_end - a->done == b_end - b->done;
    while (a->done < a_end && b->done < b_end) {
        int64_t shift =
            (int64_t)b->entries.items[b->done].number - a->entries.items[a->done].number;
        bool is_pair = is_even || shift == aligner->shift || shift == next_shift;
        add_pair(aligner, is_pair || shift > aligner->shift, is_pair || shift < aligner->shift);
    }
    while (a->done < a_end || b->done < b_end)
        add_pair(aligner, a->done < a_end, a->done == a_end);
}

static void add_match(struct aligner *aligner, size_t i, size_t j)
{
    int64_t shift = (int64_t)aligner->sides[1].entries.items[j].number -
                    aligner->sides[0].entries.items[i].number;
    add_gap(aligner, i, j, shift);
    add_pair(aligner, true, true);
    aligner->shift = shift;
}

/* The heaviest common subsequence of the entries that are not done, up to those ends. */
static void add_heaviest(struct aligner *aligner, size_t a_end, size_t b_end)
{
    size_t a_start = aligner->sides[0].done, rows = a_end - a_start;
    size_t b_start = aligner->sides[1].done, columns = b_end - b_start;
    size_t width = columns + 1;
    uint32_t *best =
        (rows + 1) * width <= CELL_LIMIT ? calloc((rows + 1) * width, sizeof *best) : NULL;
    if (!best)
        return;
    for (size_t i = rows; i-- > 0;) {
        for (size_t j = columns; j-- > 0;) {
            uint32_t *cell = &best[i * width + j];
            uint32_t paired = similarity(aligner, a_start + i, b_start + j) + cell[width + 1];
            *cell = cell[1] > cell[width] ? cell[1] : cell[width];
            *cell = paired > *cell ? paired : *cell;
        }
    }
    for (size_t i = 0, j = 0; i < rows && j < columns;) {
        const uint32_t *cell = &best[i * width + j];
        if (*cell == cell[width])
            i++;
        else if (*cell == cell[1])
            j++;
        else
            add_match(aligner, a_start + i++, b_start + j++);
    }
    free(best);
}

/* Different lines often have the same code, so without text an anchor takes two lines. */
static void add_occurrences(const struct aligner *aligner, int index, size_t end,
                            struct occurrences *occurrences)
{
    const struct side *side = &aligner->sides[index];
    for (size_t i = side->done; i + 1 < end; i++) {
        const struct entry *entry = &side->entries.items[i];
        uint64_t key = aligner->trusts_text && entry->text
                           ? entry->text_hash
                           : hash_number(hash_number(HASH_START, entry->code), entry[1].code);
        ARRAY_APPEND(aligner->arena, occurrences, {key, (uint32_t)i, index});
    }
}

static void add_up_to_last_anchor(struct aligner *aligner, size_t a_end, size_t b_end)
{
    struct occurrences occurrences = {0};
    add_occurrences(aligner, 0, a_end, &occurrences);
    add_occurrences(aligner, 1, b_end, &occurrences);
    struct anchors anchors = anchors_find(&occurrences, aligner->arena);
    FOR_EACH (anchor, &anchors) {
        add_heaviest(aligner, anchor->first, anchor->second);
        add_match(aligner, anchor->first, anchor->second);
    }
}

static void add_middle(struct aligner *aligner, size_t a_end, size_t b_end)
{
    size_t rows = a_end - aligner->sides[0].done, columns = b_end - aligner->sides[1].done;
    if (rows && columns && rows * columns > UNCUT_CELL_LIMIT)
        add_up_to_last_anchor(aligner, a_end, b_end);
    add_heaviest(aligner, a_end, b_end);
}

static void align(struct aligner *aligner)
{
    size_t a_count = aligner->sides[0].entries.count, b_count = aligner->sides[1].entries.count;
    size_t room = a_count < b_count ? a_count : b_count, head = 0, tail = 0;
    while (aligner->has_whole_text && head < room && similarity(aligner, head, head)) {
        add_match(aligner, head, head);
        head++;
    }
    while (aligner->has_whole_text && head + tail < room &&
           similarity(aligner, a_count - 1 - tail, b_count - 1 - tail))
        tail++;
    add_middle(aligner, a_count - tail, b_count - tail);
    for (; tail; tail--)
        add_match(aligner, a_count - tail, b_count - tail);
    add_gap(aligner, a_count, b_count, aligner->shift);
}

static bool is_same_file(const char *left, const char *right)
{
    struct stat a, b;
    return left && right && stat(left, &a) == 0 && stat(right, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* A file that both builds name, and that no dump vouches for, may have been edited between them. */
static void weigh_texts(struct aligner *aligner)
{
    const struct source_text *a = aligner->sides[0].text, *b = aligner->sides[1].text;
    aligner->trusts_text =
        a && b && ((a->is_checked && b->is_checked) || !is_same_file(a->found_at, b->found_at));
    aligner->has_whole_text = aligner->trusts_text && a->is_whole && b->is_whole;
}

static void match_files(const struct flow flows[2], const struct model_file *const files[2],
                        struct arena *arena, struct line_match *match)
{
    struct aligner aligner = {.match = match, .arena = arena};
    for (int i = 0; i < 2; i++)
        aligner.sides[i] = (struct side){
            .flow = &flows[i],
            .file = files[i],
            .text = files[i] ? &flows[i].listing->sources[files[i]->number - 1] : NULL};
    weigh_texts(&aligner);
    for (int i = 0; i < 2; i++)
        collect(&aligner.sides[i], aligner.has_whole_text, arena);
    align(&aligner);
    for (int i = 0; i < 2 && !arena->failed; i++) {
        const struct side *side = &aligner.sides[i];
        const struct listed_instruction *code = flows[i].listing->instructions.items;
        for (size_t j = 0; side->file && j < flows[i].count; j++)
            if (code[j].file == side->file)
                match->pair_of[i][j] =
                    side->entries.items[ARRAY_SEEK(&side->entries, number, code[j].line)].pair;
    }
}

/* In the order of their first code; null once paired. */
ARRAY_STRUCT(files, const struct model_file *);

static struct files files_with_code(const struct flow *flow, struct arena *arena)
{
    struct files files = {0};
    bool *is_listed = arena_alloc(arena, flow->model->file_count + 1, sizeof *is_listed);
    for (size_t i = 0; is_listed && i < flow->count; i++) {
        const struct model_file *file = flow->listing->instructions.items[i].file;
        if (file && !is_listed[file->number] && ARRAY_APPEND(arena, &files, file))
            is_listed[file->number] = true;
    }
    return files;
}

enum file_match {
    SAME_NAME,
    SAME_BASE_NAME,
    BOTH_FIRST, /* the kernel's own file may have been copied under another name */
    FILE_MATCH_COUNT
};

static bool files_match(const struct files files[2], size_t i, size_t j, enum file_match criterion)
{
    const struct model_file *a = files[0].items[i], *b = files[1].items[j];
    if (!a || !b)
        return false;
    if (criterion == SAME_NAME)
        return strcmp(a->name, b->name) == 0;
    if (criterion == SAME_BASE_NAME)
        return strcmp(file_base_name(a->name), file_base_name(b->name)) == 0;
    return i == 0 && j == 0;
}

static void match_files_by(const struct flow flows[2], struct files files[2],
                           enum file_match criterion, struct arena *arena, struct line_match *match)
{
    for (size_t i = 0; i < files[0].count; i++) {
        for (size_t j = 0; j < files[1].count; j++) {
            if (!files_match(files, i, j, criterion))
                continue;
            const struct model_file *pair[2] = {files[0].items[i], files[1].items[j]};
            match_files(flows, pair, arena, match);
            files[0].items[i] = files[1].items[j] = NULL;
        }
    }
}

bool line_match_run(const struct flow flows[2], struct arena *arena, struct line_match *match)
{
    struct files files[2];
    ARRAY_PUSH(arena, &match->pairs);
    for (int i = 0; i < 2; i++) {
        match->pair_of[i] = arena_alloc(arena, flows[i].count, sizeof *match->pair_of[i]);
        files[i] = files_with_code(&flows[i], arena);
    }
    if (arena->failed || files[0].count == 0 || files[1].count == 0)
        return !arena->failed;
    for (enum file_match criterion = 0; criterion < FILE_MATCH_COUNT; criterion++)
        match_files_by(flows, files, criterion, arena, match);
    for (int i = 0; i < 2; i++) {
        for (size_t j = 0; j < files[i].count; j++) {
            const struct model_file *alone[2] = {NULL, NULL};
            if ((alone[i] = files[i].items[j]))
                match_files(flows, alone, arena, match);
        }
    }
    return !arena->failed;
}
