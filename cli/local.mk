bin_PROGRAMS += igcdbg
igcdbg_SOURCES = \
	cli/bundles.c cli/bundles.h \
	cli/command.c cli/command.h \
	cli/dbg.c \
	cli/diff.c cli/diff.h cli/diff-json.c cli/diff-text.c \
	cli/disasm.c \
	cli/doctor.c \
	cli/export.c \
	cli/inspect.c cli/inspect.h \
	cli/json.c cli/json.h \
	cli/list.c \
	cli/main.c \
	cli/preload.c cli/preload.h \
	cli/repair.c \
	cli/report.c cli/report.h \
	cli/scopes.c \
	cli/table.c cli/table.h \
	cli/terminal.c cli/terminal.h \
	cli/vars.c \
	cli/view.c cli/view.h cli/view-kernel.c \
	cli/where.c
igcdbg_LDADD = libinspect.a

if EMULATOR
igcdbg_SOURCES += \
	cli/script/match.c cli/script/match.h \
	cli/script/script.c cli/script/script.h \
	cli/script/tap.c cli/script/tap.h \
	cli/script/run.c cli/script/run.h \
	cli/script/update.c \
	cli/test.c \
	cli/view-capture.c \
	cli/gdb-input.c \
	cli/dap.c \
	cli/gdb.c cli/gdb.h cli/gdb-arguments.c cli/gdb-dump.c \
	jit-reader/gdb-traits.c \
	cli/replay.c cli/replay.h \
	cli/supervisor.c cli/supervisor.h \
	cli/run-json.c cli/run-json.h \
	cli/run.c cli/run.h cli/run-options.c
igcdbg_LDADD += libcrosscheck.a libdap.a libgdbstub.a libdebugger.a libcapture.a libchecks.a libruntime.a \
	libprotocol.a $(EMULATOR_LIBS) $(CACHE_LIBS)
endif

igcdbg_LDADD += $(MODEL_LIBS) $(ARCHIVE_LIBS) $(MPACK_LIBS)

# The page of `view`, but for its data.
VIEW_PARTS = cli/page/page.html cli/page/page.css cli/page/page.js
EXTRA_DIST += $(VIEW_PARTS)
page_DATA = igcdbg-view.html
pagedir = $(plugindir)
CLEANFILES += igcdbg-view.html
igcdbg-view.html: $(VIEW_PARTS)
	$(AM_V_GEN)parts=$(srcdir)/cli/page; { cat $$parts/page.html && echo '<style>' && \
	  cat $$parts/page.css && echo '</style><script>' && cat $$parts/page.js && \
	  echo '</script>'; } >$@

dist_man_MANS = docs/igcdbg.1

# bash-completion loads the file that has the command's name.
completiondir = $(datadir)/bash-completion/completions
completion_DATA = completion/igcdbg
EXTRA_DIST += cli/igcdbg.bash
CLEANFILES += completion/igcdbg
completion/igcdbg: cli/igcdbg.bash
	$(AM_V_GEN)$(MKDIR_P) completion && cat $< >$@
