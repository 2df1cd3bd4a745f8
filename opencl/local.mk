plugin_PROGRAMS += libigcdbg-opencl.so
libigcdbg_opencl_so_SOURCES = \
	opencl/build.c \
	opencl/cache.c opencl/cache.h \
	opencl/command.c opencl/command.h \
	opencl/compiler.c opencl/compiler.h \
	opencl/connection.c opencl/connection.h \
	opencl/context.c opencl/context.h \
	opencl/device.c \
	opencl/dispatch.c \
	opencl/event.c \
	opencl/icd.c opencl/icd.h \
	opencl/includes.c opencl/includes.h \
	opencl/kernel.c \
	opencl/kernel-info.c \
	opencl/launch.c \
	opencl/memory.c opencl/memory.h \
	opencl/ocloc.c opencl/ocloc.h \
	opencl/platform.c \
	opencl/program.c opencl/program.h \
	opencl/queue.c \
	opencl/shared-memory.c \
	opencl/source-origin.c opencl/source-origin.h \
	opencl/spirv.c opencl/spirv.h \
	opencl/transfer.c \
	opencl/trapped-build.c
# The loader has functions of the same names, so calls in here must bind in here.
libigcdbg_opencl_so_LDFLAGS = -shared -Wl,-Bsymbolic -Wl,-z,defs -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/opencl/device.map
libigcdbg_opencl_so_LDADD = libprotocol.a libtraps.a libigcdump.a libbase.a $(ELF_LIBS) $(YAML_LIBS) \
	$(CACHE_LIBS)
EXTRA_libigcdbg_opencl_so_DEPENDENCIES = opencl/device.map
EXTRA_DIST += opencl/device.map
