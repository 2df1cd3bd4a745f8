#include "emulator/x86-code.h"

#include <sys/mman.h>

#include "base/hash.h"

#define RBX 3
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
    return (struct x86_operand){X86_LITERAL, (int32_t)*recent - 1};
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
    static const uint8_t modes[] = {
        [X86_REGISTER] = 0xc0, [X86_FIELD] = 0x80 | RBX, [X86_LITERAL] = 0x05};
    bool is_register = other.kind == X86_REGISTER;
    bytes[length++] = modes[other.kind] | (reg & 7) << 3 | (is_register ? other.value & 7 : 0);
    size_t end = length + (is_register ? 0 : sizeof(int32_t)) + (immediate != X86_NO_IMMEDIATE);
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

void x86_scalar(struct x86_code *code, enum x86_scalar_opcode opcode, enum x86_scalar_register reg,
                struct x86_operand other)
{
    finish(code, (uint8_t[16]){opcode}, 1, reg, other, X86_NO_IMMEDIATE);
}

void x86_scalar_immediate(struct x86_code *code, enum x86_scalar_opcode opcode,
                          enum x86_scalar_register reg, uint32_t immediate)
{
    finish(code, (uint8_t[16]){0x81}, 1, opcode >> 3, x86_register(reg), X86_NO_IMMEDIATE);
    buffer_uint(&code->text, immediate, sizeof immediate);
}

void x86_scalar_shift(struct x86_code *code, enum x86_scalar_register reg, int count)
{
    if (count != 0)
        finish(code, (uint8_t[16]){0xc1}, 1, count > 0 ? 4 : 5, x86_register(reg), abs(count));
}

size_t x86_begin_function(struct x86_code *code)
{
    buffer_extend(&code->text, -code->text.size % 16);
    size_t offset = code->text.size;
    /* endbr64; push rbx; mov rbx, rdi */
    PUT(code, "\xf3\x0f\x1e\xfa\x53\x48\x89\xfb");
    return offset;
}

void x86_end_function(struct x86_code *code)
{
    /* pop rbx; ret */
    PUT(code, VZEROUPPER "\x5b\xc3");
}

void x86_call(struct x86_code *code, uintptr_t function, const void *argument)
{
    /* mov rdi, rbx; mov rsi, argument; mov rax, function; call rax */
    PUT(code, VZEROUPPER "\x48\x89\xdf\x48\xbe");
    buffer_uint(&code->text, (uintptr_t)argument, 8);
    PUT(code, "\x48\xb8");
    buffer_uint(&code->text, function, 8);
    PUT(code, "\xff\xd0");
}

bool x86_is_supported(void)
{
#if defined __x86_64__ && !defined __ILP32__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
    return false;
#endif
}

bool x86_map(const struct x86_code *code, struct x86_mapping *mapping)
{
    size_t literal_count = code->literals.count;
    size_t size = literal_count * X86_VECTOR_SIZE + code->text.size;
    if (code->text.failed || !code->text.size || size > INT32_MAX)
        return false;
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
}
