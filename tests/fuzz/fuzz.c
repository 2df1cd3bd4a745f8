#include "tests/fuzz/fuzz.h"

#include "inspect/place-text.h"
#include "inspect/register-names.h"
#include "inspect/scope-tree.h"
#include "inspect/type-text.h"

static void use_variable(const struct model *model, const struct model_scope *scope,
                         const struct model_variable *variable)
{
    REQUIRE(variable->name && (variable->location_count || variable->reason));
    struct buffer text = {0};
    type_put_name(&text, variable->type);
    for (size_t i = 0; i < variable->location_count; i++) {
        const struct model_location *location = &variable->locations[i];
        REQUIRE(location->range.begin < location->range.end && location->piece_count);
        scope_lines_in(model, scope_function(scope), location->range, NULL);
        uint64_t offset = 0, whole = variable->type ? variable->type->size : 0;
        for (size_t j = 0; j < location->piece_count; j++) {
            const struct piece *piece = &location->pieces[j];
            struct place_reader reader = {model, piece, NULL, piece->size ? piece->size : whole};
            reader.type = type_put_part(&text, variable->type, offset, reader.size);
            place_put(&text, &reader);
            place_put_layout(&text, &reader);
            offset += reader.size;
        }
    }
    buffer_deinit(&text);
}

static void use_scope(const struct model *model, const struct model_scope *scope)
{
    REQUIRE(scope->name || scope->kind == MODEL_SCOPE_BLOCK);
    for (const struct model_variable *next = scope->variables; next; next = next->next)
        use_variable(model, scope, next);
    for (const struct model_scope *child = scope->children; child; child = child->next)
        use_scope(model, child);
}

void fuzz_model(const struct model *model, const struct dump_variant *variant)
{
    REQUIRE(model->function_count);
    for (size_t i = 0; i < model->function_count; i++)
        use_scope(model, model->functions[i]);
    struct error error;
    SCOPED(arena) arena = {0};
    struct kernel_listing listing;
    if (!kernel_listing_read(variant, model, &arena, &listing, &error))
        return;
    struct scope_tree tree = {0};
    scope_tree_build(model, &listing, &arena, &tree);
    const struct register_names *names = register_names_create(model, &arena);
    struct named_operand named[8];
    for (size_t i = 0; names && i < listing.instructions.count; i++)
        register_names_find(names, &listing.instructions.items[i], named, COUNT_OF(named));
}
