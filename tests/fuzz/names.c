/* Symbols under each mangling, and the names and first bytes of files. */
#include "igc-dump/dump-name.h"
#include "igc-dump/symbol-name.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct dump_name name;
    const char *text = arena_strndup(&arena, (const char *)data, size);
    REQUIRE(symbol_source_name(&arena, text) && symbol_signature(&arena, text));
    symbol_is_named(text, "");
    REQUIRE(dump_name_parse(text, &arena, &name));
    REQUIRE(name.kind > DUMP_VISA_LL || name.label);
    dump_take_heading(&(char *){arena_strdup(&arena, text)});
    if (size)
        dump_kind_of_bytes(data, size);
    arena_deinit(&arena);
    return 0;
}
