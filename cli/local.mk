bin_PROGRAMS += igcdbg
igcdbg_SOURCES = \
	cli/command.c cli/command.h \
	cli/inspect.c cli/inspect.h \
	cli/main.c \
	cli/terminal.c cli/terminal.h
igcdbg_LDADD =

if EMULATOR
igcdbg_SOURCES += \
	cli/test.c \
	cli/gdb.c \
	cli/gdb-arguments.c cli/gdb-arguments.h \
	jit-reader/gdb-traits.c \
	cli/run.c
igcdbg_LDADD += libscript.a libgdbstub.a libruntime.a libprotocol.a $(EMULATOR_LIBS)
endif

igcdbg_LDADD += $(MODEL_LIBS) $(JANSSON_LIBS)
