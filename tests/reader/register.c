/* Stands in for a GPU runtime: registers the files that it is given through GDB's JIT interface,
 * calls `registered`, takes them back and calls `unregistered`. A file that cannot be opened gives
 * an entry that points nowhere. GDB fixes the names and layouts. */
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

enum {
    REGISTER = 1,
    UNREGISTER = 2,
    FILE_LIMIT = 64,
};

static void announce(uint32_t action, struct jit_code_entry *entry)
{
    __jit_debug_descriptor.action = action;
    __jit_debug_descriptor.changed = entry;
    __jit_debug_descriptor.first = action == REGISTER ? entry : entry->next;
    __jit_debug_register_code();
}

static void registered(void)
{
}

static void unregistered(void)
{
}

int main(int argc, char **argv)
{
    static char bytes[FILE_LIMIT][1 << 20];
    static struct jit_code_entry entries[FILE_LIMIT];
    if (argc > FILE_LIMIT)
        return 2;
    for (int i = 1; i < argc; i++) {
        entries[i] = (struct jit_code_entry){.next = __jit_debug_descriptor.first, .size = 4096};
        FILE *stream = fopen(argv[i], "rb");
        if (stream) {
            entries[i].bytes = bytes[i];
            entries[i].size = fread(bytes[i], 1, sizeof bytes[i], stream);
            fclose(stream);
        }
        announce(REGISTER, &entries[i]);
    }
    registered();
    for (int i = argc - 1; i > 0; i--)
        announce(UNREGISTER, &entries[i]);
    unregistered();
    return 0;
}
