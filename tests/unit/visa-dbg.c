#include "tests/unit/unit.h"

#include <string.h>

#include "base/buffer.h"
#include "igc-dump/visa-dbg.h"

enum {
    INDEX_MAP_COUNT_OFFSET = 17
};

/* Appends numbers that all have one size. */
#define PUT(file, size, ...)                                                                       \
    put(file, size, (const uint32_t[]){__VA_ARGS__}, COUNT_OF(((const uint32_t[]){__VA_ARGS__})))

static void put(struct buffer *file, size_t size, const uint32_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buffer_uint(file, numbers[i], size);
}

static void put_name(struct buffer *file, const char *name)
{
    PUT(file, 2, strlen(name));
    buffer_puts(file, name);
}

static void put_variable(struct buffer *file, const char *name, enum dbg_kind kind, uint32_t place)
{
    put_name(file, name);
    PUT(file, 2, 1, 3, 9); /* one interval, from index 3 to 9 */
    PUT(file, 1, DBG_GRF, kind);
    PUT(file, 4, place);
}

static struct buffer make_file(enum dbg_layout layout)
{
    struct buffer file = {0};
    PUT(&file, 4, 0xdeadd010);
    PUT(&file, 2, 1);
    put_name(&file, "k");
    PUT(&file, 4, 0, 0);                          /* the start, and an empty byte map */
    PUT(&file, 4, 3, 9, 0x10, 1, 0x40, 10, 0x80); /* the index map */
    PUT(&file, 4, 2);
    put_variable(&file, "V33", DBG_GRF, 41 | 16 << 16);
    put_variable(&file, "V34", DBG_MEMORY, 0x80000060);
    PUT(&file, 2, 1);
    put_name(&file, "sub");
    PUT(&file, 4, 5, 9);
    PUT(&file, 2, 0, 48);   /* no return address; the frame's size */
    PUT(&file, 1, 0, 0, 0); /* no frame registers */
    if (layout == DBG_LAYOUT_C)
        PUT(&file, 2, 8, 0x20);
    PUT(&file, 2, 0);
    PUT(&file, layout == DBG_LAYOUT_A ? 2 : 4, 1);
    PUT(&file, 4, 0x50);
    PUT(&file, 2, 1, 64, 32);
    PUT(&file, 1, 0);
    PUT(&file, 4, 0x7ffffff0);
    return file;
}

static void assert_fields(const struct dbg_object *object)
{
    assert_string_equal(object->name, "k");
    assert_int_equal(object->index_map.items[1].offset, 0x40);
    assert_string_equal(object->variables[0].name, "V33");
    const struct dbg_interval *interval = object->variables[0].intervals.items;
    assert_true(interval->begin == 3 && interval->end == 9);
    assert_true(interval->place.reg == 41 && interval->place.subregister == 16);
    const struct dbg_place *spill = &object->variables[1].intervals.items->place;
    assert_true(spill->kind == DBG_MEMORY && spill->is_absolute && spill->offset == 0x60);
    assert_int_equal(object->subroutines[0].first_index, 5);
    assert_int_equal(object->frame_size, 48);
    const struct dbg_saved_bytes *saved = object->caller_saves.items[0].items;
    assert_true(saved->register_offset == 64 && saved->size == 32);
    assert_true(!saved->place.is_absolute && saved->place.offset == -16);
    assert_int_equal(dbg_payload_prologue_size(object), 0x40);
}

TEST(each_layout_is_recognised_and_read)
{
    for (enum dbg_layout layout = DBG_LAYOUT_A; layout <= DBG_LAYOUT_C; layout++) {
        struct error error;
        struct buffer bytes = make_file(layout);
        struct dbg_file *file = dbg_parse(bytes.data, bytes.size, &error);
        assert_non_null(file);
        assert_int_equal(file->layout, layout);
        assert_int_equal(file->objects->mask_frame_offset,
                         layout == DBG_LAYOUT_C ? 8 : DBG_NO_SAVED_MASK);
        assert_fields(file->objects);
        dbg_destroy(file);
        buffer_deinit(&bytes);
    }
}

TEST(a_cut_file_is_refused_with_an_offset)
{
    struct buffer bytes = make_file(DBG_LAYOUT_A);
    for (size_t size = 0; size < bytes.size; size++) {
        struct error error;
        assert_null(dbg_parse(bytes.data, size, &error));
        assert_non_null(strstr(error.message, "offset"));
    }
    buffer_deinit(&bytes);
}

TEST(a_huge_count_is_refused_where_it_stands)
{
    struct error error;
    struct buffer bytes = make_file(DBG_LAYOUT_B);
    buffer_patch(&bytes, INDEX_MAP_COUNT_OFFSET, UINT32_MAX, 4);
    assert_null(dbg_parse(bytes.data, bytes.size, &error));
    assert_string_equal(error.message, "offset 0x11: a list is longer than the rest of the file");
    buffer_deinit(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_layout_is_recognised_and_read),
        cmocka_unit_test(a_cut_file_is_refused_with_an_offset),
        cmocka_unit_test(a_huge_count_is_refused_where_it_stands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
