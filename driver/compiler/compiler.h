/* Turns OpenCL C and SPIR-V into machine code, and keeps IGC's dumps of each build in a folder. */
#ifndef DRIVER_COMPILER_COMPILER_H
#define DRIVER_COMPILER_COMPILER_H

#include "base/arena.h"
#include "base/buffer.h"
#include "driver/client/module.h"

/* driver/python puts this first in the options of a Triton kernel. That is built by IGC 2, since
 * IGC 1 lacks its built-ins and miscompiles its spills, and as for a GPU: optimised, with no traps.
 * Only accesses that IGC would merge across lines are kept apart. */
#define COMPILER_TRITON_OPTION "-igcdbg-triton"

enum code_form {
    CODE_SOURCE,
    CODE_SPIRV,
    /* LLVM's, which is what linking yields. */
    CODE_BITCODE,
    CODE_ZEBIN,
};

struct code {
    enum code_form form;
    struct buffer bytes;
};

struct compiler_header {
    const char *name, *text;
};

/* Clang's, for a variable that some branch surely leaves unset until it is used, and its words. */
#define UNSET_WARNING "-Wsometimes-uninitialized"
#define UNSET_WORDS "' is used uninitialized whenever "

/* The caller zeroes one, and sets what it has of the first seven fields. */
struct compilation {
    const char *options;
    const struct compiler_header *headers;
    size_t header_count;
    /* Nothing is to be added to the options or to the source: they are those of an earlier build.
     */
    bool has_all_options;
    /* compiler_make_zebin still repairs and cures. */
    bool omits_traps;
    /* A failure is not to be shown to the user. */
    bool is_quiet;
    /* compiler_build leaves a zebin with unresolved symbols unloaded, and does not fail. */
    bool may_import;

    /* Set by linking, if an object had debug information; the bitcode does not show it. */
    bool is_debuggable;
    /* The known bugs that the next run of ocloc is to avoid. */
    unsigned cures;
    /* The front end is to warn with UNSET_WARNING; the build gets -cl-opt-disable. */
    bool looks_for_unset, must_not_optimise;
    /* SPIR-V goes to IGC without spirv_repair. */
    bool keeps_spirv;
    /* Of the last run. A library's code has no debug information. */
    bool is_library, is_unoptimised, is_repaired;
    /* The source was given an instruction at each jump. */
    bool has_marked_jumps;
    struct code output;
    struct buffer log;
    /* The failure has been shown to the user. */
    bool has_complained;
    /* A file could not be written. No other way to build is tried then, since it would seem that
     * IGC had refused this one. */
    bool has_lost_write;
    /* Set with a zebin. It lasts until binaries_release_dumps. */
    const char *dump_folder;
    /* For the file KEPT_TEXT_TEMPLATES. */
    struct buffer templates;
    /* For the file WRONG_SIZES_FILE. */
    struct buffer wrong_sizes;
    struct arena arena;
};

/* What kind of binary the bytes are. All that is neither SPIR-V nor bitcode counts as a zebin. */
enum code_form compiler_form_of(const struct buffer *bytes);

/* Whether the last work-groups of a range may be smaller than the others. Intel's driver goes by
 * the options alone, for SPIR-V too. They may be NULL. */
bool compiler_allows_uneven_groups(const char *options);
/* Whether the log says that the build failed for an option. */
bool compiler_refused_an_option(const struct buffer *log);
bool compiler_is_tritons(const struct compilation *compilation);
/* False with IGCDBG_TRAPS=0, which asks for IGC's code untouched. */
bool compiler_may_change_code(void);
/* For the driver's version; 0 with the settings of `igcdbg run`. Libraries file their cached
 * binaries under that version. One that was optimised must not be taken when debugging, nor one
 * from another compiler, whose dumps cannot be made again. */
uint32_t compiler_settings_hash(void);

/* After a failure the log says why. */
bool compiler_make_object(struct compilation *compilation, const struct code *input);
/* A library is always bitcode, which is what tells its binary from an object's. */
bool compiler_link(struct compilation *compilation, const struct code *const *objects, size_t count,
                   bool is_library);
/* With the traps of traps/traps.h, and the cures of known-bugs.h. */
bool compiler_make_zebin(struct compilation *compilation, const struct code *input);
/* Makes a zebin, unless the input is one already, and loads it. */
bool compiler_build(struct compilation *compilation, const struct code *input,
                    struct device_module *module);
/* With the cures alone. */
bool compiler_make_cured_zebin(struct compilation *compilation, const struct code *input);
/* With no traps, and only the cures that `cures` names. A `dump_folder` that is set is used again.
 */
bool compiler_make_plain_zebin(struct compilation *compilation, const struct code *input);
/* The empty folder of a new build, in `arena`; or NULL. */
const char *compiler_make_dump_folder(struct arena *arena);
/* Reports the error, even if the compilation is quiet, and removes its dumps. Returns false. */
bool compiler_lose_write(struct compilation *compilation, const struct error *error);
void compilation_deinit(struct compilation *compilation);

#endif
