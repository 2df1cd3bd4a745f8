/* Overruns and stale pointers must still miss after any number of allocations. */
#include "tests/unit/unit.h"

#include "runtime/ranges.h"

#define KIB (UINT64_C(1) << 10)
#define MIB (KIB << 10)
#define GIB (MIB << 10)

static struct ranges make_heap(void)
{
    return (struct ranges){GIB, 257 * GIB, 64 * KIB, .slack = 32 * MIB, .reserve = 64 * GIB};
}

static uint64_t least_gap(const struct ranges *ranges)
{
    uint64_t least = UINT64_MAX;
    for (size_t i = 1; i < ranges->taken.count; i++) {
        const struct range *before = &ranges->taken.items[i - 1];
        uint64_t gap = before[1].address - before->address - before->size;
        least = gap < least ? gap : least;
    }
    return least;
}

TEST(gaps_outlast_any_number_of_short_lives)
{
    struct ranges ranges = make_heap();
    for (unsigned i = 0; i < 50000; i++) {
        uint64_t address = ranges_take(&ranges, 4 * KIB + i % 7 * MIB);
        assert_int_not_equal(address, 0);
        assert_true(least_gap(&ranges) >= 32 * MIB);
        if (i % 1000)
            ranges_give_back(&ranges, address);
    }
    ranges_deinit(&ranges);
}

TEST(a_freed_address_stays_unused_for_many_laps)
{
    struct ranges ranges = make_heap();
    ranges_take(&ranges, KIB);
    uint64_t freed = ranges_take(&ranges, 64 * KIB);
    for (uint64_t i = 0, address = freed; i < 1000000; i++) {
        ranges_give_back(&ranges, address);
        address = ranges_take(&ranges, 64 * KIB);
        assert_int_not_equal(address, freed);
    }
    ranges_deinit(&ranges);
}

TEST(many_live_ranges_share_the_space_and_leave_room_for_large_ones)
{
    struct ranges ranges = make_heap();
    for (unsigned i = 0; i < 20000; i++)
        assert_int_not_equal(ranges_take(&ranges, 4 * KIB), 0);
    assert_true(least_gap(&ranges) >= 3 * MIB);
    for (unsigned i = 0; i < 15; i++)
        assert_int_not_equal(ranges_take(&ranges, 4 * GIB), 0);
    assert_int_equal(ranges_take(&ranges, 65 * GIB), 0);
    ranges_deinit(&ranges);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaps_outlast_any_number_of_short_lives),
        cmocka_unit_test(a_freed_address_stays_unused_for_many_laps),
        cmocka_unit_test(many_live_ranges_share_the_space_and_leave_room_for_large_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
