noinst_LIBRARIES += libgdbstub.a
libgdbstub_a_SOURCES = \
	gdb-stub/addresses.h \
	gdb-stub/breakpoints.c gdb-stub/breakpoints.h \
	gdb-stub/bytecode.c gdb-stub/bytecode.h \
	gdb-stub/connection.c gdb-stub/connection.h \
	gdb-stub/execution.c gdb-stub/execution.h \
	gdb-stub/host-program.c gdb-stub/host-program.h \
	gdb-stub/monitor.c gdb-stub/monitor.h \
	gdb-stub/process.c gdb-stub/process.h \
	gdb-stub/resume.c gdb-stub/resume.h \
	gdb-stub/session.c gdb-stub/session.h \
	gdb-stub/stepping.c gdb-stub/stepping.h \
	gdb-stub/stub.c gdb-stub/stub.h \
	gdb-stub/symbols.c gdb-stub/symbols.h \
	gdb-stub/thread-packets.c gdb-stub/thread-packets.h \
	gdb-stub/threads.c gdb-stub/threads.h \
	gdb-stub/view.c gdb-stub/view.h

dist_plugin_DATA += jit-reader/igcdbg.gdb

# So that igcdbg finds it when it is run from the build folder.
noinst_DATA = igcdbg.gdb
CLEANFILES += igcdbg.gdb
igcdbg.gdb: jit-reader/igcdbg.gdb
	$(AM_V_GEN)cp -f $< $@

check_PROGRAMS += tests/unit/bytecode
tests_unit_bytecode_SOURCES = tests/unit/bytecode.c
tests_unit_bytecode_LDADD = libgdbstub.a libbase.a $(CMOCKA_LIBS)
