noinst_LIBRARIES += libmodel.a
libmodel_a_SOURCES = \
	dwarf/build-functions.c \
	dwarf/build-lines.c \
	dwarf/build-locations.c \
	dwarf/build-scopes.c \
	dwarf/build-types.c \
	dwarf/builder.c dwarf/builder.h \
	dwarf/die-tree.c dwarf/die-tree.h \
	dwarf/die-writer.c dwarf/die-writer.h \
	dwarf/elf-writer.c dwarf/elf-writer.h \
	dwarf/frame-scan.c dwarf/frame-scan.h \
	dwarf/host-dwarf.c dwarf/host-dwarf.h \
	dwarf/host-frame.h \
	dwarf/intel-dwarf.h \
	dwarf/kernel-unit.c dwarf/kernel-unit.h \
	dwarf/lane-machine.c dwarf/lane-machine.h \
	dwarf/libdwarf-reader.c \
	dwarf/line-writer.c dwarf/line-writer.h \
	dwarf/location.c dwarf/location.h \
	dwarf/model.c dwarf/model.h \
	dwarf/model-build.c dwarf/model-build.h \
	dwarf/model-load.c \
	dwarf/numba-types.c \
	dwarf/oneapi-dialect.h \
	dwarf/oneapi-frames.c dwarf/oneapi-frames.h \
	dwarf/oneapi-locations.c dwarf/oneapi-locations.h \
	dwarf/oneapi-payload.c dwarf/oneapi-payload.h \
	dwarf/oneapi-repair.c dwarf/oneapi-repair.h \
	dwarf/place.h \
	dwarf/rebuild/answer.c dwarf/rebuild/answer.h \
	dwarf/rebuild/arguments.c \
	dwarf/rebuild/atoms.c \
	dwarf/rebuild/bindings.c \
	dwarf/rebuild/callees.c \
	dwarf/rebuild/cells.c \
	dwarf/rebuild/clobbers.c dwarf/rebuild/clobbers.h \
	dwarf/rebuild/closure-code.c \
	dwarf/rebuild/closures.c \
	dwarf/rebuild/code.c \
	dwarf/rebuild/counters.c \
	dwarf/rebuild/currency.c \
	dwarf/rebuild/definitions.c \
	dwarf/rebuild/events.c \
	dwarf/rebuild/facts.c dwarf/rebuild/facts.h \
	dwarf/rebuild/halves.c \
	dwarf/rebuild/instances.c \
	dwarf/rebuild/lines.c \
	dwarf/rebuild/listing.c \
	dwarf/rebuild/locations.c \
	dwarf/rebuild/loops.c \
	dwarf/rebuild/mirrors.c \
	dwarf/rebuild/narrowing.c \
	dwarf/rebuild/payload.c \
	dwarf/rebuild/rebuild.c dwarf/rebuild/rebuild.h \
	dwarf/rebuild/registers.c \
	dwarf/rebuild/slots.c \
	dwarf/rebuild/sources.c \
	dwarf/rebuild/types.c \
	dwarf/rebuild/variables.c \
	dwarf/repair.c dwarf/repair.h \
	dwarf/saved-registers.c dwarf/saved-registers.h \
	dwarf/type-writer.c dwarf/type-writer.h

# All that a user of libmodel.a links.
MODEL_LIBS = libmodel.a libigcdump.a libbase.a $(DWARF_LIBS) $(ELF_LIBS) $(YAML_LIBS) $(DEMANGLE_LIBS)

check_PROGRAMS += tests/unit/location tests/unit/repair tests/unit/visa-dbg
tests_unit_location_LDADD = $(MODEL_LIBS) $(CMOCKA_LIBS)
tests_unit_repair_LDADD = $(MODEL_LIBS) $(CMOCKA_LIBS)
tests_unit_visa_dbg_LDADD = $(MODEL_LIBS) $(CMOCKA_LIBS)

if EMULATOR
noinst_PROGRAMS = tests/proof/trace
tests_proof_trace_LDADD = libruntime.a libprotocol.a $(EMULATOR_LIBS) $(ARCHIVE_LIBS) $(CACHE_LIBS) $(MODEL_LIBS) $(JANSSON_LIBS) -lm
endif

check_PROGRAMS += tests/unit/oneapi-locations
tests_unit_oneapi_locations_LDADD = $(MODEL_LIBS) $(CMOCKA_LIBS)
