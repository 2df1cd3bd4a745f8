# The driver has the loader's name, in a folder of its own, since it also stands in for that.
level_zerodir = $(pkglibdir)/level-zero
level_zero_PROGRAMS = level-zero/libze_loader.so.1
level_zero_libze_loader_so_1_SOURCES = \
	driver/level-zero/api.c driver/level-zero/api.h \
	driver/level-zero/append.c \
	driver/level-zero/command.h \
	driver/level-zero/device.c \
	driver/level-zero/driver.c \
	driver/level-zero/event.c \
	driver/level-zero/image.c driver/level-zero/image.h \
	driver/level-zero/image-copy.c \
	driver/level-zero/kernel.c \
	driver/level-zero/launch.c \
	driver/level-zero/list.c \
	driver/level-zero/loader.c \
	driver/level-zero/memory.c \
	driver/level-zero/module.c driver/level-zero/module.h \
	driver/level-zero/stream.c driver/level-zero/stream.h \
	driver/level-zero/sysman.c \
	driver/level-zero/tables.c
# A real loader has functions of the same names, so calls in here must bind in here.
level_zero_libze_loader_so_1_LDFLAGS = -shared -Wl,-soname,libze_loader.so.1 -Wl,-Bsymbolic \
	-Wl,-z,defs -Wl,-z,nodelete -Wl,--version-script=$(srcdir)/driver/level-zero/device.map
level_zero_libze_loader_so_1_LDADD = $(DRIVER_LIBS)
EXTRA_level_zero_libze_loader_so_1_DEPENDENCIES = driver/level-zero/device.map

# The name that -lze_loader looks for.
noinst_DATA += level-zero/libze_loader.so
CLEANFILES += level-zero/libze_loader.so
level-zero/libze_loader.so: level-zero/libze_loader.so.1
	$(AM_V_GEN)ln -sf libze_loader.so.1 $@
install-data-hook:
	ln -sf libze_loader.so.1 "$(DESTDIR)$(level_zerodir)/libze_loader.so"
uninstall-hook:
	rm -f "$(DESTDIR)$(level_zerodir)/libze_loader.so"

# configure links the folder of the headers into the build folder.
AM_CPPFLAGS += -isystem include
LEVEL_ZERO_TABLES = $(addprefix include/level_zero/,ze_ddi.h zes_ddi.h zet_ddi.h \
	layers/zel_tracing_ddi.h)
level-zero-entry-points.h: driver/level-zero/entry-points.awk $(LEVEL_ZERO_TABLES)
	$(AM_V_GEN)$(AWK) -f $(srcdir)/driver/level-zero/entry-points.awk $(LEVEL_ZERO_TABLES) >$@.new
	$(AM_V_at)mv $@.new $@
driver/level-zero/tables.$(OBJEXT): level-zero-entry-points.h
CLEANFILES += level-zero-entry-points.h
DISTCLEANFILES = include/level_zero
