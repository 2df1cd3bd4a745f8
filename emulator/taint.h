/* Follows undefined bits through a work-group's registers and its private, scratch and local
 * memory, as Valgrind's Memcheck does. The caller says which bytes of a load are undefined, and is
 * told when such a value decides a branch, a predicate of a message or an address.
 *
 * Where an instruction's effect is not modelled, its result counts as defined. */
#ifndef EMULATOR_TAINT_H
#define EMULATOR_TAINT_H

#include "emulator/guard.h"

#define EMU_TAINT_ORIGIN_LIMIT (1U << 23)

/* What is known of one byte. All zeros if it is defined. */
struct emu_taint_mark {
    uint32_t undefined_bits : 8;
    /* It has been through more than copies. */
    uint32_t is_computed : 1;
    /* The caller's number for the load that it comes from. */
    uint32_t origin : 23;
};

typedef void emu_taint_use(void *context, struct emu_thread *thread, uint32_t offset,
                           uint32_t origin);

struct emu_taint;

/* The setup is borrowed. NULL if memory ran out. */
struct emu_taint *emu_taint_create(const struct emu_setup *setup, emu_taint_use *use,
                                   void *context);
/* Returns false if memory ran out on the way. It takes NULL. */
bool emu_taint_destroy(struct emu_taint *taint);

/* Once anything is undefined, these must be called before each instruction of the group, and then
 * for each batch of a message. */
void emu_taint_step(struct emu_taint *taint, struct emu_thread *thread);
void emu_taint_transfer(struct emu_taint *taint, const struct emu_batch *batch);

/* After emu_taint_transfer: that byte of what a channel loads is undefined. */
void emu_taint_load(struct emu_taint *taint, const struct emu_batch *batch, unsigned channel,
                    uint32_t byte, uint32_t origin);
/* For that byte of what a channel stores. */
struct emu_taint_mark emu_taint_stored(const struct emu_taint *taint, const struct emu_batch *batch,
                                       unsigned channel, uint32_t byte);

#endif
