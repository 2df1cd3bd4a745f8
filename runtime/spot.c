#include "runtime/spot.h"

#include "base/array.h"
#include "emulator/trace.h"

struct site site_of_step(const struct emu_trace *trace, uint32_t step)
{
    struct site site = {0};
    for (; step && site.count < SITE_MAX_DEPTH; step = emu_trace_step_at(trace, step)->call)
        site.offsets[site.count++] = emu_trace_step_at(trace, step)->offset;
    return site;
}

int spot_compare(const struct spot *a, const struct spot *b)
{
    return a->group != b->group
               ? COMPARE(a->group, b->group)
               : COMPARE(a->thread * EMU_MAX_LANES + a->lane, b->thread * EMU_MAX_LANES + b->lane);
}
