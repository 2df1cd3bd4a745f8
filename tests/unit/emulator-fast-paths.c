/* The emulator's fast paths against plain definitions, on seeded random cases. */
#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/buffer.h"
#include "emulator/elementary.h"
#include "emulator/half.h"
#include "tests/unit/emulator-rig.h"

/* Operands begin in the first four registers from this one, so they often overlap. */
enum {
    FIRST = 10,
    AREA = 24 * 64
};

static unsigned below(unsigned limit)
{
    static unsigned short state[3] = {1};
    return nrand48(state) % limit;
}

static void scramble(uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = below(256);
}

static uint32_t random_lanes(void)
{
    return below(2) ? UINT32_MAX : below(1 << 16) * 0x10003 | 1;
}

struct place {
    unsigned size, is_signed, offset, stride;
};

static struct place add_operand(struct buffer *text, unsigned index)
{
    bool is_destination = index == 0;
    static const char *const types[] = {"ub", "b", "uw", "w", "ud", "d", "uq", "q"};
    unsigned type = below(8), size = 1 << type / 2, number = below(4),
             element = below(2) * below(4);
    /* The encoding has no room for the lowest bit of this one's offset. */
    element -= index == 2 && size == 1 && element % 2;
    unsigned stride = is_destination ? 1 << below(3) : (1 << below(4)) / 2;
    buffer_printf(text, " r%u.%u<%u%s>:%s", FIRST + number, element, stride,
                  is_destination ? "" : ";1,0", types[type]);
    return (struct place){size, type % 2, 64 * number + element * size, stride};
}

static uint64_t element_at(const uint8_t *area, struct place place, size_t channel)
{
    uint64_t value = 0;
    memcpy(&value, area + place.offset + channel * place.stride * place.size, place.size);
    return place.is_signed ? (uint64_t)sign_extend(value, place.size) : value;
}

/* Adds an instruction to the text, and does to `area` what it should do. */
static void add_instruction(struct buffer *text, uint8_t *area, uint32_t lanes, uint32_t flag)
{
    static const char *const prefixes[] = {"", "(W) ", "(f0.0) ", "(~f0.0) "};
    unsigned prefix = below(4), count = 1 << below(6),
             first = count < 8 ? 0 : count * below(32 / count);
    uint32_t enabled[] = {lanes, UINT32_MAX, lanes & flag, lanes & ~flag};
    bool adds = below(2);
    buffer_printf(text, "%s%s (%u|M%u)", prefixes[prefix], adds ? "add" : "mov", count, first);
    struct place destination = add_operand(text, 0), left = add_operand(text, 1);
    struct place right = adds ? add_operand(text, 2) : left;
    buffer_puts(text, "\n");
    uint8_t before[AREA];
    memcpy(before, area, AREA);
    for (size_t i = 0; i < count; i++) {
        uint64_t value = element_at(before, left, i) + adds * element_at(before, right, i);
        if (enabled[prefix] >> (first + i) & 1)
            memcpy(area + destination.offset + i * destination.stride * destination.size, &value,
                   destination.size);
    }
}

TEST(blocks_of_any_regions_types_and_masks_follow_the_definitions)
{
    for (int round = 0; round < 400; round++) {
        uint8_t start[AREA], expected[AREA];
        uint32_t lanes = random_lanes(), flag = below(1 << 30) * 5;
        struct buffer text = {0};
        scramble(start, AREA);
        memcpy(expected, start, AREA);
        buffer_printf(&text, "(W) mov (1|M0) f0.0<1>:ud 0x%x:ud\n", flag);
        for (int i = 0; i < 6; i++)
            add_instruction(&text, expected, lanes, flag);
        rig_load(buffer_text(&text), lanes, 1);
        memcpy(rig_register(FIRST), start, AREA);
        /* A budget may end inside the block. */
        struct emu_control part = {.budget = 1 + below(8)};
        emu_thread_run(rig.thread, &part, &rig.fault);
        rig_finish();
        if (memcmp(rig_register(FIRST), expected, AREA) != 0)
            fail_msg("with lanes 0x%x:\n%s", lanes, buffer_text(&text));
        buffer_deinit(&text);
    }
}

TEST(more_immediates_than_the_table_holds_keep_their_values)
{
    struct buffer text = {0};
    for (int i = 1; i <= 1000; i++)
        buffer_printf(&text, "add (32|M0) r10.0<1>:d r10.0<1;1,0>:d %d:d\n", i);
    rig_load(buffer_text(&text), UINT32_MAX, 1);
    rig_finish();
    assert_int_equal(((const int32_t *)rig_register(10))[31], 500500);
    buffer_deinit(&text);
}

static bool ignore(void *context, struct emu_thread *thread, unsigned lane,
                   const struct emu_access *access)
{
    (void)context, (void)thread, (void)lane, (void)access;
    return false;
}

struct outcome {
    enum emu_stop stop;
    uint8_t registers[AREA], memory[3][RIG_SIZE];
};

