#include "runtime/nan/suspects.h"

#include "base/text.h"

static const struct {
    enum isa_type type;
    /* In an instruction, in OpenCL C and in Triton. */
    const char *suffix, *in_c, *in_triton;
} kinds[] = {
    {TYPE_F, ":f", "float", "*fp32"},
    {TYPE_DF, ":df", "double", "*fp64"},
    {TYPE_HF, ":hf", "half", "*fp16"},
    {TYPE_BF, ":bf", NULL, "*bf16"},
};

unsigned suspects_types_of(const struct loaded_kernel *kernel)
{
    unsigned types = 0;
    for (uint32_t offset = 0; offset < kernel->code_size; offset += EMU_CODE_ALIGNMENT) {
        const char *text = emu_program_text(kernel->program, offset);
        for (; text && (text = strchr(text, ':')); text++)
            for (size_t i = 0; i < COUNT_OF(kinds); i++)
                types |= (unsigned)text_starts_with(text, kinds[i].suffix) << kinds[i].type;
    }
    /* A float atomic is a message, which names no type. */
    return types | 1U << TYPE_F;
}

/* An allocation, and the types to look for in it. */
struct area {
    uint64_t address, size;
    unsigned types;
    bool is_declared;
};

static bool names_vector_of(const char *name, const char *element)
{
    if (!name || !element || !text_starts_with(name, element))
        return false;
    name += strlen(element);
    return name[strspn(name, "0123456789")] == '*';
}

/* Programs cast pointers to char or int freely, so only a float's type counts. Neither NumPy nor
 * OpenCL C has bfloat16, which is therefore kept in 16-bit integers. */
static void declare(struct area *area, const char *in_c, const char *in_triton)
{
    unsigned types = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (names_vector_of(in_c, kinds[i].in_c) ||
            (in_triton && text_is(in_triton, kinds[i].in_triton)))
            types = 1U << kinds[i].type;
    if (names_vector_of(in_c, "ushort") || (in_triton && text_ends_with(in_triton, "16") && !types))
        area->types |= (unsigned)!area->is_declared << TYPE_BF;
    if (!types)
        return;
    area->types = area->is_declared ? area->types | types : types;
    area->is_declared = true;
}

/* Below the heap are the launch's own buffers, such as printf's. */
static struct area area_at(const struct suspect_rules *rules, uint64_t address)
{
    const struct launch *launch = rules->launch;
    const struct emu_region *region = emu_memory_find(launch->setup.memory, address);
    if (!region || address < RUNTIME_HEAP_BASE)
        return (struct area){0};
    struct area area = {region->address, region->size, .types = rules->types};
    for (size_t i = 0; i < launch->kernel->info->arguments.count; i++) {
        const struct launch_argument *argument = &launch->arguments[i];
        /* The binary's types for Triton's pointers are not the tensors'. */
        const char *in_c =
            launch->is_tritons ? NULL : launch->kernel->info->arguments.items[i].type_name;
        if (argument->address - area.address < area.size)
            declare(&area, in_c, argument->description.type);
    }
    if (rules->model && model_is_marked(rules->model) &&
        rules->model->homes - area.address < area.size)
        area.types = 0;
    return area;
}

/* Whether the upper 16 bits of any float in a whole line have all bits of the exponent set. */
static bool may_have_any(const uint8_t *bytes, enum isa_type type)
{
    uint32_t words[JOURNAL_LINE_SIZE / 4], any = 0;
    uint32_t upper = type == TYPE_HF ? 0x7c000000 : type == TYPE_DF ? 0x7ff00000 : 0x7f800000;
    uint32_t lower = type_size(type) == 2 ? upper >> 16 : upper;
    memcpy(words, bytes, sizeof words);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        any |= ((words[i] & upper) == upper) | ((words[i] & lower) == lower);
    return any;
}

struct visitor {
    void (*visit)(void *context, const struct suspect *suspect);
    void *context;
};

static void scan_line(const struct journal_line *line, const struct area *area, enum isa_type type,
                      const struct visitor *visitor)
{
    if (line->mask == UINT64_MAX && !may_have_any(journal_byte(line, 0), type))
        return;
    unsigned size = type_size(type);
    uint64_t whole = (UINT64_C(1) << size) - 1;
    for (uint64_t rest = line->mask; rest;) {
        unsigned at = __builtin_ctzll(rest) & -size;
        rest &= ~(whole << at);
        if ((line->mask >> at & whole) != whole)
            continue;
        uint64_t bits = 0;
        memcpy(&bits, journal_byte(line, at), size);
        if (!float_class_of(bits, type))
            continue;
        struct suspect suspect = {line->address + at,
                                  journal_byte(line, at),
                                  area->address,
                                  type,
                                  float_pattern(float_align(bits, size, type), type),
                                  area->is_declared};
        if (area->is_declared || suspect.pattern != PATTERN_OTHER)
            visitor->visit(visitor->context, &suspect);
    }
}

void suspects_visit(const struct suspect_rules *rules, const struct journal *journal,
                    void (*visit)(void *context, const struct suspect *suspect), void *context)
{
    const struct visitor visitor = {visit, context};
    struct area area = {0};
    FOR_EACH (line, &journal->lines) {
        uint64_t address = line->address + __builtin_ctzll(line->mask);
        if (address - area.address >= area.size)
            area = area_at(rules, address);
        for (unsigned types = area.types; types; types &= types - 1)
            scan_line(line, &area, __builtin_ctz(types), &visitor);
    }
}
