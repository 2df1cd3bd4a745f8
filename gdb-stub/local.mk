noinst_LIBRARIES += libgdbstub.a
libgdbstub_a_CFLAGS = $(AM_CFLAGS) -fopenmp-simd
libgdbstub_a_SOURCES = \
	gdb-stub/addresses.h \
	gdb-stub/answer.c gdb-stub/answer.h \
	gdb-stub/array-command.c gdb-stub/array-command.h \
	gdb-stub/backward.c gdb-stub/backward.h \
	gdb-stub/breakpoints.c gdb-stub/breakpoints.h \
	gdb-stub/bytecode.c gdb-stub/bytecode.h \
	gdb-stub/code-command.c \
	gdb-stub/connection.c gdb-stub/connection.h \
	gdb-stub/execution.c gdb-stub/execution.h \
	gdb-stub/forward.c gdb-stub/forward.h \
	gdb-stub/history.c gdb-stub/history.h \
	gdb-stub/host-program.c gdb-stub/host-program.h \
	gdb-stub/item-commands.c gdb-stub/item-commands.h \
	gdb-stub/launched.c gdb-stub/launched.h \
	gdb-stub/machine-commands.h \
	gdb-stub/monitor.c gdb-stub/monitor.h \
	gdb-stub/oneapi.c gdb-stub/oneapi.h \
	gdb-stub/oneapi-libraries.c \
	gdb-stub/oneapi-memory.c \
	gdb-stub/oneapi-registers.c \
	gdb-stub/oneapi-resume.c \
	gdb-stub/process.c gdb-stub/process.h \
	gdb-stub/registers-command.c \
	gdb-stub/resume.c gdb-stub/resume.h \
	gdb-stub/session.c gdb-stub/session.h \
	gdb-stub/shadows.c gdb-stub/shadows.h \
	gdb-stub/stepping.c gdb-stub/stepping.h \
	gdb-stub/stops.c gdb-stub/stops.h \
	gdb-stub/stub.c gdb-stub/stub.h \
	gdb-stub/symbols.c gdb-stub/symbols.h \
	gdb-stub/thread-packets.c gdb-stub/thread-packets.h \
	gdb-stub/threads.c gdb-stub/threads.h \
	gdb-stub/unresolved.c gdb-stub/unresolved.h \
	gdb-stub/variables.c gdb-stub/variables.h \
	gdb-stub/view.c gdb-stub/view.h \
	gdb-stub/watch-command.c gdb-stub/watch-command.h \
	gdb-stub/watchpoints.c gdb-stub/watchpoints.h

dist_plugin_DATA += jit-reader/igcdbg.gdb

# So that igcdbg finds it when it is run from the build folder.
noinst_DATA = igcdbg.gdb
CLEANFILES += igcdbg.gdb
igcdbg.gdb: jit-reader/igcdbg.gdb
	$(AM_V_GEN)cp -f $< $@

check_PROGRAMS += tests/unit/bytecode
tests_unit_bytecode_SOURCES = tests/unit/bytecode.c
tests_unit_bytecode_LDADD = libgdbstub.a libbase.a $(CMOCKA_LIBS)
