/* The plugin's entry points. GDB offers it every object that a process registers, and every frame.
 */
#include "dwarf/read/die-tree.h"
#include "jit-reader/symbols.h"
#include "jit-reader/unwind.h"

static void destroy(struct gdb_reader_funcs *self)
{
    (void)self;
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
    return &functions;
}

#pragma GCC visibility pop
