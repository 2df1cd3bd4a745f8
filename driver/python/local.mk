# The Python package, which goes in a folder `python` beside the device library.
python_files = \
	driver/python/sitecustomize.py \
	driver/python/_igcdbg/editor/__init__.py \
	driver/python/_igcdbg/editor/agent.py \
	driver/python/_igcdbg/editor/breakpoints.py \
	driver/python/_igcdbg/editor/channel.py \
	driver/python/_igcdbg/editor/lines.py \
	driver/python/_igcdbg/editor/numbering.py \
	driver/python/_igcdbg/editor/stops.py \
	driver/python/_igcdbg/editor/tracer.py \
	driver/python/_igcdbg/numba/__init__.py \
	driver/python/_igcdbg/numba/bounds.py \
	driver/python/_igcdbg/numba/corrections.py \
	driver/python/_igcdbg/numba/describing.py \
	driver/python/_igcdbg/numba/homes.py \
	driver/python/_igcdbg/numba/line_events.py \
	driver/python/_igcdbg/numba/line_tables.py \
	driver/python/_igcdbg/numba/lowering.py \
	driver/python/_igcdbg/numba/parfors.py \
	driver/python/_igcdbg/numba/patches.py \
	driver/python/_igcdbg/numba/reading.py \
	driver/python/_igcdbg/numba/reporting.py \
	driver/python/_igcdbg/numba/speed.py \
	driver/python/_igcdbg/numba/statements.py \
	driver/python/_igcdbg/triton/__init__.py \
	driver/python/_igcdbg/triton/addresses.py \
	driver/python/_igcdbg/triton/arrays.py \
	driver/python/_igcdbg/triton/autotune.py \
	driver/python/_igcdbg/triton/benchmarks.py \
	driver/python/_igcdbg/triton/builtin_lines.py \
	driver/python/_igcdbg/triton/cache.py \
	driver/python/_igcdbg/triton/call_chains.py \
	driver/python/_igcdbg/triton/device.py \
	driver/python/_igcdbg/triton/driver.py \
	driver/python/_igcdbg/triton/ir_text.py \
	driver/python/_igcdbg/triton/launcher.py \
	driver/python/_igcdbg/triton/limits.py \
	driver/python/_igcdbg/triton/marks/__init__.py \
	driver/python/_igcdbg/triton/marks/block_pointers.py \
	driver/python/_igcdbg/triton/marks/build.py \
	driver/python/_igcdbg/triton/marks/front_end.py \
	driver/python/_igcdbg/triton/marks/lowering.py \
	driver/python/_igcdbg/triton/marks/stages.py \
	driver/python/_igcdbg/triton/marks/values.py \
	driver/python/_igcdbg/triton/mirror.py \
	driver/python/_igcdbg/triton/outcomes.py \
	driver/python/_igcdbg/triton/pytorch.py \
	driver/python/_igcdbg/triton/tensors.py \
	driver/python/_igcdbg/triton/unmasked_loads.py \
	driver/python/_igcdbg/triton/versions.py \
	driver/python/_igcdbg/triton/xpu_module.py \
	driver/python/_igcdbg/triton/xpu_tensors.py \
	driver/python/_igcdbg/__init__.py \
	driver/python/_igcdbg/wrapping.py \
	driver/python/_igcdbg/handover.py \
	driver/python/_igcdbg/hooks.py \
	driver/python/_igcdbg/notebook.py \
	driver/python/_igcdbg/pytest_plugin.py \
	driver/python/_igcdbg/reports.py \
	driver/python/_igcdbg/opened.py
EXTRA_DIST += $(python_files)

# So that it is found in the build folder too. Installing copies that folder's files.
python_copies = $(python_files:driver/%=%)
noinst_DATA += $(python_copies)
$(python_copies): %: driver/%
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cp -f $< $@

install-data-local: $(python_copies)
	for file in $(python_copies); do \
	  $(MKDIR_P) "$(DESTDIR)$(plugindir)/$${file%/*}" && \
	  $(INSTALL_DATA) $$file "$(DESTDIR)$(plugindir)/$$file" || exit; \
	done

# Python adds its caches to these folders.
uninstall-local:
	rm -rf "$(DESTDIR)$(plugindir)/python"
clean-local:
	rm -rf python
