/* Traps for a subscript outside an inner array: a row, or a member of a struct.
 *
 * Clang makes an access chain for each subscript, which has the array's type and so its length.
 * Arithmetic on a pointer makes one that steps over whole objects, and is not checked, nor is any
 * subscript before it:
 *
 *     t[i][j]              chain(chain(t, 0, i), 0, j)
 *     (&t[i][8])[-1]       chain(chain(chain(t, 0, i), 0, 8), -1)
 *
 * An optimiser merges the second form into the first, so this is for the front end's output alone.
 */
#include "driver/compiler/traps/access.h"

/* Of the chains that are followed for one pointer. */
#define MAX_DEPTH 32

static bool is_chain(const uint32_t *instruction)
{
    return opcode(instruction) == SpvOpInBoundsPtrAccessChain ||
           opcode(instruction) == SpvOpPtrAccessChain;
}

/* Whether it is a chain to a part of the object that its base points to. */
static bool selects_part(const struct spirv_index *index, const uint32_t *chain)
{
    int64_t element;
    return is_chain(chain) && length(chain) == OPERAND + 3 &&
           spirv_constant(index, chain[OPERAND + 1], &element) && element == 0;
}

static const uint32_t *whole_of(const struct spirv_index *index, const uint32_t *chain)
{
    return address_pointee_type(index, word(chain, OPERAND));
}

static const uint32_t *base_of(const struct spirv_index *index, const uint32_t *instruction)
{
    return spirv_definition(index, word(instruction, OPERAND));
}

static bool selects_member(const struct spirv_index *index, const uint32_t *chain)
{
    return selects_part(index, chain) && opcode(whole_of(index, chain)) == SpvOpTypeStruct;
}

/* Clang ends a struct with an array of bytes where it has more alignment than its members. */
static bool is_padding(const struct spirv_index *index, uint32_t member)
{
    const uint32_t *type = spirv_definition(index, member);
    return address_size_of(index, opcode(type) == SpvOpTypeArray
                                      ? spirv_definition(index, word(type, 2))
                                      : type) == 1;
}

static bool selects_last_member(const struct spirv_index *index, const uint32_t *chain)
{
    const uint32_t *type = whole_of(index, chain);
    int64_t member;
    if (!selects_member(index, chain) || !spirv_constant(index, chain[OPERAND + 2], &member))
        return false;
    return member + 3 == length(type) ||
           (member + 4 == length(type) && is_padding(index, type[length(type) - 1]));
}

/* An array at the end of a struct may be meant to go on as far as the memory does, unless the
 * struct is a variable or an element of an array. A member of a union is reached by a cast. */
static bool may_be_flexible(const struct spirv_index *index, const uint32_t *array)
{
    bool is_last = false;
    for (unsigned depth = 0; depth < MAX_DEPTH; depth++, array = base_of(index, array)) {
        if (selects_last_member(index, array))
            is_last = true;
        else if (opcode(array) != SpvOpBitcast)
            break;
    }
    int64_t element;
    bool is_element =
        is_chain(array) &&
        (selects_part(index, array) || !spirv_constant(index, word(array, OPERAND + 1), &element));
    return is_last && !is_element && opcode(array) != SpvOpVariable;
}

/* What the report calls the array: the nearest member, variable or parameter that holds it. */
static uint32_t find_name(const struct spirv_index *index, const uint32_t *array)
{
    for (unsigned depth = 0; depth < MAX_DEPTH && !selects_member(index, array); depth++) {
        if (!is_chain(array) && opcode(array) != SpvOpBitcast && opcode(array) != SpvOpLoad)
            break;
        array = base_of(index, array);
    }
    return word(array, RESULT);
}

static void check_subscript(struct rewrite *rewrite, const struct access *access,
                            const uint32_t *chain)
{
    const struct spirv_index *index = &rewrite->index;
    const uint32_t *type = whole_of(index, chain), *array = base_of(index, chain);
    int64_t count, subscript;
    /* A length of 1 is the old way to declare a flexible array. */
    if (opcode(type) != SpvOpTypeArray || !spirv_constant(index, word(type, 3), &count) ||
        count <= 1 || count > UINT32_MAX || opcode(array) == SpvOpVariable ||
        may_be_flexible(index, array))
        return;
    uint32_t value = chain[OPERAND + 2];
    if (spirv_constant(index, value, &subscript) && subscript >= 0 && subscript < count)
        return;
    value = rewrite_widen(rewrite, value);
    uint32_t limit = rewrite_constant(rewrite, rewrite->long_type, count);
    struct trap trap = {
        .kind = TRAP_ROW_READ,
        .subject = find_name(index, array),
        .condition =
            rewrite_compute(rewrite, SpvOpUGreaterThanEqual, rewrite->bool_type, value, limit),
        .numbers = {value},
        .skips = access->kind == ACCESS_WRITE,
    };
    access_add_trap(rewrite, access, trap, count);
}

void rows_check(struct rewrite *rewrite, const struct access *access)
{
    const struct spirv_index *index = &rewrite->index;
    const uint32_t *chain = spirv_definition(index, access->pointer);
    if (opcode(access->instruction) == SpvOpExtInst)
        return;
    /* A struct is copied as bytes, and a vector of three is moved as one of four. */
    if (opcode(chain) == SpvOpBitcast &&
        address_pointee_size(index, word(chain, OPERAND)) == access->size)
        chain = base_of(index, chain);
    for (unsigned depth = 0; depth < MAX_DEPTH && selects_part(index, chain); depth++) {
        check_subscript(rewrite, access, chain);
        chain = base_of(index, chain);
    }
}
