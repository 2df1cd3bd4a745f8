/* Python, as numba-dpex and numba-dppy compile it. */
#include <dwarf.h>

#include "base/text.h"
#include "dwarf/language/language.h"
#include "dwarf/language/library.h"
#include "dwarf/language/numba-types.h"

static bool recognises(uint64_t dwarf_language, const char *producer)
{
    return dwarf_language == DW_LANG_Python || (producer && strstr(producer, "Numba"));
}

/* For each branch, Numba keeps the function `bool` in a variable that is named after the branch's
 * offset, such as `bool12`. The user's own variable of that name holds a number. */
static bool is_temporary(const char *name, const struct model_type *type)
{
    if (*name == '$' || *name == '.' || text_starts_with(name, "__ocl_dbg_"))
        return true;
    return text_starts_with(name, "bool") && strspn(name + strlen("bool"), "0123456789") &&
           (!type || type->kind == MODEL_TYPE_POINTER);
}

const struct language numba_language = {
    .recognises = recognises,
    .read_source = python_read,
    .is_library_file = is_library_file,
    .is_temporary = is_temporary,
    .version_mark = '$',
    .has_fillers = true,
    .widens_integers = true,
    .correct_number = correct_numba_number,
    .correct_types = correct_numba_types,
    .is_vague_type = is_vague_numba_type,
    .inlines_closures = true,
    .has_signatures = true,
    .removed_reason = "Numba's optimiser removed it",
};
