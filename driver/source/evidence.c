#include "driver/source/evidence.h"

#include "base/file.h"
#include "base/text.h"
#include "driver/host/callers.h"

/* A file with another suffix than .cl or .py is read only if it is about the source's size. */
#define SIZE_MARGIN (64 << 10)

enum weight {
    WEIGHT_GUESS,
    WEIGHT_KNOWN,
    /* A variable of a function that is running, or a file that has been opened. */
    WEIGHT_AT_HAND,
    WEIGHT_JUST_OPENED,
    /* A running statement names it. What follows is how surely the name means this literal. */
    WEIGHT_NAMED,
    WEIGHT_NAMED_IN_ITS_FILE,
    /* Its module or class is named too, or the statement is in that class. */
    WEIGHT_NAMED_WITH_ITS_OWNER,
    WEIGHT_NAMED_IN_ITS_FUNCTION,
    /* It is a part of a running statement. */
    WEIGHT_IN_USE,
};

/* ---- Gathering ---- */

static struct candidate *add(struct evidence_list *evidence, const struct document *document)
{
    FOR_EACH (candidate, &evidence->candidates)
        if (candidate->document == document)
            return candidate;
    return document ? ARRAY_APPEND(&evidence->arena, &evidence->candidates, {.document = document})
                    : NULL;
}

static const struct document *document_of_frame(const struct evidence_list *evidence,
                                                const struct interpreter_frame *frame)
{
    FOR_EACH (candidate, &evidence->candidates)
        if (candidate->document->cell_text && strcmp(candidate->document->name, frame->file) == 0)
            return candidate->document;
    return document_of_file(frame->file, true, DOCUMENT_SIZE_LIMIT);
}

static void add_frame(struct evidence_list *evidence, const struct interpreter_frame *frame)
{
    const struct document *document = document_of_frame(evidence, frame);
    const struct statement *statement =
        add(evidence, document) ? literals_statement_at(&document->literals, frame->line) : NULL;
    if (statement)
        ARRAY_APPEND(&evidence->arena, &evidence->uses, {document, statement});
}

/* Of the installed packages, only one that is running can have built the program. */
static bool is_users(const struct interpreter_facts *facts, const struct interpreter_module *module)
{
    enum ownership ownership = callers_ownership(module->file, module->name);
    size_t size = strcspn(module->name, ".");
    for (size_t i = 0; ownership == OWNED_BY_PACKAGE && i < facts->frames.count; i++) {
        const char *running = facts->frames.items[i].module;
        if (strcspn(running, ".") == size && strncmp(running, module->name, size) == 0)
            return true;
    }
    return ownership == OWNED_BY_USER;
}

static void add_opened(struct evidence_list *evidence, const struct interpreter_facts *facts,
                       size_t source_size)
{
    static long last_seen;
    long seen_before = last_seen;
    FOR_EACH (file, &facts->opened) {
        bool is_python = text_ends_with(file->path, ".py");
        bool is_source = is_python || text_ends_with(file->path, ".cl");
        size_t limit = is_source ? DOCUMENT_SIZE_LIMIT : 4 * source_size + SIZE_MARGIN;
        last_seen = file->number > last_seen ? file->number : last_seen;
        if (is_python && callers_ownership(file->path, "") != OWNED_BY_USER)
            continue;
        struct candidate *candidate = add(evidence, document_of_file(file->path, is_python, limit));
        /* Python's files are opened by imports and tracebacks too. */
        if (candidate && !is_python) {
            candidate->was_opened = true;
            candidate->was_just_opened = file->number > seen_before;
        }
    }
}

static const struct document *as_it_is_now(const struct document *document)
{
    return document_of_file(document->name, document->is_python, DOCUMENT_SIZE_LIMIT);
}

static bool has_name(const struct evidence_list *evidence, const char *name)
{
    FOR_EACH (candidate, &evidence->candidates)
        if (strcmp(candidate->document->name, name) == 0)
            return true;
    return false;
}

void evidence_gather(struct evidence_list *evidence, const struct interpreter_facts *facts,
                     size_t source_size)
{
    FOR_EACH (cell, &facts->cells)
        if (callers_ownership(cell->name, "") == OWNED_BY_USER)
            add(evidence, document_of_cell(cell->name, cell->text));
    FOR_EACH (module, &facts->modules)
        if (text_ends_with(module->file, ".py") && is_users(facts, module))
            add(evidence, document_of_file(module->file, true, DOCUMENT_SIZE_LIMIT));
    add_opened(evidence, facts, source_size);
    const struct documents *named = documents_on_command_line();
    for (size_t i = 0; i < named->count; i++)
        as_it_is_now(named->items[i]);
    /* Last, so that no statement goes away because its file is read again. */
    FOR_EACH (frame, &facts->frames)
        if (callers_ownership(frame->file, frame->module) != OWNED_BY_LIBRARY)
            add_frame(evidence, frame);
    /* A script with no suffix has by now been taken for Python. */
    for (size_t i = 0; i < named->count; i++)
        if (!has_name(evidence, named->items[i]->name))
            add(evidence, named->items[i]);
}

