noinst_LIBRARIES += libigcdump.a
libigcdump_a_SOURCES = \
	igc-dump/asm-text.c igc-dump/asm-text.h \
	igc-dump/debug-elf.c igc-dump/debug-elf.h \
	igc-dump/dump-folder.c igc-dump/dump-folder.h \
	igc-dump/elf-file.c igc-dump/elf-file.h \
	igc-dump/symbol-name.c igc-dump/symbol-name.h \
	igc-dump/text-lines.c igc-dump/text-lines.h \
	igc-dump/visa-dbg.c igc-dump/visa-dbg.h \
	igc-dump/visa-text.c igc-dump/visa-text.h
