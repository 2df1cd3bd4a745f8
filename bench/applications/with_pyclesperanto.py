"""Filters, a transform, and the counting of blobs. The reference is SciPy."""

import re

import numpy as np
import pyclesperanto as cle
from reference import check
from scipy import ndimage

random = np.random.default_rng(1)
image, stack = random.random((40, 48), np.float32), random.random((6, 12, 16), np.float32)

check(
    "weighted sum", cle.add_images_weighted(image, image**2, None, 2, 3), 2 * image + 3 * image**2
)

blurred = cle.gaussian_blur(image, sigma_x=2, sigma_y=2)
check("blur", blurred, ndimage.gaussian_filter(image, 2, mode="nearest"), 1e-3)

median = cle.median(image, radius_x=1, radius_y=1)
check("median", median, ndimage.median_filter(image, 3, mode="nearest"), 0)

check("projection", cle.maximum_z_projection(stack), stack.max(0), 0)

# It interpolates with a sampler, so on a GPU without images it can move only by whole pixels.
has_images = re.search(r"Image Support: *Yes", cle.get_device().info) is not None
y, x = (2.25, 1.5) if has_images else (2, 1)
moved = cle.translate(image, translate_x=x, translate_y=y, interpolate=has_images)
check("translation", np.asarray(moved)[3:, 2:], ndimage.shift(image, (y, x), order=1)[3:, 2:], 1e-2)

blobs = cle.greater_constant(blurred, scalar=0.53)
labels = np.asarray(cle.connected_component_labeling(blobs, connectivity="box"))
expected, _ = ndimage.label(np.asarray(blobs), np.ones((3, 3)))
areas = [np.sort(np.bincount(each.ravel())) for each in (labels, expected)]
check("areas of blobs", areas[0], areas[1], 0)
