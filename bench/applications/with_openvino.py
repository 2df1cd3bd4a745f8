"""A small classifier, in single and in half precision, with OpenVINO's cache of models on."""

import sys

# OpenVINO reports its import to Intel, unless this package is missing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import numpy as np  # noqa: E402
import openvino as ov  # noqa: E402
import openvino.opset13 as op  # noqa: E402
from reference import check, correlate, pool, softmax  # noqa: E402

random = np.random.default_rng(1)
images, filters, bias, weights = (
    random.standard_normal(shape, np.float32) / 2
    for shape in [(1, 3, 12, 12), (8, 3, 3, 3), (1, 8, 1, 1), (288, 10)]
)

parameter = op.parameter(images.shape, np.float32)
layer = op.convolution(parameter, filters, [1, 1], [1, 1], [1, 1], [1, 1])
layer = op.relu(op.add(layer, bias))
features = op.max_pool(layer, [2, 2], [1, 1], [0, 0], [0, 0], [2, 2]).output(0)
scores = op.matmul(op.reshape(features, [1, 288], False), weights / 8, False, False)
model = ov.Model([features, op.softmax(scores, 1).output(0)], [parameter])

expected = pool((correlate(images, filters) + bias).clip(0))
core = ov.Core()
core.set_property({"CACHE_DIR": "openvino-cache"})
for precision, tolerance in ("f32", 1e-5), ("f16", 1e-2):
    results = core.compile_model(model, "GPU", {"INFERENCE_PRECISION_HINT": precision})(images)
    check(f"features, {precision}", results[0], expected, tolerance)
    check(
        f"classes, {precision}",
        results[1],
        softmax(expected.reshape(1, -1) @ weights / 8),
        tolerance,
    )
