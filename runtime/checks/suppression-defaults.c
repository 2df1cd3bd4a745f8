/* The known harmless reports of libraries. A pattern here must still let the user's own mistake
 * through, such as a wrong pointer or size that is handed to the library. So it names the kernel,
 * and one for an access takes only reads, and only as far as the library was seen to go. */
#include "runtime/checks/suppression.h"

static const struct {
    const char *library, *pattern;
} defaults[] = {
    /* Indexing by a mask sizes its local array by the mask, but work items beyond that read it too,
     * and only then see that they are beyond. The user's arrays are never in local memory. */
    {"dpnp", "out-of-bounds kernel=masked_extract_*_impl_krn access=read memory=local"},
    {"dpnp", "out-of-bounds kernel=masked_place_*_impl_krn access=read memory=local"},
    /* Before Xe-HPG, GEMM loads the end of a matrix as a whole block, of up to 64 bytes. */
    {"oneMKL", "out-of-bounds kernel=[sdczh]gemm_nocopy_[ntc][ntc]_* access=read overrun=63"},
    {"oneMKL", "out-of-bounds kernel=[sdczh]gemm_batch_[ntc][ntc]_* access=read overrun=63"},
    /* Threads with a partial tile run another copy of the loop, with barriers of its own. */
    {"oneMKL", "barrier kernel=[sdczh]gemm_nocopy_[ntc][ntc]_*"},
    {"oneMKL", "barrier kernel=[sdczh]gemm_batch_[ntc][ntc]_*"},
};

bool suppressions_add_defaults(struct suppressions *suppressions, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        if (!suppressions_add(suppressions, defaults[i].pattern, defaults[i].library, true, error))
            return false;
    return true;
}
