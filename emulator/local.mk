# Link with $(EMULATOR_LIBS), before libbase.a.
EMULATOR_LIBS = libemulator.a libisa.a $(IGA_LIBS) -lm

noinst_LIBRARIES += libemulator.a
# Registers are bytes that are read as any type. The other flags let lane loops
# become vector instructions, and change no result.
libemulator_a_CFLAGS = $(AM_CFLAGS) -fno-strict-aliasing -fopenmp-simd \
	-fno-math-errno -fno-trapping-math -fpeel-loops
libemulator_a_SOURCES = \
	emulator/access.c \
	emulator/access-2d-block.c \
	emulator/access-avx2.c \
	emulator/access-direct.c \
	emulator/admission.c \
	emulator/arithmetic.c \
	emulator/atomic.c \
	emulator/branch.c \
	emulator/decoded.c emulator/decoded.h \
	emulator/disassembler.c emulator/disassembler.h \
	emulator/elementary.h \
	emulator/emulator.h emulator/fault.h \
	emulator/filter.c emulator/filter.h \
	emulator/exposed.c \
	emulator/group.c \
	emulator/guard.c emulator/guard.h \
	emulator/half.h \
	emulator/iga.h \
	emulator/image-access.c emulator/image-access.h \
	emulator/lanes.c emulator/lanes.h \
	emulator/limits.h \
	emulator/liveness.c \
	emulator/lower.c emulator/lower.h \
	emulator/lower-instruction.c \
	emulator/matrix.c \
	emulator/memory.c emulator/memory.h \
	emulator/message.h \
	emulator/message-data-port.c \
	emulator/message-lsc.c \
	emulator/message-media-block.c \
	emulator/message-sampler.c \
	emulator/message-typed.c \
	emulator/partial-access.c \
	emulator/program.c emulator/program.h \
	emulator/registers.h \
	emulator/send.c \
	emulator/snapshot.c \
	emulator/sync.c \
	emulator/taint.c emulator/taint.h \
	emulator/taint-registers.c emulator/taint-registers.h \
	emulator/thread.c emulator/thread.h \
	emulator/trace.c emulator/trace.h \
	emulator/trace-arithmetic.c \
	emulator/trace-graph.c emulator/trace-graph.h \
	emulator/trace-messages.c \
	emulator/uop.h \
	emulator/uops-arithmetic.c \
	emulator/uops-convert.c \
	emulator/uops-move.c \
	emulator/window.h \
	emulator/x86-access.c \
	emulator/x86-allocator.c emulator/x86-allocator.h \
	emulator/x86-blocks.c \
	emulator/x86-code.c emulator/x86-code.h \
	emulator/x86-flow.c \
	emulator/x86-operations.c emulator/x86-operations.h \
	emulator/x86-translation.h

EMULATOR_RIG = tests/unit/emulator-rig.c tests/unit/emulator-rig.h tests/unit/unit.h

check_PROGRAMS += tests/unit/emulator-arithmetic
tests_unit_emulator_arithmetic_SOURCES = tests/unit/emulator-arithmetic.c $(EMULATOR_RIG)
tests_unit_emulator_arithmetic_LDADD = $(EMULATOR_LIBS) libbase.a $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/emulator-control
tests_unit_emulator_control_SOURCES = tests/unit/emulator-control.c $(EMULATOR_RIG)
tests_unit_emulator_control_LDADD = $(EMULATOR_LIBS) libbase.a $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/emulator-memory
tests_unit_emulator_memory_SOURCES = tests/unit/emulator-memory.c $(EMULATOR_RIG)
tests_unit_emulator_memory_LDADD = $(EMULATOR_LIBS) libbase.a $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/emulator-generations
tests_unit_emulator_generations_SOURCES = tests/unit/emulator-generations.c $(EMULATOR_RIG)
tests_unit_emulator_generations_LDADD = $(EMULATOR_LIBS) libbase.a $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/emulator-fast-paths
tests_unit_emulator_fast_paths_SOURCES = tests/unit/emulator-fast-paths.c $(EMULATOR_RIG)
tests_unit_emulator_fast_paths_LDADD = $(EMULATOR_LIBS) libbase.a $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/emulator-matrices
tests_unit_emulator_matrices_SOURCES = tests/unit/emulator-matrices.c $(EMULATOR_RIG)
tests_unit_emulator_matrices_LDADD = $(EMULATOR_LIBS) libbase.a $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/emulator-translation
tests_unit_emulator_translation_SOURCES = tests/unit/emulator-translation.c $(EMULATOR_RIG)
tests_unit_emulator_translation_LDADD = $(EMULATOR_LIBS) libbase.a $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/emulator-trace
tests_unit_emulator_trace_SOURCES = tests/unit/emulator-trace.c $(EMULATOR_RIG)
tests_unit_emulator_trace_LDADD = $(EMULATOR_LIBS) libbase.a $(CMOCKA_LIBS)
