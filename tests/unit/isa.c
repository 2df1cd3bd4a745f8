/* The parser of instruction text, what instructions read and write, and the tables of types and
 * GPUs. Offsets are worked out from Intel's rules for regions and descriptors. */
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "isa/access.h"
#include "isa/gpu.h"
#include "tests/unit/unit.h"

static struct isa_instruction parse(const char *text)
{
    struct isa_instruction instruction;
    isa_parse(&instruction, text);
    return instruction;
}

/* "<r64+32" is a read of 32 bytes of the GRF from byte 64 on, and ">" marks a write. Adjacent
 * elements are joined, and "?" follows an upper bound. */
static void put_access(struct buffer *text, const struct isa_access *access)
{
    static const char *const files[ISA_FILE_COUNT] = {
        [ISA_GRF] = "r", [ISA_ACCUMULATORS] = "acc", [ISA_ADDRESS] = "a", [ISA_FLAGS] = "f"};
    buffer_printf(text, "%s%c%s", text->size ? " " : "", access->is_write ? '>' : '<',
                  files[access->file]);
    unsigned begin = access->offset, end = begin;
    for (unsigned i = 0; i < access->count; i++) {
        unsigned at = access->offset + isa_region_element(access->region, i) * access->size;
        if (at > end) {
            buffer_printf(text, "%u+%u,", begin, end - begin);
            begin = at;
        }
        end = at + access->size;
    }
    buffer_printf(text, "%u+%u%s", begin, end - begin, access->is_upper_bound ? "?" : "");
}

static void expect_accesses(uint32_t grf_size, const char *text, const char *expected)
{
    struct isa_instruction instruction = parse(text);
    struct isa_access accesses[ISA_MAX_ACCESSES];
    struct buffer found = {0};
    for (size_t i = 0, count = isa_accesses(&instruction, grf_size, accesses); i < count; i++)
        put_access(&found, &accesses[i]);
    assert_string_equal(buffer_text(&found), expected);
    buffer_deinit(&found);
}

TEST(every_part_of_an_instruction)
{
    struct isa_instruction add = parse("(W&~f1.1.any8h)\tadd (8|M8)   (lt)f1.1 (sat)r2.1<2>:d "
                                       "-(abs)r4.2<2;1,0>:d -7:w {Compacted,A@1, $3.dst} // r9");
    assert_null(add.bad_word);
    assert_true(isa_text_is(add.mnemonic, "add") && isa_text_is(add.function, ""));
    assert_memory_equal(&add.channels,
                        (&(struct isa_channels){8, 8, true, true, PREDICATE_ANY, 8, 1, 24}),
                        sizeof add.channels);
    assert_int_equal(add.condition, CONDITION_LT);
    assert_int_equal(add.operand_count, 3);
    const struct isa_operand *to = add.operands, *from = to + 1, *number = to + 2;
    assert_true(to->role == ROLE_DESTINATION && to->saturate && to->type == TYPE_D);
    assert_true(from->role == ROLE_SOURCE && from->negate && from->absolute);
    assert_true(isa_text_is(from->name, "r4.2"));
    assert_true(number->kind == OPERAND_IMMEDIATE && (int64_t)number->value == -7);
    assert_int_equal(add.option_count, 2);
    assert_true(isa_text_is(add.options[0], "A@1") && isa_text_is(add.options[1], "$3.dst"));
}

TEST(immediates_are_extended_by_their_type)
{
    assert_int_equal(parse("mov r1.0<1>:d 0xFFFE:w").operands[1].value, (uint64_t)-2);
    assert_int_equal(parse("mov r1.0<1>:d -2:uw").operands[1].value, 0xfffe);
    assert_int_equal(parse("mov r1.0<1>:f 0xbf800000:f").operands[1].value, 0xbf800000);
    assert_int_equal(parse("mov r1.0<1>:w 0x76543210:v").operands[1].kind, OPERAND_PACKED);
}

TEST(regions)
{
    expect_accesses(32, "add (4|M0) r2.1<2>:w r3.0<8;2,1>:d r4.3<0;1,0>:q",
                    ">r66+2,70+2,74+2,78+2 <r96+8,128+8 <r152+8");
    expect_accesses(64, "mad (16|M0) r2.0<1>:f acc1.0<1;0>:f r3.16<8;1>:bf r4.1<0>:tf32",
                    ">r128+64 <acc64+64 <r224+32 <r260+4");
    expect_accesses(32, "mov (8|M0) r[a0.3,-16]<1>:d r[a0.4]<2,1>:d", "<a6+2 <a8+8");
}

