noinst_LIBRARIES += libigcdump.a
libigcdump_a_SOURCES = \
	igc-dump/elf-file.c igc-dump/elf-file.h
