#include "debugger/gdb/array-command.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* As NumPy does, a large array is shown by its edges. */
enum {
    RANK_LIMIT = 8,
    WHOLE_LIMIT = 1000,
    EDGE = 3
};

struct shape {
    unsigned rank;
    int64_t sizes[RANK_LIMIT], strides[RANK_LIMIT];
    bool is_abridged;
};

void array_command_start(struct answer *answer)
{
    if (answer->words.count == 0 || answer->words.count > RANK_LIMIT + 1) {
        answer_print(answer, "Give an array, or a pointer and 1 to %d sizes.\n", RANK_LIMIT);
        return;
    }
    answer_ask_back(answer, arena_printf(&answer->arena, "ptype %s", answer->words.items[0]),
                    "array-by-type");
}

/* The next round gets the size of an element, and then each dimension's size and stride. */
void array_command_by_type(struct answer *answer)
{
    const char *type = answer_input(answer), *shape = strstr(type, " shape[");
    const char *name = answer->words.count ? answer->words.items[0] : "";
    unsigned rank = shape ? (unsigned)strtoul(shape + strlen(" shape["), NULL, 10) : 0;
    bool has_sizes = answer->words.count > 1;
    if (!has_sizes && (rank == 0 || rank > RANK_LIMIT)) {
        if (strchr(type, '['))
            buffer_printf(&answer->commands, "output %s\necho \\n\n", name);
        else
            answer_print(answer, "%s has no shape. For a pointer, give one: print-array %s 4 8\n",
                         name, name);
        return;
    }
    buffer_printf(&answer->commands,
                  "set $igcdbg_data = &(%s)%s[0]\n"
                  "eval \"monitor word %%ld\", (long) sizeof *$igcdbg_data\n",
                  name, shape ? ".data" : "");
    const char *send = "eval \"monitor word %ld\", (long)";
    for (size_t i = 1; i < answer->words.count; i++)
        buffer_printf(&answer->commands, "%s (%s)\n%s sizeof *$igcdbg_data\n", send,
                      answer->words.items[i], send);
    for (unsigned i = 0; !has_sizes && i < rank; i++)
        buffer_printf(&answer->commands, "%s (%s).shape[%u]\n%s (%s).strides[%u]\n", send, name, i,
                      send, name, i);
    buffer_puts(&answer->commands, "igcdbg-ask array-by-shape\n");
}

/* Strides become counts of elements. If all are one element, as in numba-dpex's local arrays, they
 * say nothing, and the array is in C order. */
static bool take_shape(const struct answer *answer, struct shape *shape)
{
    const char *const *words = answer->words.items;
    if (answer->words.count < 3 || answer->words.count > 1 + 2 * RANK_LIMIT)
        return false;
    int64_t item_size = strtoll(words[0], NULL, 10), total = 1;
    bool is_plain = true;
    shape->rank = (unsigned)(answer->words.count - 1) / 2;
    for (unsigned i = 0; i < shape->rank; i++) {
        shape->sizes[i] = strtoll(words[1 + 2 * i], NULL, 10);
        int64_t stride = strtoll(words[2 + 2 * i], NULL, 10);
        if (item_size <= 0 || stride % item_size || shape->sizes[i] < 0 ||
            __builtin_mul_overflow(total, shape->sizes[i], &total))
            return false;
        shape->strides[i] = stride / item_size;
        is_plain &= shape->strides[i] == 1;
    }
    for (unsigned i = shape->rank; is_plain && total && i > 1; i--)
        shape->strides[i - 2] = shape->strides[i - 1] * shape->sizes[i - 1];
    shape->is_abridged = total > WHOLE_LIMIT || total == 0;
    return true;
}

static void print_part(struct answer *answer, const struct shape *shape, unsigned dimension,
                       uint64_t first)
{
    if (dimension == shape->rank) {
        buffer_printf(&answer->commands, "output $igcdbg_data[%" PRId64 "]\n", (int64_t)first);
        return;
    }
    int64_t size = shape->sizes[dimension];
    answer_print(answer, "[");
    for (int64_t i = 0; i < size; i++) {
        if (i && dimension + 1 == shape->rank)
            answer_print(answer, ", ");
        else if (i)
            answer_print(answer, ",\n%*s", (int)dimension + 1, "");
        if (shape->is_abridged && i == EDGE && size > EDGE + EDGE) {
            answer_print(answer, "...");
            i = size - EDGE - 1;
        } else {
            print_part(answer, shape, dimension + 1,
                       first + (uint64_t)i * (uint64_t)shape->strides[dimension]);
        }
    }
    answer_print(answer, "]");
}

void array_command_by_shape(struct answer *answer)
{
    struct shape shape;
    if (!take_shape(answer, &shape)) {
        answer_print(answer, "Its shape and strides make no sense here.\n");
        return;
    }
    print_part(answer, &shape, 0, 0);
    answer_print(answer, "\n");
}
