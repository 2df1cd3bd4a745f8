/* Translates the uops of each block into one function of the host's own code. That function is a
 * uop handler, so it takes the place of the list at the block's first instruction. A thread that
 * enters a block further on, as after a breakpoint, still runs the list. */
#include "emulator/x86-operations.h"
#include "emulator/x86-translation.h"

static struct x86_slice first_slice(struct translation *translation, const struct uop *uop,
                                    const struct x86_recipe *recipe)
{
    unsigned room = X86_VECTOR_SIZE / recipe->out_size;
    return (struct x86_slice){
        &translation->allocator,
        translation->program->constants,
        uop,
        recipe,
        0,
        uop->count < room ? uop->count : room,
    };
}

static void assign_output(const struct x86_slice *slice, unsigned value)
{
    unsigned size = slice->recipe->out_size;
    if (slice->uop->is_masked && slice->recipe->kind != X86_MERGES)
        value = x86_keep_disabled(slice, value);
    x86_assign(slice->allocator, slice->uop->out + (int)(slice->first * size), slice->count * size,
               value);
}

static void translate_array(struct x86_slice slice)
{
    for (unsigned value = 0; slice.first < slice.uop->count; slice.first += slice.count) {
        bool is_known = slice.recipe->kind == X86_REPEATS && slice.first > 0;
        slice.allocator->busy = is_known << value;
        value = is_known ? value : slice.recipe->compute(&slice);
        assign_output(&slice, value);
    }
}

/* ---- Masks, which are computed in general registers ---- */

static struct x86_operand mask_in_memory(struct x86_allocator *allocator, int place)
{
    x86_write_back(allocator, place, sizeof(uint32_t));
    return x86_field(place);
}

/* Bits above the last channel may be set too. */
static void load_mask(struct x86_allocator *allocator, enum x86_scalar_register reg, int place,
                      unsigned shift)
{
    x86_scalar(allocator->code, X86_LOAD, reg, mask_in_memory(allocator, place));
    x86_scalar_shift(allocator->code, reg, -(int)shift);
}

/* Writes the bits of eax for the uop's enabled channels. */
static void store_bits(struct x86_allocator *allocator, const struct uop *uop)
{
    struct x86_code *code = allocator->code;
    struct x86_operand out = mask_in_memory(allocator, uop->out);
    bool is_masked = uop->mask != REGISTER_OFFSET(all_ones);
    if (is_masked || uop->count < 32) {
        if (is_masked) {
            load_mask(allocator, ECX, uop->mask, uop->mask_shift);
            x86_scalar_shift(code, ECX, (int)uop->constant);
        }
        x86_scalar_shift(code, EAX, (int)uop->constant);
        x86_scalar(code, X86_XOR, EAX, out);
        if (is_masked)
            x86_scalar(code, X86_AND, EAX, x86_register(ECX));
        x86_scalar_immediate(code, X86_AND, EAX, low_bits(uop->count) << uop->constant);
        x86_scalar(code, X86_XOR, EAX, out);
    }
    x86_scalar(code, X86_STORE, EAX, out);
}

/* Whether the next uop turns the comparison's bits back into elements of the same size. */
static bool is_expanded(const struct x86_slice *slice)
{
    const struct uop *next = slice->uop + 1;
    return next->run == emu_uop_expand_mask[type_integer(slice->recipe->in_size, false)] &&
           next->in[2] == slice->uop->out &&
           (next->out < REGISTER_OFFSET(active) || next->out >= REGISTER_OFFSET(accumulators));
}

/* Returns how many uops it has done. */
static unsigned translate_comparison(struct x86_slice slice)
{
    struct x86_code *code = slice.allocator->code;
    bool is_opposite = slice.recipe->kind == X86_TESTS_OPPOSITE, expands = is_expanded(&slice);
    for (; slice.first < slice.uop->count; slice.first += slice.count) {
        slice.allocator->busy = 0;
        unsigned signs = slice.recipe->compute(&slice);
        x86_vector(code, VMOVMSKPS | (slice.recipe->in_size == 8 ? X86_66 : 0),
                   slice.first ? ECX : EAX, 0, x86_register((int)signs), X86_NO_IMMEDIATE);
        x86_scalar_shift(code, ECX, (int)slice.first);
        if (slice.first)
            x86_scalar(code, X86_OR, EAX, x86_register(ECX));
        if (expands && is_opposite)
            x86_vector(code, VPXOR, signs, signs, x86_repeated(code, UINT64_MAX, 8),
                       X86_NO_IMMEDIATE);
        struct x86_slice expansion = slice;
        expansion.uop++;
        if (expands)
            assign_output(&expansion, signs);
    }
    if (is_opposite)
        x86_scalar_immediate(code, X86_XOR, EAX, UINT32_MAX);
    store_bits(slice.allocator, slice.uop);
    return 1 + expands;
}

