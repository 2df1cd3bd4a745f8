/* A whole dump, from the scan to the texts, and so the parsers of vISA, LLVM IR, SPIR-V and Python
 * too. The input is the files one after another, each after a line of "\f\fFILE " and its name. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "dwarf/model-build.h"
#include "dwarf/read/kernel-unit.h"
#include "igc-dump/dump-tree.h"
#include "inspect/summary.h"
#include "tests/fuzz/fuzz.h"

#define MARK "\f\fFILE "
enum {
    FILE_LIMIT = 32
};

static const char *next_file(const char *at, const char *end)
{
    const char *mark = memmem(at, end - at, MARK, strlen(MARK));
    return mark ? mark : end;
}

static void unpack(const char *folder, const char *at, const char *end)
{
    at = next_file(at, end);
    for (int count = 0; at < end && count < FILE_LIMIT; count++) {
        const char *name = at + strlen(MARK), *contents = name;
        at = next_file(name, end);
        while (contents < at &&
               (isalnum((unsigned char)*contents) || *contents == '.' || *contents == '_'))
            contents++;
        char path[512];
        struct error ignored;
        snprintf(path, sizeof path, "%s/%.*s", folder, (int)(contents - name), name);
        if (contents < at && isalnum((unsigned char)*name))
            file_write(path, contents + 1, at - contents - 1, &ignored);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    char *folder = file_make_private_folder(&error);
    REQUIRE(folder);
    unpack(folder, (const char *)data, (const char *)data + size);
    struct dump_search search = {
        .path = folder, .source_folder = folder, .wants_all = true, .name_elf = kernel_unit_name};
    struct dump_tree *tree = dump_tree_scan(&search, &error);
    for (size_t i = 0; tree && i < tree->kernels.count; i++) {
        const struct dump_variant *variant = tree->kernels.items[i];
        summary_read(variant, true, &tree->arena, &(struct summary){0}, &error);
        summary_read(variant, false, &tree->arena, &(struct summary){0}, &error);
        struct model *model = model_load_variant(variant, &error);
        if (model)
            fuzz_model(model, variant);
        model_destroy(model);
    }
    dump_tree_destroy(tree);
    file_remove_tree(folder);
    free(folder);
    return 0;
}
