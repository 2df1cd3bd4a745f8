/* At which of its hits a breakpoint acts. */
#ifndef DEBUGGER_CORE_SOURCE_LEVEL_HIT_RULE_H
#define DEBUGGER_CORE_SOURCE_LEVEL_HIT_RULE_H

#include <stdint.h>

#include "base/error.h"

/* Hits are counted from 1. */
struct hit_rule {
    uint64_t first, last, period;
};

#define HIT_RULE_ALWAYS ((struct hit_rule){1, UINT64_MAX, 1})

/* "3" or "== 3" is the third hit alone, and "% 3" every third. <, <=, > and >= compare. */
bool hit_rule_parse(const char *text, struct hit_rule *rule, struct error *error);

static inline bool hit_rule_holds(const struct hit_rule *rule, uint64_t hit)
{
    return hit >= rule->first && hit <= rule->last && hit % rule->period == 0;
}

#endif
