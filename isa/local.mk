# Link it before libbase.a.
noinst_LIBRARIES += libisa.a
libisa_a_SOURCES = \
	isa/access.c isa/access.h \
	isa/gpu.c isa/gpu.h \
	isa/image.c isa/image.h \
	isa/instruction.c isa/instruction.h \
	isa/opcode.c isa/opcode.h \
	isa/texel.c isa/texel.h \
	isa/type.c isa/type.h

check_PROGRAMS += tests/unit/isa
tests_unit_isa_SOURCES = tests/unit/isa.c tests/unit/unit.h
tests_unit_isa_LDADD = libisa.a libbase.a $(CMOCKA_LIBS)