static void run_message(const char *text, uint32_t lanes, const uint8_t *start, bool observed,
                        struct outcome *outcome)
{
    size_t size;
    rig_load(text, lanes, 1);
    memcpy(rig_register(FIRST), start, AREA);
    memcpy(rig.buffer, start + AREA - RIG_SIZE, RIG_SIZE);
    struct emu_control control = {.observe = observed ? ignore : NULL};
    outcome->stop = emu_thread_run(rig.thread, &control, &rig.fault);
    memcpy(outcome->registers, rig_register(FIRST), AREA);
    /* A snapshot keeps only what was noted as written. */
    struct emu_snapshot *snapshot = emu_group_save(rig.group, &(struct error){0});
    emu_thread_memory(rig.thread, EMU_SPACE_PRIVATE, &size);
    emu_thread_memory(rig.thread, EMU_SPACE_LOCAL, &size);
    emu_group_restore(rig.group, snapshot);
    emu_snapshot_destroy(snapshot);
    memcpy(outcome->memory[0], rig.buffer, RIG_SIZE);
    memcpy(outcome->memory[1], emu_thread_view(rig.thread, EMU_SPACE_PRIVATE, &size), RIG_SIZE);
    memcpy(outcome->memory[2], emu_thread_view(rig.thread, EMU_SPACE_LOCAL, &size), RIG_SIZE);
}

/* Packed or spread, in one row or in several, and now and then with one that is out of line or out
 * of bounds. */
static void make_addresses(uint8_t *registers, uint64_t base, size_t size)
{
    unsigned step = (1 << below(6)) / 2, odd_one = below(96), row = 8 << below(3);
    for (size_t i = 0; i < EMU_MAX_LANES; i++) {
        uint64_t address = base + (i == odd_one ? below(2 * RIG_SIZE) - RIG_SIZE / 2L
                                                : (int64_t)(i % row * step + i / row * 20));
        memcpy(registers + i * size, &address, size);
    }
}

TEST(an_access_is_the_same_with_and_without_an_observer)
{
    static const struct {
        const char *unit;
        uint32_t address_bits;
        uint64_t base;
    } spaces[] = {{"ugm", 0x180, RIG_BUFFER},
                  {"ugm", 0x180, RIG_PRIVATE},
                  {"slm", 0x100, 0},
                  {"ugm", 0x60000100, 0}};
    /* Loads and stores of dwords, qwords, bytes, words, and vectors of 2 and 4 dwords; atomic sum
     * and maximum. */
    static const uint32_t shapes[] = {0x400, 0x404,  0x600,  0x604,  0x800,  0x804, 0xa00,
                                      0xa04, 0x1400, 0x1404, 0x3400, 0x3404, 0x40c, 0x40f};
    unsigned faults = 0;
    for (int round = 0; round < 1500; round++) {
        unsigned space = below(4);
        uint32_t lanes = random_lanes(), shape = shapes[below(COUNT_OF(shapes))],
                 descriptor = 4 << 25 | 4 << 20 | spaces[space].address_bits | shape;
        struct buffer text = {0};
        buffer_printf(&text, "send.%s (%u|M0) r%u r10 r20:4 0x0 0x%x\n", spaces[space].unit,
                      1 << below(shape >= 0x3400 ? 5 : 6), below(2) ? 10 : 16, descriptor);
        uint8_t start[AREA];
        scramble(start, AREA);
        make_addresses(start, spaces[space].base, spaces[space].base ? 8 : 4);
        struct outcome quick, plain;
        run_message(buffer_text(&text), lanes, start, false, &quick);
        run_message(buffer_text(&text), lanes, start, true, &plain);
        if (memcmp(&quick, &plain, sizeof quick) != 0)
            fail_msg("in round %d: %s", round, buffer_text(&text));
        faults += plain.stop == EMU_STOP_FAULT;
        buffer_deinit(&text);
    }
    assert_in_range(faults, 75, 450);
}

TEST(words_that_lie_in_a_run_of_local_memory_are_checked_to_their_end)
{
    for (uint32_t start = RIG_SIZE - 32; start <= RIG_SIZE - 30; start += 2) {
        size_t size;
        rig_load("send.slm (16|M0) r10 r10 null:0 0x0 0x02100b00\n", 0xffff, 1);
        uint16_t *words = (uint16_t *)emu_thread_memory(rig.thread, EMU_SPACE_LOCAL, &size);
        for (unsigned i = 0; i < 16; i++) {
            words[RIG_SIZE / 2 - 16 + i] = 0x8000 + i;
            ((uint32_t *)rig_register(10))[i] = start + 2 * i;
        }
        if (start + 32 > RIG_SIZE) {
            rig_expect_fault(EMU_FAULT_ACCESS, "outside local memory");
            continue;
        }
        rig_finish();
        for (unsigned i = 0; i < 16; i++)
            assert_int_equal(((const uint32_t *)rig_register(10))[i], 0x8000 + i);
    }
}

