#include "inspect/input-variables.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "igc-dump/llvm-text.h"
#include "igc-dump/text-lines.h"

ARRAY_STRUCT(nodes, unsigned long);

static int compare_nodes(const void *left, const void *right)
{
    return COMPARE(*(const unsigned long *)left, *(const unsigned long *)right);
}

/* `call void @llvm.dbg.value(metadata i64 %5, metadata !27, ...`. Numba fills a variable that has
 * no value with zeros, so only a value with a name counts. */
static void note_use(const char *line, struct arena *arena, struct nodes *valued)
{
    static const char mark[] = ", metadata !";
    const char *call = strstr(line, "@llvm.dbg.");
    const char *node = call ? strstr(call, mark) : NULL;
    const char *value = node ? memrchr(call, ' ', node - call) : NULL;
    if (value && value[1] == '%')
        ARRAY_APPEND(arena, valued, strtoul(node + strlen(mark), NULL, 10));
}

/* `!27 = !DILocalVariable(name: "i", ...`, which comes after all the code. */
static void note_definition(const char *line, struct arena *arena, const struct nodes *valued,
                            struct input_variables *variables)
{
    static const char mark[] = " = !DILocalVariable(name: \"";
    char *rest;
    unsigned long node = strtoul(line + 1, &rest, 10);
    if (!text_starts_with(rest, mark) || !valued->count ||
        !bsearch(&node, valued->items, valued->count, sizeof node, compare_nodes))
        return;
    rest += strlen(mark);
    const char *name = arena_strndup(arena, rest, strcspn(rest, "\"$"));
    if (name)
        ARRAY_APPEND(arena, &variables->valued_names, name);
}

bool input_variables_check(const struct dump_variant *variant, struct error *error)
{
    const struct dump_file *file = &variant->files[DUMP_BEFORE_LL];
    SCOPED(buffer) text = {0};
    SCOPED(arena) scratch = {0};
    struct llvm_module module = {0};
    bool ok = dump_read(file, &text, error);
    llvm_parse_module((char *)text.data, &scratch, &module);
    if (ok && file->path && !scratch.failed && !llvm_check_whole(&module, text.size, true, error))
        ok = error_context(error, "%s", file->path);
    return ok;
}

struct input_variables input_variables_read(const struct dump_variant *variant, struct arena *arena)
{
    SCOPED(buffer) text = {0};
    struct error ignored;
    struct input_variables variables = {
        .is_known = dump_read(&variant->files[DUMP_BEFORE_LL], &text, &ignored) && text.size};
    struct nodes valued = {0};
    bool is_past_code = false;
    variables.are_in_memory = strstr(buffer_text(&text), "call void @llvm.dbg.declare(") &&
                              !strstr(buffer_text(&text), "call void @llvm.dbg.value(");
    for (char *rest = (char *)text.data, *line; (line = text_next_line(&rest));) {
        if (*line == '!' && !is_past_code)
            ARRAY_SORT(&valued, compare_nodes);
        is_past_code |= *line == '!';
        if (*line == '!')
            note_definition(line, arena, &valued, &variables);
        else if (!is_past_code)
            note_use(line, arena, &valued);
    }
    return variables;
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
