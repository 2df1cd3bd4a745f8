noinst_LIBRARIES += libdap.a
libdap_a_SOURCES = \
	debugger/dap/breakpoints.c \
	debugger/dap/console.c \
	debugger/dap/dap.h \
	debugger/dap/editor.c debugger/dap/editor.h \
	debugger/dap/handles.c debugger/dap/handles.h \
	debugger/dap/host-link.c debugger/dap/host-link.h \
	debugger/dap/host-requests.c \
	debugger/dap/host.c debugger/dap/host.h \
	debugger/dap/launch-arguments.c debugger/dap/launch-arguments.h \
	debugger/dap/machine.c \
	debugger/dap/output.c debugger/dap/output.h \
	debugger/dap/request.c debugger/dap/request.h \
	debugger/dap/requests.h \
	debugger/dap/run.c \
	debugger/dap/session.c debugger/dap/session.h \
	debugger/dap/setup.c \
	debugger/dap/sources.c debugger/dap/sources.h \
	debugger/dap/stack.c \
	debugger/dap/values.c debugger/dap/values.h \
	debugger/dap/variables.c \
	debugger/dap/wire.c debugger/dap/wire.h

# "make igcdbg.vsix" packs the extension for VS Code, which is a ZIP archive.
VSCODE = debugger/dap/editors/vscode
VSCODE_FILES = $(VSCODE)/extension.vsixmanifest $(VSCODE)/extension/extension.js \
	$(VSCODE)/extension/package.json
EXTRA_DIST += $(VSCODE_FILES)
CLEANFILES += igcdbg.vsix
igcdbg.vsix: $(VSCODE_FILES)
	$(AM_V_GEN)python3 -m zipfile -c $@.part $(srcdir)/$(VSCODE)/extension.vsixmanifest \
		$(srcdir)/$(VSCODE)/extension && mv $@.part $@
