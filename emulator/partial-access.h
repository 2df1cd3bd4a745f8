/* Accesses that begin inside their memory and end outside it. IGC merges neighbouring accesses into
 * one, so the part that is inside may be what a correct line asked for. */
#ifndef EMULATOR_PARTIAL_ACCESS_H
#define EMULATOR_PARTIAL_ACCESS_H

#include "emulator/thread.h"

/* Eight components of 8 bytes for each lane. No block is larger. */
#define MAX_RESULT_SIZE (8 * 8 * EMU_MAX_LANES)

/* A message that has faulted. */
struct partial_access {
    struct emu_thread *thread;
    const struct message *message;
    const struct isa_channels *channels;
    bool *observed;
    /* What was loaded, laid out as the result is. It begins as zeros. */
    uint8_t loaded[MAX_RESULT_SIZE];
};

/* IGC rounds a load that all lanes share up to a power of two, whatever lies behind the data. If
 * the message may be such a load, this completes it with zeros and returns true. */
bool emu_partial_widened_load(struct partial_access *partial, uint32_t enabled);

/* For a load that all lanes share: whether the code straight after it is sure to compute with its
 * result at or after that byte. */
bool emu_load_is_used_from(const struct emu_program *program, const struct instruction *load,
                           size_t byte);

/* Stores, or loads and keeps, those of the channels' bytes that are inside. */
void emu_partial_move_channels(struct partial_access *partial, uint32_t channels);
/* Writes these channels' results. */
void emu_partial_deliver(const struct partial_access *partial, uint32_t channels);

#endif
