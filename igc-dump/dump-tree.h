/* From a path that the user gives to the kernels that are there. */
#ifndef IGC_DUMP_DUMP_TREE_H
#define IGC_DUMP_DUMP_TREE_H

#include "igc-dump/dump-variant.h"

#define DUMP_DEFAULT_ROOT "/tmp/IntelIGC"

/* Folders are followed this deep, through symbolic links, and each is read once. */
#define DUMP_DEPTH_LIMIT 64

struct dump_tree;

struct dump_search {
    /* A folder, one file of a dump, or a binary; any of them may be in base/packed.h. Null means
     * the newest folder in /tmp/IntelIGC. */
    const char *path;
    const char *title;         /* what messages call the path; null for the path itself */
    const char *kernel;        /* keep only those of this name, in the source or the binary */
    const char *source_folder; /* passed on to each variant */
    bool wants_all;            /* keep also the variants that were not shipped */
    bool wants_shared;         /* keep also a module's shared functions: see shared-code.h */
    /* Of a kernel that has an `.asm`, `resources` may have only the device: parsing `.ze_info`
     * takes most of a scan's time. */
    bool skims;
    bool may_be_empty; /* finding no kernel is no error */
    /* Keep also each entry point that got no code, in a module whose other kernels did. */
    bool wants_uncompiled;
    /* These may be null. The first is called for each file that is damaged, and the second for one
     * that may be sound, and cannot be used. */
    void (*on_problem)(void *context, const char *message);
    void (*on_left_out)(void *context, const char *path, const char *reason);
    void (*on_progress)(void *context, size_t kernels_found);
    /* Is offered the file that the user named, or else each that IGC has not named. It may add
     * kernels to the tree, and says whether the file was its own. It may be null too. */
    bool (*read_other)(void *context, struct dump_tree *tree, const char *path, bool is_named);
    void *context;
    /* Names the kernel of an ELF file whose sections do not, in `arena`. It and its result may be
     * null. */
    const char *(*name_elf)(const struct elf_file *elf, struct arena *arena);
};

static inline void dump_search_report(const struct dump_search *search, const struct error *error)
{
    if (search->on_problem)
        search->on_problem(search->context, error->message);
}

static inline void dump_search_leave_out(const struct dump_search *search, const char *path,
                                         const char *reason)
{
    if (search->on_left_out)
        search->on_left_out(search->context, path, reason);
}

struct dump_tree {
    const char *path, *title;
    ARRAY(struct dump_variant *) kernels; /* by folder, module and label */
    bool has_other_code; /* `read_other` has found some, so that no kernel is no error */
    struct arena arena;
};

/* Reads only as much of the files as it takes to name and group them. If there is no kernel, the
 * error says how to make dumps, or which names there are. */
struct dump_tree *dump_tree_scan(const struct dump_search *search, struct error *error);
/* For `read_other`: adds the kernels of one file, as if the user had named it. */
bool dump_tree_add_file(struct dump_tree *tree, const struct dump_search *search, const char *path,
                        struct error *error);
void dump_tree_destroy(struct dump_tree *tree);

/* Finds the variant of the kernel `name` whose machine code is `code`, which may have padding after
 * it; of several, the shipped one. Sets `*found` to null if there is none. */
bool dump_tree_find(const struct dump_tree *tree, const char *name, const uint8_t *code,
                    size_t code_size, const struct dump_variant **found, struct error *error);
/* The same for dumps that are known to be of that very build. The shipped variant is taken too if
 * an instruction or two have been replaced since, as by someone who tries a fix by hand. */
bool dump_tree_find_patched(const struct dump_tree *tree, const char *name, const uint8_t *code,
                            size_t code_size, const struct dump_variant **found,
                            struct error *error);

#endif
