noinst_LIBRARIES += libscript.a
libscript_a_SOURCES = \
	script/match.c script/match.h \
	script/script.c script/script.h \
	script/tap.c script/tap.h \
	script/trial.c script/trial.h \
	script/update.c script/update.h
