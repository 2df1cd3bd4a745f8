#include "driver/compiler/traps/address.h"

#include <sys/param.h>

/* The instructions that are followed for one pointer. */
#define MAX_INSTRUCTIONS 256
#define MAX_SIZE UINT32_MAX

struct layout {
    /* 0 if it is not known. */
    uint64_t size, alignment;
};

static struct layout layout_of(const struct spirv_index *index, const uint32_t *type);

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
        *offset = is_packed ? end : roundup(end, part.alignment);
        if (i - 2 == member)
            return part;
        end = *offset + part.size;
        alignment = !is_packed && part.alignment > alignment ? part.alignment : alignment;
    }
    return (struct layout){end <= MAX_SIZE ? roundup(end, alignment) : 0, alignment};
}

static struct layout layout_of(const struct spirv_index *index, const uint32_t *type)
{
    struct layout part;
    uint64_t size;
    int64_t count;
    switch (opcode(type)) {
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
        return (struct layout){word(type, 2) / 8, word(type, 2) / 8};
    case SpvOpTypePointer:
        return (struct layout){8, 8};
    case SpvOpTypeVector:
        size = layout_of_part(index, type, 2).size * (word(type, 3) == 3 ? 4 : word(type, 3));
        return (struct layout){size <= MAX_SIZE ? size : 0, size};
    case SpvOpTypeArray:
        part = layout_of_part(index, type, 2);
        if (!part.size || !spirv_constant(index, word(type, 3), &count) ||
            (uint64_t)count > MAX_SIZE / part.size)
            return (struct layout){0};
        return (struct layout){part.size * count, part.alignment};
    case SpvOpTypeStruct:
        return lay_out_struct(index, type, UINT64_MAX, &size);
    default:
        return (struct layout){0};
    }
}

uint64_t address_size_of(const struct spirv_index *index, const uint32_t *type)
{
    return layout_of(index, type).size;
}

const uint32_t *address_pointee_type(const struct spirv_index *index, uint32_t pointer)
{
    const uint32_t *type = spirv_type_of(index, pointer);
    return spirv_definition(index, opcode(type) == SpvOpTypePointer ? word(type, 3) : 0);
}

uint64_t address_pointee_size(const struct spirv_index *index, uint32_t pointer)
{
    return layout_of(index, address_pointee_type(index, pointer)).size;
}

uint64_t address_pointee_alignment(const struct spirv_index *index, uint32_t pointer)
{
    return layout_of(index, address_pointee_type(index, pointer)).alignment;
}

bool address_add_term(const struct spirv_index *index, struct address *address, uint32_t value,
                      uint64_t stride)
{
    int64_t constant;
    if (stride == 0 || opcode(spirv_type_of(index, value)) != SpvOpTypeInt)
        return false;
    if (spirv_constant(index, value, &constant)) {
        address->constant += (uint64_t)constant * stride;
        return true;
    }
    if (address->term_count == ADDRESS_MAX_TERMS)
        return false;
    address->terms[address->term_count].index = value;
    address->terms[address->term_count++].stride = stride;
    return true;
}

/* The instruction has its base at word `base`, and then the indices. An OpPtrAccessChain
 * `has_element`: its first index counts whole objects. */
static bool add_chain(const struct spirv_index *index, struct address *address,
                      const uint32_t *chain, uint32_t base, bool has_element)
{
    const uint32_t *type = address_pointee_type(index, word(chain, base));
    if (has_element &&
        !address_add_term(index, address, word(chain, base + 1), layout_of(index, type).size))
        return false;
    for (uint32_t i = base + 1 + has_element; i < length(chain); i++) {
        int64_t member;
        uint64_t offset = 0;
        if (opcode(type) == SpvOpTypeStruct) {
            if (!spirv_constant(index, chain[i], &member) ||
                !lay_out_struct(index, type, member, &offset).size)
                return false;
            address->constant += offset;
            type = spirv_definition(index, word(type, 2 + (uint32_t)member));
        } else {
            type = spirv_definition(index, word(type, 2));
            if (!address_add_term(index, address, chain[i], layout_of(index, type).size))
                return false;
        }
    }
    return true;
}

SpvStorageClass address_storage_of(const struct spirv_index *index, uint32_t pointer)
{
    return word(spirv_type_of(index, pointer), 2);
}

