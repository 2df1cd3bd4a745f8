/* What the commands that read dumps share: their options, finding the kernels, and going on past a
 * damaged file. */
#ifndef CLI_INSPECT_H
#define CLI_INSPECT_H

#include <getopt.h>

#include "dwarf/model/model.h"
#include "igc-dump/dump-tree.h"
#include "inspect/offload-kernel.h"
#include "inspect/offload-scan.h"

/* For a command's table of options, and the lines that describe them. */
/* clang-format off */
#define INSPECT_OPTIONS \
    {"kernel", required_argument, NULL, 'k'}, \
    {"source", required_argument, NULL, 's'}, \
    {"json", no_argument, NULL, 'j'}, \
    {"help", no_argument, NULL, 'h'}
/* clang-format on */
#define INSPECT_SHORT_OPTIONS "k:s:jh"
#define INSPECT_HELP                                                                               \
    "  -k, --kernel NAME  only the kernel of that name, in the source or in the binary\n"          \
    "  -s, --source DIR   look for source files there first\n"                                     \
    "  -j, --json         print an array of JSON objects\n"                                        \
    "  -h, --help         show this help\n"
#define INSPECT_PATH_HELP                                                                          \
    "PATH is a folder with dumps at any depth, a zip or tar archive, one file of a dump, a "       \
    "zebin\n"                                                                                      \
    "or a binary from ocloc. The default is the newest folder in /tmp/IntelIGC.\n"

#define INSPECT_VENDORS_HELP                                                                       \
    "A path may also be Triton's cache, an NVIDIA cubin or fat binary, an AMD code object, a "     \
    "clang\n"                                                                                      \
    "offload bundle, or a host binary that holds some. Instructions take nvdisasm or "             \
    "llvm-objdump.\n"

/* What a command wants of NVIDIA's and AMD's code, and of Triton's cache. */
enum vendor_use {
    VENDORS_REFUSED,
    VENDORS_LISTED, /* even if they have no machine code */
    VENDORS_DISASSEMBLED,
};

struct kept_model {
    const struct dump_variant *variant;
    struct model *model;
};

/* A zeroed one is ready for options. */
struct inspection {
    struct dump_search search;
    bool is_json;
    bool is_for_debugger; /* its models are, and not for a listing */
    bool has_flag[128];   /* by letter: the command's own options that take no value */
    bool has_damage;      /* a file was reported, so the command ends with EXIT_TROUBLE */
    bool has_left_out;    /* a file was said to be left out, which is no failure */
    enum vendor_use vendors;
    struct dump_tree *tree;
    struct offload_scan offloads;
    bool has_refused; /* the folder has code that this command does not read */
    struct disassembly disassembly;
    bool keeps_models; /* for a second pass over the kernels */
    ARRAY(struct kept_model) kept;
    void *reported; /* a search tree of the paths that were reported */
};

/* What a command is to parse, beyond INSPECT_OPTIONS and a PATH. */
struct inspect_syntax {
    const char *help;
    const struct option *options; /* null for INSPECT_OPTIONS alone */
    const char *short_options;
    /* Takes an option of the command's own that has a value; false, after a complaint, for a bad
     * value. */
    bool (*take_option)(void *context, int option, const char *value);
    void *context;
    bool wants_uncompiled, skims; /* as in the search */
    enum vendor_use vendors;
    int operand_limit; /* after PATH; they are left at argv[optind] */
};

/* Parses the arguments. Exits after --help and after bad usage. */
void inspect_parse(struct inspection *inspection, const struct inspect_syntax *syntax, int argc,
                   char **argv);

/* Fills `tree`, with progress on a terminal. False, after a complaint, if there is no kernel. */
bool inspect_scan(struct inspection *inspection);
/* After that: says so if the emulated device has altered the code of any kernel. */
void inspect_note_changes(const struct inspection *inspection);

/* Scans, for a command that works on one kernel. Null, after a complaint, unless there is one. */
struct dump_variant *inspect_one_kernel(struct inspection *inspection);

/* The part of a path that is below the tree's; empty if none is. */
const char *inspect_path_below(const struct inspection *inspection, const char *path);

/* Reports an error that starts with a file's path, once for each file, and takes that file out of
 * the variant. False if the error is about none of its files, so that trying again is no use. */
bool inspect_drop_damaged(struct inspection *inspection, struct dump_variant *variant,
                          const struct error *error);

/* The model, from the files that are not damaged. Null after a complaint. */
struct model *inspect_load_model(struct inspection *inspection, struct dump_variant *variant);
/* Destroys it, or under `keeps_models` keeps it for the variant's next load. It may be null. */
void inspect_release_model(struct inspection *inspection, const struct dump_variant *variant,
                           struct model *model);

/* The listing and the summary, likewise from sound files. The latter is a skim if the search is
 * one. Both live in `arena`. False after a complaint. */
bool inspect_read_listing(struct inspection *inspection, struct dump_variant *variant,
                          const struct model *model, struct arena *arena,
                          struct kernel_listing *listing);
bool inspect_read_summary(struct inspection *inspection, struct dump_variant *variant,
                          struct arena *arena, struct summary *summary);

/* Frees all, so that another path can be scanned. */
void inspect_forget(struct inspection *inspection);

/* Frees all, and gives the exit status: `status`, or EXIT_TROUBLE after damage or a failed write.
 */
int inspect_finish(struct inspection *inspection, int status);

#endif
