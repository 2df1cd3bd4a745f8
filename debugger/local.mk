noinst_LIBRARIES += libdebugger.a libgdbstub.a
libdebugger_a_SOURCES = $(EXPRESSION_SOURCES) \
	debugger/core/backward.c \
	debugger/core/breakpoints.c debugger/core/breakpoints.h \
	debugger/core/debugger.c debugger/core/debugger.h \
	debugger/core/epoch.h \
	debugger/core/execution.c debugger/core/execution.h \
	debugger/core/expression/outline.c debugger/core/expression/outline.h \
	debugger/core/expression/track.c \
	debugger/core/forward.c \
	debugger/core/frame.c debugger/core/frame.h \
	debugger/core/history.c debugger/core/history.h \
	debugger/core/image-variables.c debugger/core/image-variables.h \
	debugger/core/inferior.c debugger/core/inferior.h \
	debugger/core/launched.c debugger/core/launched.h \
	debugger/core/nan-stops.c debugger/core/nan-stops.h \
	debugger/core/scheduler.c debugger/core/scheduler.h \
	debugger/core/source-level/hit-rule.c debugger/core/source-level/hit-rule.h \
	debugger/core/source-level/line-step.c debugger/core/source-level/line-step.h \
	debugger/core/source-level/log-message.c debugger/core/source-level/log-message.h \
	debugger/core/source-level/move.c debugger/core/source-level/move.h \
	debugger/core/source-level/places.c debugger/core/source-level/places.h \
	debugger/core/source-level/triggers.c debugger/core/source-level/triggers.h \
	debugger/core/source-level/watched.c debugger/core/source-level/watched.h \
	debugger/core/stepping.c debugger/core/stepping.h \
	debugger/core/stops.c debugger/core/stops.h \
	debugger/core/storage.c debugger/core/storage.h \
	debugger/core/tracking.c debugger/core/tracking.h \
	debugger/core/watchpoints.c debugger/core/watchpoints.h \
	debugger/core/why/names.c debugger/core/why/names.h \
	debugger/core/why/notes.c debugger/core/why/notes.h \
	debugger/core/why/rerun.c debugger/core/why/rerun.h \
	debugger/core/why/inputs.c debugger/core/why/inputs.h \
	debugger/core/why/why.c debugger/core/why/why.h \
	debugger/core/work-item.c debugger/core/work-item.h

libgdbstub_a_CFLAGS = $(AM_CFLAGS) -fopenmp-simd
libgdbstub_a_SOURCES = \
	debugger/gdb/anchor.c \
	debugger/gdb/answer.c debugger/gdb/answer.h \
	debugger/gdb/array-command.c \
	debugger/gdb/bindings.c debugger/gdb/bindings.h \
	debugger/gdb/break-commands.c \
	debugger/gdb/bytecode.c debugger/gdb/bytecode.h \
	debugger/gdb/code-command.c \
	debugger/gdb/commands.h \
	debugger/gdb/condition.c debugger/gdb/condition.h \
	debugger/gdb/format-commands.c \
	debugger/gdb/gdb-state.c debugger/gdb/gdb-state.h \
	debugger/gdb/hooks.c \
	debugger/gdb/host-program.c debugger/gdb/host-program.h \
	debugger/gdb/in-python.c \
	debugger/gdb/item-commands.c \
	debugger/gdb/monitor.c \
	debugger/gdb/notes.c \
	debugger/gdb/packets.h \
	debugger/gdb/print-commands.c \
	debugger/gdb/reading.c debugger/gdb/unassigned.c \
	debugger/gdb/registers-command.c \
	debugger/gdb/resume.c \
	debugger/gdb/session.h \
	debugger/gdb/stop-reply.c debugger/gdb/stop-reply.h \
	debugger/gdb/stub.c debugger/gdb/stub.h \
	debugger/gdb/symbols.c debugger/gdb/symbols.h \
	debugger/gdb/thread-packets.c \
	debugger/gdb/threads.c debugger/gdb/threads.h \
	debugger/gdb/unresolved.c \
	debugger/gdb/view.c debugger/gdb/view.h \
	debugger/gdb/watch-command.c \
	debugger/oneapi/libraries.c \
	debugger/oneapi/memory.c \
	debugger/oneapi/monitor.c \
	debugger/oneapi/oneapi.c debugger/oneapi/oneapi.h \
	debugger/oneapi/registers.c \
	debugger/oneapi/resume.c \
	debugger/remote/addresses.c debugger/remote/addresses.h \
	debugger/remote/connection.c debugger/remote/connection.h \
	debugger/remote/gdb-text.c debugger/remote/gdb-text.h \
	debugger/remote/options.h \
	debugger/remote/remote.c debugger/remote/remote.h \
	debugger/remote/shown-source.c debugger/remote/shown-source.h \
	jit-reader/prompt/routes.c

dist_plugin_DATA += debugger/gdb/igcdbg.gdb debugger/oneapi/igcdbg-emulator.gdb

# So that igcdbg finds them when it is run from the build folder.
noinst_DATA = igcdbg.gdb igcdbg-emulator.gdb
CLEANFILES += igcdbg.gdb igcdbg-emulator.gdb
igcdbg.gdb: debugger/gdb/igcdbg.gdb
	$(AM_V_GEN)cp -f $< $@
igcdbg-emulator.gdb: debugger/oneapi/igcdbg-emulator.gdb
	$(AM_V_GEN)cp -f $< $@

check_PROGRAMS += tests/unit/bytecode
tests_unit_bytecode_SOURCES = tests/unit/bytecode.c
tests_unit_bytecode_LDADD = libgdbstub.a libbase.a $(CMOCKA_LIBS)

DEBUGGER_RIG = tests/unit/debugger-rig.c tests/unit/debugger-rig.h $(EMULATOR_RIG)
DEBUGGER_TEST_LIBS = libdebugger.a libchecks.a libruntime.a libprotocol.a $(EMULATOR_LIBS) \
	$(MODEL_LIBS) $(CMOCKA_LIBS)
check_PROGRAMS += tests/unit/debugger-motion tests/unit/debugger-source-level \
	tests/unit/debugger-values
tests_unit_debugger_motion_SOURCES = tests/unit/debugger-motion.c $(DEBUGGER_RIG)
tests_unit_debugger_motion_LDADD = $(DEBUGGER_TEST_LIBS)
tests_unit_debugger_source_level_SOURCES = tests/unit/debugger-source-level.c $(DEBUGGER_RIG)
tests_unit_debugger_source_level_LDADD = $(DEBUGGER_TEST_LIBS)
tests_unit_debugger_values_SOURCES = tests/unit/debugger-values.c $(DEBUGGER_RIG)
tests_unit_debugger_values_LDADD = $(DEBUGGER_TEST_LIBS)

# Expressions with no emulator beneath them. The linker takes no more from the library than it lacks.
EXPRESSION_WORLD_LIBS = libdebugger.a libmodel.a libbase.a -lm
noinst_PROGRAMS += tests/unit/expression-oracle
tests_unit_expression_oracle_SOURCES = tests/unit/expression-oracle.c $(EXPRESSION_WORLD)
tests_unit_expression_oracle_LDADD = $(EXPRESSION_WORLD_LIBS)
check_PROGRAMS += tests/unit/expression
tests_unit_expression_SOURCES = tests/unit/expression.c $(EXPRESSION_WORLD)
tests_unit_expression_LDADD = $(EXPRESSION_WORLD_LIBS) $(CMOCKA_LIBS)