TEST(flags_and_implicit_accumulators)
{
    expect_accesses(64, "(f1.0) cmp (16|M16) (eq)f1.0 null<1>:d r2.0<0;1,0>:d 0:w",
                    "<f6+2 >f6+2 <r128+4");
    expect_accesses(32, "(W&f0.1.any16h) jmpi L1", "<f2+2");
    expect_accesses(32, "sel (8|M0) (lt)f0.0 r2.0<1>:d r3.0<1;1,0>:d 0:w", ">r64+32 <r96+32");
    expect_accesses(32, "addc (1|M0) r2.3<1>:ud r3.0<0;1,0>:ud 1:ud", ">r76+4 <r96+4 >acc12+4");
    expect_accesses(32, "mac (8|M0) r2.0<1>:f r3.0<0;1,0>:f 0x0:f", ">r64+32 <r96+4 <acc0+32");
    expect_accesses(32, "mov (8|M0) r2.0<1>:d 0:w {AccWrEn}", ">r64+32 >acc0+32");
    expect_accesses(32, "math.rsqtm (4|M0) r2.mme0:df r3.nomme:df",
                    ">r64+32 <r96+32 <acc0+512? >acc0+512?");
    expect_accesses(64, "madw (8|M0) r2.0<1>:d 1:w 2:w 3:w", ">r128+128 >acc0+32");
    expect_accesses(64, "dpas.8x8 (16|M0) r8:f null:f r20:bf r30.0:bf",
                    ">r512+512 <r1280+512 <r1920+256");
    expect_accesses(64, "dpas.8x3 (16|M0) r8:hf r9:f r20:hf r30.16:hf",
                    ">r512+96 <r576+192 <r1280+512 <r1952+96");
    expect_accesses(32, "dpas.8x2 (8|M0) r8:d r8:d r20:u2 r30.32:s4",
                    ">r256+64 <r256+64 <r640+128 <r976+64");
    expect_accesses(32, "dpasw.8x8 (8|M0) r8:d null:d r20:b r30.0:ub",
                    ">r256+256 <r640+256 <r960+128");
    expect_accesses(64, "dpas.4x9 (16|M0) r8:f null:f r20:bf r30.0:bf",
                    ">r512+512? <r1280+512? <r1920+512?");
}

TEST(messages)
{
    expect_accesses(32, "send (8|M0) r45:f r43:uq 0xC 0x041401FF", ">r1440+32 <r1376+64");
    expect_accesses(32, "sends (8|M0) null:ud r13 r15 0x8C 0x040682FF", "<r416+64 <r480+64");
    expect_accesses(64, "send.ugm (16|M0) r1 r4 r6:3 0x40:a0.2 a0.0",
                    ">r64+2048? <r256+2048? <r384+192 <a8+4 <a0+4");
    expect_accesses(64, "send.ugm (1|M0) r8 r4 null:0 0x0 0x03F00403", ">r512+2048 <r256+64");
    expect_accesses(64, "load.ugm.d32.a32 (16|M0) r2:1 bti[3][r9:2+0x40]", ">r128+64 <r576+128");
    expect_accesses(64, "store.ugm.d32x16t.a32 (1|M0) ss[a0.2][r6:1-0x40] r7:1",
                    "<a8+4 <r384+64 <r448+64");
    expect_accesses(64, "atomic_iadd.ugm.d32.a64 (1|M0) r1:1 [r2:2] r4:1",
                    ">r64+64 <r128+128 <r256+64");
    expect_accesses(64, "store_block2d.ugm.d32.a64 (1|M0) [r5:1+(0,8)] r8:8", "<r320+64 <r512+512");
    assert_int_equal(parse("load.ugm r1:1 [r6:1-0x40]").operands[1].value, (uint64_t)-64);
    assert_true(parse("send.gtwy (1|M0) null r127 null:0 0x0 0x02000010 {A@1,EOT}").ends_thread);
}

