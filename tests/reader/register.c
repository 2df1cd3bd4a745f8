/* Stands in for a GPU runtime: registers the ELF file that it is given through GDB's JIT interface,
 * then calls `registered`. GDB fixes the names and layouts. */
#include <stdint.h>
#include <stdio.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
struct jit_code_entry {
    struct jit_code_entry *next, *previous;
    const char *bytes;
    uint64_t size;
};

struct {
    uint32_t version, action;
    struct jit_code_entry *changed, *first;
} __jit_debug_descriptor = {.version = 1};

void __jit_debug_register_code(void);
void __jit_debug_register_code(void)
{
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void registered(void)
{
}

int main(int argc, char **argv)
{
    static char bytes[1 << 20];
    static struct jit_code_entry entry = {.bytes = bytes};
    FILE *stream = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!stream)
        return 2;
    entry.size = fread(bytes, 1, sizeof bytes, stream);
    fclose(stream);
    __jit_debug_descriptor.action = 1;
    __jit_debug_descriptor.changed = __jit_debug_descriptor.first = &entry;
    __jit_debug_register_code();
    registered();
    return 0;
}
