/* Assembles text with libiga and runs it in the emulator. */
#ifndef TESTS_UNIT_EMULATOR_RIG_H
#define TESTS_UNIT_EMULATOR_RIG_H

#include <string.h>

#include "emulator/emulator.h"
#include "tests/unit/unit.h"

enum {
    RIG_CODE = 0x40000,
    RIG_BUFFER = 0x100000,
    RIG_PRIVATE = 0x200000,
    /* Of the buffer, and of private, local and scratch memory. */
    RIG_SIZE = 256,
};

/* Ends a thread of pvc or dg2. rig_load puts it after the text. */
#define END_THREAD "(W) send.gtwy (8|M0) null r127 null:0 0x0 0x02000010 {EOT}\n"

struct rig {
    const struct gpu *gpu;
    struct emu_program *program;
    struct emu_memory *memory;
    /* The third quarter of the buffer. */
    struct emu_surface surface;
    struct emu_setup setup;
    struct emu_group *group;
    /* The first thread. */
    struct emu_thread *thread;
    struct emu_fault fault;
    uint32_t buffer[RIG_SIZE / 4];
};

/* The one rig. Loading replaces what it held. */
extern struct rig rig;

/* Every thread has these lanes, with their numbers as dwords from r1 and its own index in r0.0. */
void rig_load(const char *text, uint32_t lanes, unsigned thread_count);
/* The same for one thread of another device than pvc. */
void rig_load_for(const char *device, const char *text, uint32_t lanes);
/* The same for one thread, from machine code. */
void rig_load_code(const void *code, size_t size);
/* A cmocka teardown. */
int rig_unload(void **state);

/* Runs the group, which must finish. */
void rig_finish(void);
/* Runs the group, which must fault with a cause that holds this text. */
void rig_expect_fault(enum emu_fault_kind kind, const char *text);

/* A register of the first thread. */
void *rig_register(unsigned number);
uint32_t rig_flag(unsigned number);

#define SET(number, type, ...)                                                                     \
    memcpy(rig_register(number), (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
#define EXPECT_AT(bytes, type, ...)                                                                \
    assert_memory_equal(bytes, ((type[]){__VA_ARGS__}), sizeof((type[]){__VA_ARGS__}))
#define EXPECT(number, type, ...) EXPECT_AT(rig_register(number), type, __VA_ARGS__)

#endif
