noinst_LIBRARIES += libigcdump.a
libigcdump_a_SOURCES = \
	igc-dump/asm-effect.c igc-dump/asm-effect.h \
	igc-dump/asm-skim.c igc-dump/asm-skim.h \
	igc-dump/asm-text.c igc-dump/asm-text.h \
	igc-dump/binary.c igc-dump/binary.h \
	igc-dump/ctni.c igc-dump/ctni.h \
	igc-dump/debug-elf.c igc-dump/debug-elf.h \
	igc-dump/dump-changes.h \
	igc-dump/dump-folder.c igc-dump/dump-folder.h \
	igc-dump/dump-label.c igc-dump/dump-label.h \
	igc-dump/dump-module.c igc-dump/dump-module.h \
	igc-dump/dump-name.c igc-dump/dump-name.h \
	igc-dump/dump-tree.c igc-dump/dump-tree.h \
	igc-dump/dump-variant.c igc-dump/dump-variant.h \
	igc-dump/elf-file.c igc-dump/elf-file.h \
	igc-dump/kernel-name.c igc-dump/kernel-name.h \
	igc-dump/llvm-metadata.c igc-dump/llvm-metadata.h \
	igc-dump/llvm-operand.c igc-dump/llvm-operand.h \
	igc-dump/llvm-text.c igc-dump/llvm-text.h \
	igc-dump/mlir-locations.c igc-dump/mlir-locations.h \
	igc-dump/numba-names.c igc-dump/numba-names.h \
	igc-dump/shared-code.c igc-dump/shared-code.h \
	igc-dump/spirv.c igc-dump/spirv.h \
	igc-dump/sycl-name.c igc-dump/sycl-name.h \
	igc-dump/symbol-name.c igc-dump/symbol-name.h \
	igc-dump/text-lines.c igc-dump/text-lines.h \
	igc-dump/visa-dbg.c igc-dump/visa-dbg.h \
	igc-dump/visa-text.c igc-dump/visa-text.h \
	igc-dump/zebin.c igc-dump/zebin.h \
	igc-dump/zeinfo.c igc-dump/zeinfo.h

check_PROGRAMS += tests/unit/symbol-name
tests_unit_symbol_name_LDADD = libigcdump.a libisa.a libbase.a $(DEMANGLE_LIBS) $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/spirv
tests_unit_spirv_LDADD = libigcdump.a libbase.a $(CMOCKA_LIBS)
