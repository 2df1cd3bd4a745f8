/* What the program has shown of where its source may be, and how strongly that speaks for each
 * literal or file. */
#ifndef DRIVER_SOURCE_EVIDENCE_H
#define DRIVER_SOURCE_EVIDENCE_H

#include "driver/host/interpreter.h"
#include "driver/source/documents.h"

struct candidate {
    const struct document *document;
    /* A file that the program has opened; and whether it has since its last build. */
    bool was_opened, was_just_opened;
    /* Nothing speaks for it but that it lies near the program. */
    bool is_guess;
};

/* A statement that the building thread is in. */
struct use {
    const struct document *document;
    const struct statement *statement;
};

/* A zeroed struct is empty. */
struct evidence_list {
    /* Cells and opened files are in the order in which they came. */
    ARRAY(struct candidate) candidates;
    ARRAY(struct use) uses;
    struct arena arena;
};

/* Takes the files of the frames, the cells, the user's modules, the files that have been opened
 * and those on the command line. `source_size` rules out large files of data. */
void evidence_gather(struct evidence_list *evidence, const struct interpreter_facts *facts,
                     size_t source_size);
/* Adds those of documents_nearby in which `may_hold` finds something. */
void evidence_add_guesses(struct evidence_list *evidence,
                          bool (*may_hold)(const struct document *document, const void *context),
                          const void *context);
void evidence_list_deinit(struct evidence_list *evidence);

/* More is better. Equal weights leave the choice open. */
unsigned evidence_weigh(const struct evidence_list *evidence, const struct candidate *candidate,
                        const struct literal *literal);

#endif
