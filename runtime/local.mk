# What the OpenCL device, inside the user's program, shares with the server.
noinst_LIBRARIES += libprotocol.a
libprotocol_a_SOURCES = \
	runtime/protocol/argument-description.h \
	runtime/protocol/backlog.c runtime/protocol/backlog.h \
	runtime/protocol/kept-text.h runtime/protocol/launch-origin.h \
	runtime/protocol/protocol.c runtime/protocol/protocol.h \
	runtime/protocol/window.c runtime/protocol/window.h \
	runtime/protocol/written.c runtime/protocol/written.h \
	runtime/protocol/trap.h runtime/protocol/wrong-sizes.h

noinst_LIBRARIES += libruntime.a
libruntime_a_SOURCES = \
	runtime/client.c runtime/client.h \
	runtime/delivery.c runtime/delivery.h \
	runtime/environment.c \
	runtime/fill.c runtime/fill.h \
	runtime/float-text.c runtime/float-text.h \
	runtime/heap.c runtime/heap.h \
	runtime/images.c runtime/images.h \
	runtime/subreaper.c runtime/subreaper.h \
	runtime/tensors.c runtime/tensors.h \
	runtime/journal.c runtime/journal.h \
	runtime/launch.c runtime/launch.h \
	runtime/local-memory.c runtime/local-memory.h \
	runtime/module.c runtime/module.h \
	runtime/payload.c runtime/payload.h \
	runtime/profile.c runtime/profile.h \
	runtime/printf.c runtime/printf.h \
	runtime/ranges.c runtime/ranges.h \
	runtime/rehearsal.c runtime/rehearsal.h \
	runtime/restrictions.c runtime/restrictions.h \
	runtime/schedule.c runtime/schedule.h \
	runtime/server.c runtime/server.h \
	runtime/spot.c runtime/spot.h

noinst_LIBRARIES += libchecks.a
libchecks_a_SOURCES = \
	runtime/nan/arguments.c runtime/nan/arguments.h \
	runtime/nan/check.c runtime/nan/check.h \
	runtime/nan/examine.c runtime/nan/examine.h \
	runtime/nan/floats.c runtime/nan/floats.h \
	runtime/nan/math-calls.c runtime/nan/math-calls.h \
	runtime/nan/math-functions.c runtime/nan/math-functions.h \
	runtime/nan/operation.c runtime/nan/operation.h \
	runtime/nan/origins.c runtime/nan/origins.h \
	runtime/nan/scout.c runtime/nan/scout.h \
	runtime/nan/story.h \
	runtime/nan/suspects.c runtime/nan/suspects.h \
	runtime/checks/accessors.c runtime/checks/accessors.h \
	runtime/checks/barriers.h \
	runtime/checks/causes.c runtime/checks/causes.h \
	runtime/checks/checks.c runtime/checks/checks.h \
	runtime/checks/conflicts.c runtime/checks/conflicts.h \
	runtime/checks/fences.c \
	runtime/checks/finding.c runtime/checks/finding.h \
	runtime/checks/kernel-facts.c runtime/checks/kernel-facts.h \
	runtime/checks/kinds.h \
	runtime/checks/ledger.c runtime/checks/ledger.h \
	runtime/checks/objects.c runtime/checks/objects.h \
	runtime/checks/open-dumps.c runtime/checks/open-dumps.h \
	runtime/checks/order.c runtime/checks/order.h \
	runtime/checks/races.c runtime/checks/races.h \
	runtime/checks/replicas.c runtime/checks/replicas.h \
	runtime/checks/report.c runtime/checks/report.h \
	runtime/checks/reporter.c runtime/checks/reporter.h \
	runtime/checks/shadow.c runtime/checks/shadow.h \
	runtime/checks/screen.c runtime/checks/screen.h \
	runtime/checks/screen-global.c runtime/checks/screen-global.h \
	runtime/checks/screen-local.c runtime/checks/screen-local.h \
	runtime/checks/screen-request.h runtime/checks/tags.h \
	runtime/checks/silent-barriers.c \
	runtime/checks/standstill.c runtime/checks/standstill.h \
	runtime/checks/suppression.c runtime/checks/suppression.h \
	runtime/checks/suppression-defaults.c runtime/checks/suppression-read.c \
	runtime/checks/tensor-text.c runtime/checks/tensor-text.h \
	runtime/checks/trap-text.c runtime/checks/trap-text.h \
	runtime/checks/unwritten.c runtime/checks/unwritten.h

noinst_LIBRARIES += libcapture.a
libcapture_a_SOURCES = \
	runtime/capture/format.c runtime/capture/format.h \
	runtime/capture/images.c runtime/capture/images.h \
	runtime/capture/manifest.c runtime/capture/manifest.h \
	runtime/capture/player.c runtime/capture/player.h \
	runtime/capture/recorder.c runtime/capture/recorder.h \
	runtime/capture/unpack.c runtime/capture/unpack.h \
	runtime/capture/writer.c runtime/capture/writer.h

check_PROGRAMS += tests/unit/ranges
tests_unit_ranges_LDADD = libruntime.a libbase.a $(CMOCKA_LIBS)
