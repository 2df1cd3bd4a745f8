"""Fourier transforms: complex and real, of one and two axes, of a prime length, and a cosine's."""

import numpy as np
import pyopencl as cl
import pyopencl.array
import scipy.fft
from pyvkfft import fft
from reference import check

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
random = np.random.default_rng(1)


def noise(*shape: int) -> np.ndarray:
    return random.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0]


def send(array: np.ndarray) -> pyopencl.array.Array:
    return pyopencl.array.to_device(queue, np.ascontiguousarray(array))


rows, plane, prime = noise(4, 256), noise(24, 30), noise(2, 83)
spectrum = fft.fftn(send(rows), ndim=1)
check("rows", spectrum.get(), np.fft.fft(rows))
check("inverse", fft.ifftn(spectrum, ndim=1).get(), rows)
check("plane", fft.fftn(send(plane)).get(), np.fft.fft2(plane))
check("real", fft.rfftn(send(rows.real), ndim=1).get(), np.fft.rfft(rows.real))
check("prime length", fft.fftn(send(prime), ndim=1).get(), np.fft.fft(prime))
check("cosine", fft.dctn(send(plane.real), ndim=1).get(), scipy.fft.dct(plane.real))
