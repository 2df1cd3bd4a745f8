#include "inspect/library-scopes.h"

#include "base/text.h"
#include "dwarf/language/library.h"

/* Where compilers keep the headers that device code includes. */
static bool is_system_header(const char *path)
{
    static const char *const marks[] = {
        "/include/sycl/",      "/include/CL/",     "/include/c++/",     "/include/oneapi/",
        "/include/cm/",        "/include/std/",    "/lib/clang/",       "/libdevice/",
        "/opencl-c.h",         "/opencl-c-base.h", "\\include\\sycl\\", "\\include/sycl/",
        "\\VC\\Tools\\MSVC\\",
    };
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(path, marks[i]))
            return true;
    return text_starts_with(path, "/usr/include/");
}

bool scope_is_library(const struct model *model, const struct model_scope *function)
{
    if (function == model->functions[0])
        return false;
    /* IGC's built-in functions have no debug information, and reserved names. */
    if (!function->file)
        return text_starts_with(function->name, "__");
    return is_library_file(function->file->path) || is_system_header(function->file->path);
}

bool variable_is_internal(const struct model_variable *variable)
{
    return text_starts_with(variable->name, "__") && !variable->is_parameter;
}

const struct model_scope *scope_user_call(const struct model *model,
                                          const struct model_scope *function)
{
    for (const struct model_scope *outer = scope_function(function->parent);
         outer && outer->parent && scope_is_library(model, outer);
         outer = scope_function(outer->parent))
        function = outer;
    return function;
}

/* Moves what is below a library's function up by one level. */
static void lift_children(struct scope_node *hidden, const struct scope_node *end)
{
    for (struct scope_node *node = hidden + 1; node < end && node->depth > hidden->depth; node++) {
        if (--node->depth > hidden->depth)
            continue;
        node->parent = hidden->parent;
        node->call_file = hidden->call_file;
        node->call_line = hidden->call_line;
    }
}

void scope_tree_hide_library(const struct model *model, struct scope_tree *tree)
{
    size_t kept = 0;
    FOR_EACH (node, tree) {
        if (scope_is_library(model, node->scope))
            lift_children(node, tree->items + tree->count);
        else
            tree->items[kept++] = *node;
    }
    tree->count = kept;
}
