/* What an entry copy (PLACE_ENTRY) holds besides the registers that a thread was launched with. */
#ifndef DWARF_MODEL_ENTRY_COPY_H
#define DWARF_MODEL_ENTRY_COPY_H

/* In bytes, a dword of r0 that no variable comes from. It has how far into the private buffer the
 * thread's own part is, which the code computes once and need not keep. */
#define ENTRY_COPY_PRIVATE_OFFSET 16

#endif
