plugin_PROGRAMS += igcdbg-reader.so
igcdbg_reader_so_SOURCES = \
	jit-reader/gdb-traits.c jit-reader/gdb-traits.h \
	jit-reader/native.c jit-reader/native.h \
	jit-reader/reader.c \
	jit-reader/registers.c jit-reader/registers.h \
	jit-reader/symbols.c jit-reader/symbols.h \
	jit-reader/unwind.c jit-reader/unwind.h \
	jit-reader/unwind-gpu.c jit-reader/unwind-gpu.h \
	swap/folder-name.h
igcdbg_reader_so_LDFLAGS = -shared -Wl,--version-script=$(srcdir)/jit-reader/reader.map
igcdbg_reader_so_LDADD = $(MODEL_LIBS) -ldl
EXTRA_igcdbg_reader_so_DEPENDENCIES = jit-reader/reader.map
EXTRA_DIST += jit-reader/reader.map
EXTRA_DIST += tests/reader/nested.cl tests/reader/register.c
