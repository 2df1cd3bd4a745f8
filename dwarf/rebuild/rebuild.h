/* Rebuilds a model's scopes, variables and line table from the IR, the vISA text, the listing and
 * the source. docs/debug-info.md explains the evidence and the terms; rebuild.c lists the stages.
 *
 * Three questions are answered apart, and locations.h combines them for each machine instruction:
 *   Which IR value or stack slot does a variable have here?   updates.h, bindings.h
 *   Does the source have that value at this point?            flow.h, points.h, currency.h
 *   Which registers hold that value now?                      registers.h */
#ifndef DWARF_REBUILD_REBUILD_H
#define DWARF_REBUILD_REBUILD_H

#include "dwarf/language/language.h"

/* Replaces what IGC's DWARF claims, which the builder has read, in each function that has IR. Does
 * nothing without a listing, but for Triton (chains.h). If memory runs out it leaves something out,
 * and the arenas say so. */
void rebuild_model(struct builder *builder, const struct language *language);

#endif
