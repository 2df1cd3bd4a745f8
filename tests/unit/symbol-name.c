#include "igc-dump/symbol-name.h"
#include "base/buffer.h"
#include "tests/unit/unit.h"

static void check(const char *symbol, const char *name, const char *signature)
{
    struct arena arena = {0};
    assert_string_equal(symbol_source_name(&arena, symbol), name);
    assert_string_equal(symbol_signature(&arena, symbol), signature);
    arena_deinit(&arena);
}

TEST(numba_dppy)
{
    check("dppyPy_dppy_py_devfn__5F__5F_main_5F__5F__2E_my_5F_sum_24_12_2E_array_28_int8_2C__20_2d_"
          "2C__20_F_29__2E_float64",
          "my_sum", "my_sum(array(int8, 2d, F), float64)");
}

TEST(numba_dpex)
{
    check("_ZN8__main__4make12_3clocals_3e12scale_2d_247B3abcE8ItemTypeILi2EE11DpnpNdArrayIdLi2E1A1"
          "4level_zero_gpuExhdpex_kernel",
          "scale_2d", "scale_2d(ItemType(2), DpnpNdArray(float64, 2d, A), int64, uint8)");
}

TEST(name_that_is_not_ascii)
{
    check("_ZN3lib19gr_c3_b6_c3_9fe_241Ef", "größe", "größe(float32)");
}

TEST(cxx)
{
    check("_ZN4math5clampIfEET_S1_", "clamp", "float math::clamp<float>(float)");
    check("_ZTSZ4mainE10vector_add", "vector_add", "main::vector_add");
    check("_ZTSZ4mainEUlvE_", "main::{lambda#1}", "main::{lambda()#1}");
    check("_ZTSZN4sycl4fillIfEEvPvEUliE0_", "fill::{lambda#2}",
          "sycl::fill<float>(void*)::{lambda(int)#2}");
    check("_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE1_clES2_EUlvE_", "main::{lambda#3}::{lambda#1}",
          "main::{lambda(sycl::_V1::handler&)#3}::operator()(sycl::_V1::handler&) const::"
          "{lambda()#1}");
    check("_ZNK3VecclEi", "operator()", "Vec::operator()(int) const");
    check("_ZN3lib3VeclsEi", "operator<<", "lib::Vec::operator<<(int)");
    check("_ZN12_GLOBAL__N_14nameB5cxx11Ev", "name", "(anonymous namespace)::name[abi:cxx11]()");
    check("plain", "plain", "plain");
    check("_Z99short", "_Z99short", "_Z99short");
}

/* Each parameter is a pair of the one before, so the last would take a terabyte. */
TEST(name_that_doubles_is_left_mangled)
{
    struct buffer symbol = {0};
    buffer_puts(&symbol, "_Z1f1pIiiE");
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        buffer_printf(&symbol, "S_IS%c_S%c_E", *digit, *digit);
    check(buffer_text(&symbol), "f", buffer_text(&symbol));
    buffer_deinit(&symbol);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numba_dppy),
        cmocka_unit_test(numba_dpex),
        cmocka_unit_test(name_that_is_not_ascii),
        cmocka_unit_test(cxx),
        cmocka_unit_test(name_that_doubles_is_left_mangled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
