# The core, which knows no API. A front end links with $(DRIVER_LIBS).
noinst_LIBRARIES += libdriver.a
libdriver_a_SOURCES = \
	driver/client/connection.c driver/client/connection.h \
	driver/client/engine.c driver/client/engine.h \
	driver/client/flight.c driver/client/flight.h \
	driver/client/fork.h \
	driver/client/fresh.c driver/client/fresh.h \
	driver/client/memory.c driver/client/memory.h \
	driver/client/module.c driver/client/module.h \
	driver/client/order.c driver/client/order.h \
	driver/client/outcome.c driver/client/outcome.h \
	driver/client/refusal.c driver/client/task.h driver/client/waiting.c \
	driver/client/work.c driver/client/work.h \
	driver/compiler/binaries.c driver/compiler/binaries.h \
	driver/compiler/build.c \
	driver/compiler/cache.c driver/compiler/cache.h \
	driver/compiler/dumps.c driver/compiler/dumps.h \
	driver/compiler/compiler.c driver/compiler/compiler.h \
	driver/compiler/extensions.c driver/compiler/extensions.h \
	driver/compiler/includes.c driver/compiler/includes.h \
	driver/compiler/kept-text.c driver/compiler/kept-text.h \
	driver/compiler/known-bugs.c driver/compiler/known-bugs.h \
	driver/compiler/ocloc.c driver/compiler/ocloc.h \
	driver/compiler/spirv-cells.c driver/compiler/spirv-cells.h \
	driver/compiler/spirv-patch.c driver/compiler/spirv-patch.h \
	driver/compiler/spirv-repair.h driver/compiler/spirv-wide.c \
	driver/compiler/spirv-results.c driver/compiler/spirv-results.h \
	driver/compiler/spirv-slots.c driver/compiler/spirv-slots.h \
	driver/compiler/sub-groups.c driver/compiler/sub-groups.h \
	driver/compiler/traps/access.c driver/compiler/traps/access.h \
	driver/compiler/traps/alignment.c \
	driver/compiler/traps/arrays.c \
	driver/compiler/traps/divisions.c \
	driver/compiler/traps/loops.c driver/compiler/traps/loops.h \
	driver/compiler/traps/rows.c \
	driver/compiler/traps/neighbours.c \
	driver/compiler/traps/numba.c \
	driver/compiler/traps/address.c driver/compiler/traps/address.h \
	driver/compiler/traps/private-variables.c driver/compiler/traps/private-variables.h \
	driver/compiler/traps/undefined.c \
	driver/compiler/traps/rewrite.c driver/compiler/traps/rewrite.h \
	driver/compiler/traps/traps.h \
	driver/host/callers.c driver/host/callers.h \
	driver/host/gil.c driver/host/gil.h \
	driver/host/handover.c driver/host/handover.h \
	driver/host/interpreter.c driver/host/interpreter.h \
	driver/host/python-api.c driver/host/python-api.h \
	driver/host/signals.c driver/host/signals.h \
	driver/source/bare-text.c driver/source/bare-text.h \
	driver/source/documents.c driver/source/documents.h \
	driver/source/evidence.c driver/source/evidence.h \
	driver/source/line-directives.c driver/source/line-directives.h \
	driver/source/literals.c driver/source/literals.h \
	driver/source/origin.c driver/source/origin.h \
	driver/source/templates.c driver/source/templates.h
DRIVER_LIBS = libdriver.a libprotocol.a libigcdump.a libisa.a libbase.a $(ELF_LIBS) $(YAML_LIBS) \
	$(CACHE_LIBS) -lm

check_PROGRAMS += tests/unit/driver
tests_unit_driver_LDADD = $(DRIVER_LIBS) $(CMOCKA_LIBS)
# All of the core must link with no front end.
tests_unit_driver_LDFLAGS = -Wl,--whole-archive,libdriver.a,--no-whole-archive

plugin_PROGRAMS += igcdbg-compile
igcdbg_compile_SOURCES = driver/compiler/main.c
igcdbg_compile_LDADD = $(DRIVER_LIBS)

plugin_PROGRAMS += libigcdbg-opencl.so
libigcdbg_opencl_so_SOURCES = \
	driver/opencl/build.c \
	driver/opencl/command.c driver/opencl/command.h \
	driver/opencl/context.c \
	driver/opencl/device.c \
	driver/opencl/dispatch.c \
	driver/opencl/event.c \
	driver/opencl/icd.c driver/opencl/icd.h \
	driver/opencl/image.c driver/opencl/image.h \
	driver/opencl/image-formats.c \
	driver/opencl/image-transfer.c \
	driver/opencl/kernel-info.c \
	driver/opencl/kernel.c \
	driver/opencl/launch.c \
	driver/opencl/memory.c driver/opencl/memory.h \
	driver/opencl/platform.c \
	driver/opencl/program.c driver/opencl/program.h \
	driver/opencl/queue.c \
	driver/opencl/sampler.c \
	driver/opencl/shared-memory.c \
	driver/opencl/transfer.c
# The loader has functions of the same names, so calls in here must bind in here.
libigcdbg_opencl_so_LDFLAGS = -shared -Wl,-Bsymbolic -Wl,-z,defs -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/driver/opencl/device.map
libigcdbg_opencl_so_LDADD = $(DRIVER_LIBS)
EXTRA_libigcdbg_opencl_so_DEPENDENCIES = driver/opencl/device.map
EXTRA_DIST += driver/opencl/device.map
