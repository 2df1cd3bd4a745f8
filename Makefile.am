# One non-recursive build. Each folder lists its files in its own local.mk.

AM_CPPFLAGS = -I$(srcdir) -D_GNU_SOURCE -DPKGLIBDIR='"$(pkglibdir)"' \
	$(ARCHIVE_CFLAGS) $(ELF_CFLAGS) $(DWARF_CFLAGS) $(YAML_CFLAGS) $(JANSSON_CFLAGS) $(MPACK_CFLAGS) \
	$(CMOCKA_CFLAGS) $(CACHE_CFLAGS)

# The libraries also go into the GDB plugin and the OpenCL device, which must
# not leak symbols into the process that loads them.
AM_CFLAGS = -std=c11 -pthread -fPIC -fvisibility=hidden \
	-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	$(WERROR_CFLAGS) $(SANITIZER_CFLAGS)

# Files that igcdbg hands to other programs. Shared objects are listed as
# programs linked with -shared: they are only ever loaded by path.
plugindir = $(pkglibdir)
plugin_PROGRAMS =
dist_plugin_DATA =

bin_PROGRAMS =
noinst_LIBRARIES =
check_PROGRAMS =
TESTS = $(check_PROGRAMS)
CLEANFILES =
EXTRA_DIST = LICENSE demo pyproject.toml .clang-format .clang-tidy driver/opencl/.clang-tidy \
	$(addprefix driver/level-zero/,.clang-tidy device.map entry-points.awk) \
	$(wildcard $(addprefix $(srcdir)/,docs/*.md docs/*.png samples/*.* scripts/* tests/*.py tests/*.txt \
	tests/programs/*.* tests/programs/triton/*.py tests/kernels/*.py tests/bugs/*.py tests/captures/*.zip tests/gdb/*.* \
	tests/promises/*.toml tests/proof/*.py tests/proof/*.cl \
	tests/oneapi/*.* bench/*.py bench/*.cl bench/applications/*.*))

include base/local.mk
include isa/local.mk
include igc-dump/local.mk
include dwarf/local.mk
include inspect/local.mk
include jit-reader/local.mk
include debugger/core/expression/local.mk
if EMULATOR
include emulator/local.mk
include runtime/local.mk
include driver/local.mk
include debugger/local.mk
include debugger/dap/local.mk
include debugger/crosscheck/local.mk
include driver/python/local.mk
if LEVEL_ZERO
include driver/level-zero/local.mk
endif
dist_bin_SCRIPTS = scripts/igcdbg-get-igc-2
endif
include cli/local.mk
include tests/fuzz/local.mk

# Otherwise an archive keeps the object of a source file that has left its list.
$(noinst_LIBRARIES): Makefile

# In EXTRA_DIST, make would take this script for the target of the same name.
dist-hook:
	cp -p $(srcdir)/check $(distdir)

.PHONY: print-tidy-flags
print-tidy-flags:
	@echo -std=c11 $(DEFS) $(AM_CPPFLAGS) $(CPPFLAGS)
