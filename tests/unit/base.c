#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/text.h"

/* The values and encodings are the examples of the DWARF standard. */
TEST(leb128_matches_the_standard)
{
    const uint8_t expected[] = {0xb9, 0x64, 0x80, 0x7f, 0xff, 0x00};
    struct buffer buffer = {0};
    buffer_uleb(&buffer, 12857);
    buffer_sleb(&buffer, -128);
    buffer_sleb(&buffer, 127);
    assert_int_equal(buffer.size, sizeof expected);
    assert_memory_equal(buffer.data, expected, sizeof expected);
    buffer_deinit(&buffer);

    struct cursor cursor = cursor_make(expected, sizeof expected);
    assert_int_equal(cursor_uleb(&cursor), 12857);
    assert_int_equal(cursor_sleb(&cursor), -128);
    assert_int_equal(cursor_sleb(&cursor), 127);
    assert_false(cursor.failed);
}

TEST(a_short_read_fails_where_it_began)
{
    struct cursor cursor = cursor_make("\x01\x02\x03", 3);
    assert_int_equal(cursor_u16(&cursor), 0x0201);
    assert_int_equal(cursor_u16(&cursor), 0);
    assert_int_equal(cursor_u8(&cursor), 0);
    assert_true(cursor.failed);
    assert_int_equal(cursor.offset, 2);

    cursor = cursor_make("abc", 3);
    assert_string_equal(cursor_string(&cursor), "");
    assert_true(cursor.failed);
}

TEST(arrays_keep_their_items_as_they_grow)
{
    struct arena arena = {0};
    ARRAY(int) numbers = {0};
    for (int i = 0; i < 10000; i++)
        *ARRAY_PUSH(&arena, &numbers) = i;
    ARRAY_REMOVE(&numbers, 0);
    assert_int_equal(numbers.count, 9999);
    for (int i = 0; i < 9999; i++)
        assert_int_equal(numbers.items[i], i + 1);
    assert_null(arena_alloc(&arena, SIZE_MAX, 2));
    assert_true(arena.failed);
    arena_deinit(&arena);
}

static int compare_ints(const void *left, const void *right)
{
    return COMPARE(*(const int *)left, *(const int *)right);
}

TEST(an_appended_item_may_come_from_the_array_itself)
{
    ARRAY(int) numbers = {0};
    ARRAY_SORT(&numbers, compare_ints);
    assert_null(ARRAY_LAST(&numbers));
    ARRAY_APPEND(NULL, &numbers, 9);
    while (numbers.count < 9)
        ARRAY_APPEND(NULL, &numbers, numbers.items[numbers.count - 1] - 1);
    ARRAY_SORT(&numbers, compare_ints);
    int expected = 1;
    FOR_EACH (number, &numbers)
        assert_int_equal(*number, expected++);
    assert_int_equal(expected, 10);
    free(numbers.items);
}

struct pair {
    uint32_t order, key;
};

TEST(sorting_is_stable_and_seeking_finds_the_first)
{
    for (uint32_t count = 0; count < 70; count++) {
        ARRAY(struct pair) pairs = {0};
        for (uint32_t i = 0; i < count; i++)
            ARRAY_APPEND(NULL, &pairs, {i, (i * i * 7 + count) % 11});
        ARRAY_SORT_BY(&pairs, key);
        for (uint32_t i = 1; i < count; i++)
            assert_true(pairs.items[i - 1].key * count + pairs.items[i - 1].order <
                        pairs.items[i].key * count + pairs.items[i].order);
        for (uint32_t key = 0; key <= 11; key++) {
            size_t smaller = 0;
            FOR_EACH (pair, &pairs)
                smaller += pair->key < key;
            assert_int_equal(ARRAY_SEEK(&pairs, key, key), smaller);
        }
        free(pairs.items);
    }
}

TEST(files_are_written_whole_and_errors_name_them)
{
    struct error error;
    struct buffer path = {0}, contents = {0};
    char *folder = file_make_private_folder(&error);
    buffer_printf(&path, "%s/a b", folder);
    assert_true(file_write(buffer_text(&path), "text", 4, &error));
    assert_true(file_read(buffer_text(&path), &contents, &error));
    assert_string_equal(buffer_text(&contents), "text");
    file_remove_tree(folder);
    assert_false(file_read(buffer_text(&path), &contents, &error));
    assert_true(text_ends_with(error.message, "/a b: No such file or directory"));
    free(folder);
    buffer_deinit(&path);
    buffer_deinit(&contents);
}

TEST(control_characters_are_shown_not_sent)
{
    char shown[64] = "";
    FILE *stream = fmemopen(shown, sizeof shown, "w");
    text_print(stream, "\x1b[2J\xc2\x9b \xc3\xa9\n");
    fclose(stream);
    assert_string_equal(shown, "\\x1b[2J\\x9b \xc3\xa9\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(leb128_matches_the_standard),
        cmocka_unit_test(a_short_read_fails_where_it_began),
        cmocka_unit_test(arrays_keep_their_items_as_they_grow),
        cmocka_unit_test(an_appended_item_may_come_from_the_array_itself),
        cmocka_unit_test(sorting_is_stable_and_seeking_finds_the_first),
        cmocka_unit_test(files_are_written_whole_and_errors_name_them),
        cmocka_unit_test(control_characters_are_shown_not_sent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