/* Runs a work-group of two threads, after one that has left other values in all registers. */
static void dispatch(uint32_t item_count, bool is_unobserved, uint32_t *stored)
{
    uint8_t payloads[2][192] = {0};
    for (uint32_t i = 0; i < 2 * EMU_MAX_LANES; i++)
        ((uint32_t *)(payloads[i / EMU_MAX_LANES] + 64))[i % EMU_MAX_LANES] = i;
    for (unsigned i = 0; i < 2; i++) {
        size_t size;
        uint8_t *grf = emu_thread_registers(emu_group_thread(rig.group, i), EMU_FILE_GRF, &size);
        memset(grf + 10 * 64, 0xee, 6 * 64);
    }
    memset(rig.buffer, 0, RIG_SIZE);
    emu_group_dispatch(
        rig.group, &(struct emu_dispatch){
                       item_count, {0}, rig.gpu, 0, payloads[0], sizeof *payloads, is_unobserved});
    rig_finish();
    memcpy(stored, rig.buffer, RIG_SIZE);
}

TEST(a_register_that_is_not_cleared_cannot_reach_a_result)
{
    static const char *const prefixes[] = {"", "", "(W) ", "(f0.0) "};
    for (int round = 0; round < 600; round++) {
        struct buffer text = {0};
        buffer_printf(&text, "(W) mov (1|M0) f0.0<1>:ud 0x%x:ud\n", below(1 << 30) * 5);
        for (unsigned i = 0, branch = below(5), join = branch + below(6 - branch); i < 6; i++) {
            buffer_puts(&text, i == branch ? "(f0.0) goto (32|M0) after after\n" : "");
            buffer_printf(&text, "%sadd (%s) r%u.0<1>:d r%u.0<%u;1,0>:d 1:w\n", prefixes[below(4)],
                          below(4) ? "32|M0" : "16|M16", 10 + 2 * below(3),
                          below(2) ? 1 : 10 + below(5), below(4) > 0);
            buffer_puts(&text, i == join ? "after:\njoin (32|M0) end\nend:\n" : "");
        }
        /* The moves at the end make sure that the code may write all of those registers. */
        buffer_printf(&text,
                      "shl (32|M0) r20.0<1>:d r1.0<1;1,0>:d 2:w\n"
                      "add (32|M0) r22.0<1>:q r20.0<1;1,0>:d %d:d\n"
                      "send.ugm (32|M0) null r22 r%u:2 0x0 0x8000584\n"
                      "mov (32|M0) r10.0<1>:q 0:w\n"
                      "mov (32|M0) r14.0<1>:d 0:w\n",
                      RIG_BUFFER, 10 + 2 * below(3));
        rig_load(buffer_text(&text), UINT32_MAX, 2);
        emu_program_set_entry(rig.program, 0, EMU_MAX_LANES);
        uint32_t item_count = below(2) ? 64 : 33 + below(31), quick[64], plain[64];
        dispatch(item_count, false, plain);
        dispatch(item_count, true, quick);
        if (memcmp(quick, plain, sizeof quick) != 0)
            fail_msg("with %u work items:\n%s", item_count, buffer_text(&text));
        buffer_deinit(&text);
    }
}

TEST(every_half_converts_both_ways_and_ties_go_to_even)
{
    for (unsigned half = 0; half < HALF_INFINITE; half++) {
        unsigned exponent = half >> 10, fraction = half & 1023;
        double unit = ldexp(1, (exponent ? (int)exponent : 1) - 25),
               value = (exponent ? 1024 + fraction : fraction) * unit;
        assert_true(emu_half_to_float(half | HALF_SIGN) == -value);
        assert_int_equal(emu_half_from_double(-value - 0.49 * unit), half | HALF_SIGN);
        assert_int_equal(emu_half_from_double(value + 0.5 * unit), half + half % 2);
    }
    assert_int_equal(emu_half_from_double(1e300), HALF_INFINITE);
    assert_true(isnan(emu_half_to_float(emu_half_from_double(NAN))));
}

static bool agrees(double ours, double library)
{
    return (float)ours == (float)library || (isnan(ours) && isnan(library)) ||
           fabs(ours / library - 1) < 0x1p-36;
}

TEST(powers_and_logarithms_agree_with_the_c_library)
{
    for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 0x2000) {
        double x = float_of_bits(bits);
        if (!agrees(emu_exp2(x), exp2(x)) || !agrees(emu_log2(x), log2(x)))
            fail_msg("at %a", x);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_of_any_regions_types_and_masks_follow_the_definitions),
        cmocka_unit_test(more_immediates_than_the_table_holds_keep_their_values),
        cmocka_unit_test(an_access_is_the_same_with_and_without_an_observer),
        cmocka_unit_test(words_that_lie_in_a_run_of_local_memory_are_checked_to_their_end),
        cmocka_unit_test(a_register_that_is_not_cleared_cannot_reach_a_result),
        cmocka_unit_test(every_half_converts_both_ways_and_ties_go_to_even),
        cmocka_unit_test(powers_and_logarithms_agree_with_the_c_library),
    };
    return cmocka_run_group_tests(tests, NULL, rig_unload);
}
