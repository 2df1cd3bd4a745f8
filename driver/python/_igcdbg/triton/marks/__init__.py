"""Makes the marked build of each kernel, in which a debugger can show whole tensors.

docs/triton-debugging.md says how it works. dwarf/marked/ reads the result. `front_end` extends
Triton's code generator, which is no public interface, so any failure leaves the plain build.
"""

from .. import has_intel_backend, is_interpreted, say


def install() -> None:
    if is_interpreted() or not has_intel_backend():
        return
    try:
        from . import stages

        stages.install()
    except (ImportError, AttributeError) as error:
        say(f"kernels have lines but no variables with this version of Triton: {error}")
