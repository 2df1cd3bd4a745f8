/* Traps for accesses outside an array that the kernel declares. The pointer is followed back,
 * within its function, through casts and indexing to the variable. Only the access is checked, and
 * only against the whole variable, since a pointer may lawfully stray and rows may be crossed. */
#include <string.h>

#include "traps/rewrite.h"

#define MAX_TERMS 8
#define MAX_DEPTH 32
#define MAX_INDEX_DEPTH 6
#define MAX_SIZE UINT32_MAX

/* In the extended instruction set OpenCL.std. */
enum {
    OPENCL_VLOADN = 171,
    OPENCL_VSTOREN = 172,
};

struct layout {
    /* 0 if it is not known. */
    uint64_t size, alignment;
};

/* From the start of `variable`: a constant, plus each term's index times its stride. */
struct reach {
    uint32_t variable;
    uint64_t constant;
    struct {
        uint32_t index;
        /* The count is that of the array that it indexes; 0 if it steps from a pointer. */
        uint64_t stride, count;
    } terms[MAX_TERMS];
    unsigned term_count;
};

static struct layout layout_of(const struct spirv_index *index, const uint32_t *type);

static uint64_t align(uint64_t offset, uint64_t alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}

/* A type's parts are defined before it, so following only those always ends. */
static struct layout layout_of_part(const struct spirv_index *index, const uint32_t *type,
                                    uint32_t position)
{
    const uint32_t *part = spirv_definition(index, word(type, position));
    return length(part) && part < type ? layout_of(index, part) : (struct layout){0};
}

/* Stops at `member`, and gives its offset; or else gives the layout of the whole. */
static struct layout lay_out_struct(const struct spirv_index *index, const uint32_t *type,
                                    uint64_t member, uint64_t *offset)
{
    bool is_packed = index->ids[type[1]].is_packed;
    uint64_t end = 0, alignment = 1;
    for (uint32_t i = 2; i < length(type); i++) {
        struct layout part = layout_of_part(index, type, i);
        if (!part.size)
            return part;
        *offset = is_packed ? end : align(end, part.alignment);
        if (i - 2 == member)
            return part;
        end = *offset + part.size;
        alignment = !is_packed && part.alignment > alignment ? part.alignment : alignment;
    }
    return (struct layout){end <= MAX_SIZE ? align(end, alignment) : 0, alignment};
}

static struct layout layout_of(const struct spirv_index *index, const uint32_t *type)
{
    struct layout part;
    uint64_t size;
    int64_t count;
    switch (opcode(type)) {
    case OP_TYPE_INT:
    case OP_TYPE_FLOAT:
        return (struct layout){word(type, 2) / 8, word(type, 2) / 8};
    case OP_TYPE_POINTER:
        return (struct layout){8, 8};
    case OP_TYPE_VECTOR:
        size = layout_of_part(index, type, 2).size * (word(type, 3) == 3 ? 4 : word(type, 3));
        return (struct layout){size <= MAX_SIZE ? size : 0, size};
    case OP_TYPE_ARRAY:
        part = layout_of_part(index, type, 2);
        if (!part.size || !spirv_constant(index, word(type, 3), &count) ||
            (uint64_t)count > MAX_SIZE / part.size)
            return (struct layout){0};
        return (struct layout){part.size * count, part.alignment};
    case OP_TYPE_STRUCT:
        return lay_out_struct(index, type, UINT64_MAX, &size);
    default:
        return (struct layout){0};
    }
}

static const uint32_t *pointee_of(const struct spirv_index *index, uint32_t pointer)
{
    const uint32_t *type = spirv_type_of(index, pointer);
    return spirv_definition(index, opcode(type) == OP_TYPE_POINTER ? word(type, 3) : 0);
}

static bool add_term(const struct spirv_index *index, struct reach *reach, uint32_t value,
                     uint64_t stride, uint64_t count)
{
    int64_t constant;
    if (stride == 0 || opcode(spirv_type_of(index, value)) != OP_TYPE_INT)
        return false;
    if (spirv_constant(index, value, &constant)) {
        reach->constant += (uint64_t)constant * stride;
        return true;
    }
    if (reach->term_count == MAX_TERMS)
        return false;
    reach->terms[reach->term_count].index = value;
    reach->terms[reach->term_count].count = count;
    reach->terms[reach->term_count++].stride = stride;
    return true;
}

/* The instruction has its base at word `base`, and then the indices. If it `steps`, the first of
 * those counts whole objects. */
