"""Azimuthal integration of a powder's rings. The reference is pyFAI's own code for the host."""

import numpy as np
from pyFAI.detectors import Detector
from pyFAI.integrator.azimuthal import AzimuthalIntegrator
from reference import check

SHAPE = 48, 64
detector = Detector(1e-4, 1e-4, max_shape=SHAPE)
integrator = AzimuthalIntegrator(0.02, 2e-3, 3e-3, detector=detector, wavelength=1e-10)
rings = 200 + 150 * np.cos(integrator.center_array(unit="2th_deg") * 3)
image = np.random.default_rng(1).poisson(rings).astype(np.uint16)


def compare(name: str, method: tuple[str, str], *bins: int, **options: object) -> None:
    integrate = getattr(integrator, name)
    result, expected = (
        integrate(image, *bins, method=(*method, place), **options)
        for place in ("opencl", "cython")
    )
    # pyFAI falls back to the host without an error.
    assert result.method.impl_lower == "opencl", result.method
    check(f"{name}, {' '.join(method)}", result.intensity, expected.intensity, 1e-4)


compare("integrate1d", ("bbox", "csr"), 30, error_model="poisson")
# Without a range, the last pixel can be rounded into a bin that is not there.
compare("integrate1d", ("no", "histogram"), 30, radial_range=(0, 14))
compare("integrate1d", ("full", "lut"), 30)
compare("integrate2d", ("bbox", "csr"), 12, 8)
compare("sigma_clip", ("no", "csr"), 30, error_model="azimuthal")
