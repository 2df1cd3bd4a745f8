/* Which of an instruction's channels are switched on. */
#ifndef EMULATOR_CHANNELS_H
#define EMULATOR_CHANNELS_H

#include "emulator/registers.h"

enum __attribute__((packed)) predicate {
    PREDICATE_NONE,
    PREDICATE_EACH,
    PREDICATE_ANY,
    PREDICATE_ALL,
    /* The channel's bit in either of f0 and f1, or in both. */
    PREDICATE_EITHER,
    PREDICATE_BOTH,
};

struct channels {
    uint8_t count, first;
    /* (W): branches do not mask it. */
    bool unmasked;
    bool inverted;
    enum predicate predicate;
    /* PREDICATE_ANY and PREDICATE_ALL test aligned groups of this many flag bits, or if it is 0
     * those of all the channels. */
    uint8_t group_size;
    /* The flag register, and the bit in it that belongs to the first channel. The predicate and
     * the condition share them. */
    uint8_t flag, flag_bit;
};

/* Each group of a flag register's bits becomes all ones if any of them is set. */
static inline uint32_t any_in_groups(uint32_t flag, unsigned group_size)
{
    uint32_t result = 0;
    for (unsigned first = 0; first < 32; first += group_size)
        if (flag & low_bits(group_size) << first)
            result |= low_bits(group_size) << first;
    return result;
}

/* The channels whose predicate holds; bit 0 is the instruction's first. */
static inline uint32_t predicate_of(const struct registers *registers,
                                    const struct channels *channels)
{
    uint32_t all = low_bits(channels->count);
    if (channels->predicate == PREDICATE_NONE)
        return all;
    uint32_t flag = registers->flags[channels->flag];
    if (channels->predicate == PREDICATE_EITHER)
        flag = registers->flags[0] | registers->flags[1];
    else if (channels->predicate == PREDICATE_BOTH)
        flag = registers->flags[0] & registers->flags[1];
    else if (channels->group_size)
        flag = channels->predicate == PREDICATE_ANY ? any_in_groups(flag, channels->group_size)
                                                    : ~any_in_groups(~flag, channels->group_size);
    uint32_t bits = flag >> channels->flag_bit & all;
    if ((channels->predicate == PREDICATE_ANY || channels->predicate == PREDICATE_ALL) &&
        !channels->group_size)
        bits = (channels->predicate == PREDICATE_ANY ? bits != 0 : bits == all) ? all : 0;
    return channels->inverted ? bits ^ all : bits;
}

/* The channels that no branch has masked off, in the same form. */
static inline uint32_t unmasked_channels(const struct registers *registers,
                                         const struct channels *channels)
{
    uint32_t all = low_bits(channels->count);
    return channels->unmasked ? all : registers->active >> channels->first & all;
}

#endif
