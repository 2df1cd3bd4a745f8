noinst_LIBRARIES += libinspect.a
libinspect_a_SOURCES = \
	inspect/call-frames.c inspect/call-frames.h \
	inspect/decoder.c inspect/decoder.h \
	inspect/diagnosis.c inspect/diagnosis.h \
	inspect/frame-expression.c inspect/frame-expression.h \
	inspect/input-variables.c inspect/input-variables.h \
	inspect/kernel-listing.c inspect/kernel-listing.h \
	inspect/place-text.c inspect/place-text.h \
	inspect/program-source.c inspect/program-source.h \
	inspect/register-names.c inspect/register-names.h \
	inspect/scope-tree.c inspect/scope-tree.h \
	inspect/source-text.c inspect/source-text.h \
	inspect/summary.c inspect/summary.h \
	inspect/type-text.c inspect/type-text.h