static bool add_chain(const struct spirv_index *index, struct reach *reach, const uint32_t *chain,
                      uint32_t base, bool steps)
{
    const uint32_t *type = pointee_of(index, word(chain, base));
    if (steps && !add_term(index, reach, word(chain, base + 1), layout_of(index, type).size, 0))
        return false;
    for (uint32_t i = base + 1 + steps; i < length(chain); i++) {
        int64_t member;
        uint64_t offset = 0;
        if (opcode(type) == OP_TYPE_STRUCT) {
            if (!spirv_constant(index, chain[i], &member) ||
                !lay_out_struct(index, type, member, &offset).size)
                return false;
            reach->constant += offset;
            type = spirv_definition(index, word(type, 2 + (uint32_t)member));
        } else {
            uint64_t whole = layout_of(index, type).size;
            type = spirv_definition(index, word(type, 2));
            uint64_t stride = layout_of(index, type).size;
            if (!add_term(index, reach, chain[i], stride, stride ? whole / stride : 0))
                return false;
        }
    }
    return true;
}

static bool trace(const struct spirv_index *index, uint32_t pointer, struct reach *reach)
{
    for (unsigned depth = 0; depth < MAX_DEPTH; depth++) {
        const uint32_t *maker = spirv_definition(index, pointer);
        /* A constant expression has its real opcode before its operands. */
        bool is_expression = opcode(maker) == OP_SPEC_CONSTANT_OP;
        uint32_t code = is_expression ? word(maker, OPERAND) : opcode(maker);
        uint32_t base = OPERAND + is_expression;
        bool steps = code == OP_PTR_ACCESS_CHAIN || code == OP_IN_BOUNDS_PTR_ACCESS_CHAIN;
        if (code == OP_VARIABLE) {
            reach->variable = pointer;
            return !index->ids[pointer].is_built_in;
        }
        if (steps || code == OP_ACCESS_CHAIN || code == OP_IN_BOUNDS_ACCESS_CHAIN) {
            if (!add_chain(index, reach, maker, base, steps))
                return false;
        } else if (code != OP_BITCAST && code != OP_PTR_CAST_TO_GENERIC &&
                   code != OP_GENERIC_CAST_TO_PTR && code != OP_COPY_OBJECT) {
            return false;
        }
        pointer = word(maker, base);
    }
    return false;
}

enum motion {
    MOTION_NONE,
    /* A loop's counter, give or take constants. */
    MOTION_COUNTER,
    MOTION_MIXED,
};

static enum motion motion_of(const struct spirv_index *index, uint32_t value, unsigned depth)
{
    const uint32_t *maker = spirv_definition(index, value);
    uint32_t code = opcode(maker), left = word(maker, OPERAND), right = word(maker, OPERAND + 1);
    int64_t constant;
    if (code == OP_PHI)
        return MOTION_COUNTER;
    if (depth == 0)
        return MOTION_NONE;
    if (code == OP_S_CONVERT || code == OP_U_CONVERT)
        return motion_of(index, left, depth - 1);
    if (code != OP_I_ADD && code != OP_I_SUB && code != OP_I_MUL && code != OP_SHIFT_LEFT)
        return MOTION_NONE;
    enum motion of_left = motion_of(index, left, depth - 1);
    enum motion of_right = motion_of(index, right, depth - 1);
    if (spirv_constant(index, left, &constant) || spirv_constant(index, right, &constant))
        return of_left ? of_left : of_right;
    return of_left || of_right ? MOTION_MIXED : MOTION_NONE;
}

/* The inner loops of tiled kernels read local arrays. A trap there that IGC cannot prove idle keeps
 * it from joining the reads, which makes the kernel three times slower. So such a read is suspected
 * only when a counter is beyond its own dimension. Returns false if it needs no trap. */
static bool limit_to_counters(struct rewrite *rewrite, const struct reach *reach,
                              uint32_t *suspicion)
{
    bool moves = false;
    uint32_t type = rewrite->bool_type;
    for (unsigned i = 0; i < reach->term_count; i++) {
        enum motion motion = motion_of(&rewrite->index, reach->terms[i].index, MAX_INDEX_DEPTH);
        moves |= motion != MOTION_NONE;
        if (motion != MOTION_COUNTER || reach->terms[i].count == 0)
            continue;
        uint32_t limit =
            rewrite_constant(rewrite, rewrite->long_type, (int64_t)reach->terms[i].count - 1);
        uint32_t beyond = rewrite_compute(rewrite, OP_U_GREATER_THAN, type,
                                          rewrite_widen(rewrite, reach->terms[i].index), limit);
        *suspicion =
            *suspicion ? rewrite_compute(rewrite, OP_LOGICAL_OR, type, *suspicion, beyond) : beyond;
    }
    return !moves || *suspicion;
}

