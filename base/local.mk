noinst_LIBRARIES += libbase.a
libbase_a_SOURCES = \
	base/arena.c base/arena.h \
	base/array.c base/array.h \
	base/buffer.c base/buffer.h \
	base/child.c base/child.h \
	base/clock.h \
	base/cursor.c base/cursor.h \
	base/error.c base/error.h \
	base/file.c base/file.h \
	base/hash.h \
	base/igc2.c base/igc2.h \
	base/message.c base/message.h \
	base/packed.c base/packed.h \
	base/quote.c base/quote.h \
	base/thread.h \
	base/unset.h \
	base/text.c base/text.h

check_PROGRAMS += tests/unit/base
tests_unit_base_SOURCES = tests/unit/base.c tests/unit/unit.h
tests_unit_base_LDADD = libbase.a $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/child
tests_unit_child_LDADD = libbase.a $(CMOCKA_LIBS)
