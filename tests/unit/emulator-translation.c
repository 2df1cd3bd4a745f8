/* The host's own code against the interpreter, on seeded random programs. */
#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/buffer.h"
#include "emulator/program.h"
#include "tests/unit/emulator-rig.h"

/* Each kind of number has registers of its own, so that no integer is made of a NaN's bits. */
enum kind {
    INTEGERS,
    FLOATS,
    DOUBLES,
    KIND_COUNT
};

enum {
    FIRST = 10,
    KIND_REGISTERS = 20,
    KIND_SIZE = KIND_REGISTERS * 64
};

struct state {
    uint32_t integers[KIND_SIZE / 4];
    float floats[KIND_SIZE / 4];
    double doubles[KIND_SIZE / 8];
};

/* Without translation, each test would compare the interpreter with itself. */
static void load_translated(const char *text)
{
    rig_load(text, UINT32_MAX, 1);
    assert_int_equal(rig.program->resume != NULL, x86_is_supported());
}

static unsigned below(unsigned limit)
{
    static unsigned short seed[3] = {2};
    return nrand48(seed) % limit;
}

#define ONE_OF(...)                                                                                \
    ((const char *[]){__VA_ARGS__})[below(COUNT_OF(((const char *[]){__VA_ARGS__})))]

static double some_float(void)
{
    static const double edges[] = {0, 1, 0.5, 2.5, 0x1p31, 0x1p32, 0x1p-140, INFINITY, NAN};
    double sign = below(2) ? 1 : -1;
    return sign * (below(2) ? edges[below(COUNT_OF(edges))] : below(1 << 30) / 999.0);
}

static void scramble(struct state *state)
{
    static const uint32_t edges[] = {0, 1, 31, 32, 0x8000, INT32_MAX, 1U << 31, UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(state->integers); i++) {
        state->integers[i] = below(2) ? edges[below(COUNT_OF(edges))] : below(1 << 30) * 0x10005;
        state->floats[i] = (float)some_float();
        state->doubles[i / 2] = some_float();
    }
}

static const char *some_type(enum kind kind, bool is_any_width)
{
    if (kind != INTEGERS)
        return kind == FLOATS ? "f" : "df";
    return is_any_width ? ONE_OF("ub", "b", "uw", "w", "ud", "d", "uq", "q") : ONE_OF("ud", "d");
}

/* Operands begin in the first three registers, so they often overlap. */
static void add_register(struct buffer *text, enum kind kind)
{
    buffer_printf(text, "r%u.%u", FIRST + kind * KIND_REGISTERS + below(3), below(4) ? 0 : 2);
}

struct form {
    const char *name;
    unsigned source_count;
    /* i, f: for integers, for floats. w: dwords alone. m: no modifiers. c: with a condition. */
    const char *traits;
};

static const struct form forms[] = {
    {"mov", 1, "if"},   {"add", 2, "if"},     {"mul", 2, "if"},     {"mad", 3, "fiw"},
    {"add3", 3, "iw"},  {"sel", 2, "if"},     {"sel", 2, "ifc"},    {"cmp", 2, "ifc"},
    {"add", 2, "ic"},   {"and", 2, "im"},     {"or", 2, "im"},      {"xor", 2, "im"},
    {"not", 1, "im"},   {"shl", 2, "im"},     {"shr", 2, "im"},     {"asr", 2, "im"},
    {"mach", 2, "iwm"}, {"addc", 2, "iwm"},   {"subb", 2, "iwm"},   {"bfn", 3, "iwm"},
    {"rndd", 1, "f"},   {"rndu", 1, "f"},     {"rnde", 1, "f"},     {"rndz", 1, "f"},
    {"frc", 1, "f"},    {"math.inv", 1, "f"}, {"math.sqt", 1, "f"}, {"lzd", 1, "iwm"},
};

static void add_head(struct buffer *text, const struct form *form)
{
    unsigned count = below(2) ? 16 << below(2) : 1 << below(4);
    bool is_sel = strcmp(form->name, "sel") == 0, tests = strchr(form->traits, 'c');
    const char *predicate = ONE_OF("(f0.0) ", "(~f1.0) ", "(W&f0.0) ");
    buffer_printf(text, "%s%s", (is_sel ? !tests : !below(4)) ? predicate : ONE_OF("", "", "(W) "),
                  form->name);
    if (strcmp(form->name, "bfn") == 0)
        buffer_printf(text, ".0x%x", below(256));
    buffer_printf(text, " (%u|M%u) ", count, count < 8 ? 0 : count * below(32 / count));
    if (tests)
        buffer_printf(text, "(%s)f%d.0 ",
                      is_sel ? ONE_OF("lt", "ge") : ONE_OF("eq", "ne", "lt", "le", "gt", "ge"),
                      strstr(buffer_text(text), "~f1") != NULL);
}

