/* Writes x86-64 machine code for AVX2, as far as translated uops need it. All memory that the code
 * names is a thread's struct registers, at rbx, or a literal of 32 bytes before the code. */
#ifndef EMULATOR_X86_CODE_H
#define EMULATOR_X86_CODE_H

#include "base/array.h"
#include "base/buffer.h"

#define X86_VECTOR_SIZE 32
#define X86_VECTOR_COUNT 16

struct x86_literal {
    uint32_t dwords[X86_VECTOR_SIZE / 4];
};

/* A zeroed struct is empty. After a failed allocation every call does nothing. */
struct x86_code {
    struct buffer text;
    /* Literal i ends 32 * i bytes before the text. */
    ARRAY(struct x86_literal) literals;
    /* By a hash: 1 + the index of a literal that was added lately. */
    uint32_t recent[512];
};

struct x86_operand {
    enum {
        X86_REGISTER,
        X86_FIELD,
        X86_LITERAL
    } kind;
    /* The register's number, the offset in struct registers, or the literal's index. */
    int32_t value;
};

static inline struct x86_operand x86_field(int offset)
{
    return (struct x86_operand){X86_FIELD, offset};
}

static inline struct x86_operand x86_register(int number)
{
    return (struct x86_operand){X86_REGISTER, number};
}

struct x86_operand x86_literal(struct x86_code *code, const void *bytes);
/* The low `size` bytes of a number, repeated. */
struct x86_operand x86_repeated(struct x86_code *code, uint64_t bits, unsigned size);

/* The fields of a VEX prefix beside the opcode's byte, as Intel's manual writes them. Instructions
 * are 256 bits wide unless they have X86_128. */
enum {
    X86_0F = 0x100,
    X86_0F38 = 0x200,
    X86_0F3A = 0x300,
    X86_66 = 0x1000,
    X86_F3 = 0x2000,
    X86_F2 = 0x3000,
    X86_W1 = 0x10000,
    X86_128 = 0x20000,
};

enum x86_vector_opcode {
    VMOVUPS = X86_0F | 0x10,
    VMOVUPS_STORE = X86_0F | 0x11,
    VMOVD = X86_128 | X86_66 | X86_0F | 0x6e,
    VMOVQ = X86_128 | X86_F3 | X86_0F | 0x7e,
    VMOVD_STORE = X86_128 | X86_66 | X86_0F | 0x7e,
    VMOVQ_STORE = X86_128 | X86_66 | X86_0F | 0xd6,
    VPEXTRB = X86_128 | X86_66 | X86_0F3A | 0x14,
    VPEXTRW = X86_128 | X86_66 | X86_0F3A | 0x15,
    VEXTRACTI128 = X86_66 | X86_0F3A | 0x39,
    VPBROADCASTB = X86_66 | X86_0F38 | 0x78,
    VPBROADCASTW = X86_66 | X86_0F38 | 0x79,
    VPBROADCASTD = X86_66 | X86_0F38 | 0x58,
    VPBROADCASTQ = X86_66 | X86_0F38 | 0x59,
    VPERMQ = X86_W1 | X86_66 | X86_0F3A | 0x00,
    VSHUFPS = X86_0F | 0xc6,
    VPBLENDD = X86_66 | X86_0F3A | 0x02,
    VBLENDVPS = X86_66 | X86_0F3A | 0x4a,
    VBLENDVPD = X86_66 | X86_0F3A | 0x4b,
    VMOVMSKPS = X86_0F | 0x50,
    VPACKUSDW = X86_66 | X86_0F38 | 0x2b,

    VPMOVSXBD = X86_66 | X86_0F38 | 0x21,
    VPMOVSXWD = X86_66 | X86_0F38 | 0x23,
    VPMOVSXDQ = X86_66 | X86_0F38 | 0x25,
    VPMOVZXBD = X86_66 | X86_0F38 | 0x31,
    VPMOVZXWD = X86_66 | X86_0F38 | 0x33,
    VPMOVZXWQ = X86_66 | X86_0F38 | 0x34,
    VPMOVZXDQ = X86_66 | X86_0F38 | 0x35,
    VCVTDQ2PS = X86_0F | 0x5b,
    VCVTTPS2DQ = X86_F3 | X86_0F | 0x5b,
    VCVTDQ2PD = X86_F3 | X86_0F | 0xe6,
    VCVTPS2PD = X86_0F | 0x5a,

