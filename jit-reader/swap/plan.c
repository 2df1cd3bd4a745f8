/* GDB's remove-symbol-file refuses a library, and of two symbol files for one address GDB uses the
 * older. So `nosharedlibrary` drops all libraries, the repaired files are added, and the libraries
 * without one are read again.
 *
 * A module's files in the folder begin with its key. The symbol files that GDB has show which
 * modules are swapped; an empty "seen" file marks one that has been looked at. */
#include "jit-reader/swap/plan.h"

#include <ctype.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "jit-reader/swap/folder-name.h"

/* Appends an `echo` command for a line of text, which may hold anything. */
static void echo(struct plan *plan, const char *text)
{
    buffer_puts(&plan->answer, "echo igcdbg: ");
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (iscntrl(*at))
            buffer_printf(&plan->answer, "\\\\x%02x", *at);
        else
            buffer_printf(&plan->answer, *at == '\\' ? "\\%c" : "%c", *at);
    buffer_puts(&plan->answer, "\\n\n");
}

/* A path in the folder: the module's key, then `suffix`. */
static const char *path_of(struct plan *plan, const struct module *module, const char *suffix)
{
    const char *path =
        arena_printf(&plan->arena, "%s/%u-%" PRIx64 "-%" PRIx64 ".%s", plan->folder,
                     plan->state.inferior, module->image_begin, module->image_end, suffix);
    return path ? path : "";
}

/* Without the catchpoints, another module may have taken a swapped one's place unseen. */
static bool keeps_files(const struct plan *plan)
{
    return plan->request != REQUEST_RESTORE && plan->state.load_catchpoint &&
           plan->state.unload_catchpoint;
}

static bool has_files(struct plan *plan, const struct module *module)
{
    const char *key = path_of(plan, module, "");
    for (size_t i = 0; keeps_files(plan) && i < plan->state.symbol_files.count; i++)
        if (text_starts_with(plan->state.symbol_files.items[i], key))
            return true;
    return false;
}

static bool is_listed(struct plan *plan, const char *path)
{
    FOR_EACH (module, &plan->state.modules)
        if (text_starts_with(path, path_of(plan, module, "")))
            return true;
    return false;
}

static bool is_wanted(struct plan *plan, const struct module *module)
{
    if (plan->request == REQUEST_RESTORE || has_files(plan, module))
        return false;
    return plan->request != REQUEST_EVENT ||
           (plan->state.repairs_on_load && access(path_of(plan, module, "seen"), F_OK) != 0);
}

void plan_fetch(struct plan *plan)
{
    FOR_EACH (module, &plan->state.modules)
        if (is_wanted(plan, module))
            buffer_printf(&plan->answer, "dump binary memory %s %#" PRIx64 " %#" PRIx64 "\n",
                          path_of(plan, module, "image"), module->image_begin, module->image_end);
}

static bool write_kernels(struct plan *plan, const struct module *module,
                          const struct repaired_module *repaired, struct buffer *additions,
                          struct error *error)
{
    size_t size_before = additions->size;
    for (size_t i = 0; i < repaired->kernels.count; i++) {
        const struct buffer *elf = &repaired->kernels.items[i].elf;
        /* GDB remembers files by name, so a name is never used again. */
        char suffix[64];
        snprintf(suffix, sizeof suffix, "%d-%zu.elf", (int)getpid(), i);
        const char *path = path_of(plan, module, suffix);
        if (!file_write(path, elf->data, elf->size, error)) {
            buffer_truncate(additions, size_before);
            return false;
        }
        buffer_printf(additions, "with confirm off -- add-symbol-file %s\n", path);
    }
    FOR_EACH (kernel, &repaired->kernels) {
        const char *text =
            arena_printf(&plan->arena, "repaired the debug information of %s", kernel->name);
        echo(plan, text ? text : "");
    }
    return true;
}

/* Returns whether files for the module were added. */
static bool repair(struct plan *plan, const struct module *module, struct buffer *additions)
{
    const char *path = path_of(plan, module, "image");
    SCOPED(buffer) image = {0};
    SCOPED(repaired_module) repaired = {0};
    struct error error;
    bool ok = file_read(path, &image, &error) && unlink(path) == 0 &&
              file_write(path_of(plan, module, "seen"), "", 0, &error) &&
              module_repair(&image, module->begin, &plan->dumps, &repaired, &error) &&
              write_kernels(plan, module, &repaired, additions, &error);
    if (!ok) {
        error_format_context(&error, "the module at %#" PRIx64 " stays as it was", module->begin);
        echo(plan, error.message);
    }
    return ok && repaired.kernels.count;
}

static void remove_stale_files(struct plan *plan, struct buffer *removals)
{
    const char *ours = arena_printf(&plan->arena, "%s/%u-", plan->folder, plan->state.inferior);
    const char *pattern = ours ? arena_printf(&plan->arena, "%s*", file_base_name(ours)) : NULL;
    if (!pattern)
        return;
    FOR_EACH (path, &plan->state.symbol_files)
        if (text_starts_with(*path, ours) && !(keeps_files(plan) && is_listed(plan, *path)))
            buffer_printf(removals, "with confirm off -- remove-symbol-file %s\n", *path);
    struct file_paths files = file_list(plan->folder, pattern, &plan->arena);
    FOR_EACH (path, &files)
        if (!is_listed(plan, *path))
            unlink(*path);
}

