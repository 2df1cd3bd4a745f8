# libFuzzer targets. scripts/fuzz builds and runs them.
EXTRA_DIST += tests/fuzz/leaks.supp tests/fuzz/expressions.txt

if FUZZERS
FUZZ_TARGETS = fuzz-asm fuzz-binary fuzz-bundle fuzz-compare fuzz-dbg fuzz-dump fuzz-elf \
	fuzz-expression fuzz-names
EXTRA_PROGRAMS = $(FUZZ_TARGETS)
CLEANFILES += $(FUZZ_TARGETS)
FUZZ_LIBS = libinspect.a $(MODEL_LIBS)

fuzz_asm_SOURCES = tests/fuzz/asm.c tests/fuzz/fuzz.c tests/fuzz/fuzz.h
fuzz_asm_LDADD = $(FUZZ_LIBS)
fuzz_asm_LDFLAGS = -fsanitize=fuzzer

fuzz_binary_SOURCES = tests/fuzz/binary.c tests/fuzz/fuzz.c tests/fuzz/fuzz.h
fuzz_binary_LDADD = $(FUZZ_LIBS)
fuzz_binary_LDFLAGS = -fsanitize=fuzzer

fuzz_bundle_SOURCES = tests/fuzz/bundle.c tests/fuzz/fuzz.h
fuzz_bundle_LDADD = $(FUZZ_LIBS) $(MPACK_LIBS) $(ARCHIVE_LIBS)
fuzz_bundle_LDFLAGS = -fsanitize=fuzzer

fuzz_compare_SOURCES = tests/fuzz/compare.c tests/fuzz/fuzz.h
fuzz_compare_LDADD = $(FUZZ_LIBS)
fuzz_compare_LDFLAGS = -fsanitize=fuzzer

FUZZ_TARGETS += fuzz-dap
fuzz_dap_SOURCES = tests/fuzz/dap.c tests/fuzz/fuzz.h debugger/dap/launch-arguments.c \
	debugger/dap/request.c debugger/dap/wire.c
fuzz_dap_LDADD = libbase.a $(JANSSON_LIBS)
fuzz_dap_LDFLAGS = -fsanitize=fuzzer

fuzz_dbg_SOURCES = tests/fuzz/dbg.c tests/fuzz/fuzz.c tests/fuzz/fuzz.h
fuzz_dbg_LDADD = $(FUZZ_LIBS)
fuzz_dbg_LDFLAGS = -fsanitize=fuzzer

fuzz_dump_SOURCES = tests/fuzz/dump.c tests/fuzz/fuzz.c tests/fuzz/fuzz.h
fuzz_dump_LDADD = $(FUZZ_LIBS)
fuzz_dump_LDFLAGS = -fsanitize=fuzzer

fuzz_elf_SOURCES = tests/fuzz/elf.c tests/fuzz/fuzz.c tests/fuzz/fuzz.h
fuzz_elf_LDADD = $(FUZZ_LIBS)
fuzz_elf_LDFLAGS = -fsanitize=fuzzer

fuzz_expression_SOURCES = tests/fuzz/expression.c tests/fuzz/fuzz.h $(EXPRESSION_SOURCES) \
	$(EXPRESSION_WORLD) dwarf/model/model.c
fuzz_expression_LDADD = libbase.a -lm
fuzz_expression_LDFLAGS = -fsanitize=fuzzer

fuzz_names_SOURCES = tests/fuzz/names.c tests/fuzz/fuzz.c tests/fuzz/fuzz.h
fuzz_names_LDADD = $(FUZZ_LIBS)
fuzz_names_LDFLAGS = -fsanitize=fuzzer
endif
