/* Triton calls the built-ins for dpas and for 2-D block accesses with no location. In the early IR
 * the instructions that pack and unpack their data still have it, but IGC folds those away. So each
 * call in the code is paired with one in the early IR, by its kind, its argument and its order. */
#include <string.h>

#include "dwarf/rebuild/chains.h"
#include "dwarf/rebuild/early-ir.h"
#include "igc-dump/llvm-metadata.h"

enum {
    ADDRESS_DEPTH = 10, /* operations between an argument and a block's base */
};

enum builtin_kind {
    BUILTIN_NONE,
    BUILTIN_READ,
    BUILTIN_WRITE,
    BUILTIN_PREFETCH,
    BUILTIN_DPAS,
};

struct builtin {
    enum builtin_kind kind;
    uint32_t argument; /* that it accesses; LLVM_NONE if there is none or it is not known */
    struct llvm_value *call;
};

ARRAY_STRUCT(builtins, struct builtin);

static enum builtin_kind kind_of(const struct llvm_value *value)
{
    if (value->opcode != LLVM_CALL)
        return BUILTIN_NONE;
    const char *name = value->detail;
    if (strstr(name, "matrix_mad") || strstr(name, "MatrixMultiplyAcc") || strstr(name, ".dpas"))
        return BUILTIN_DPAS;
    if (!strstr(name, "2d_block") && !strstr(name, "2DBlock"))
        return BUILTIN_NONE;
    return strcasestr(name, "prefetch")                         ? BUILTIN_PREFETCH
           : strcasestr(name, "write") || strstr(name, "Store") ? BUILTIN_WRITE
           : strcasestr(name, "read") || strstr(name, "Load")   ? BUILTIN_READ
                                                                : BUILTIN_NONE;
}

/* The first pointer among the function's arguments from which that value's operands derive. */
static uint32_t argument_of(const struct llvm_value *value, int depth)
{
    if (value->opcode == LLVM_ARGUMENT)
        return value->type.class == LLVM_POINTER ? value->position : LLVM_NONE;
    for (uint32_t i = 0; depth && i < value->operand_count && !value_is(value, "load"); i++) {
        const struct llvm_value *operand = operand_value(value, i);
        uint32_t found = operand && operand->position < value->position &&
                                 (operand->type.class == LLVM_POINTER || operand->type.bits == 64)
                             ? argument_of(operand, depth - 1)
                             : LLVM_NONE;
        if (found != LLVM_NONE)
            return found;
    }
    return LLVM_NONE;
}

static int compare_groups(const struct builtin *a, const struct builtin *b)
{
    return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->argument, b->argument);
}

static int compare_builtins(const void *left, const void *right)
{
    const struct builtin *a = left, *b = right;
    int order = compare_groups(a, b);
    return order ? order : COMPARE(a->call->position, b->call->position);
}

static struct builtins find_builtins(struct rebuild *rebuild, const struct llvm_function *ir)
{
    struct builtins found = {0};
    FOR_EACH_VALUE (value, ir) {
        enum builtin_kind kind = kind_of(value);
        if (kind != BUILTIN_NONE)
            APPEND(rebuild, &found,
                   {kind, kind == BUILTIN_DPAS ? LLVM_NONE : argument_of(value, ADDRESS_DEPTH),
                    value});
    }
    ARRAY_SORT(&found, compare_builtins);
    return found;
}

/* What is read is unpacked next, and so is a product unless it is used whole. The rest is packed
 * just before. */
static uint32_t early_location(const struct llvm_function *early, const struct builtin *builtin)
{
    const struct llvm_value *call = builtin->call, *next = call, *previous = call;
    while (next->location == LLVM_NONE && next->position + 1 < call->block->end)
        next++;
    if (builtin->kind == BUILTIN_READ ||
        (builtin->kind == BUILTIN_DPAS && value_is(next, "extractelement")))
        return next->location;
    while (previous->location == LLVM_NONE && previous > early->values + call->block->begin)
        previous--;
    return previous->location;
}

static const char *file_name(struct rebuild *rebuild, const struct llvm_module *module,
                             uint32_t location)
{
    uint32_t file = metadata_link(module, metadata_link(module, location, "scope"), "file");
    const char *name = metadata_string(module, file, "filename", rebuild->scratch);
    return name ? name : "";
}

/* Whether they have the same line, in the same calls. */
static bool is_same_line(struct rebuild *rebuild, uint32_t early, uint32_t late)
{
    const struct llvm_module *before = early_module(rebuild), *after = rebuild->module;
    for (int depth = 0; depth < CHAIN_LIMIT && early != LLVM_NONE && late != LLVM_NONE; depth++) {
        if (metadata_number(before, early, "line") != metadata_number(after, late, "line") ||
            (depth &&
             metadata_number(before, early, "column") != metadata_number(after, late, "column")) ||
            strcmp(file_name(rebuild, before, early), file_name(rebuild, after, late)) != 0)
            return false;
        early = metadata_link(before, early, "inlinedAt");
        late = metadata_link(after, late, "inlinedAt");
    }
    return early == LLVM_NONE && late == LLVM_NONE;
}

/* LLVM_NONE if nothing of that line is left. */
static uint32_t late_location(struct rebuild *rebuild, const struct llvm_function *ir,
                              uint32_t early)
{
    uint32_t tried = LLVM_NONE;
    FOR_EACH_VALUE (value, ir) {
        if (value->location == tried || value->location == LLVM_NONE)
            continue;
        tried = value->location;
        if (is_same_line(rebuild, early, tried))
            return tried;
    }
    return LLVM_NONE;
}

static size_t group_end(const struct builtins *all, size_t begin, const struct builtin *member)
{
    while (begin < all->count && compare_groups(&all->items[begin], member) == 0)
        begin++;
    return begin;
}

/* IGC may split a call or unroll its loop. Then the order tells nothing, and all must agree. */
static void locate_group(struct rebuild *rebuild, const struct machine_function *function,
                         const struct llvm_function *early_ir, const struct builtin *early,
                         size_t early_count, const struct builtin *late, size_t late_count)
{
    for (size_t i = 1; early_count != late_count && i < early_count; i++)
        if (early_location(early_ir, &early[i]) != early_location(early_ir, early))
            return;
    uint32_t known = LLVM_NONE, location = LLVM_NONE;
    for (size_t i = 0; early_count && i < late_count; i++) {
        uint32_t own = early_location(early_ir, &early[early_count == late_count ? i : 0]);
        if (own != known)
            location = late_location(rebuild, function->ir, known = own);
        if (late[i].call->location == LLVM_NONE)
            late[i].call->location = location;
    }
}

void locate_builtins(struct rebuild *rebuild, const struct machine_function *function)
{
    struct builtins late = find_builtins(rebuild, function->ir);
    bool lacks_any = false;
    FOR_EACH (builtin, &late)
        lacks_any |= builtin->call->location == LLVM_NONE && builtin->kind != BUILTIN_PREFETCH;
    const struct llvm_function *early_ir = lacks_any ? early_function(rebuild, function) : NULL;
    if (!early_ir)
        return;
    struct builtins early = find_builtins(rebuild, early_ir);
    for (size_t i = 0, k = 0, end; i < late.count; i = end) {
        const struct builtin *first = &late.items[i];
        while (k < early.count && compare_groups(&early.items[k], first) < 0)
            k++;
        end = group_end(&late, i, first);
        if (k < early.count)
            locate_group(rebuild, function, early_ir, &early.items[k],
                         group_end(&early, k, first) - k, first, end - i);
    }
}