TEST(control_flow)
{
    struct isa_instruction jump = parse("(f0.0) goto.b (16|M0) _0_012 _0_013");
    assert_int_equal(jump.opcode->flow, ISA_FLOW_DIVERGE);
    assert_true(isa_text_is(isa_branch_target(&jump)->word, "_0_013"));
    jump = parse("(W) jmpi -32");
    assert_int_equal(isa_branch_target(&jump)->value, (uint64_t)-32);
    jump = parse("join (16|M0) L1");
    assert_null(isa_branch_target(&jump));
    expect_accesses(32, "call (8|M0) r5.4 f", ">r176+8");
    expect_accesses(32, "ret (8|M0) r5.4", "<r176+8");
    assert_int_equal(parse("sync.bar 0x0").opcode->kind, ISA_BARRIER);
    assert_int_equal(parse("sync.allrd ($7,$15)").opcode->kind, ISA_WAIT);
    assert_int_equal(parse("sync.barx").opcode->kind, ISA_ARITHMETIC);
}

TEST(what_is_not_understood)
{
    assert_string_equal(parse("mov (16|M24)").bad_word, "(16|M24)");
    assert_string_equal(parse("(f4.0) nop").bad_word, "(f4.0) nop");
    assert_string_equal(parse("add 1 2 3 4 5 6 7").bad_word, "7");
    struct isa_instruction move = parse("mov dbg0.0<1>:ud r1.0<1;0,0>:d r1.0:tf33 r70000 r2.0:d");
    for (unsigned i = 0; i < 5; i++)
        assert_int_equal(move.operands[i].kind, i < 4 ? OPERAND_SYMBOL : OPERAND_REGISTER);
}

/* Each copy has a heap block of its own size, so that a sanitizer sees a read past its end. */
TEST(text_that_is_cut_anywhere)
{
    static const char whole[] = "(W&~f0.1.all4h) load.ugm (8|M8) (ge)f0.1 -r[a0.1,4]<4,1>:bf8 "
                                "ss[a0.2][r1:2-0x4] 0x1:a0.2 {EOT,$1}";
    for (size_t length = 0; length < sizeof whole; length++) {
        char *text = strndup(whole, length);
        struct isa_instruction instruction = parse(text);
        isa_accesses(&instruction, 64, (struct isa_access[ISA_MAX_ACCESSES]){0});
        for (unsigned i = 0; i < instruction.operand_count; i++)
            assert_in_range(instruction.operands[i].word.end - text, 1, length);
        free(text);
    }
}

TEST(types)
{
    const char *text = "tf32 bf8";
    assert_int_equal(type_size(type_take(&text)), 4);
    assert_int_equal(type_take(&text), TYPE_NONE);
    text++;
    assert_int_equal(type_size(type_take(&text)), 1);
    assert_true(type_is_float(TYPE_BF) && !type_is_signed(TYPE_BF) && !type_is_unsigned(TYPE_BF));
    assert_int_equal(type_integer(2, true), TYPE_W);
    assert_int_equal(type_integer(3, false), TYPE_NONE);
}

TEST(gpus)
{
    struct error error;
    struct gpu lunar_lake = gpu_identify(1275, "PVC", 0, NULL);
    assert_string_equal(lunar_lake.name, "lnl");
    assert_ptr_equal(gpu_for_decoding(&lunar_lake), gpu_find("bmg", &error));
    assert_string_equal(gpu_identify(0, "pvcxt", 0, NULL).name, "pvc");
    assert_string_equal(gpu_identify(0, NULL, 3081, NULL).name, "xe2");
    assert_null(gpu_identify(0, "future", 3081, NULL).name);
    assert_null(gpu_find("lnl", &error));
    assert_non_null(strstr(error.message, "are: skl tgllp dg2 pvc bmg"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_part_of_an_instruction),
        cmocka_unit_test(immediates_are_extended_by_their_type),
        cmocka_unit_test(regions),
        cmocka_unit_test(flags_and_implicit_accumulators),
        cmocka_unit_test(messages),
        cmocka_unit_test(control_flow),
        cmocka_unit_test(what_is_not_understood),
        cmocka_unit_test(text_that_is_cut_anywhere),
        cmocka_unit_test(types),
        cmocka_unit_test(gpus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
