noinst_LIBRARIES += libinspect.a
libinspect_a_SOURCES = \
	inspect/archive.c inspect/archive.h \
	inspect/call-frames.c inspect/call-frames.h \
	inspect/diagnosis.c inspect/diagnosis.h \
	inspect/frame-expression.c \
	inspect/kernel-listing.c inspect/kernel-listing.h \
	inspect/library-scopes.c inspect/library-scopes.h \
	inspect/live-ranges.c inspect/live-ranges.h \
	inspect/offload-kernel.c inspect/offload-kernel.h \
	inspect/offload-scan.c inspect/offload-scan.h \
	inspect/place-text.c inspect/place-text.h \
	inspect/program-source.c inspect/program-source.h \
	inspect/register-names.c inspect/register-names.h \
	inspect/scope-tree.c inspect/scope-tree.h \
	inspect/source-text.c inspect/source-text.h \
	inspect/summary.c inspect/summary.h \
	inspect/triton-cache.c inspect/triton-cache.h \
	inspect/type-text.c inspect/type-text.h \
	inspect/compare/anchors.c inspect/compare/anchors.h \
	inspect/compare/build.c inspect/compare/build.h \
	inspect/compare/change.c inspect/compare/change.h \
	inspect/compare/code-change.c inspect/compare/code-change.h \
	inspect/compare/figures.c inspect/compare/figures.h \
	inspect/compare/flow.c inspect/compare/flow.h \
	inspect/compare/form.c inspect/compare/form.h \
	inspect/compare/instruction-match.c \
	inspect/compare/line-match.c inspect/compare/match.h \
	inspect/compare/vendor-form.c \
	inspect/compare/word-list.c inspect/compare/word-list.h \
	inspect/offload/amd-note.c inspect/offload/amd-note.h \
	inspect/offload/amd-object.c inspect/offload/code-object.h \
	inspect/offload/cubin.c \
	inspect/offload/disassembly.c inspect/offload/disassembly.h \
	inspect/offload/disassembly-text.c \
	inspect/offload/fatbin.c inspect/offload/fatbin.h \
	inspect/offload/offload.c inspect/offload/offload.h
