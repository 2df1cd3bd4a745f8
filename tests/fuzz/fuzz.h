/* What the fuzz targets share. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stdlib.h>

#include "dwarf/model/model.h"
#include "igc-dump/dump-variant.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

/* Checks what model.h promises, and makes all the texts that the commands would print. */
void fuzz_model(const struct model *model, const struct dump_variant *variant);

#endif
