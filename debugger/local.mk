noinst_LIBRARIES += libgdbstub.a
libgdbstub_a_CFLAGS = $(AM_CFLAGS) -fopenmp-simd
libgdbstub_a_SOURCES = \
	debugger/gdb/addresses.h \
	debugger/gdb/answer.c debugger/gdb/answer.h \
	debugger/gdb/array-command.c debugger/gdb/array-command.h \
	debugger/gdb/backward.c debugger/gdb/backward.h \
	debugger/gdb/breakpoints.c debugger/gdb/breakpoints.h \
	debugger/gdb/bytecode.c debugger/gdb/bytecode.h \
	debugger/gdb/code-command.c \
	debugger/gdb/connection.c debugger/gdb/connection.h \
	debugger/gdb/execution.c debugger/gdb/execution.h \
	debugger/gdb/forward.c debugger/gdb/forward.h \
	debugger/gdb/history.c debugger/gdb/history.h \
	debugger/gdb/host-program.c debugger/gdb/host-program.h \
	debugger/gdb/item-commands.c debugger/gdb/item-commands.h \
	debugger/gdb/launched.c debugger/gdb/launched.h \
	debugger/gdb/machine-commands.h \
	debugger/gdb/monitor.c debugger/gdb/monitor.h \
	debugger/gdb/process.c debugger/gdb/process.h \
	debugger/gdb/registers-command.c \
	debugger/gdb/resume.c debugger/gdb/resume.h \
	debugger/gdb/session.c debugger/gdb/session.h \
	debugger/gdb/shadows.c debugger/gdb/shadows.h \
	debugger/gdb/stepping.c debugger/gdb/stepping.h \
	debugger/gdb/stops.c debugger/gdb/stops.h \
	debugger/gdb/stub.c debugger/gdb/stub.h \
	debugger/gdb/symbols.c debugger/gdb/symbols.h \
	debugger/gdb/thread-packets.c debugger/gdb/thread-packets.h \
	debugger/gdb/threads.c debugger/gdb/threads.h \
	debugger/gdb/unresolved.c debugger/gdb/unresolved.h \
	debugger/gdb/variables.c debugger/gdb/variables.h \
	debugger/gdb/view.c debugger/gdb/view.h \
	debugger/gdb/watch-command.c debugger/gdb/watch-command.h \
	debugger/gdb/watchpoints.c debugger/gdb/watchpoints.h \
	debugger/oneapi/libraries.c \
	debugger/oneapi/memory.c \
	debugger/oneapi/oneapi.c debugger/oneapi/oneapi.h \
	debugger/oneapi/registers.c \
	debugger/oneapi/resume.c

dist_plugin_DATA += debugger/gdb/igcdbg.gdb

# So that igcdbg finds it when it is run from the build folder.
noinst_DATA = igcdbg.gdb
CLEANFILES += igcdbg.gdb
igcdbg.gdb: debugger/gdb/igcdbg.gdb
	$(AM_V_GEN)cp -f $< $@

check_PROGRAMS += tests/unit/bytecode
tests_unit_bytecode_SOURCES = tests/unit/bytecode.c
tests_unit_bytecode_LDADD = libgdbstub.a libbase.a $(CMOCKA_LIBS)
