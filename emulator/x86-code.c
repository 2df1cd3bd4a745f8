#include "emulator/x86-code.h"

#include <sys/mman.h>

#include "base/hash.h"

#define REX_W "\x48"
#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define VZEROUPPER "\xc5\xf8\x77"
#define PUT(code, bytes) buffer_append(&(code)->text, bytes, sizeof(bytes) - 1)

struct x86_operand x86_literal(struct x86_code *code, const void *bytes)
{
    uint32_t *recent =
        &code->recent[(hash_quickly(bytes, X86_VECTOR_SIZE) >> 32) % COUNT_OF(code->recent)];
    if (!*recent || memcmp(&code->literals.items[*recent - 1], bytes, X86_VECTOR_SIZE) != 0) {
        struct x86_literal *literal = ARRAY_PUSH(NULL, &code->literals);
        if (literal) {
            memcpy(literal, bytes, sizeof *literal);
            *recent = code->literals.count;
        }
        code->text.failed |= !literal;
    }
    return (struct x86_operand){.kind = X86_LITERAL, .value = (int32_t)*recent - 1};
}

struct x86_operand x86_repeated(struct x86_code *code, uint64_t bits, unsigned size)
{
    uint64_t element = UINT64_MAX >> (64 - 8 * size);
    uint64_t pattern = (bits & element) * (UINT64_MAX / element);
    return x86_literal(code, (uint64_t[]){pattern, pattern, pattern, pattern});
}

/* Ends an instruction that begins with `length` bytes: ModRM, the displacement, the immediate. */
static void finish(struct x86_code *code, uint8_t *bytes, size_t length, unsigned reg,
                   struct x86_operand other, int immediate)
{
    bool is_short = other.kind == X86_MEMORY && other.value == (int8_t)other.value;
    unsigned mode = other.kind == X86_REGISTER  ? 0xc0 | (other.value & 7)
                    : other.kind == X86_LITERAL ? 0x05
                                                : (is_short ? 0x40 : 0x80) | other.base;
    bytes[length++] = mode | (reg & 7) << 3;
    size_t end = length +
                 (other.kind == X86_REGISTER ? 0
                  : is_short                 ? 1
                                             : sizeof(int32_t)) +
                 (immediate != X86_NO_IMMEDIATE);
    int32_t displacement = other.value;
    if (other.kind == X86_LITERAL)
        displacement = -(other.value + 1) * X86_VECTOR_SIZE - (int32_t)(code->text.size + end);
    memcpy(bytes + length, &displacement, sizeof displacement);
    if (immediate != X86_NO_IMMEDIATE)
        bytes[end - 1] = immediate;
    buffer_append(&code->text, bytes, end);
}

void x86_vector(struct x86_code *code, unsigned opcode, unsigned reg, unsigned second,
                struct x86_operand other, int immediate)
{
    unsigned map = opcode >> 8 & 3, prefix = opcode >> 12 & 3;
    bool is_high = other.kind == X86_REGISTER && other.value >= 8;
    uint8_t not_r = reg < 8 ? 0x80 : 0;
    uint8_t last = (~second & 15) << 3 | (opcode & X86_128 ? 0 : 4) | prefix;
    if (map == 1 && !is_high && !(opcode & X86_W1)) {
        finish(code, (uint8_t[16]){0xc5, not_r | last, opcode}, 3, reg, other, immediate);
        return;
    }
    uint8_t bytes[16] = {0xc4, not_r | (is_high ? 0x40 : 0x60) | map,
                         (opcode & X86_W1 ? 0x80 : 0) | last, opcode};
    finish(code, bytes, 4, reg, other, immediate);
}

void x86_scalar(struct x86_code *code, unsigned opcode, enum x86_scalar_register reg,
                struct x86_operand other)
{
    if (opcode & X86_W1)
        PUT(code, REX_W);
    finish(code, (uint8_t[16]){opcode}, 1, reg, other, X86_NO_IMMEDIATE);
}

void x86_scalar_immediate(struct x86_code *code, unsigned opcode, enum x86_scalar_register reg,
                          uint32_t immediate)
{
    x86_scalar(code, (opcode & X86_W1) | 0x81, (uint8_t)opcode >> 3, x86_register(reg));
    buffer_uint(&code->text, immediate, sizeof immediate);
}

void x86_scalar_shift(struct x86_code *code, enum x86_scalar_register reg, int count)
{
    if (count != 0)
        finish(code, (uint8_t[16]){0xc1}, 1, count > 0 ? 4 : 5, x86_register(reg), abs(count));
}

