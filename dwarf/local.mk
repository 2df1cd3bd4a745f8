noinst_LIBRARIES += libmodel.a
libmodel_a_SOURCES = \
	dwarf/language/language.c dwarf/language/language.h \
	dwarf/language/library.c dwarf/language/library.h \
	dwarf/language/numba-types.c dwarf/language/numba-types.h \
	dwarf/language/numba.c \
	dwarf/language/opencl-c.c \
	dwarf/language/triton.c \
	dwarf/marked/description.c dwarf/marked/description.h \
	dwarf/marked/locate.c \
	dwarf/marked/marked.c dwarf/marked/marked.h \
	dwarf/marked/types.c \
	dwarf/model-build.c dwarf/model-build.h \
	dwarf/model-join.c dwarf/model-join.h \
	dwarf/model-load.c \
	dwarf/model/model.c dwarf/model/model.h \
	dwarf/model/oneapi-dialect.h \
	dwarf/model/place.h dwarf/model/entry-copy.h \
	dwarf/read/address-list.c dwarf/read/address-list.h \
	dwarf/read/dropped-arguments.c dwarf/read/dropped-arguments.h \
	dwarf/read/sycl-scopes.c dwarf/read/sycl-scopes.h \
	dwarf/read/build-functions.c \
	dwarf/read/build-lines.c \
	dwarf/read/build-locations.c \
	dwarf/read/build-scopes.c \
	dwarf/read/build-types.c \
	dwarf/read/builder.c dwarf/read/builder.h \
	dwarf/read/die-tree.c dwarf/read/die-tree.h \
	dwarf/read/frame-scan.c dwarf/read/frame-scan.h \
	dwarf/read/inputs.h \
	dwarf/read/kernel-unit.c dwarf/read/kernel-unit.h \
	dwarf/read/lane-machine.c dwarf/read/lane-machine.h \
	dwarf/read/libdwarf-reader.c \
	dwarf/read/location.c dwarf/read/location.h \
	dwarf/read/saved-registers.c dwarf/read/saved-registers.h \
	dwarf/rebuild/access-origins.c \
	dwarf/rebuild/access-origins.h \
	dwarf/rebuild/addresses.c dwarf/rebuild/addresses.h \
	dwarf/rebuild/arguments.c dwarf/rebuild/arguments.h \
	dwarf/rebuild/assignments.c \
	dwarf/rebuild/bindings.c dwarf/rebuild/bindings.h \
	dwarf/rebuild/callees.c \
	dwarf/rebuild/chain-builtins.c \
	dwarf/rebuild/chain-choices.c \
	dwarf/rebuild/chain-lines.c \
	dwarf/rebuild/chain-paths.c \
	dwarf/rebuild/chain-scopes.c \
	dwarf/rebuild/chains.c \
	dwarf/rebuild/chains.h \
	dwarf/rebuild/clobbers.c dwarf/rebuild/clobbers.h \
	dwarf/rebuild/closure-code.c \
	dwarf/rebuild/closures.c \
	dwarf/rebuild/code.c dwarf/rebuild/code.h \
	dwarf/rebuild/context.h \
	dwarf/rebuild/currency.c dwarf/rebuild/currency.h \
	dwarf/rebuild/definitions.c \
	dwarf/rebuild/early-ir.c dwarf/rebuild/early-ir.h \
	dwarf/rebuild/flow.c dwarf/rebuild/flow.h \
	dwarf/rebuild/induction.c \
	dwarf/rebuild/instances.c \
	dwarf/rebuild/iterator-slots.c \
	dwarf/rebuild/kept-lines.c dwarf/rebuild/kept-variables.c dwarf/rebuild/kept.h \
	dwarf/rebuild/lines.c dwarf/rebuild/lines.h \
	dwarf/rebuild/locations.c dwarf/rebuild/locations.h \
	dwarf/rebuild/loop-steps.c dwarf/rebuild/loop-steps.h \
	dwarf/rebuild/loops.c dwarf/rebuild/loops.h \
	dwarf/rebuild/meanings.c dwarf/rebuild/meanings.h \
	dwarf/rebuild/payload.c \
	dwarf/rebuild/points.c dwarf/rebuild/points.h \
	dwarf/rebuild/program-constants.c dwarf/rebuild/program-constants.h \
	dwarf/rebuild/raw-location.c dwarf/rebuild/raw-location.h \
	dwarf/rebuild/rebuild.c dwarf/rebuild/rebuild.h \
	dwarf/rebuild/records.c dwarf/rebuild/records.h \
	dwarf/rebuild/recovery.h \
	dwarf/rebuild/register-state.c dwarf/rebuild/register-state.h \
	dwarf/rebuild/registers.c dwarf/rebuild/registers.h \
	dwarf/rebuild/scopes.h \
	dwarf/rebuild/slots.c dwarf/rebuild/slots.h \
	dwarf/rebuild/sources.c dwarf/rebuild/sources.h \
	dwarf/rebuild/split-integers.c \
	dwarf/rebuild/types.c dwarf/rebuild/types.h \
	dwarf/rebuild/unassigned.c dwarf/rebuild/unassigned.h \
	dwarf/rebuild/updates.c dwarf/rebuild/updates.h \
	dwarf/rebuild/valid-bits.c \
	dwarf/rebuild/values.c dwarf/rebuild/values.h \
	dwarf/rebuild/variables.c dwarf/rebuild/variables.h \
	dwarf/rebuild/without-ir.c dwarf/rebuild/without-ir.h \
	dwarf/source/c-expressions.c dwarf/source/c-expressions.h \
	dwarf/source/c-reader.c \
	dwarf/source/c-tokens.c \
	dwarf/source/flow-graph.c dwarf/source/flow-graph.h \
	dwarf/source/python-expressions.c dwarf/source/python-expressions.h \
	dwarf/source/python-reader.c \
	dwarf/source/python-tokens.c \
	dwarf/source/reaching.c dwarf/source/reaching.h \
	dwarf/source/reader.c dwarf/source/reader.h \
	dwarf/source/source.c dwarf/source/source.h \
	dwarf/source/tokens.c dwarf/source/tokens.h \
	dwarf/write/die-writer.c dwarf/write/die-writer.h \
	dwarf/write/elf-writer.c dwarf/write/elf-writer.h \
	dwarf/write/host-dwarf.c dwarf/write/host-dwarf.h \
	dwarf/write/host-frame.h \
	dwarf/write/line-writer.c dwarf/write/line-writer.h \
	dwarf/write/oneapi-frames.c \
	dwarf/write/oneapi-locations.c \
	dwarf/write/oneapi-payload.c \
	dwarf/write/oneapi.h \
	dwarf/write/op-writer.c dwarf/write/op-writer.h \
	dwarf/write/repair.c dwarf/write/repair.h

