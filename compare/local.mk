noinst_LIBRARIES += libcompare.a
libcompare_a_SOURCES = \
	compare/build.c compare/build.h \
	compare/change.c compare/change.h \
	compare/code-change.c compare/code-change.h \
	compare/figures.c compare/figures.h \
	compare/flow.c compare/flow.h \
	compare/form.c compare/form.h \
	compare/instruction-match.c compare/instruction-match.h \
	compare/line-match.c compare/line-match.h \
	compare/word-list.c compare/word-list.h
