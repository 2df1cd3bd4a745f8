# Link it before libbase.a.
noinst_LIBRARIES += libisa.a
libisa_a_SOURCES = \
	isa/gpu.c isa/gpu.h
