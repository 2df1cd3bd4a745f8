/* The stub for a stock GDB, to which each work item is a thread of an x86-64 process. */
#ifndef DEBUGGER_GDB_STUB_H
#define DEBUGGER_GDB_STUB_H

#include "debugger/remote/options.h"

/* Serves a connected socket until GDB goes away, then ends the program and closes the socket. */
void stub_serve(int descriptor, const struct stub_options *options);

#endif
