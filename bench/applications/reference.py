"""Compares a library's results with their reference, and says so on a line each."""

import sys
from typing import Any

import numpy as np


def check(name: str, result: Any, expected: Any, tolerance: float = 1e-5) -> None:
    """The tolerance is a share of the largest expected value."""
    result, expected = np.asarray(result), np.asarray(expected)
    if result.shape != expected.shape:
        sys.exit(f"wrong: {name} has the shape {result.shape}, not {expected.shape}")
    error = np.abs(result.astype(complex) - expected).max()
    if not error <= tolerance * np.abs(expected).max():
        sys.exit(f"wrong: {name} is off by {error:.3g}")
    print(f"right: {name}", flush=True)


def correlate(images: Any, weights: Any) -> Any:
    """A network's convolution of NCHW images with OIHW weights, which keeps their size."""
    padded = np.pad(images, [(0, 0), (0, 0), *[(size // 2,) * 2 for size in weights.shape[2:]]])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (1, *weights.shape[1:]))
    return np.einsum("nxhwycij,ocij->nohw", windows, weights)


def pool(images: Any) -> Any:
    """The maximum of each 2 by 2 pixels."""
    count, channels, height, width = images.shape
    return images.reshape(count, channels, height // 2, 2, width // 2, 2).max((3, 5))


def softmax(rows: Any) -> Any:
    powers = np.exp(rows - rows.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)
