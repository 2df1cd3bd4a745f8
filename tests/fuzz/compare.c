/* The text of instructions, as `diff` splits, traces and pairs it. */
#include <string.h>

#include "igc-dump/text-lines.h"
#include "inspect/compare/code-change.h"
#include "tests/fuzz/fuzz.h"

static void read_code(char *text, struct kernel_listing *listing, struct arena *arena)
{
    const char *label = NULL;
    for (char *line; (line = text_next_line(&text));) {
        size_t length = strcspn(line, "/");
        line[length] = '\0';
        if (length && line[length - 1] == ':') {
            line[length - 1] = '\0';
            label = line;
        } else if (length) {
            uint32_t offset = 16 * listing->instructions.count;
            struct listed_instruction *next = ARRAY_PUSH(arena, &listing->instructions);
            REQUIRE(next);
            *next = (struct listed_instruction){.offset = offset, .text = line, .label = label};
            label = NULL;
        }
    }
}

static unsigned compare(const struct kernel_listing *a, const struct kernel_listing *b,
                        bool moves_slots)
{
    SCOPED(arena) arena = {0};
    struct model model = {0};
    struct flow flows[2] = {{.model = &model, .listing = a}, {.model = &model, .listing = b}};
    struct code_change change = {0};
    REQUIRE(code_change_find(flows, (struct code_options){moves_slots, true}, &arena, &change));
    return change.differences;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(arena) arena = {0};
    struct kernel_listing halves[2] = {0};
    for (size_t i = 0; i < 2; i++)
        read_code(arena_strndup(&arena, (const char *)data + i * (size / 2), size / 2), &halves[i],
                  &arena);
    REQUIRE(compare(&halves[0], &halves[0], size % 2) == 0);
    compare(&halves[0], &halves[1], size % 2);
    return 0;
}
