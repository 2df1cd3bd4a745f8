/* The plugin's entry points. GDB offers it every registered object, and every frame. */
#include "jit-reader/reader.h"
#include "dwarf/read/die-tree.h"
#include "jit-reader/prompt/routes.h"

static void destroy(struct gdb_reader_funcs *self)
{
    (void)self;
    readline_detach();
    die_tree_release_library();
}

#pragma GCC visibility push(default)

GDB_DECLARE_GPL_COMPATIBLE_READER

struct gdb_reader_funcs *gdb_init_reader(void)
{
    static struct gdb_reader_funcs functions = {
        .reader_version = GDB_READER_INTERFACE_VERSION,
        .read = symbols_read,
        .unwind = unwind_frame,
        .get_frame_id = unwind_frame_id,
        .destroy = destroy,
    };
    readline_attach();
    return &functions;
}

#pragma GCC visibility pop
