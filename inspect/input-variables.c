#include "inspect/input-variables.h"

#include "base/text.h"
#include "igc-dump/llvm-metadata.h"

/* `call void @llvm.dbg.value(metadata i64 %5, metadata !27, ...` gives 27, the variable's node.
 * Numba fills a variable that has no value with zeros, so only a value with a name counts. */
static uint32_t valued_node(const char *line)
{
    static const char mark[] = ", metadata !";
    const char *call = strstr(line, "@llvm.dbg.");
    const char *node = call ? strstr(call, mark) : NULL;
    const char *value = node ? memrchr(call, ' ', node - call) : NULL;
    return value && value[1] == '%' ? text_number(node + strlen(mark), NULL) : LLVM_NONE;
}

static void take_variable(struct llvm_module *module, uint32_t node, struct arena *arena,
                          struct input_variables *variables)
{
    const char *name =
        metadata_is(module, node, "DILocalVariable") ? metadata_field(module, node, "name") : "";
    if (*name++ != '"')
        return;
    if ((name = arena_strndup(arena, name, strcspn(name, "\"$"))))
        ARRAY_APPEND(arena, &variables->valued_names, name);
    module->metadata.items[node] = NULL; /* so that it is taken once */
}

bool input_variables_read(const struct dump_variant *variant, struct arena *arena,
                          struct input_variables *variables, struct error *error)
{
    const struct dump_file *file = &variant->files[DUMP_BEFORE_LL];
    SCOPED(buffer) text = {0};
    SCOPED(arena) scratch = {0};
    struct llvm_module module = {0};
    if (!file->path || !dump_read(file, &text, error))
        return !file->path;
    bool are_in_memory = strstr(buffer_text(&text), "call void @llvm.dbg.declare(") &&
                         !strstr(buffer_text(&text), "call void @llvm.dbg.value(");
    llvm_parse_module((char *)text.data, &scratch, &module);
    arena->failed |= scratch.failed;
    if (!scratch.failed && !llvm_check_whole(&module, text.size, true, error))
        return error_context(error, "%s", file->path);
    *variables = (struct input_variables){.is_known = true, .are_in_memory = are_in_memory};
    FOR_EACH (function, &module.functions)
        FOR_EACH (line, &function->lines)
            take_variable(&module, valued_node(*line), arena, variables);
    return true;
}

bool input_variables_had_value(const struct input_variables *variables, const char *name)
{
    for (size_t i = 0; i < variables->valued_names.count; i++) {
        const char *known = variables->valued_names.items[i];
        size_t prefix = text_ends_with(known, name) ? strlen(known) - strlen(name) : 1;
        if (prefix == 0 || (prefix > 1 && known[prefix - 1] == '_' && strstr(known, "_v")))
            return true;
    }
    return false;
}
