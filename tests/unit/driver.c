/* What the driver core works out by itself, with no server. */
#include "tests/unit/unit.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver/client/fork.h"
#include "driver/client/fresh.h"
#include "driver/client/memory.h"
#include "driver/client/module.h"

TEST(a_region_is_copied_between_different_pitches)
{
    uint8_t from[] = "abcdefghijkl", to[] = "....";
    const size_t region[] = {2, 2, 1};
    struct strided source = {from, .row_pitch = 4}, target = {.bytes = to};
    assert_true(memory_locate(&source, 12, (size_t[]){1, 1, 0}, region));
    assert_true(memory_locate(&target, 4, (size_t[3]){0}, region));
    memory_copy(target, source, region);
    assert_string_equal((char *)to, "fgjk");
}

TEST(a_region_must_fit)
{
    uint8_t bytes[12];
    const size_t region[] = {2, 2, 1};
    assert_true(memory_locate(&(struct strided){bytes, 4, 0}, 12, (size_t[]){2, 1, 0}, region));
    assert_false(memory_locate(&(struct strided){bytes, 4, 0}, 12, (size_t[]){3, 1, 0}, region));
    assert_false(memory_locate(&(struct strided){bytes, 1, 0}, 12, (size_t[3]){0}, region));
    assert_false(memory_locate(&(struct strided){bytes, 4, 0}, 12, (size_t[3]){SIZE_MAX}, region));
}

TEST(a_fill_repeats_its_pattern_and_stops)
{
    uint8_t bytes[] = ".......";
    memory_fill(bytes, 6, "ab", 2);
    assert_string_equal((char *)bytes, "ababab.");
}

TEST(a_chosen_group_divides_the_range_unless_one_is_required)
{
    setenv(PROTOCOL_DEVICE_VARIABLE, "pvc", true);
    struct zeinfo_kernel info = {.simd_width = 16};
    struct nd_range range = {2, .global_size = {1000, 6, 1}};
    kernel_choose_group_size(&(struct kernel){.info = &info}, &range);
    assert_memory_equal(range.local_size, ((uint64_t[]){250, 1, 1}), sizeof range.local_size);
    info = (struct zeinfo_kernel){.simd_width = 16, .required_group_size = {8, 2, 1}};
    kernel_choose_group_size(&(struct kernel){.info = &info}, &range);
    assert_memory_equal(range.local_size, ((uint64_t[]){8, 2, 1}), sizeof range.local_size);
}

TEST(a_copy_of_a_kernel_has_its_own_arguments)
{
    struct zeinfo_kernel info = {.arguments.count = 2};
    struct zebin zebin = {.kernels = &(struct zebin_kernel){.info = &info}};
    struct device_module module = {.zebin = &zebin};
    struct kernel first, second;
    assert_true(kernel_init(&first, &module, 0));
    assert_true(kernel_init(&second, &module, 0));
    assert_true(kernel_set_value(&first.arguments[0], "old", 4));
    assert_false(kernel_has_all_arguments(&first));
    kernel_set_memory(&first.arguments[1], NULL, 64, NULL);
    assert_true(kernel_copy_arguments(&second, &first));
    assert_true(kernel_set_value(&first.arguments[0], "new", 4));
    assert_true(kernel_has_all_arguments(&second));
    assert_string_equal(buffer_text(&second.arguments[0].value), "old");
    assert_int_equal(second.arguments[1].size, 64);
    kernel_deinit(&first);
    kernel_deinit(&second);
}

static pthread_mutex_t outer = PTHREAD_MUTEX_INITIALIZER;
static uint8_t tracked_bytes[16 << 20];
static atomic_bool is_writing;

FORK_TAKES(outer, FORK_RANK_FRONT_END)

/* It has a lock of the driver's nearly all the time, and around that `mutex`, if there is one. */
static void *keep_writing(void *mutex)
{
    for (is_writing = true; is_writing; usleep(1)) {
        if (mutex)
            pthread_mutex_lock(mutex);
        fresh_note_write(tracked_bytes + 1, sizeof tracked_bytes - 1);
        if (mutex)
            pthread_mutex_unlock(mutex);
    }
    return NULL;
}

static int status_of_child_that_takes_the_locks(void)
{
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        alarm(20);
        fresh_end(tracked_bytes);
        _exit(pthread_mutex_trylock(&outer));
    }
    waitpid(child, &status, 0);
    return status;
}

static int fork_beside_a_writer(pthread_mutex_t *mutex)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, keep_writing, mutex), 0);
    while (!is_writing)
        usleep(100);
    int status = 0;
    for (int i = 0; i < 10 && status == 0; i++)
        status = status_of_child_that_takes_the_locks();
    is_writing = false;
    pthread_join(thread, NULL);
    return status;
}

TEST(a_forked_child_finds_no_lock_taken)
{
    setenv(PROTOCOL_RACES_VARIABLE, "1", true);
    fresh_begin(tracked_bytes, sizeof tracked_bytes, true);
    assert_int_equal(fork_beside_a_writer(NULL), 0);
    assert_int_equal(fork_beside_a_writer(&outer), 0);
    fresh_end(tracked_bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_region_is_copied_between_different_pitches),
        cmocka_unit_test(a_region_must_fit),
        cmocka_unit_test(a_fill_repeats_its_pattern_and_stops),
        cmocka_unit_test(a_chosen_group_divides_the_range_unless_one_is_required),
        cmocka_unit_test(a_copy_of_a_kernel_has_its_own_arguments),
        cmocka_unit_test(a_forked_child_finds_no_lock_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
