/* What driver/python/_igcdbg/triton/marks/build.py says of a build. Private to this folder. */
#ifndef DWARF_MARKED_DESCRIPTION_H
#define DWARF_MARKED_DESCRIPTION_H

#include <jansson.h>

#include "dwarf/read/builder.h"

/* A name has a home, and a variable of the model, for each of its types. */
struct marked_name {
    struct model_variable *homes;
    size_t count;
};

/* The kernel, or one call of a function. */
struct marked_frame {
    const char *name;
    const struct model_file *file;
    uint32_t line;
    ARRAY(uint32_t) lines;           /* on which its statements begin */
    const struct marked_place *call; /* null for the kernel */
    const struct marked_place *entry;
    unsigned depth;
    ARRAY(struct marked_name) names;
    struct model_variable *constants;
};

/* A program instance is at a place from that one's mark to the next. */
struct marked_place {
    uint32_t mark; /* the line that the mark's code has; 0 if none is left */
    const struct marked_frame *frame;
    uint32_t line;
    bool is_event;
    uint32_t later_lines;
    /* For each name of the frame that has several homes, in their order: the one in use. */
    const json_t *homes;
};

struct description {
    json_t *root;
    uint64_t begin, size; /* of the memory that has the homes */
    struct marked_frame *frames;
    struct marked_place *places;
    size_t frame_count, place_count;
    ARRAY(const struct model_type *) numbers; /* the base types that have been made */
};

/* False if it is malformed or memory ran out. description_deinit is needed even then. */
bool description_read(struct builder *builder, const char *text, struct description *description);
void description_deinit(struct description *description);

/* Null if the JSON is no type. */
const struct model_type *marked_type(struct builder *builder, struct description *description,
                                     json_t *json);

/* A copy of a frame's code. Unrolling or peeling a loop makes several of each call in it. */
struct marked_instance {
    const struct marked_frame *frame;
    struct marked_instance *caller; /* null for the kernel */
    struct scope *scope;            /* for marked.c */
};

/* Where an instruction of the listing is. */
struct whereabouts {
    const struct marked_place *place; /* null before the first mark */
    struct marked_instance *instance; /* of the place's frame */
    bool is_mark;
};

/* For each instruction of the listing; null if the function has no mark. */
const struct whereabouts *marked_locate(struct builder *builder, const struct function *function,
                                        const struct description *description);

#endif