# All that a user of libmodel.a links.
MODEL_LIBS = libmodel.a libigcdump.a libisa.a libbase.a $(DWARF_LIBS) $(ELF_LIBS) $(YAML_LIBS) \
	$(JANSSON_LIBS) $(DEMANGLE_LIBS)

check_PROGRAMS += tests/unit/library tests/unit/location tests/unit/repair tests/unit/visa-dbg
tests_unit_library_LDADD = $(MODEL_LIBS) $(CMOCKA_LIBS)
tests_unit_location_LDADD = $(MODEL_LIBS) $(CMOCKA_LIBS)
tests_unit_repair_LDADD = $(MODEL_LIBS) $(CMOCKA_LIBS)
tests_unit_visa_dbg_LDADD = $(MODEL_LIBS) $(CMOCKA_LIBS)

if EMULATOR
noinst_PROGRAMS = tests/proof/outline tests/proof/trace
tests_proof_outline_LDADD = $(MODEL_LIBS)
tests_proof_trace_LDADD = libcapture.a libchecks.a libruntime.a libprotocol.a $(EMULATOR_LIBS) $(ARCHIVE_LIBS) $(CACHE_LIBS) $(MODEL_LIBS) -lm
endif

check_PROGRAMS += tests/unit/oneapi-locations tests/unit/rebuild
tests_unit_rebuild_LDADD = $(MODEL_LIBS) $(CMOCKA_LIBS)
tests_unit_oneapi_locations_LDADD = $(MODEL_LIBS) $(CMOCKA_LIBS)
