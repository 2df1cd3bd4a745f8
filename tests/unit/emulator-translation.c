/* Blocks in the host's own code against the same instructions one by one, which run as uops. */
#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/buffer.h"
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

struct outcome {
    struct state state;
    uint32_t flags[2], accumulators[32];
};

static void run(const struct state *start, uint32_t lanes, uint64_t budget, struct outcome *outcome)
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
        rig_load(buffer_text(&text), UINT32_MAX, 1);
        for (int masked = 0; masked < 2; masked++) {
            struct state start;
            struct outcome whole, stepped;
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_does_what_its_instructions_do_one_by_one),
    };
    return cmocka_run_group_tests(tests, NULL, rig_unload);
}