/* The uops after it run even if it enables no channel, and then write nothing. */
static void translate_predicate(struct x86_allocator *allocator, const struct uop *uop)
{
    struct x86_code *code = allocator->code;
    mask_in_memory(allocator, REGISTER_OFFSET(flags) + 4 * uop->channels.flag);
    x86_load_predicate(code, &uop->channels);
    load_mask(allocator, ECX, uop->mask, uop->mask_shift);
    x86_scalar(code, X86_AND, EAX, x86_register(ECX));
    x86_scalar(code, X86_STORE, EAX, mask_in_memory(allocator, uop->out));
}

/* ---- Blocks ---- */

static void call_handler(struct translation *translation, const struct uop *uop)
{
    struct uop alone[] = {*uop, {.run = emu_uop_end}};
    if (uop->run == emu_uop_enable)
        alone[0].skip = 0;
    x86_write_back(&translation->allocator, 0, sizeof(struct registers));
    x86_call(&translation->code, (uintptr_t)uop->run,
             arena_copy(&translation->program->arena, alone, sizeof alone));
}

/* Returns how many uops it has done. */
static unsigned translate_uop(struct translation *translation, const struct uop *uop)
{
    const struct x86_recipe *recipe = x86_recipe_of(uop->run);
    if (uop->run == emu_uop_enable && has_plain_predicate(&uop->channels))
        translate_predicate(&translation->allocator, uop);
    /* AVX2 has no blend of words by a mask. */
    else if (!recipe || (uop->is_masked && recipe->out_size < 4) || uop->count & (uop->count - 1))
        call_handler(translation, uop);
    else if (recipe->kind >= X86_TESTS)
        return translate_comparison(first_slice(translation, uop, recipe));
    else
        translate_array(first_slice(translation, uop, recipe));
    return 1;
}

static const struct uop **list_of(struct instruction *instruction, bool whole)
{
    return whole ? &instruction->arithmetic.whole : &instruction->arithmetic.partial;
}

static void translate_block(struct translation *translation, struct instruction *block, bool whole)
{
    x86_begin_function(&translation->code,
                       label_of(translation, block, whole ? LABEL_WHOLE : LABEL_PARTIAL));
    const struct uop *uop = *list_of(block, whole);
    for (unsigned i = 1; i <= block->block_length; i++) {
        const struct uop *end = i < block->block_length ? *list_of(&block[i], whole) : NULL;
        while (uop != end && uop->run != emu_uop_end)
            uop += translate_uop(translation, uop);
        x86_discard(&translation->allocator, REGISTER_OFFSET(temporaries),
                    sizeof((struct registers *)NULL)->temporaries);
    }
    x86_write_back(&translation->allocator, 0, sizeof(struct registers));
    x86_end_function(&translation->code);
}

/* The instruction's own uops follow the function, for when it runs alone. */
static void install(struct translation *translation, struct instruction *block, bool whole)
{
    struct emu_program *program = translation->program;
    const void *function =
        x86_address_of(&translation->code, &program->host_code,
                       label_of(translation, block, whole ? LABEL_WHOLE : LABEL_PARTIAL));
    struct uop list[1 + MAX_UOPS] = {{.run = (uop_handler *)(uintptr_t)function}};
    size_t count = whole ? 0 : block->partial_count;
    memcpy(list + 1, *list_of(block, whole), count * sizeof *list);
    *list_of(block, whole) = arena_copy(&program->arena, list, (1 + count) * sizeof *list);
    block->is_translated = true;
}

static void for_each_block(struct translation *translation,
                           void (*visit)(struct translation *, struct instruction *, bool whole))
{
    for (int whole = 0; whole < 2; whole++)
        FOR_EACH_STEP (block, translation->program)
            if (block->block_length)
                visit(translation, block, whole);
}

void emu_program_translate(struct emu_program *program)
{
    if (!x86_is_supported() || program->arena.failed)
        return;
    struct translation translation = {.program = program};
    translation.allocator.code = &translation.code;
    x86_new_labels(&translation.code, (program->instruction_count + 1) * LABEL_KINDS);
    for_each_block(&translation, translate_block);
    x86_translate_flow(&translation);
    if (!program->arena.failed && x86_map(&translation.code, &program->host_code)) {
        for_each_block(&translation, install);
        x86_install_flow(&translation);
    }
    x86_code_deinit(&translation.code);
}
