/* GDB gives readline a function for finished lines before each prompt. Readline's start-up hook,
 * which runs next, puts ours in front of that. */
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "igc-dump/elf-file.h"
#include "jit-reader/prompt/routes.h"

typedef void line_handler(char *line);
typedef int startup_hook(void);
/* An entry of readline's history begins with its text. */
typedef char ***history_lister(void);

static struct {
    line_handler **handler, *gdb_handler;
    startup_hook **hook, *gdb_hook;
    char **prompt;
    history_lister *list_history;
    struct router router;
    /* The last line, as typed and as GDB got it. */
    struct buffer typed, routed;
} readline;

static void take_line(char *line)
{
    const char *prompt = *readline.prompt ? *readline.prompt : "";
    /* The lines of a block have the prompt ">", and Ctrl-C ends one without its "end". */
    if (*prompt && !text_ends_with(prompt, ">"))
        readline.router = (struct router){0};
    bool is_for_python = strcmp(prompt, ">>> ") == 0 || strcmp(prompt, "... ") == 0;
    buffer_truncate(&readline.typed, 0);
    buffer_truncate(&readline.routed, 0);
    if (line && !is_for_python) {
        buffer_puts(&readline.typed, line);
        router_put_line(&readline.router, line, &readline.routed);
        char *routed = readline.routed.failed ? NULL : strdup(buffer_text(&readline.routed));
        if (routed) {
            free(line);
            line = routed;
        }
    }
    readline.gdb_handler(line);
}

/* What was typed is the shorter, so it fits. */
static void restore_history(void)
{
    char ***entry = readline.list_history();
    while (entry && entry[0] && entry[1])
        entry++;
    if (entry && *entry && readline.typed.size < readline.routed.size &&
        strcmp(**entry, buffer_text(&readline.routed)) == 0)
        memcpy(**entry, buffer_text(&readline.typed), readline.typed.size + 1);
}

static int before_prompt(void)
{
    restore_history();
    if (*readline.handler && *readline.handler != take_line) {
        readline.gdb_handler = *readline.handler;
        *readline.handler = take_line;
    }
    return readline.gdb_hook ? readline.gdb_hook() : 0;
}

static int take_load_bias(struct dl_phdr_info *executable, size_t size, void *bias)
{
    (void)size;
    *(uintptr_t *)bias = executable->dlpi_addr;
    return 1;
}

/* A GDB that is built with its own copy of readline does not export it. */
static void find_in_executable(const char *const *names, void **addresses)
{
    int descriptor = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    size_t size = (size_t)lseek(descriptor, 0, SEEK_END);
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED)
        return;
    uintptr_t bias = 0;
    dl_iterate_phdr(take_load_bias, &bias);
    struct elf_file elf = {0};
    struct error error;
    const struct elf_section *table =
        elf_file_view(&elf, bytes, size, 0, &error) ? elf_file_section(&elf, ".symtab") : NULL;
    if (table && elf_file_read_symbols(&elf, table, &error))
        FOR_EACH (symbol, &elf.symbols)
            for (size_t i = 0; names[i]; i++)
                if (symbol->section != SHN_UNDEF && strcmp(symbol->name, names[i]) == 0)
                    addresses[i] = (void *)(bias + symbol->value); /* NOLINT(performance-*) */
    elf_file_deinit(&elf);
    munmap(bytes, size);
}

void readline_attach(void)
{
    static const char *const names[] = {"rl_linefunc", "rl_startup_hook", "rl_prompt",
                                        "history_list", NULL};
    if (!getenv(ROUTES_VARIABLE))
        return;
    unsetenv(ROUTES_VARIABLE);
    void *addresses[COUNT_OF(names)] = {0};
    for (size_t i = 0; names[i]; i++)
        addresses[i] = dlsym(RTLD_DEFAULT, names[i]);
    if (!addresses[0])
        find_in_executable(names, addresses);
    for (size_t i = 0; names[i]; i++)
        if (!addresses[i])
            return;
    readline.handler = addresses[0];
    readline.hook = addresses[1];
    readline.prompt = addresses[2];
    readline.list_history = (history_lister *)addresses[3];
    readline.gdb_hook = *readline.hook;
    *readline.hook = before_prompt;
}

void readline_detach(void)
{
    if (!readline.hook)
        return;
    if (*readline.hook == before_prompt)
        *readline.hook = readline.gdb_hook;
    if (*readline.handler == take_line)
        *readline.handler = readline.gdb_handler;
    buffer_deinit(&readline.typed);
    buffer_deinit(&readline.routed);
    readline.hook = NULL;
}
