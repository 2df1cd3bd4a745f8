/* What the source calls a place: `total`, `tile[2][5]`, `a[3, 4]`, `p.x`. Each name is an
 * expression that would read that very place, at that moment and in that frame. */
#ifndef DEBUGGER_CORE_WHY_NAMES_H
#define DEBUGGER_CORE_WHY_NAMES_H

#include "debugger/core/expression/dtype.h"
#include "debugger/core/frame.h"
#include "debugger/core/why/rerun.h"

/* One number. */
struct named {
    const char *name;
    /* DTYPE_NONE for a pointer. */
    enum dtype dtype;
    struct storage storage;
    size_t size;
    bool is_parameter;
};

/* A work item of a rerun, about to run an instruction. */
struct namer {
    const struct rerun *rerun;
    struct lane lane;
    /* The text of its source line, or "". Of several names, one that is there is taken. */
    const char *line;
    struct arena *arena;
};

/* Whether the line has the variable that the name begins with. */
bool name_is_on_line(const char *line, const char *name);

/* Each is false if no variable fits. */

/* The number that holds that byte of memory: a variable, or else what one points to. */
bool name_memory(const struct namer *namer, const struct storage *storage, struct named *named);
/* A variable whose registers hold that value of the trace. */
bool name_value(const struct namer *namer, uint32_t value, struct named *named);
/* The element of Triton's variable whose copy has that byte. */
bool name_home(const struct model *model, uint64_t address, struct arena *arena,
               struct named *named);

#endif
