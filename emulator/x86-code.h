/* Writes x86-64 machine code for AVX2, as far as translated code needs it. That code keeps the
 * address of its thread, which is that of the thread's registers too, in rbx. */
#ifndef EMULATOR_X86_CODE_H
#define EMULATOR_X86_CODE_H

#include "base/array.h"
#include "base/buffer.h"

#define X86_VECTOR_SIZE 32
#define X86_VECTOR_COUNT 16

struct x86_literal {
    uint32_t dwords[X86_VECTOR_SIZE / 4];
};

struct x86_label {
    uint32_t offset;
    bool is_wanted;
};

struct x86_jump {
    uint32_t end, label;
};

enum x86_scalar_register {
    EAX,
    ECX,
    EDX,
    EBX,
    EBP = 5,
    ESI,
    EDI,
};

/* A zeroed struct is empty. After a failed allocation every call does nothing. */
struct x86_code {
    struct buffer text;
    /* Literal i ends 32 * i bytes before the text. */
    ARRAY(struct x86_literal) literals;
    /* By a hash: 1 + the index of a literal that was added lately. */
    uint32_t recent[512];
    /* By label. */
    ARRAY(struct x86_label) labels;
    /* For each jump: where its distance ends, and its label. */
    ARRAY(struct x86_jump) jumps;
};

struct x86_operand {
    enum {
        X86_REGISTER,
        X86_MEMORY,
        X86_LITERAL
    } kind;
    /* The register's number, the offset from `base`, or the literal's index. */
    int32_t value;
    enum x86_scalar_register base;
};

static inline struct x86_operand x86_memory(enum x86_scalar_register base, int offset)
{
    return (struct x86_operand){X86_MEMORY, offset, base};
}

/* Of the thread, or its registers. */
static inline struct x86_operand x86_field(int offset)
{
    return x86_memory(EBX, offset);
}

static inline struct x86_operand x86_register(int number)
{
    return (struct x86_operand){.kind = X86_REGISTER, .value = number};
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
    VPTEST = X86_66 | X86_0F38 | 0x17,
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

/* register OP= operand, but for the store. They work on 32 bits, or with X86_W1 on 64. */
enum x86_scalar_opcode {
    X86_ADD = 0x03,
    X86_OR = 0x0b,
    X86_AND = 0x23,
    X86_SUBTRACT = 0x2b,
    X86_XOR = 0x33,
    X86_COMPARE = 0x3b,
    X86_TEST = 0x85,
    X86_STORE = 0x89,
    X86_LOAD = 0x8b,
};

void x86_scalar(struct x86_code *code, unsigned opcode, enum x86_scalar_register reg,
                struct x86_operand other);
/* For the opcodes up to X86_COMPARE. */
void x86_scalar_immediate(struct x86_code *code, unsigned opcode, enum x86_scalar_register reg,
                          uint32_t immediate);
/* Left, or right if `count` is negative. */
void x86_scalar_shift(struct x86_code *code, enum x86_scalar_register reg, int count);
void x86_set(struct x86_code *code, enum x86_scalar_register reg, uint64_t value);
void x86_prefetch(struct x86_code *code, struct x86_operand memory);

enum x86_condition {
    X86_IF_ABOVE_OR_EQUAL = 3,
    X86_IF_ZERO,
    X86_IF_NOT_ZERO,
    X86_IF_NEGATIVE = 8,
    /* These two are not conditions of the processor's. */
    X86_ALWAYS = 16,
    X86_AS_CALL,
};

/* Makes that many labels, with consecutive numbers, and returns the first. */
uint32_t x86_new_labels(struct x86_code *code, size_t count);
void x86_place(struct x86_code *code, uint32_t label);
void x86_jump(struct x86_code *code, enum x86_condition condition, uint32_t label);
/* Whether there has been a jump to it. */
bool x86_is_wanted(const struct x86_code *code, uint32_t label);

/* Begins a function(thread) at the label. */
void x86_begin_function(struct x86_code *code, uint32_t label);
void x86_end_function(struct x86_code *code);
/* The same for a function(thread, number, address) that goes on at that address, with the number in
 * rbp. It returns a struct of rax and rbp. */
void x86_begin_resumption(struct x86_code *code, uint32_t label);
void x86_end_resumption(struct x86_code *code);
/* Calls function(thread, argument, edx, ecx), which may change all registers but rbx and rbp. */
void x86_call(struct x86_code *code, uintptr_t function, const void *argument);

/* Whether this processor runs such code. */
bool x86_is_supported(void);

struct x86_mapping {
    void *start;
    size_t size;
    const uint8_t *text;
};

/* Copies the code to pages that can be run and not written. False if the system allows none. */
bool x86_map(struct x86_code *code, struct x86_mapping *mapping);
const void *x86_address_of(const struct x86_code *code, const struct x86_mapping *mapping,
                           uint32_t label);
/* Also takes a zeroed one. */
void x86_unmap(struct x86_mapping *mapping);
void x86_code_deinit(struct x86_code *code);

#endif
