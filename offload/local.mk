noinst_LIBRARIES += liboffload.a
liboffload_a_SOURCES = \
	offload/amd-note.c offload/amd-note.h \
	offload/amd-object.c offload/amd-object.h \
	offload/elf-view.c offload/elf-view.h \
	offload/offload.c offload/offload.h
