plugin_PROGRAMS += igcdbg-reader.so
igcdbg_reader_so_SOURCES = \
	jit-reader/gdb-traits.c jit-reader/gdb-traits.h \
	jit-reader/native.c \
	jit-reader/prompt/readline.c jit-reader/prompt/routes.c jit-reader/prompt/routes.h \
	jit-reader/reader.c jit-reader/reader.h \
	jit-reader/registers.c jit-reader/registers.h \
	jit-reader/swap/folder-name.h \
	jit-reader/symbols.c \
	jit-reader/unwind-gpu.c \
	jit-reader/unwind.c
igcdbg_reader_so_LDFLAGS = -shared -Wl,--version-script=$(srcdir)/jit-reader/reader.map
igcdbg_reader_so_LDADD = $(MODEL_LIBS) -ldl
EXTRA_igcdbg_reader_so_DEPENDENCIES = jit-reader/reader.map
EXTRA_DIST += jit-reader/reader.map
EXTRA_DIST += tests/reader/nested.cl tests/reader/register.c

plugin_PROGRAMS += igcdbg-swap
igcdbg_swap_SOURCES = \
	jit-reader/swap/folder-name.h \
	jit-reader/swap/main.c \
	jit-reader/swap/module.c jit-reader/swap/module.h \
	jit-reader/swap/plan.c jit-reader/swap/plan.h \
	jit-reader/swap/state.c jit-reader/swap/state.h
igcdbg_swap_LDADD = $(MODEL_LIBS)

dist_plugin_DATA += jit-reader/swap/igcdbg-oneapi.gdb jit-reader/swap/igcdbg-swap.gdb

# So that they also work in the build folder.
swap_scripts = igcdbg-oneapi.gdb igcdbg-swap.gdb
CLEANFILES += $(swap_scripts)
all-local: $(swap_scripts)
$(swap_scripts): %: jit-reader/swap/%
	$(AM_V_GEN)cp -f $< $@
