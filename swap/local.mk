plugin_PROGRAMS += igcdbg-swap
igcdbg_swap_SOURCES = \
	swap/folder.c swap/folder.h swap/folder-name.h \
	swap/main.c \
	swap/match.c swap/match.h \
	swap/module.c swap/module.h \
	swap/plan.c swap/plan.h \
	swap/state.c swap/state.h
igcdbg_swap_LDADD = $(MODEL_LIBS)

dist_plugin_DATA += swap/igcdbg-oneapi.gdb swap/igcdbg-swap.gdb

# So that they also work in the build folder.
swap_scripts = igcdbg-oneapi.gdb igcdbg-swap.gdb
CLEANFILES += $(swap_scripts)
all-local: $(swap_scripts)
$(swap_scripts): %: swap/%
	$(AM_V_GEN)cp -f $< $@