static void add_source(struct buffer *text, const struct form *form, enum kind kind, unsigned index)
{
    bool has_three = form->source_count == 3;
    if (kind == INTEGERS && index == 1 && !has_three && !below(4)) {
        buffer_printf(text, " %d:d", (int)below(80) - 8);
        return;
    }
    buffer_puts(text, strchr(form->traits, 'm') ? " " : ONE_OF(" ", " ", " ", " -", " (abs)"));
    add_register(text, kind);
    const char *rest = !has_three ? ";1,0" : index < 2 ? ";0" : "";
    buffer_printf(text, "<%s%s>:%s", ONE_OF("1", "1", "1", "0", "4", has_three ? "0" : "2"), rest,
                  some_type(kind, !strchr(form->traits, 'w')));
}

static void add_instruction(struct buffer *block)
{
    const struct form *form = &forms[below(COUNT_OF(forms))];
    enum kind kind;
    do
        kind = below(2) ? INTEGERS : FLOATS + below(2);
    while (!strchr(form->traits, kind == INTEGERS ? 'i' : 'f'));
    struct buffer text = {0};
    add_head(&text, form);
    bool is_any_width = !strchr(form->traits, 'w'), converts = form == forms && below(2);
    enum kind result = strcmp(form->name, "cmp") == 0 ? INTEGERS : converts ? below(3) : kind;
    buffer_puts(&text, result != INTEGERS && !below(8) ? "(sat)" : "");
    add_register(&text, result);
    buffer_printf(&text, "<%s>:%s", below(3) || form->source_count == 3 ? "1" : ONE_OF("2", "4"),
                  some_type(result, is_any_width));
    for (unsigned i = 0; i < form->source_count; i++)
        add_source(&text, form, kind, i);
    buffer_printf(block, "%s\n", buffer_text(&text));
    buffer_deinit(&text);
}

struct result {
    struct state state;
    uint32_t flags[2], accumulators[32];
};

static void run(const struct state *start, uint32_t lanes, uint64_t budget, struct result *outcome)
{
    size_t size;
    emu_group_start(rig.group, &lanes, 1);
    memcpy(rig_register(FIRST), start, sizeof *start);
    memcpy(emu_thread_registers(rig.thread, EMU_FILE_FLAGS, &size), start, sizeof outcome->flags);
    enum emu_stop stop;
    do
        stop = emu_thread_run(rig.thread, &(struct emu_control){.budget = budget}, &rig.fault);
    while (stop == EMU_STOP_BUDGET);
    if (stop != EMU_STOP_DONE)
        fail_msg("%s", rig.fault.cause);
    memcpy(&outcome->state, rig_register(FIRST), sizeof outcome->state);
    memcpy(outcome->flags, emu_thread_registers(rig.thread, EMU_FILE_FLAGS, &size),
           sizeof outcome->flags);
    memcpy(outcome->accumulators, emu_thread_registers(rig.thread, EMU_FILE_ACCUMULATORS, &size),
           sizeof outcome->accumulators);
    /* Which of two NaNs an operation returns is the C compiler's choice. */
    for (size_t i = 0; i < COUNT_OF(start->floats); i++) {
        float *single = &outcome->state.floats[i];
        double *wide = &outcome->state.doubles[i / 2];
        *single = isnan(*single) ? NAN : *single;
        *wide = isnan(*wide) ? NAN : *wide;
    }
}

TEST(a_block_does_what_its_instructions_do_one_by_one)
{
    for (int round = 0; round < 3000; round++) {
        struct buffer text = {0};
        buffer_printf(&text, "(W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x%x:uw\n",
                      below(8) ? 0x4c0 : below(0x200) << 4 & 0x14f0);
        for (unsigned i = 2 + below(6); i > 0; i--)
            add_instruction(&text);
        load_translated(buffer_text(&text));
        for (int masked = 0; masked < 2; masked++) {
            struct state start;
            struct result whole, stepped;
            scramble(&start);
            uint32_t lanes = masked ? below(1 << 16) * 0x10003 | 1 : UINT32_MAX;
            run(&start, lanes, 0, &whole);
            run(&start, lanes, 1, &stepped);
            if (memcmp((const char *)&whole, (const char *)&stepped, sizeof whole) != 0)
                fail_msg("in round %d, with lanes 0x%x:\n%s", round, lanes, buffer_text(&text));
        }
        buffer_deinit(&text);
    }
}

