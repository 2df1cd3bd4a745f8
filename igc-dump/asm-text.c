#include "igc-dump/asm-text.h"

#include "base/array.h"
#include "base/text.h"
#include "igc-dump/text-lines.h"

static uint32_t grf_size_of(const char *platform)
{
    static const struct {
        const char *prefix;
        uint32_t size;
    } platforms[] = {
        {"BDW", 32}, {"CHV", 32}, {"SKL", 32}, {"BXT", 32}, {"ICL", 32}, {"TGL", 32}, {"DG1", 32},
        {"DG2", 32}, {"MTL", 32}, {"ARL", 32}, {"PVC", 64}, {"XE2", 64}, {"XE3", 64},
    };
    for (size_t i = 0; i < COUNT_OF(platforms); i++)
        if (text_starts_with(platform, platforms[i].prefix))
            return platforms[i].size;
    return 0;
}

struct asm_header asm_parse_header(char *text)
{
    struct asm_header header = {0};
    for (char *line; !(header.kernel && header.platform) && (line = text_next_line(&text));) {
        if (!header.kernel)
            header.kernel = text_after_keyword(line, "//.kernel");
        if (!header.platform)
            header.platform = text_after_keyword(line, "//.platform");
    }
    if (header.platform)
        header.grf_size = grf_size_of(header.platform);
    return header;
}
