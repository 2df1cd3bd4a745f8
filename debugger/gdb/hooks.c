/* GDB has room for one hook on a command, so the user's and igcdbg's would replace each other.
 * igcdbg.gdb therefore calls its own "igcdbg-hook-stop" and so on, and whenever a command has been
 * defined, each hook is made to begin with a call of that. */
#include "base/text.h"
#include "debugger/gdb/commands.h"
#include "debugger/gdb/gdb-state.h"

#define OWN_PREFIX "igcdbg-"

void hooks_check(struct answer *answer)
{
    answer_ask_back(answer, "show user", "hooks-install");
}

void hooks_install(struct answer *answer)
{
    const char *commands = answer_input(answer), *name = commands;
    for (int length; (name = gdb_state_next_user_command(name, &length));) {
        const char *own = arena_strndup(&answer->arena, name, (size_t)length);
        if (!own || !text_starts_with(own, OWN_PREFIX "hook"))
            continue;
        const char *hook = own + strlen(OWN_PREFIX);
        const char *body = gdb_state_user_command(commands, hook, &length);
        if (!body || !memmem(body, (size_t)length, own, strlen(own)))
            buffer_printf(&answer->commands, "define %s\n%s\n%.*s\nend\n", hook, own,
                          body ? length : 0, body ? body : "");
    }
}
