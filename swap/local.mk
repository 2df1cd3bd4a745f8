plugin_PROGRAMS += igcdbg-swap
igcdbg_swap_SOURCES = \
	swap/folder.c swap/folder.h swap/folder-name.h \
	swap/main.c \
	swap/match.c swap/match.h \
	swap/module.c swap/module.h \
	swap/plan.c swap/plan.h \
	swap/state.c swap/state.h
igcdbg_swap_LDADD = $(MODEL_LIBS)

# A GDB command file cannot find its own folder, so each copy names it: one for the build folder,
# and one made at installation, when the prefix is final.
swap_scripts = igcdbg-oneapi.gdb igcdbg-swap.gdb
EXTRA_DIST += swap/igcdbg-oneapi.gdb.in swap/igcdbg-swap.gdb.in
CLEANFILES += $(swap_scripts)
all-local: $(swap_scripts)
$(swap_scripts): %: swap/%.in
	$(AM_V_GEN)sed 's|@FOLDER@|$(abs_builddir)|g' $< >$@

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(plugindir)'
	for name in $(swap_scripts); do \
	    sed 's|@FOLDER@|$(plugindir)|g' $(srcdir)/swap/$$name.in >'$(DESTDIR)$(plugindir)'/$$name && \
	    chmod 644 '$(DESTDIR)$(plugindir)'/$$name || exit; \
	done
uninstall-local:
	for name in $(swap_scripts); do rm -f '$(DESTDIR)$(plugindir)'/$$name; done
