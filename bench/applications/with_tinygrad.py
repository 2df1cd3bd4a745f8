"""A small network and its gradient, attention, and work on integers and halves."""

import numpy as np
from reference import check, correlate, pool, softmax
from tinygrad import Device, Tensor

random = np.random.default_rng(1)
a, b, images, filters = (
    random.standard_normal(shape, np.float32)
    for shape in [(24, 40), (40, 16), (2, 3, 12, 12), (4, 3, 3, 3)]
)
assert Device.DEFAULT == "CL", f"tinygrad has chosen {Device.DEFAULT}"

check("product", (Tensor(a) @ Tensor(b)).numpy(), a @ b)

features = Tensor(images).conv2d(Tensor(filters), padding=1).relu().max_pool2d()
check("convolution", features.numpy(), pool(correlate(images, filters).clip(0)))

weights = Tensor(b)
(gradient,) = (Tensor(a) @ weights).tanh().sum().gradient(weights)
check("gradient", gradient.numpy(), a.T @ (1 - np.tanh(a @ b) ** 2))

keys = Tensor(a)
check(
    "attention",
    keys.scaled_dot_product_attention(keys, keys).numpy(),
    softmax(a @ a.T / 40**0.5) @ a,
)

numbers = random.integers(-1000, 1000, 300, np.int32)
check("running sum", Tensor(numbers).cumsum().numpy(), numbers.cumsum(), 0)
check("argmax", Tensor(a).argmax(1).numpy(), a.argmax(1), 0)
check("gather", Tensor(a)[Tensor(numbers % 24)].numpy(), a[numbers % 24], 0)
check("half product", (Tensor(a).half() @ Tensor(b).half()).numpy(), a @ b, 3e-3)
