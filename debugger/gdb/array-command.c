/* The GDB command "print-array". An expression that only Python has a meaning for is printed as by
 * "pp". GDB prints the elements of any other. Their layout comes from the kernel model, unless only
 * GDB can evaluate the expression: then that is made to send the numbers. */
#include <inttypes.h>
#include <stdlib.h>

#include "debugger/core/array-layout.h"
#include "debugger/gdb/commands.h"

#define SEND "eval \"monitor word %%ld\", (long) "

/* As NumPy does, a large array is shown by its edges. */
enum {
    WHOLE_LIMIT = 1000,
    EDGE = 3
};

static void print_part(struct answer *answer, const struct array_layout *layout, bool is_abridged,
                       unsigned dimension, uint64_t first)
{
    if (dimension == layout->rank) {
        buffer_printf(&answer->commands, "output $igcdbg_data[(long) %#" PRIx64 "]\n", first);
        return;
    }
    int64_t size = layout->shape[dimension];
    uint64_t stride = (uint64_t)(layout->strides[dimension] / layout->item_size);
    answer_print(answer, "[");
    for (int64_t i = 0; i < size; i++) {
        if (i && dimension + 1 == layout->rank)
            answer_print(answer, ", ");
        else if (i)
            answer_print(answer, ",\n%*s", (int)dimension + 1, "");
        if (is_abridged && i == EDGE && size > EDGE + EDGE) {
            answer_print(answer, "...");
            i = size - EDGE - 1;
        } else {
            print_part(answer, layout, is_abridged, dimension + 1, first + (uint64_t)i * stride);
        }
    }
    answer_print(answer, "]");
}

/* $igcdbg_data points to its first element. */
static void print_array(struct answer *answer, struct array_layout *layout)
{
    int64_t count;
    if (array_layout_finish(layout, &count))
        print_part(answer, layout, count > WHOLE_LIMIT || count == 0, 0, 0);
    else
        answer_print(answer, "Its shape and strides make no sense here.");
    answer_print(answer, "\n");
}

/* Its words are the size of an element, and then each dimension's size and stride. */
void array_command_by_shape(struct answer *answer)
{
    const char *const *words = answer->words.items;
    size_t count = answer->words.count;
    struct array_layout layout = {.item_size = count ? strtoll(words[0], NULL, 10) : 0};
    for (; layout.rank < ARRAY_RANK_LIMIT && 2 + 2 * layout.rank < count; layout.rank++) {
        layout.shape[layout.rank] = strtoll(words[1 + 2 * layout.rank], NULL, 10);
        layout.strides[layout.rank] = strtoll(words[2 + 2 * layout.rank], NULL, 10);
    }
    print_array(answer, &layout);
}

/* Each probe fails in silence on the wrong kind of value. Only a scalar can be cast from integers
 * of two sizes. */
static void probe_type(struct answer *answer, unsigned level, const char *array)
{
    buffer_printf(
        &answer->commands,
        "set $igcdbg_rank = 0, $igcdbg_is_scalar = 0\n"
        "if $_thread != 0\n"
        "frame apply level %u -s set $igcdbg_rank = sizeof (%s).shape / sizeof (%s).shape[0]\n"
        "frame apply level %u -s set $igcdbg_is_scalar = ((typeof (%s)) 0, (typeof (%s)) 0L, 1)\n"
        "end\n",
        level, array, array, level, array, array);
}

static void send_given_shape(struct answer *answer, const char *array)
{
    buffer_printf(&answer->commands,
                  "if $igcdbg_rank\nset $igcdbg_data = &(%s).data[0]\n"
                  "else\nset $igcdbg_data = &(%s)[0]\nend\n" SEND "sizeof *$igcdbg_data\n",
                  array, array);
    for (size_t i = 1; i < answer->words.count; i++)
        buffer_printf(&answer->commands, SEND "(%s)\n" SEND "sizeof *$igcdbg_data\n",
                      answer->words.items[i]);
    buffer_puts(&answer->commands, "igcdbg-ask array-by-shape\n");
}

static void send_own_shape(struct answer *answer, const char *array)
{
    buffer_printf(&answer->commands,
                  "if $igcdbg_rank && $igcdbg_rank <= %d\n"
                  "set $igcdbg_data = &(%s).data[0], $igcdbg_axis = 0\n" SEND
                  "sizeof *$igcdbg_data\n"
                  "while $igcdbg_axis < $igcdbg_rank\n" SEND "(%s).shape[$igcdbg_axis]\n" SEND
                  "(%s).strides[$igcdbg_axis++]\nend\n"
                  "igcdbg-ask array-by-shape\n"
                  "else\nif $igcdbg_is_scalar\n",
                  ARRAY_RANK_LIMIT, array, array, array);
    answer_print(answer, "%s has no shape. For a pointer, give one: print-array %s 4 8\n", array,
                 array);
    buffer_printf(&answer->commands, "else\noutput %s\necho \\n\nend\nend\n", array);
}

static void print_in_c(struct answer *answer, const struct gdb_frame *selected)
{
    const char *array = answer->words.items[0];
    SCOPED(reading) reading = reading_make(answer, array, selected);
    struct object_description description =
        reading.object ? object_describe(reading.object) : (struct object_description){0};
    /* GDB says what is wrong with it, if anything is. */
    buffer_printf(&answer->commands, "set $igcdbg_word = sizeof (%s)\n", array);
    if (answer->words.count == 1 && description.is_struct && description.is_in_memory) {
        buffer_printf(&answer->commands, "set $igcdbg_data = &(%s).data[0]\n", array);
        print_array(answer, &description.layout);
        return;
    }
    probe_type(answer, selected->level, array);
    if (answer->words.count > 1)
        send_given_shape(answer, array);
    else
        send_own_shape(answer, array);
}

void array_command_start(struct answer *answer)
{
    struct gdb_frame selected;
    if (!answer_find_frame(answer, &selected))
        return;
    size_t count = answer->words.count;
    SCOPED(reading) reading = reading_make(answer, answer_join_words(answer, 0), &selected);
    /* "p (n + 1)" is a pointer and a size, and no call. */
    if (!reading.is_for_gdb && (count == 1 || *answer->words.items[1] != '('))
        gdb_text_pp(&answer->commands, reading.frame, reading.text);
    else if (count == 0 || count > ARRAY_RANK_LIMIT + 1)
        answer_print(answer, "Give an array, or a pointer and 1 to %d sizes.\n", ARRAY_RANK_LIMIT);
    else
        print_in_c(answer, &selected);
}
