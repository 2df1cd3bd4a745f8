#include "dwarf/language/language.h"

const struct language *language_of(uint64_t dwarf_language, const char *producer)
{
    static const struct language *const others[] = {&numba_language, &triton_language};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i]->recognises(dwarf_language, producer))
            return others[i];
    return &opencl_c_language;
}
