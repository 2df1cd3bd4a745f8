noinst_LIBRARIES += libtraps.a
libtraps_a_SOURCES = \
	traps/arrays.c \
	traps/neighbours.c \
	traps/numba.c \
	traps/reach.c traps/reach.h \
	traps/rewrite.c traps/rewrite.h \
	traps/spirv-module.c traps/spirv-module.h \
	traps/traps.h
