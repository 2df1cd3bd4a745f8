/* Where GDB sees things that have no address on the GPU. They lie in the range that the runtime
 * leaves free, from 4 GiB to RUNTIME_DATA_BASE. */
#ifndef DEBUGGER_REMOTE_ADDRESSES_H
#define DEBUGGER_REMOTE_ADDRESSES_H

#include "debugger/core/storage.h"

/* The code of the ELF that stands for the program: two functions. */
#define ADDRESS_HOST_PROGRAM UINT64_C(0x100000000)
#define HOST_FUNCTION_SIZE UINT64_C(16)
#define ADDRESS_JIT_HOOK (ADDRESS_HOST_PROGRAM + HOST_FUNCTION_SIZE)
/* Its data: a struct host_data. */
#define ADDRESS_HOST_DATA UINT64_C(0x100001000)
/* A string: what the user is to be told about this stop. igcdbg.gdb has these numbers too. */
#define ADDRESS_NOTE UINT64_C(0x180000000)
/* Another: a command that is to follow that note. */
#define ADDRESS_NOTE_COMMAND UINT64_C(0x188000000)
/* What Python expressions come to (debugger/gdb/bindings.h). */
#define ADDRESS_RESULT UINT64_C(0x1a0000000)
#define ADDRESS_BINDINGS UINT64_C(0x1e0000000)
/* The code of a stand-in for a kernel (debugger/gdb/anchor.c). */
#define ADDRESS_ANCHOR UINT64_C(0x100002000)

/* JIT entries, each followed by its symbol file. */
#define ADDRESS_SYMBOL_FILES UINT64_C(0x200000000)

/* The last known value of each tracked variable, TRACKED_SIZE_LIMIT bytes apart. */
#define ADDRESS_TRACKED UINT64_C(0x4000000000)

#define ADDRESS_LOCAL_MEMORY UINT64_C(0x7f00000000)

/* Each hardware thread has an area of its own, with these parts. */
#define ADDRESS_THREADS UINT64_C(0x8000000000)
#define THREAD_AREA_SIZE UINT64_C(0x80000000)
#define THREAD_SCRATCH UINT64_C(0)
/* A register file for each call depth. */
#define THREAD_REGISTER_FILES UINT64_C(0x40000000)
#define REGISTER_FILE_STRIDE UINT64_C(0x8000)
/* A struct host_frame_record for each call depth. */
#define THREAD_RECORDS UINT64_C(0x50000000)
/* The general registers as the launch set them. */
#define THREAD_ENTRY_REGISTERS UINT64_C(0x58000000)
/* A stack that reads as zeros. GDB orders frames by their place in it. */
#define THREAD_STACK UINT64_C(0x60000000)
#define THREAD_STACK_TOP UINT64_C(0x70000000)
#define STACK_FRAME_SIZE UINT64_C(0x100)

static inline uint64_t address_of_thread(unsigned thread)
{
    return ADDRESS_THREADS + thread * THREAD_AREA_SIZE;
}

/* Where GDB sees a STORAGE_MEMORY. */
uint64_t address_of_memory(const struct storage *storage);

/* What an address means to a work item, or with a NULL `lane` to the host. False unless it is in a
 * memory or a register file of the launch. `execution` may be NULL. */
bool address_to_storage(const struct execution *execution, const struct lane *lane,
                        uint64_t address, struct storage *storage);

#endif
