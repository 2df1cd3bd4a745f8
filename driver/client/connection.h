/* This process's connection to igcdbg, which is opened by the first request. Any thread may use
 * it. A process that was forked after that cannot, as with a real driver. */
#ifndef DRIVER_CLIENT_CONNECTION_H
#define DRIVER_CLIENT_CONNECTION_H

#include "isa/gpu.h"
#include "runtime/protocol/backlog.h"
#include "runtime/protocol/protocol.h"

/* The GPU that igcdbg emulates for this process; NULL outside igcdbg. */
const struct gpu *connection_gpu(void);

/* The GPU has no `double`, and the user has asked for it as of Intel's driver. */
bool connection_emulates_double(void);
/* Whether this process is a fork of the one that opened the device. */
bool connection_is_inherited(void);
bool connection_offers_double(void);
/* The GPU is a card with memory of its own. */
bool connection_is_discrete(void);
/* The name by which programs see it. */
void connection_name_gpu(char *name, size_t room);

/* Zeroed device memory, which has the same address for the host and for kernels. */
void *connection_allocate(size_t size, struct error *error);
/* Returns the module's id, or 0. `dump_folder` may be NULL. */
uint64_t connection_load(const struct buffer *zebin, const char *dump_folder, struct error *error);
/* Where a section of the module's variables is, or NULL. */
uint8_t *connection_locate(uint64_t module, uint32_t section, uint64_t size, struct error *error);
/* The size and the start of such a section that holds the address; 0 if there is none. */
size_t connection_find_variables(uintptr_t address, uintptr_t *begin);
/* These fail only if the connection is lost, and then igcdbg has let go already. */
void connection_free(void *bytes, size_t size);
/* Hands over the file of runtime/protocol/written.h for that allocation. */
void connection_track(uint64_t address, int file);
void connection_unload(uint64_t module);
/* Whether it lies where device memory may. */
bool connection_has_address(uintptr_t address);

/* A process has one launch at a time, and other requests do not wait for it. The first takes what
 * kernel_encode_launch made; if it fails, the reply says why. The second returns whether the server
 * has added to the reply within that time. */
bool connection_send_launch(const struct buffer *launch, struct launch_reply *reply);
bool connection_hear_of_launch(int milliseconds, struct launch_reply *reply);
void connection_interrupt_launch(void);
/* NULL unless this process has opened the connection. */
struct backlog *connection_backlog(void);
/* The processor time that the server has used, in milliseconds. */
int64_t connection_server_time(void);

#endif
