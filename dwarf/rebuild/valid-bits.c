/* Where only some bits of a result are ever used, LLVM's BDCE and InstCombine compute the others
 * as they like, and leave the dbg.value calls as they are:
 *     n = a[i] + 1    # int32 to int64; `sext` becomes `zext`, so -4 would show as 4294967292
 *     b[i] = n * n    # b is an int32 array
 * A demanded-bits analysis finds the values that this may have happened to. */
#include "dwarf/rebuild/records.h"
#include "dwarf/rebuild/recovery.h"

enum {
    SMALL_SHIFT = 8
};

enum operation {
    OTHER,
    COPY_OF,  /* moves bits without changing them */
    CARRYING, /* each bit depends on those below it */
    BITWISE,
    SHIFT,
    EXTENSION,
};

struct bit_use {
    uint64_t demanded;
    enum operation operation;
    bool is_used;
    bool is_address; /* or a term of one */
    bool is_suspect; /* its high word may be false */
    bool is_large;   /* it may well not fit in its low word */
};

static uint32_t width_of(struct llvm_type type)
{
    uint32_t width = (uint32_t)type.bits * type.count;
    return type.class == LLVM_INTEGER && width <= 64 ? width : 0;
}

static uint64_t low_bits(uint32_t count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static bool is_pair(const struct llvm_value *value)
{
    return is_intrinsic(value, "add.pair") || is_intrinsic(value, "sub.pair") ||
           is_intrinsic(value, "mul.pair");
}

static enum operation operation_of(const struct llvm_value *value)
{
    static const struct {
        const char *word;
        enum operation operation;
    } known[] = {{"add", CARRYING},         {"sub", CARRYING},         {"mul", CARRYING},
                 {"and", BITWISE},          {"or", BITWISE},           {"xor", BITWISE},
                 {"phi", BITWISE},          {"select", BITWISE},       {"shl", SHIFT},
                 {"lshr", SHIFT},           {"ashr", SHIFT},           {"zext", EXTENSION},
                 {"sext", EXTENSION},       {"trunc", COPY_OF},        {"bitcast", COPY_OF},
                 {"freeze", COPY_OF},       {"extractvalue", COPY_OF}, {"extractelement", COPY_OF},
                 {"insertelement", COPY_OF}};
    if (!width_of(value->type) || !value->operand_count)
        return OTHER;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (value_is(value, known[i].word))
            return known[i].operation;
    return is_pair(value) ? CARRYING : OTHER;
}

static uint64_t demanded_by_copy(const struct llvm_value *user, uint32_t operand, uint64_t demanded)
{
    const struct llvm_operand *index = &user->operands[user->operand_count - 1];
    if (user->operand_count == 1)
        return demanded;
    if (index->kind != LLVM_NUMBER || index->bits * user->type.bits >= 64)
        return UINT64_MAX;
    uint32_t shift = index->bits * user->type.bits;
    return user->operand_count == 2 ? demanded << shift
           : operand                ? demanded >> shift
                                    : demanded & ~(low_bits(user->type.bits) << shift);
}

static uint64_t demanded_by_shift(const struct llvm_value *user, uint64_t demanded)
{
    const struct llvm_operand *count = &user->operands[user->operand_count - 1];
    if (count->kind != LLVM_NUMBER || count->bits >= user->type.bits)
        return UINT64_MAX;
    if (value_is(user, "shl"))
        return demanded >> count->bits;
    bool takes_sign = value_is(user, "ashr") && demanded & ~low_bits(user->type.bits - count->bits);
    return demanded << count->bits | (uint64_t)takes_sign << (user->type.bits - 1);
}

/* IGC's StatelessToStateful scales an index in 32 bits, so its top bits are unused. InstCombine may
 * then cut them from a constant: `k - 1` becomes `k + 0x3fffffff`. It salvages the dbg.value of
 * each value that it changes so, and those that still name a value are true. An index with such a
 * constant is doubted all the same. */
static bool is_index(const struct llvm_value *shift, const struct llvm_operand *operand)
{
    const struct llvm_value *index = operand->kind == LLVM_VALUE ? operand->value : NULL;
    for (uint32_t i = 0; index && i < index->operand_count; i++)
        if (index->operands[i].kind == LLVM_NUMBER && (int32_t)index->operands[i].bits >= 1 << 24)
            return false;
    return value_is(shift, "shl") && shift->type.bits == 32;
}

/* The bits of an operand that the demanded bits of its user depend on. */
static uint64_t demanded_of(const struct llvm_value *user, uint32_t operand, struct bit_use use)
{
    const struct llvm_operand *own = &user->operands[operand];
    const struct llvm_operand *last = &user->operands[user->operand_count - 1];
    uint64_t demanded = use.demanded;
    if (use.operation == OTHER || (user->type.count > 1 && use.operation > CARRYING))
        return UINT64_MAX;
    if (!demanded)
        return 0;
    if (use.operation == CARRYING)
        return low_bits(64 - __builtin_clzll(demanded)) >>
               (user->opcode == LLVM_CALL ? operand % 2 * 32 : 0);
    if (use.operation == COPY_OF)
        return demanded_by_copy(user, operand, demanded);
    if (use.operation == SHIFT && use.is_address && is_index(user, own))
        return UINT64_MAX;
    if (use.operation == SHIFT)
        return demanded_by_shift(user, demanded);
    if (use.operation == EXTENSION && width_of(own->type))
        return demanded | (uint64_t)(value_is(user, "sext") && demanded > low_bits(own->type.bits))
                              << (own->type.bits - 1);
    if (last->kind == LLVM_NUMBER && (value_is(user, "and") || value_is(user, "or")))
        return demanded & (value_is(user, "and") ? last->bits : ~last->bits);
    return value_is(user, "select") && operand == 0 ? UINT64_MAX : demanded;
}

/* One backward pass. Returns whether another is needed. */
static bool find_demanded(const struct llvm_function *ir, struct bit_use *uses)
{
    bool is_late = false;
    for (const struct llvm_value *user = ir->values + ir->value_count; user-- > ir->values;) {
        for (uint32_t i = 0; user->variable == LLVM_NONE && i < user->operand_count; i++) {
            const struct llvm_value *value = operand_value(user, i);
            if (value)
                uses[value->position].is_used = true;
            if (!value || !width_of(value->type))
                continue;
            uses[value->position].is_address |=
                value_is(user, "inttoptr") ||
                (uses[user->position].is_address && value_is(user, "add"));
            uint64_t added = demanded_of(user, i, uses[user->position]) &
                             low_bits(width_of(value->type)) & ~uses[value->position].demanded;
            uses[value->position].demanded |= added;
            is_late |= added && value >= user;
        }
    }
    return is_late;
}

/* What the function's arrays and numbers make of a `zext` of one of them. */
static struct bit_use input_doubts(struct rebuild *rebuild, const struct machine_function *function)
{
    struct bit_use use = {.is_suspect = !rebuild->language->has_signatures,
                          .is_large = !rebuild->language->widens_integers};
    struct numba_signature signature = numba_read_signature(function->ir->name, rebuild->scratch);
    FOR_EACH (type, &signature.types) {
        bool is_narrow = type->kind != NUMBA_HANDLE && type->size < sizeof(int64_t);
        use.is_suspect |= is_narrow && *type->dtype == 'i';
        use.is_large |= is_narrow && *type->dtype == 'u' && type->size == WORD_SIZE;
    }
    return use;
}

static bool is_input(const struct llvm_value *value)
{
    return value && (value_is(value, "load") || value->opcode == LLVM_ARGUMENT);
}

static bool is_small(const struct llvm_operand *operand, uint32_t limit)
{
    return operand->kind == LLVM_NUMBER && (uint32_t)operand->bits + limit <= 2 * limit;
}

/* Whether an operation may well take a number of 32 bits past them. */
static bool enlarges(const struct llvm_value *value)
{
    if (value_is(value, "shl"))
        return !is_small(&value->operands[value->operand_count - 1], SMALL_SHIFT);
    return (value_is(value, "mul") || is_intrinsic(value, "mul.pair")) &&
           !is_small(&value->operands[value->operand_count / 2], 1 << SMALL_SHIFT);
}

/* What the value extends with zeros, which IGC's Emu64Ops spells as a high word of 0; may be null.
 */
static const struct llvm_value *zero_extended(const struct llvm_value *value)
{
    if (value_is(value, "zext"))
        return operand_value(value, 0);
    if (value_is(value, "insertelement") && value->operand_count == 3 &&
        is_zero(value->operands + 1))
        return operand_value(operand_value(value, 0), 1);
    for (uint32_t i = 0; value->opcode == LLVM_CALL && i + 1 < value->operand_count; i += 2)
        if (operand_value(value, i) && is_zero(value->operands + i + 1))
            return operand_value(value, i);
    return NULL;
}

/* The doubts that a value raises by itself. A negative constant loses its high word too. */
static struct bit_use own_doubts(const struct llvm_value *value, struct bit_use inputs)
{
    const struct llvm_value *narrow = zero_extended(value);
    struct bit_use use = is_input(narrow)
                             ? inputs
                             : (struct bit_use){.is_suspect = narrow || value_is(value, "lshr")};
    use.is_large |= enlarges(value);
    for (uint32_t i = 0; i < value->operand_count; i++) {
        const struct llvm_operand *operand = &value->operands[i];
        if (operand->kind == LLVM_NUMBER && operand->type.bits == 64) {
            use.is_suspect |= operand->bits >> 31 == 1;
            use.is_large |= operand->bits + (UINT64_C(1) << 31) > UINT32_MAX;
        }
        use.is_large |= operand->type.bits == 64 && is_input(operand_value(value, i));
    }
    return use;
}

/* One forward pass. Returns whether anything changed. */
static bool spread_doubts(const struct llvm_function *ir, struct bit_use *uses,
                          struct bit_use inputs)
{
    bool has_changed = false;
    FOR_EACH_VALUE (value, ir) {
        struct bit_use *use = &uses[value->position];
        if (use->operation == OTHER)
            continue;
        struct bit_use found = own_doubts(value, inputs);
        for (uint32_t i = 0; use->operation != EXTENSION && i < value->operand_count; i++) {
            const struct llvm_value *operand = operand_value(value, i);
            found.is_suspect |= operand && uses[operand->position].is_suspect;
            found.is_large |= operand && uses[operand->position].is_large;
        }
        found.is_suspect &= use->demanded != UINT64_MAX;
        has_changed |= found.is_suspect > use->is_suspect || found.is_large > use->is_large;
        use->is_suspect |= found.is_suspect;
        use->is_large |= found.is_large;
    }
    return has_changed;
}

const struct bit_use *find_bit_uses(struct rebuild *rebuild,
                                    const struct machine_function *function,
                                    const struct llvm_function *ir)
{
    struct bit_use *uses = NEW_ARRAY(rebuild, struct bit_use, ir->value_count);
    if (!uses)
        return NULL;
    FOR_EACH_VALUE (value, ir)
        uses[value->position].operation = operation_of(value);
    while (find_demanded(ir, uses))
        continue;
    for (struct bit_use inputs = input_doubts(rebuild, function); spread_doubts(ir, uses, inputs);)
        continue;
    return uses;
}

enum validity validity_of(const struct rebuild *rebuild, const struct bit_use *uses,
                          const struct llvm_operand *operand)
{
    struct slice low = slice_of(operand, 0);
    /* Once no caller uses a function's result, IPSCCP lets it return anything. */
    if (low.value && low.value->opcode == LLVM_CALL && !uses[low.value->position].is_used)
        return VALID_NOT;
    if (operand->kind != LLVM_VALUE || !width_of(operand->type))
        return VALID_WHOLE;
    const struct bit_use *use = &uses[operand->value->position];
    const struct llvm_value *word = low.kind == SLICE_WORD ? low.value : NULL;
    while (word && uses[word->position].operation == COPY_OF && operand_value(word, 0))
        word = operand_value(word, 0);
    uint32_t shift = word == low.value && word ? 8 * word_size(word->type) * low.number : 0;
    uint64_t wanted =
        low_bits(8 * word_size(operand->type)) & low_bits(word ? width_of(word->type) : 0);
    if (word && uses[word->position].operation > COPY_OF && !value_is(word, "sext") && shift < 64 &&
        (uses[word->position].demanded >> shift & wanted) != wanted)
        return use->is_large || !rebuild->language->widens_integers ? VALID_NOT
                                                                    : VALID_IF_UNCHANGED;
    if (width_of(operand->type) < 64 || !use->is_suspect)
        return VALID_WHOLE;
    return use->is_large || !rebuild->language->widens_integers ? VALID_NOT : VALID_AS_INT32;
}

void find_valid_bits(struct rebuild *rebuild, struct machine_function *function)
{
    const struct bit_use *uses =
        function->has_records ? find_bit_uses(rebuild, function, function->ir) : NULL;
    FOR_EACH_VALUE (call, function->ir)
        if (uses && info_of(call)->record && !info_of(call)->halves)
            info_of(call)->validity = validity_of(rebuild, uses, call->operands);
}