/* ---- Branches and messages, which are translated for a group that nobody observes ---- */

/* r1 and r2 have a number for each lane, and r4 on the addresses. */
struct payload {
    uint32_t header[16], numbers[48];
    uint8_t addresses[256];
    uint32_t data[16 * 16];
};

struct effects {
    enum emu_stop stop;
    uint8_t registers[sizeof(struct payload)], global[RIG_SIZE], local[RIG_SIZE];
};

static void dispatch(const struct payload *payload, uint32_t item_count, bool is_unobserved,
                     struct effects *effects)
{
    size_t size;
    for (size_t i = 0; i < COUNT_OF(rig.buffer); i++)
        rig.buffer[i] = i * 0x9e3779b9;
    emu_group_dispatch(
        rig.group,
        &(struct emu_dispatch){
            item_count, {0}, rig.gpu, 0, (const uint8_t *)payload, sizeof *payload, is_unobserved});
    effects->stop = emu_group_run(rig.group, 0, &rig.fault);
    memcpy(effects->registers, rig_register(0), sizeof effects->registers);
    memcpy(effects->global, rig.buffer, RIG_SIZE);
    memcpy(effects->local, emu_thread_view(rig.thread, EMU_SPACE_LOCAL, &size), RIG_SIZE);
}

/* Now and then, takes a part of the buffer and of local memory away from the next work-groups. */
static void restrict_memory(void)
{
    static struct emu_restriction restriction;
    static struct emu_surface gap;
    if (below(4))
        return;
    gap = (struct emu_surface){below(RIG_SIZE - 8), 1 + below(8)};
    restriction =
        (struct emu_restriction){RIG_BUFFER + gap.address, gap.size,
                                 .violation = below(2) ? EMU_READ_ONLY : EMU_OUT_OF_BOUNDS};
    rig.setup.local_gaps = &gap;
    rig.setup.restrictions = &restriction;
    rig.setup.local_gap_count = rig.setup.restriction_count = 1;
    rig.setup.load_restriction_count = restriction.violation != EMU_READ_ONLY;
}

/* Later work-groups find what the earlier ones have cached. Returns how many of them faulted. */
static unsigned compare(const struct payload *payloads, size_t count, const char *text)
{
    struct effects quick[4], plain;
    uint32_t item_count = below(4) ? 32 : 1 + below(32), faults = 0;
    load_translated(text);
    restrict_memory();
    for (size_t i = 0; i < count; i++)
        dispatch(&payloads[i], item_count, true, &quick[i]);
    for (size_t i = 0; i < count; i++) {
        dispatch(&payloads[i], item_count, false, &plain);
        if (memcmp(&quick[i], &plain, sizeof plain) != 0)
            fail_msg("in group %zu, of %u work items:\n%s", i, item_count, text);
        faults += plain.stop == EMU_STOP_FAULT;
    }
    return faults;
}

/* Rows that are runs or have one address, now and then with a stray, up to the end and past it. */
static void make_rows(struct payload *payload, uint64_t base, size_t size, unsigned element_size)
{
    unsigned step = below(3) ? element_size : 0, stray = below(256);
    for (size_t i = 0, start = 0; i < EMU_MAX_LANES; i++) {
        if (i % 16 == 0)
            start = below(2) ? RIG_SIZE - 16 * step - below(20) + 2 : below(RIG_SIZE / 4);
        uint64_t address = base + start + i % 16 * step + (i == stray);
        memcpy(payload->addresses + i * size, &address, size);
    }
    for (size_t i = 0; i < COUNT_OF(payload->data); i++)
        payload->data[i] = below(1 << 30);
}

TEST(an_access_in_line_does_what_the_interpreter_does)
{
    static const struct {
        const char *unit;
        uint32_t address_bits;
        uint64_t base;
    } spaces[] = {{"ugm", 0x180, RIG_BUFFER},
                  {"ugm", 0x180, RIG_PRIVATE},
                  {"slm", 0x100, 0},
                  {"slm", 0x100, 0x10000000},
                  {"ugm", 0x60000100, 0}};
    static const struct {
        uint32_t bits, size;
    } shapes[] = {{0x400, 4}, {0x600, 8}, {0x800, 1}, {0xa00, 2}, {0x1400, 4}};
    unsigned faults = 0;
    for (int round = 0; round < 1000; round++) {
        unsigned space = below(COUNT_OF(spaces)), shape = below(COUNT_OF(shapes));
        unsigned count = 8 << below(3);
        uint32_t load = 4 << 25 | spaces[space].address_bits | shapes[shape].bits;
        struct buffer text = {0};
        if (below(2))
            buffer_printf(&text, "send.%s (%u|M0) null r4 r8:4 0x0 0x%x\n", spaces[space].unit,
                          count, load | 4);
        buffer_printf(&text, "send.%s (%u|M0) r%u r4 null:0 0x0 0x%x\n", spaces[space].unit, count,
                      below(2) ? 4 : 12, load | 4 << 20);
        struct payload payloads[4] = {0};
        for (size_t i = 0; i < COUNT_OF(payloads); i++)
            make_rows(&payloads[i], spaces[space].base, spaces[space].address_bits & 0x80 ? 8 : 4,
                      shapes[shape].size);
        faults += compare(payloads, COUNT_OF(payloads), buffer_text(&text));
        buffer_deinit(&text);
    }
    assert_in_range(faults, 400, 2000);
}