/* `reach` holds what the access itself adds to the pointer. */
static void check(struct rewrite *rewrite, const uint32_t *access, enum trap_kind kind,
                  uint32_t pointer, uint64_t size, struct reach reach)
{
    const struct spirv_index *index = &rewrite->index;
    if (!trace(index, pointer, &reach))
        return;
    uint64_t total = layout_of(index, pointee_of(index, reach.variable)).size;
    if (size == 0 || size > total || (reach.term_count == 0 && reach.constant <= total - size))
        return;
    uint32_t type = rewrite->long_type, suspicion = 0;
    if (kind == TRAP_ARRAY_READ &&
        word(spirv_definition(index, reach.variable), OPERAND) == STORAGE_LOCAL &&
        !limit_to_counters(rewrite, &reach, &suspicion))
        return;
    uint32_t offset = rewrite_constant(rewrite, type, (int64_t)reach.constant);
    for (unsigned i = 0; i < reach.term_count; i++) {
        uint32_t stride = rewrite_constant(rewrite, type, (int64_t)reach.terms[i].stride);
        uint32_t term = rewrite_compute(rewrite, OP_I_MUL, type,
                                        rewrite_widen(rewrite, reach.terms[i].index), stride);
        offset = i == 0 && reach.constant == 0
                     ? term
                     : rewrite_compute(rewrite, OP_I_ADD, type, offset, term);
    }
    uint32_t last = rewrite_constant(rewrite, type, (int64_t)(total - size));
    uint32_t outside =
        rewrite_compute(rewrite, OP_U_GREATER_THAN, rewrite->bool_type, offset, last);
    uint32_t sizes = rewrite_constant(rewrite, type, (int64_t)(size << 32 | total));
    rewrite_add_trap(rewrite, (struct trap){access, kind, reach.variable, outside,
                                            .numbers = {offset, sizes}, .suspicion = suspicion});
}

static void check_element(struct rewrite *rewrite, const uint32_t *access, enum trap_kind kind,
                          uint32_t pointer)
{
    uint64_t size = layout_of(&rewrite->index, pointee_of(&rewrite->index, pointer)).size;
    check(rewrite, access, kind, pointer, size, (struct reach){0});
}

static void check_copy(struct rewrite *rewrite, const uint32_t *copy)
{
    int64_t size;
    if (!spirv_constant(&rewrite->index, word(copy, 3), &size))
        return;
    check(rewrite, copy, TRAP_ARRAY_READ, word(copy, 2), size, (struct reach){0});
    check(rewrite, copy, TRAP_ARRAY_WRITE, word(copy, 1), size, (struct reach){0});
}

/* vloadn(offset, pointer) and vstoren(data, offset, pointer). */
static void check_vector_access(struct rewrite *rewrite, const uint32_t *call)
{
    const struct spirv_index *index = &rewrite->index;
    bool stores = word(call, 4) == OPENCL_VSTOREN;
    if (!stores && word(call, 4) != OPENCL_VLOADN)
        return;
    const uint32_t *vector = spirv_type_of(index, word(call, stores ? 5 : RESULT));
    uint64_t size = layout_of_part(index, vector, 2).size * word(vector, 3);
    struct reach reach = {0};
    if (add_term(index, &reach, word(call, 5 + stores), size, 0))
        check(rewrite, call, stores ? TRAP_ARRAY_WRITE : TRAP_ARRAY_READ, word(call, 6 + stores),
              size, reach);
}

void traps_find_array_accesses(struct rewrite *rewrite)
{
    static const char opencl_name[] = "OpenCL.std";
    uint32_t opencl_set = 0;
    for (const uint32_t *at = NULL; (at = spirv_next(rewrite->module, at));) {
        uint32_t code = opcode(at);
        if (code == OP_EXT_INST_IMPORT &&
            memmem(at, length(at) * 4, opencl_name, sizeof opencl_name))
            opencl_set = at[1];
        else if (code == OP_LOAD)
            check_element(rewrite, at, TRAP_ARRAY_READ, word(at, OPERAND));
        else if (code == OP_STORE)
            check_element(rewrite, at, TRAP_ARRAY_WRITE, word(at, 1));
        else if (code == OP_ATOMIC_STORE || is_atomic_with_result(code))
            check_element(rewrite, at, TRAP_ARRAY_ATOMIC,
                          word(at, code == OP_ATOMIC_STORE ? 1 : OPERAND));
        else if (code == OP_COPY_MEMORY_SIZED)
            check_copy(rewrite, at);
        else if (code == OP_EXT_INST && word(at, 3) == opencl_set)
            check_vector_access(rewrite, at);
    }
}
