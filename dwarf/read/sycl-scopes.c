#include "dwarf/read/sycl-scopes.h"

#include "base/text.h"
#include "igc-dump/symbol-name.h"

static void name_lambdas(struct builder *builder, struct model_scope *scope)
{
    if (scope->name && scope->linkage_name && text_starts_with(scope->name, "operator()")) {
        const char *name = symbol_source_name(builder->arena, scope->linkage_name);
        if (name && text_ends_with(name, "}") &&
            (name = arena_printf(builder->arena, "%s::%s", name, scope->name)))
            scope->name = name;
    }
    for (struct model_scope *child = scope->children; child; child = child->next)
        name_lambdas(builder, child);
}

void name_sycl_scopes(struct builder *builder)
{
    const struct dump_variant *variant = builder->sources->variant;
    if (!variant || !symbol_is_sycl_kernel(variant->name) || builder->functions.count == 0)
        return;
    FOR_EACH (function, &builder->functions)
        name_lambdas(builder, function->scope);
    struct model_scope *kernel = builder->functions.items[0].scope;
    const char *name = builder_text(builder, dump_source_name(variant, &builder->scratch));
    if (name)
        kernel->name = name;
    if (!kernel->linkage_name)
        kernel->linkage_name = builder->model->name;
}
