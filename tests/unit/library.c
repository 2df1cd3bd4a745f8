#include "tests/unit/unit.h"

#include "dwarf/language/library.h"

#define SITE "/opt/env/lib/python3.11/site-packages/"

TEST(installed_packages_are_libraries)
{
    assert_true(is_library_file(SITE "numba/cpython/rangeobj.py"));
    assert_true(is_library_file(SITE "numba_dpex/dpnp_iface/arrayobj.py"));
    assert_true(is_library_file(SITE "numba_dpex-0.23.0.egg/numba_dpex/ocl/mathimpl.py"));
    assert_true(is_library_file("/usr/lib/python3/dist-packages/numba/np/arrayobj.py"));
}

TEST(the_kernel_api_of_a_checkout_is_a_library)
{
    assert_true(is_library_file("/src/numba-dpex/numba_dpex/kernel_api/index_space_ids.py"));
    assert_true(is_library_file("/src/numba-dpex/numba_dpex/kernel_api_impl/spirv/arrayobj.py"));
    assert_false(is_library_file("/src/numba-dpex/numba_dpex/tests/test_sum.py"));
}

TEST(examples_and_lookalikes_are_user_code)
{
    assert_false(is_library_file(SITE "numba_dpex/examples/debug/simple_sum.py"));
    assert_false(is_library_file(SITE "numba_stats/norm.py"));
    assert_false(is_library_file("/src/numba/kernel.py"));
    assert_false(is_library_file(""));
    assert_false(is_library_file(NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(installed_packages_are_libraries),
        cmocka_unit_test(the_kernel_api_of_a_checkout_is_a_library),
        cmocka_unit_test(examples_and_lookalikes_are_user_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