    VPAND = X86_66 | X86_0F | 0xdb,
    VPANDN = X86_66 | X86_0F | 0xdf,
    VPOR = X86_66 | X86_0F | 0xeb,
    VPXOR = X86_66 | X86_0F | 0xef,
    VPADDD = X86_66 | X86_0F | 0xfe,
    VPADDQ = X86_66 | X86_0F | 0xd4,
    VPSUBD = X86_66 | X86_0F | 0xfa,
    VPSUBQ = X86_66 | X86_0F | 0xfb,
    VPMULLD = X86_66 | X86_0F38 | 0x40,
    VPMULDQ = X86_66 | X86_0F38 | 0x28,
    VPMULUDQ = X86_66 | X86_0F | 0xf4,
    VPABSD = X86_66 | X86_0F38 | 0x1e,
    VPMINSD = X86_66 | X86_0F38 | 0x39,
    VPMINUD = X86_66 | X86_0F38 | 0x3b,
    VPMAXSD = X86_66 | X86_0F38 | 0x3d,
    VPMAXUD = X86_66 | X86_0F38 | 0x3f,
    VPCMPEQD = X86_66 | X86_0F | 0x76,
    VPCMPEQQ = X86_66 | X86_0F38 | 0x29,
    VPCMPGTD = X86_66 | X86_0F | 0x66,
    VPCMPGTQ = X86_66 | X86_0F38 | 0x37,
    /* With X86_W1 the first two shift quadwords. */
    VPSLLV = X86_66 | X86_0F38 | 0x47,
    VPSRLV = X86_66 | X86_0F38 | 0x45,
    VPSRAVD = X86_66 | X86_0F38 | 0x46,
    /* By an immediate. The next opcode shifts quadwords; enum x86_shift says which way. */
    VPSHIFTD = X86_66 | X86_0F | 0x72,

    /* With X86_66, VMOVMSKPS and these work on doubles. */
    VSQRTPS = X86_0F | 0x51,
    VADDPS = X86_0F | 0x58,
    VMULPS = X86_0F | 0x59,
    VSUBPS = X86_0F | 0x5c,
    VMINPS = X86_0F | 0x5d,
    VDIVPS = X86_0F | 0x5e,
    VMAXPS = X86_0F | 0x5f,
    VCMPPS = X86_0F | 0xc2,
    /* With X86_W1, this one does. */
    VFMADD231 = X86_66 | X86_0F38 | 0xb8,
    /* The next opcode rounds doubles. */
    VROUNDPS = X86_66 | X86_0F3A | 0x08,
};

enum x86_shift {
    X86_SHIFT_RIGHT = 2,
    X86_SHIFT_RIGHT_SIGNED = 4,
    X86_SHIFT_LEFT = 6,
};

/* The immediates of VCMPPS. */
enum x86_comparison {
    X86_EQUAL,
    X86_LESS,
    X86_LESS_OR_EQUAL,
    X86_UNORDERED,
    X86_NOT_EQUAL,
    X86_ORDERED = 7,
    X86_GREATER_OR_EQUAL = 13,
};

#define X86_NO_IMMEDIATE (-1)

/* `reg` and `other` go in ModRM, and `second` in VEX.vvvv, where 0 also stands for none. */
void x86_vector(struct x86_code *code, unsigned opcode, unsigned reg, unsigned second,
                struct x86_operand other, int immediate);

enum x86_scalar_register {
    EAX,
    ECX,
    EDX,
};

/* On 32 bits: register OP= operand, but for the store. */
enum x86_scalar_opcode {
    X86_OR = 0x0b,
    X86_AND = 0x23,
    X86_XOR = 0x33,
    X86_STORE = 0x89,
    X86_LOAD = 0x8b,
};

void x86_scalar(struct x86_code *code, enum x86_scalar_opcode opcode, enum x86_scalar_register reg,
                struct x86_operand other);
/* For X86_OR, X86_AND and X86_XOR. */
void x86_scalar_immediate(struct x86_code *code, enum x86_scalar_opcode opcode,
                          enum x86_scalar_register reg, uint32_t immediate);
/* Left, or right if `count` is negative. */
void x86_scalar_shift(struct x86_code *code, enum x86_scalar_register reg, int count);

/* Begins a function whose first parameter is the struct registers. Returns its offset. */
size_t x86_begin_function(struct x86_code *code);
void x86_end_function(struct x86_code *code);
/* Calls function(registers, argument), after which no vector register holds anything. */
void x86_call(struct x86_code *code, uintptr_t function, const void *argument);

/* Whether this processor runs such code. */
bool x86_is_supported(void);

struct x86_mapping {
    void *start;
    size_t size;
    const uint8_t *text;
};

/* Copies the code to pages that can be run and not written. False if the system allows none. */
bool x86_map(const struct x86_code *code, struct x86_mapping *mapping);
/* Also takes a zeroed one. */
void x86_unmap(struct x86_mapping *mapping);
void x86_code_deinit(struct x86_code *code);

#endif
