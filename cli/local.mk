bin_PROGRAMS += igcdbg
igcdbg_SOURCES = \
	cli/command.c cli/command.h \
	cli/main.c
igcdbg_LDADD =

igcdbg_LDADD += libigcdump.a libbase.a $(DWARF_LIBS) $(ELF_LIBS) $(YAML_LIBS) $(JANSSON_LIBS)
