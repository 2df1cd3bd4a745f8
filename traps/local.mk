noinst_LIBRARIES += libtraps.a
libtraps_a_SOURCES = \
	traps/arrays.c \
	traps/numba.c \
	traps/rewrite.c traps/rewrite.h \
	traps/spirv-module.c traps/spirv-module.h \
	traps/traps.h
