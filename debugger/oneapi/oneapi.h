/* The stub as Intel's server, for gdb-oneapi: a GDB thread is a hardware thread, and GDB deals with
 * the lanes. The program on the host is run as for stock GDB, but has no thread. */
#ifndef DEBUGGER_ONEAPI_ONEAPI_H
#define DEBUGGER_ONEAPI_ONEAPI_H

#include "debugger/remote/remote.h"

/* The base of the code and of the general state, where Intel's driver has them. GDB sees the
 * emulator's lowest 4 GiB there. */
#define ONEAPI_HEAP_BASE UINT64_C(0xffff800000000000)

/* A kernel in the library list. */
struct oneapi_library {
    uint64_t kernel_id;
    /* The emulator's. */
    uint64_t code_address;
    /* With the breakpoint bits that GDB has set. */
    struct buffer code;
    struct buffer image;
    uint64_t image_address;
    bool is_acknowledged;
};

/* What is kept for one run of the program. */
struct oneapi {
    struct remote *remote;
    /* That of its inferior. */
    struct debugger *debugger;
    ARRAY(struct oneapi_library) libraries;
    uint64_t bytes_placed;
    /* As on a GPU, a thread outlives its work, and is unavailable until it has more. Thread N runs
     * hardware thread N - 1 of each work-group. */
    unsigned thread_count;
    /* Of the last launch. Threads get descriptions of their own once it has been another number
     * than the usual one. */
    unsigned grf_count;
    bool has_own_descriptions;
    /* The thread whose step another thread's stop has cut short, or 0. */
    uint32_t stepping_thread;
    /* The highest thread that GDB resumed last, or 0 before "run" has resumed any. Events that are
     * no thread's are reported as its. */
    uint32_t resumed_thread;
    /* GDB is being told of a library, so the launch's threads have not started. */
    bool is_loading;
    /* The reply that tells of the program's end, while GDB hears of the unloads before it. */
    struct buffer end;
    /* The expression of the next "pp". */
    struct buffer words;
};

/* Whether gdb-oneapi can debug that GPU. */
bool oneapi_knows(const struct gpu *gpu);

/* Serves a connected socket until GDB goes away, then ends the program and closes the socket. */
void oneapi_serve(int descriptor, const struct stub_options *options);
/* Forgets the run. */
void oneapi_reset(struct oneapi *oneapi);

/* The hardware thread that a GDB thread stands for; null while it is unavailable. */
struct emu_thread *oneapi_thread(const struct oneapi *oneapi, uint32_t id);

/* registers.c */

enum {
    ONEAPI_USUAL_GRF_COUNT = 128
};

void oneapi_describe_target(const struct oneapi *oneapi, unsigned grf_count, struct buffer *xml);
void oneapi_read_registers(struct oneapi *oneapi, const char *text);
void oneapi_write_register(struct oneapi *oneapi, const char *text);

/* libraries.c */

/* Makes one change that the running launch calls for. False if the list is up to date. */
bool oneapi_update_libraries(struct oneapi *oneapi);
void oneapi_drop_library(struct oneapi *oneapi, size_t index);
void oneapi_describe_libraries(const struct oneapi *oneapi, struct buffer *xml);
void oneapi_acknowledge_library(struct oneapi *oneapi, const char *text);

/* memory.c */

void oneapi_read_memory(struct oneapi *oneapi, const char *text);
void oneapi_write_memory(struct oneapi *oneapi, const char *text);

/* monitor.c */

void oneapi_monitor(struct oneapi *oneapi, const char *text);

/* resume.c */

void oneapi_resume(struct oneapi *oneapi, const char *text);
/* Replaces the reply with a stop of that thread. `reason` is "" or fields such as "swbreak:;". */
void oneapi_report_stop(struct oneapi *oneapi, uint32_t id, enum gdb_signal signal,
                        const char *reason);

#endif
