#include "debugger/core/source-level/hit-rule.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"

static bool is_relation(const char *text, size_t length, const char *relation)
{
    return length == strlen(relation) && memcmp(text, relation, length) == 0;
}

static bool apply(struct hit_rule *rule, const char *relation, size_t length, uint64_t count)
{
    bool is_equal =
        length == 0 || is_relation(relation, length, "=") || is_relation(relation, length, "==");
    if (is_equal)
        rule->first = rule->last = count;
    else if (is_relation(relation, length, ">") || is_relation(relation, length, ">="))
        rule->first = count + (length == 1);
    else if (is_relation(relation, length, "<") || is_relation(relation, length, "<="))
        rule->last = count ? count - (length == 1) : 0;
    else if (is_relation(relation, length, "%"))
        rule->period = count;
    else
        return false;
    return rule->period && rule->last;
}

bool hit_rule_parse(const char *text, struct hit_rule *rule, struct error *error)
{
    const char *relation = text_skip_blanks(text);
    size_t length = strspn(relation, "<=>%");
    const char *digits = text_skip_blanks(relation + length);
    char *end;
    uint64_t count = strtoull(digits, &end, 10);
    *rule = HIT_RULE_ALWAYS;
    return (isdigit((unsigned char)*digits) && !*text_skip_blanks(end) && count < UINT64_MAX &&
            apply(rule, relation, length, count)) ||
           error_set(error, "a hit count is a number from 1 on, alone or after one of "
                            "== >= > <= < %%");
}