static bool is_in_module(const struct gdb_state *state, uint64_t address)
{
    FOR_EACH (module, &state->modules)
        if (address >= module->begin && address < module->end)
            return true;
    return false;
}

/* After `nosharedlibrary` GDB assumes that the code is gone, and would leave its breakpoint
 * instructions in it. So they are disabled first, and enabled afterwards. */
static void switch_breakpoints(struct plan *plan, const char *command)
{
    unsigned last = 0;
    FOR_EACH (place, &plan->state.places)
        if (place->number != last && is_in_module(&plan->state, place->address))
            buffer_printf(&plan->changes, "%s %u\n", command, last = place->number);
}

static void set_catchpoint(struct plan *plan, const char *kind, unsigned number, bool is_needed)
{
    if (is_needed && !number)
        buffer_printf(&plan->changes,
                      "catch %s " MODULE_PATTERN "\ncommands\nsilent\nigcdbg-follow-load\n"
                      "if $igcdbg_goes_on\ncontinue\nend\nend\n",
                      kind);
    else if (!is_needed && number && plan->request != REQUEST_EVENT)
        buffer_printf(&plan->changes, "delete %u\n", number);
}

/* The parts of the commands that change the files, as the modules are gone through. */
struct exchange {
    struct buffer removals, additions, rereads, ranges;
    bool drops_libraries;
};

static void examine_module(struct plan *plan, const struct module *module,
                           struct exchange *exchange)
{
    if (has_files(plan, module) ||
        (is_wanted(plan, module) && repair(plan, module, &exchange->additions))) {
        struct swap_range range = {module->begin, module->end - module->begin};
        buffer_append(&exchange->ranges, &range, sizeof range);
        exchange->drops_libraries |= module->is_read;
    } else {
        buffer_printf(&exchange->rereads, "sharedlibrary " MODULE_PATTERN "%#" PRIx64 "-\n",
                      module->image_begin);
    }
}

static void put_exchange(struct plan *plan, const struct exchange *exchange)
{
    struct buffer *out = &plan->changes;
    switch_breakpoints(plan, "disable");
    buffer_puts(out, buffer_text(&exchange->removals));
    /* Listing the libraries brings them back without symbols, so that GDB still acknowledges them
     * to the driver and notices when they go. */
    if (exchange->drops_libraries)
        buffer_puts(out, "nosharedlibrary\ninfo sharedlibrary\n");
    buffer_puts(out, buffer_text(&exchange->additions));
    buffer_puts(out, buffer_text(&exchange->rereads));
    if (exchange->drops_libraries && plan->state.has_read_files)
        buffer_puts(out, "sharedlibrary ^[^<]\n");
    switch_breakpoints(plan, "enable");
}

static void echo_outcome(struct plan *plan, bool has_swapped, bool has_removed)
{
    if (plan->request == REQUEST_REPAIR_ON_LOAD)
        echo(plan, "kernels will be repaired as they are loaded");
    if (plan->request == REQUEST_RESTORE)
        echo(plan, has_removed ? "IGC's own debug information is back"
                               : "this inferior has no repaired kernel");
    if (plan->request != REQUEST_REPAIR || plan->answer.size)
        return;
    if (!plan->state.modules.count)
        echo(plan, "this inferior has no GPU kernel loaded. Select the GPU's (see \"info "
                   "inferiors\"), or use igcdbg-repair-on-load");
    else if (has_swapped)
        echo(plan, "the loaded kernels are repaired already");
    else
        echo(plan, "no loaded kernel has debug information; build with -g, or debug=True");
}

void plan_swap(struct plan *plan)
{
    const struct gdb_state *state = &plan->state;
    struct exchange exchange = {0};
    remove_stale_files(plan, &exchange.removals);
    FOR_EACH (module, &state->modules)
        examine_module(plan, module, &exchange);
    if (exchange.removals.size || exchange.additions.size || exchange.drops_libraries)
        put_exchange(plan, &exchange);

    bool watches = state->repairs_on_load || exchange.ranges.size ||
                   (plan->request == REQUEST_REPAIR && state->load_catchpoint);
    set_catchpoint(plan, "load", state->load_catchpoint, watches);
    set_catchpoint(plan, "unload", state->unload_catchpoint, watches);
    echo_outcome(plan, exchange.ranges.size, exchange.removals.size);
    buffer_printf(&plan->answer, "set $igcdbg_goes_on = %d\n", !state->user_catches_loads);

    /* Without this file the reader unwinds those kernels too, which does no harm. */
    struct error ignored;
    const char *path = arena_printf(&plan->arena, "%s/" SWAP_RANGES_FILE, plan->folder);
    if (path && state->modules.count)
        file_write(path, exchange.ranges.data, exchange.ranges.size, &ignored);
    struct buffer *parts[] = {&exchange.removals, &exchange.additions, &exchange.rereads,
                              &exchange.ranges};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        plan->changes.failed |= parts[i]->failed;
        buffer_deinit(parts[i]);
    }
}