void evidence_add_guesses(struct evidence_list *evidence,
                          bool (*may_hold)(const struct document *document, const void *context),
                          const void *context)
{
    const struct documents *nearby = documents_nearby();
    for (size_t i = 0; i < nearby->count; i++) {
        const struct document *document = nearby->items[i];
        if (!may_hold(document, context) || has_name(evidence, document->name))
            continue;
        struct candidate *candidate = add(evidence, as_it_is_now(document));
        if (candidate)
            candidate->is_guess = true;
    }
}

void evidence_list_deinit(struct evidence_list *evidence)
{
    arena_deinit(&evidence->arena);
}

/* ---- Weighing ---- */

static bool mentions(const struct statement *statement, const char *word, size_t size)
{
    for (const char *at = statement->words; (at = strchr(at, ' ')) && *++at;)
        if (strncmp(at, word, size) == 0 && at[size] == ' ')
            return true;
    return false;
}

static const struct statement *class_of(const struct statement *statement)
{
    do
        statement = statement->block;
    while (statement && !text_starts_with(statement->words, " class "));
    return statement && statement->name ? statement : NULL;
}

static bool has_same_target(const struct statement *a, const struct statement *b)
{
    return a->name && b->name && strcmp(a->name, b->name) == 0 && a->function == b->function &&
           class_of(a) == class_of(b);
}

/* Whether `statement` has surely run by the time that `user` does, in the same function. A null
 * `user` stands for the function's end. */
static bool dominates(const struct statement *statement, const struct statement *user)
{
    const struct statement *block = user ? user->block : statement->function;
    while (block && block != statement->block)
        block = block->block;
    return block == statement->block && (!user || statement->last_line < user->first_line);
}

/* The statement of the same function, or of the top level, that is running; or NULL. */
static const struct statement *running_beside(const struct evidence_list *evidence,
                                              const struct document *document,
                                              const struct statement *statement)
{
    FOR_EACH (use, &evidence->uses)
        if (use->document == document && use->statement->function == statement->function)
            return use->statement;
    return NULL;
}

/* The top levels of all cells are one scope. */
static bool is_replaced_by_later_cell(const struct evidence_list *evidence,
                                      const struct candidate *candidate,
                                      const struct statement *statement)
{
    if (!candidate->document->cell_text)
        return false;
    while (statement->function)
        statement = statement->function;
    const struct candidate *end = evidence->candidates.items + evidence->candidates.count;
    for (const struct candidate *later = candidate + 1; later < end; later++) {
        const struct literals *literals = &later->document->literals;
        for (size_t i = 0; later->document->cell_text && i < literals->statements.count; i++) {
            const struct statement *other = literals->statements.items[i];
            if (has_same_target(statement, other) &&
                dominates(other, running_beside(evidence, later->document, other)))
                return true;
        }
    }
    return false;
}

/* Whether the name may have the value that `statement` gives it. */
static bool may_reach(const struct evidence_list *evidence, const struct candidate *candidate,
                      const struct statement *statement)
{
    const struct literals *literals = &candidate->document->literals;
    const struct statement *user = running_beside(evidence, candidate->document, statement);
    if (user && user->first_line < statement->first_line)
        return false;
    for (size_t i = 0; i < literals->statements.count; i++) {
        const struct statement *other = literals->statements.items[i];
        if (other->first_line > statement->first_line && has_same_target(statement, other) &&
            !text_starts_with(other->words, " return ") && dominates(other, user))
            return false;
    }
    /* A cell that is run again keeps its place among the others. */
    return user || !is_replaced_by_later_cell(evidence, candidate, statement);
}

static enum weight weigh_use(const struct use *use, const struct document *document,
                             const struct statement *statement)
{
    bool is_here = use->document == document;
    bool is_local = is_here && statement->function == use->statement->function;
    if (!mentions(use->statement, statement->name, strlen(statement->name)))
        return is_local && statement->function ? WEIGHT_AT_HAND : WEIGHT_KNOWN;
    if (is_local && statement->function)
        return WEIGHT_NAMED_IN_ITS_FUNCTION;
    /* Another function's variable is out of reach, unlike its result or an attribute. */
    if (statement->function && !text_starts_with(statement->words, " return ") &&
        !text_starts_with(statement->words, " self "))
        return WEIGHT_KNOWN;
    const struct statement *owner = class_of(statement);
    const char *module = file_base_name(document->name);
    if (owner ? owner == class_of(use->statement) ||
                    mentions(use->statement, owner->name, strlen(owner->name))
              : !is_here && mentions(use->statement, module, strcspn(module, ".")))
        return WEIGHT_NAMED_WITH_ITS_OWNER;
    return is_here ? WEIGHT_NAMED_IN_ITS_FILE : WEIGHT_NAMED;
}

unsigned evidence_weigh(const struct evidence_list *evidence, const struct candidate *candidate,
                        const struct literal *literal)
{
    const struct statement *statement = literal->statement;
    if (candidate->is_guess)
        return WEIGHT_GUESS;
    if (candidate->was_opened)
        return candidate->was_just_opened ? WEIGHT_JUST_OPENED : WEIGHT_AT_HAND;
    FOR_EACH (use, &evidence->uses)
        if (use->statement == statement)
            return WEIGHT_IN_USE;
    enum weight best = WEIGHT_KNOWN;
    if (!statement || !statement->name || !may_reach(evidence, candidate, statement))
        return best;
    FOR_EACH (use, &evidence->uses) {
        enum weight weight = weigh_use(use, candidate->document, statement);
        best = weight > best ? weight : best;
    }
    return best;
}
