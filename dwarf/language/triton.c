/* Python, as Triton compiles it.
 *
 * Triton inlines each @triton.jit function in MLIR, and its LLVMDIScope pass then describes the
 * callee as a DILexicalBlockFile of the kernel, which has no name. Up to 3.5 the blocks nest, one
 * for each call, and `inlinedAt` has only the outermost call. Later, each call has an `inlinedAt`.
 *
 * From 3.6 on, LLVM_EXTRACT_DI_LOCAL_VARIABLES=1 adds records of variables. Every intermediate
 * value of a statement gets the name of its target, and none says which element of the block it
 * is. They are never used. */
#include "base/text.h"
#include "dwarf/language/language.h"
#include "dwarf/language/library.h"

static bool recognises(uint64_t dwarf_language, const char *producer)
{
    (void)dwarf_language;
    return producer && text_is(producer, "triton");
}

/* The symbol of a `noinline` function also has its module and the types of its arguments. A
 * kernel's is whatever the `repr` in its decorator returns. */
static bool may_have_symbol(const struct source *source, const struct source_function *function,
                            const char *symbol)
{
    for (uint32_t line = function->first_line; line < function->line; line++) {
        const char *text = source->lines.items[line - 1].text;
        if (memmem(text, strcspn(text, "\r\n"), "repr", strlen("repr")))
            return true;
    }
    return strstr(symbol, function->name);
}

static bool calls_its_argument(const char *name)
{
    return text_is(name, "reduce") || text_is(name, "_reduce_with_indices") ||
           text_is(name, "associative_scan") || text_is(name, "map_elementwise");
}

/* Those of Python's that a kernel may use. */
static bool is_builtin(const char *name)
{
    static const char *const names[] = {"float", "getattr", "hasattr", "int",   "isinstance", "len",
                                        "list",  "max",     "min",     "print", "range"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_is(name, names[i]))
            return true;
    return false;
}

static const struct nameless_calls calls = {
    .may_have_symbol = may_have_symbol,
    .calls_its_argument = calls_its_argument,
    .is_builtin = is_builtin,
    .mlir_suffixes = (const char *const[]){".ttgir", ".ttir", NULL},
};

const struct language triton_language = {
    .recognises = recognises,
    .read_source = python_read,
    .is_library_file = is_library_file,
    .nameless_calls = &calls,
    .has_columns = true,
    .removed_reason = "Triton does not say where a variable is",
};
