/* The kinds of report. Suppression files and JSON use their names, so a name never changes.
 *
 * A new kind is a row here and in docs/reports.md, and its writer in report.c sets the report's
 * `kind`. */
#ifndef RUNTIME_CHECKS_KINDS_H
#define RUNTIME_CHECKS_KINDS_H

#define KINDS(ROW)                                                                                 \
    ROW(KIND_OUT_OF_BOUNDS, "out-of-bounds")                                                       \
    ROW(KIND_USE_AFTER_FREE, "use-after-free")                                                     \
    ROW(KIND_NULL_POINTER, "null-pointer")                                                         \
    ROW(KIND_MISALIGNED, "misaligned")                                                             \
    ROW(KIND_READ_ONLY, "read-only")                                                               \
    ROW(KIND_STACK_OVERFLOW, "stack-overflow")                                                     \
    ROW(KIND_SUB_GROUP_SIZE, "sub-group-size")                                                     \
    ROW(KIND_INDEX_ERROR, "index-error")                                                           \
    ROW(KIND_DIVISION_BY_ZERO, "division-by-zero")                                                 \
    ROW(KIND_EXCEPTION, "exception")                                                               \
    ROW(KIND_ASSERTION, "assertion")                                                               \
    ROW(KIND_BARRIER, "barrier")                                                                   \
    ROW(KIND_RACE, "race")                                                                         \
    ROW(KIND_UNINITIALIZED, "uninitialized")                                                       \
    ROW(KIND_NAN, "nan")                                                                           \
    ROW(KIND_MISMATCH, "mismatch")                                                                 \
    ROW(KIND_INSTRUCTION, "instruction")                                                           \
    ROW(KIND_TIMEOUT, "timeout")                                                                   \
    ROW(KIND_LAUNCH_FAILURE, "launch-failure")

#define KIND_CONSTANT(constant, name) constant,
#define KIND_NAME(constant, name) name,

enum kind {
    KINDS(KIND_CONSTANT) KIND_COUNT
};

static inline const char *kind_name(enum kind kind)
{
    static const char *const names[] = {KINDS(KIND_NAME)};
    return names[kind];
}

#endif