uint32_t address_base_of(const struct spirv_index *index, uint32_t pointer, struct address *address)
{
    const uint32_t *definition = spirv_definition(index, pointer);
    /* A constant expression has its real opcode before its operands. */
    bool is_expression = opcode(definition) == SpvOpSpecConstantOp;
    uint32_t code = is_expression ? word(definition, OPERAND) : opcode(definition);
    uint32_t base = OPERAND + is_expression;
    bool has_element = code == SpvOpPtrAccessChain || code == SpvOpInBoundsPtrAccessChain;
    bool follows = has_element || code == SpvOpAccessChain || code == SpvOpInBoundsAccessChain
                       ? add_chain(index, address, definition, base, has_element)
                       : code == SpvOpBitcast || code == SpvOpPtrCastToGeneric ||
                             code == SpvOpGenericCastToPtr || code == SpvOpCopyObject;
    return follows ? word(definition, base) : 0;
}

struct tracer {
    const struct buffer *module;
    const struct spirv_index *index;
    unsigned budget;
    /* Only the variable is wanted. Sources may then form a cycle, so those seen are noted. */
    bool takes_any_offset;
    uint32_t seen[MAX_INSTRUCTIONS];
    unsigned seen_count;
};

static bool trace(struct tracer *tracer, uint32_t pointer, struct address *address);

/* A pointer that has several sources is followed only if they all have one fixed offset, in
 * variables of one size and kind. `parameter` is where they meet; if it is 0, they must be in one
 * variable. */
static bool add_source(struct tracer *tracer, uint32_t source, uint32_t parameter,
                       struct address *all)
{
    const struct spirv_index *index = tracer->index;
    struct address one = {0};
    if (!trace(tracer, source, &one))
        return false;
    if (!all->variable)
        *all = one;
    if (tracer->takes_any_offset)
        return !one.variable || one.variable == all->variable;
    if (one.term_count > 0 || one.constant != all->constant)
        return false;
    if (one.variable == all->variable && one.parameter == all->parameter)
        return true;
    all->parameter = parameter;
    return parameter &&
           address_pointee_size(index, one.variable) ==
               address_pointee_size(index, all->variable) &&
           address_storage_of(index, one.variable) == address_storage_of(index, all->variable);
}

static bool trace_calls(struct tracer *tracer, uint32_t parameter, struct address *all)
{
    uint32_t function = tracer->index->ids[parameter].function, position = 0;
    const uint32_t *end = spirv_definition(tracer->index, parameter);
    if (!function)
        return false;
    for (const uint32_t *at = spirv_definition(tracer->index, function); at && at < end;
         at = spirv_next(tracer->module, at))
        position += opcode(at) == SpvOpFunctionParameter;
    for (const uint32_t *at = NULL; (at = spirv_next(tracer->module, at));) {
        if (opcode(at) == SpvOpEntryPoint && word(at, 2) == function)
            return false;
        if (opcode(at) == SpvOpFunctionCall && word(at, OPERAND) == function &&
            !add_source(tracer, word(at, OPERAND + 1 + position), parameter, all))
            return false;
    }
    return true;
}

/* Unoptimised code keeps each pointer in a stack slot. If the slot's address escapes, other code
 * may store to it. */
static bool trace_stores(struct tracer *tracer, uint32_t slot, struct address *all)
{
    const uint32_t *at = spirv_definition(tracer->index, slot);
    if (opcode(at) != SpvOpVariable || word(at, OPERAND) != SpvStorageClassFunction)
        return false;
    while ((at = spirv_next(tracer->module, at)) && opcode(at) != SpvOpFunctionEnd) {
        bool stores = opcode(at) == SpvOpStore && word(at, 1) == slot;
        if (stores && !add_source(tracer, word(at, 2), 0, all))
            return false;
        if (stores || opcode(at) == SpvOpLoad || opcode(at) == SpvOpLine ||
            opcode(at) == SpvOpExtInst)
            continue;
        for (uint32_t i = 1; i < length(at); i++)
            if (at[i] == slot)
                return false;
    }
    return true;
}

static bool is_first_visit(struct tracer *tracer, uint32_t id)
{
    for (unsigned i = 0; i < tracer->seen_count; i++)
        if (tracer->seen[i] == id)
            return false;
    tracer->seen[tracer->seen_count++] = id;
    return true;
}

