/* Hands the results of a launch to the program's Python: output, reports, signals and exceptions.
 *
 * An error code is no way to tell Python: numba-dpex ignores it, and SYCL may abort. Nor may Python
 * code run inside the driver (see interpreter.h). So each thing is left for the interpreter, which
 * takes it up at its next bytecode, as it does Ctrl-C. driver/python/_igcdbg/handover.py is the
 * other side. */
#ifndef DRIVER_HOST_HANDOVER_H
#define DRIVER_HOST_HANDOVER_H

#include <pthread.h>

#include "base/buffer.h"
#include "driver/host/signals.h"

/* These go around any long wait. A signal that comes between them reaches its handler no later than
 * the next bytecode, and until then interrupts each launch. */
struct signal_watch handover_begin_wait(void);
void handover_end_wait(const struct signal_watch *watch);

/* What a kernel printed. False unless a notebook takes it. */
bool handover_output(const struct buffer *output);
/* A mailbox has a report. */
void handover_mail(void);
/* Raises KernelError in the calling thread, or in the main thread if the caller is not Python's;
 * but the exception of a held signal's handler takes its place. If the text `is_unseen`, it is then
 * printed. Returns false if there is no Python to raise it in. */
bool handover_raise(const char *text, bool is_unseen);
bool handover_can_raise(void);

/* Whether the calling thread is one of Python's. */
bool handover_is_in_python(void);
/* Whether that thread is Python's main one, and has asked the question above. */
bool handover_is_main(pthread_t thread);

/* Python is to call `finish` at the end of each test and cell, and before it shuts down. Offer the
 * same function again and again: only one of Python's threads can hand it over. */
void handover_offer_finisher(void (*finish)(void));

#endif
