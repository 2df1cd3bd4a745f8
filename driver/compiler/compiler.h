/* Turns OpenCL C and SPIR-V into machine code, and keeps IGC's dumps of each build in a folder. */
#ifndef DRIVER_COMPILER_COMPILER_H
#define DRIVER_COMPILER_COMPILER_H

#include "base/arena.h"
#include "base/buffer.h"
#include "driver/client/module.h"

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

/* The caller zeroes one, and sets what it has of the first five fields. */
struct compilation {
    const char *options;
    const struct compiler_header *headers;
    size_t header_count;
    /* Nothing is to be added to the options. */
    bool has_all_options;
    /* A failure is not to be shown to the user. */
    bool is_quiet;

    /* Set by linking, if an object had debug information; the bitcode does not show it. */
    bool is_debuggable;
    struct code output;
    struct buffer log;
    /* The failure has been shown to the user. */
    bool has_complained;
    /* Set with a zebin. It lasts as long as the session. */
    const char *dump_folder;
    /* For the file KEPT_TEXT_TEMPLATES. */
    struct buffer templates;
    struct arena arena;
};

/* What kind of binary the bytes are. All that is neither SPIR-V nor bitcode counts as a zebin. */
enum code_form compiler_form_of(const struct buffer *bytes);

/* After a failure the log says why. */
bool compiler_make_object(struct compilation *compilation, const struct code *input);
/* A library is always bitcode, which is what tells its binary from an object's. */
bool compiler_link(struct compilation *compilation, const struct code *const *objects, size_t count,
                   bool is_library);
/* With the traps of driver/compiler/traps/traps.h. */
bool compiler_make_zebin(struct compilation *compilation, const struct code *input);
/* Makes a zebin, unless the input is one already, and loads it. */
bool compiler_build(struct compilation *compilation, const struct code *input,
                    struct device_module *module);
/* One run of ocloc, with no traps. A `dump_folder` that is set is used again. */
bool compiler_make_plain_zebin(struct compilation *compilation, const struct code *input);
void compilation_deinit(struct compilation *compilation);

#endif