void x86_set(struct x86_code *code, enum x86_scalar_register reg, uint64_t value)
{
    if (value > UINT32_MAX)
        PUT(code, REX_W);
    buffer_uint(&code->text, 0xb8 + reg, 1);
    buffer_uint(&code->text, value, value > UINT32_MAX ? 8 : 4);
}

void x86_prefetch(struct x86_code *code, struct x86_operand memory)
{
    finish(code, (uint8_t[16]){0x0f, 0x18}, 2, 1, memory, X86_NO_IMMEDIATE);
}

/* ---- Labels ---- */

uint32_t x86_new_labels(struct x86_code *code, size_t count)
{
    uint32_t first = code->labels.count;
    while (count-- > 0 && !code->text.failed)
        code->text.failed = !ARRAY_PUSH(NULL, &code->labels);
    return first;
}

void x86_place(struct x86_code *code, uint32_t label)
{
    if (!code->text.failed)
        code->labels.items[label].offset = code->text.size;
}

void x86_jump(struct x86_code *code, enum x86_condition condition, uint32_t label)
{
    if (condition < X86_ALWAYS)
        buffer_append(&code->text, (uint8_t[]){0x0f, 0x80 | condition}, 2);
    else
        buffer_uint(&code->text, condition == X86_ALWAYS ? 0xe9 : 0xe8, 1);
    buffer_extend(&code->text, sizeof(int32_t));
    code->text.failed |= !ARRAY_APPEND(NULL, &code->jumps, {code->text.size, label});
    if (!code->text.failed)
        code->labels.items[label].is_wanted = true;
}

bool x86_is_wanted(const struct x86_code *code, uint32_t label)
{
    return !code->text.failed && code->labels.items[label].is_wanted;
}

/* ---- Functions ---- */

void x86_begin_function(struct x86_code *code, uint32_t label)
{
    buffer_extend(&code->text, -code->text.size % 16);
    x86_place(code, label);
    /* push rbx; mov rbx, rdi */
    PUT(code, ENDBR64 "\x53\x48\x89\xfb");
}

void x86_end_function(struct x86_code *code)
{
    /* pop rbx; ret */
    PUT(code, VZEROUPPER "\x5b\xc3");
}

void x86_begin_resumption(struct x86_code *code, uint32_t label)
{
    x86_begin_function(code, label);
    /* push rbp; push rax, to align the stack; mov rbp, rsi; notrack jmp rdx */
    PUT(code, "\x55\x50\x48\x89\xf5\x3e\xff\xe2");
}

void x86_end_resumption(struct x86_code *code)
{
    /* mov rdx, rbp; pop rcx; pop rbp */
    PUT(code, "\x48\x89\xea\x59\x5d");
    x86_end_function(code);
}

void x86_call(struct x86_code *code, uintptr_t function, const void *argument)
{
    PUT(code, VZEROUPPER);
    x86_scalar(code, X86_LOAD | X86_W1, EDI, x86_register(EBX));
    x86_set(code, ESI, (uintptr_t)argument);
    x86_set(code, EAX, function);
    /* call rax */
    PUT(code, "\xff\xd0");
}

/* ---- Running it ---- */

bool x86_is_supported(void)
{
#if defined __x86_64__ && !defined __ILP32__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
    return false;
#endif
}

bool x86_map(struct x86_code *code, struct x86_mapping *mapping)
{
    size_t literal_count = code->literals.count;
    size_t size = literal_count * X86_VECTOR_SIZE + code->text.size;
    if (code->text.failed || !code->text.size || size > INT32_MAX)
        return false;
    FOR_EACH (jump, &code->jumps)
        buffer_patch(&code->text, jump->end - sizeof(int32_t),
                     code->labels.items[jump->label].offset - jump->end, sizeof(int32_t));
    struct x86_literal *start =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return false;
    for (size_t i = 0; i < literal_count; i++)
        start[literal_count - 1 - i] = code->literals.items[i];
    memcpy(start + literal_count, code->text.data, code->text.size);
    *mapping = (struct x86_mapping){start, size, (const uint8_t *)(start + literal_count)};
    if (mprotect(start, size, PROT_READ | PROT_EXEC) != 0)
        x86_unmap(mapping);
    return mapping->start;
}

const void *x86_address_of(const struct x86_code *code, const struct x86_mapping *mapping,
                           uint32_t label)
{
    return mapping->text + code->labels.items[label].offset;
}

void x86_unmap(struct x86_mapping *mapping)
{
    if (mapping->start)
        munmap(mapping->start, mapping->size);
    *mapping = (struct x86_mapping){0};
}

void x86_code_deinit(struct x86_code *code)
{
    buffer_deinit(&code->text);
    free(code->literals.items);
    free(code->labels.items);
    free(code->jumps.items);
}