TEST(an_access_in_line_forgets_memory_that_is_unmapped)
{
    struct payload payload = {0};
    for (uint64_t i = 0; i < EMU_MAX_LANES; i++)
        memcpy(payload.addresses + 8 * i, &(uint64_t){RIG_BUFFER + 4 * i}, 8);
    load_translated("send.ugm (32|M0) r12 r4 null:0 0x0 0x8400580\n");
    struct effects effects;
    dispatch(&payload, EMU_MAX_LANES, true, &effects);
    assert_int_equal(effects.stop, EMU_STOP_DONE);
    emu_memory_unmap(rig.memory, RIG_BUFFER);
    dispatch(&payload, EMU_MAX_LANES, true, &effects);
    assert_int_equal(effects.stop, EMU_STOP_FAULT);
}

static void add_test(struct buffer *text)
{
    buffer_printf(text, "and (32|M0) (%s)f0.0 null<1>:d r1.0<1;1,0>:d %u:w\n", ONE_OF("eq", "ne"),
                  1 << below(6));
}

/* Structured code as IGC writes it, which adds to r8 what each lane passes. `next` is the label of
 * the join that follows. */
static void add_statement(struct buffer *text, unsigned depth, unsigned next)
{
    static unsigned label_count;
    unsigned kind = depth < 3 ? below(4) : 0, middle = ++label_count, end = ++label_count;
    buffer_printf(text, "mad (32|M0) r8.0<1>:d %u:w r8.0<1;0>:d 3:w\n", 1 + below(999));
    if (kind == 1) {
        add_test(text);
        buffer_printf(text, "(%sf0.0) goto (32|M0) L%u L%u\n", ONE_OF("", "~"), middle, middle);
        add_statement(text, depth + 1, middle);
        buffer_printf(text, "goto (32|M0) L%u L%u\nL%u:\njoin (32|M0) L%u\n", middle, end, middle,
                      end);
        add_statement(text, depth + 1, end);
    } else if (kind == 2) {
        buffer_printf(text, "L%u:\n", middle);
        add_statement(text, depth + 1, end);
        buffer_printf(text,
                      "shr (32|M0) (ne)f1.0 r1.0<1>:ud r1.0<1;1,0>:ud 1:w\n"
                      "(f1.0) goto.b (32|M0) L%u L%u\n",
                      end, middle);
    } else if (kind == 3) {
        add_test(text);
        buffer_printf(text, "%s (1|M0) L%u L%u\n", ONE_OF("(f0.0) goto", "(~f0.0) goto"), end, end);
        add_statement(text, depth + 1, end);
    }
    if (kind)
        buffer_printf(text, "L%u:\njoin (32|M0) L%u\n", end, next);
}

TEST(branches_in_line_go_where_the_interpreter_goes)
{
    for (int round = 0; round < 500; round++) {
        struct buffer text = {0};
        for (int i = 0; i < 3; i++)
            add_statement(&text, 0, 0);
        buffer_puts(&text, "L0:\n");
        /* The lanes agree in all bits, in some or in none. */
        struct payload payloads[3] = {0};
        for (unsigned i = 0, common = below(256); i < 3 * EMU_MAX_LANES; i++)
            payloads[i % 3].numbers[i / 3] = common ^ (below(256) & (unsigned[]){0, 5, 255}[i % 3]);
        assert_int_equal(compare(payloads, COUNT_OF(payloads), buffer_text(&text)), 0);
        buffer_deinit(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_does_what_its_instructions_do_one_by_one),
        cmocka_unit_test(an_access_in_line_does_what_the_interpreter_does),
        cmocka_unit_test(an_access_in_line_forgets_memory_that_is_unmapped),
        cmocka_unit_test(branches_in_line_go_where_the_interpreter_goes),
    };
    return cmocka_run_group_tests(tests, NULL, rig_unload);
}