static bool trace_sources(struct tracer *tracer, uint32_t pointer, struct address *all)
{
    const uint32_t *definition = spirv_definition(tracer->index, pointer);
    uint32_t code = opcode(definition),
             slot = code == SpvOpLoad ? word(definition, OPERAND) : pointer;
    if (address_storage_of(tracer->index, pointer) == SpvStorageClassCrossWorkgroup)
        return false;
    if (tracer->takes_any_offset && !is_first_visit(tracer, slot))
        return true;
    if (code == SpvOpLoad)
        return trace_stores(tracer, slot, all);
    if (code == SpvOpFunctionParameter)
        return trace_calls(tracer, pointer, all);
    /* A phi has values with their blocks; a select has a condition and then its values. */
    for (uint32_t i = OPERAND + (code == SpvOpSelect); i < length(definition);
         i += 1 + (code == SpvOpPhi))
        if (!add_source(tracer, definition[i], 0, all))
            return false;
    return true;
}

static bool trace(struct tracer *tracer, uint32_t pointer, struct address *address)
{
    const struct spirv_index *index = tracer->index;
    for (; pointer && tracer->budget > 0; pointer = address_base_of(index, pointer, address)) {
        uint32_t code = opcode(spirv_definition(index, pointer));
        tracer->budget--;
        if (code == SpvOpVariable) {
            address->variable = pointer;
            return !index->ids[pointer].is_built_in;
        }
        if (code != SpvOpFunctionParameter && code != SpvOpLoad && code != SpvOpPhi &&
            code != SpvOpSelect)
            continue;
        struct address all = {0};
        bool is_known = trace_sources(tracer, pointer, &all);
        address->variable = all.variable;
        address->parameter = all.parameter;
        if (tracer->takes_any_offset)
            address->start = pointer;
        else
            address->constant += all.constant;
        return is_known && (all.variable || tracer->takes_any_offset);
    }
    return false;
}

bool address_trace(const struct rewrite *rewrite, uint32_t pointer, struct address *address)
{
    const struct spirv_index *index = &rewrite->index;
    struct tracer tracer = {rewrite->module, index, .budget = MAX_INSTRUCTIONS};
    struct address given = *address;
    if (trace(&tracer, pointer, address))
        return true;
    *address = given;
    tracer.budget = MAX_INSTRUCTIONS;
    tracer.takes_any_offset = true;
    if (!trace(&tracer, pointer, address) || !address->variable)
        return false;
    /* The distance has to be measured at run time, so the variable must be in scope. */
    uint32_t owner = index->ids[address->variable].function;
    return !owner || owner == index->ids[address->start].function;
}

static uint32_t measure_start(struct rewrite *rewrite, const struct address *address)
{
    const struct spirv_index *index = &rewrite->index;
    uint32_t variable = address->variable, type = rewrite->long_type;
    if (address_storage_of(index, address->start) != address_storage_of(index, variable)) {
        uint32_t generic = rewrite_type(rewrite, SpvOpTypePointer, SpvStorageClassGeneric,
                                        word(spirv_type_of(index, variable), 3));
        variable = rewrite_compute(rewrite, SpvOpPtrCastToGeneric, generic, variable, 0);
    }
    uint32_t from = rewrite_compute(rewrite, SpvOpConvertPtrToU, type, variable, 0);
    uint32_t to = rewrite_compute(rewrite, SpvOpConvertPtrToU, type, address->start, 0);
    /* Private and local addresses have 32 bits, and IGC does not always keep a generic one's tag.
     */
    uint32_t distance = rewrite_compute(rewrite, SpvOpISub, type, to, from);
    distance = rewrite_compute(rewrite, SpvOpUConvert, rewrite->int_type, distance, 0);
    return rewrite_compute(rewrite, SpvOpSConvert, type, distance, 0);
}

uint32_t address_compute_offset(struct rewrite *rewrite, const struct address *address)
{
    uint32_t type = rewrite->long_type;
    uint32_t offset = rewrite_constant(rewrite, type, (int64_t)address->constant);
    if (address->start)
        offset = rewrite_compute(rewrite, SpvOpIAdd, type, offset, measure_start(rewrite, address));
    for (unsigned i = 0; i < address->term_count; i++) {
        uint32_t stride = rewrite_constant(rewrite, type, (int64_t)address->terms[i].stride);
        uint32_t term = rewrite_compute(rewrite, SpvOpIMul, type,
                                        rewrite_widen(rewrite, address->terms[i].index), stride);
        offset = i == 0 && address->constant == 0 && !address->start
                     ? term
                     : rewrite_compute(rewrite, SpvOpIAdd, type, offset, term);
    }
    return offset;
}
