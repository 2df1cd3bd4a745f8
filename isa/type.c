#include "isa/type.h"

#include <endian.h>
#include <string.h>

const struct isa_type_info isa_types[TYPE_COUNT] = {
    [TYPE_UB] = {"ub", 1, CLASS_UNSIGNED, TYPE_NONE},
    [TYPE_B] = {"b", 1, CLASS_SIGNED, TYPE_NONE},
    [TYPE_UW] = {"uw", 2, CLASS_UNSIGNED, TYPE_NONE},
    [TYPE_W] = {"w", 2, CLASS_SIGNED, TYPE_NONE},
    [TYPE_UD] = {"ud", 4, CLASS_UNSIGNED, TYPE_NONE},
    [TYPE_D] = {"d", 4, CLASS_SIGNED, TYPE_NONE},
    [TYPE_UQ] = {"uq", 8, CLASS_UNSIGNED, TYPE_NONE},
    [TYPE_Q] = {"q", 8, CLASS_SIGNED, TYPE_NONE},
    [TYPE_WIDE] = {"", 16, CLASS_SIGNED, TYPE_NONE},
    [TYPE_HF] = {"hf", 2, CLASS_FLOAT, TYPE_NONE},
    [TYPE_F] = {"f", 4, CLASS_FLOAT, TYPE_NONE},
    [TYPE_DF] = {"df", 8, CLASS_FLOAT, TYPE_NONE},
    [TYPE_BF] = {"bf", 2, CLASS_FLOAT, TYPE_NONE},
    [TYPE_TF32] = {"tf32", 4, CLASS_FLOAT, TYPE_NONE},
    [TYPE_BF8] = {"bf8", 1, CLASS_FLOAT, TYPE_NONE},
    [TYPE_HF8] = {"hf8", 1, CLASS_FLOAT, TYPE_NONE},
    [TYPE_UV] = {"uv", 0, CLASS_PACKED, TYPE_UW},
    [TYPE_V] = {"v", 0, CLASS_PACKED, TYPE_W},
    [TYPE_VF] = {"vf", 0, CLASS_PACKED, TYPE_F},
    [TYPE_U4] = {"u4", 0, CLASS_PACKED, TYPE_NONE},
    [TYPE_S4] = {"s4", 0, CLASS_PACKED, TYPE_NONE},
    [TYPE_U2] = {"u2", 0, CLASS_PACKED, TYPE_NONE},
    [TYPE_S2] = {"s2", 0, CLASS_PACKED, TYPE_NONE},
};

enum isa_type type_take(const char **text)
{
    /* This runs for each operand of a listing, so a name is compared as one number. */
    uint32_t name = 0;
    const char *end = *text;
    for (unsigned shift = 0; (*end >= 'a' && *end <= 'z') || (*end >= '0' && *end <= '9');
         shift += 8) {
        if (shift == 32)
            return TYPE_NONE;
        name |= (uint32_t)*end++ << shift;
    }
    if (!name)
        return TYPE_NONE;
    name = htole32(name);
#pragma GCC unroll 32
    for (unsigned type = TYPE_NONE + 1; type < TYPE_COUNT; type++) {
        if (memcmp(isa_types[type].name, &name, sizeof name) == 0) {
            *text = end;
            return type;
        }
    }
    return TYPE_NONE;
}

enum isa_type type_integer(unsigned size, bool is_signed)
{
    static const enum isa_type integers[][2] = {[1] = {TYPE_UB, TYPE_B},
                                                [2] = {TYPE_UW, TYPE_W},
                                                [4] = {TYPE_UD, TYPE_D},
                                                [8] = {TYPE_UQ, TYPE_Q}};
    return size <= 8 ? integers[size][is_signed] : TYPE_NONE;
}
