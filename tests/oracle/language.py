"""Seeded random programs over random views, answered by NumPy. tests/numpy.cpp runs the same steps."""

import numpy as np
from cases import emit, main, random_shape, rng

TYPES = [np.bool_, np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64,
         np.float16, np.float32, np.float64, np.complex64, np.complex128]

# Each takes the running value, another array of its shape, an axis and a small number.
STEPS = [
    lambda a, b, axis, n: a * b + n,
    lambda a, b, axis, n: np.where(a > b, np.sqrt(np.abs(a)), np.maximum(a, b / 2)),
    lambda a, b, axis, n: np.clip(a % (np.abs(b) + 1), 0.25, 2) + np.roll(b, n, axis),
    lambda a, b, axis, n: np.concatenate([b, a], axis),
    lambda a, b, axis, n: np.pad(a, n % 3, mode="symmetric"),
    lambda a, b, axis, n: np.take(a, np.arange(n % 5 + 1) * n % a.shape[axis], axis),
    lambda a, b, axis, n: a.reshape(a.shape[2], 1, -1),
    lambda a, b, axis, n: np.cumsum(a, axis),
    lambda a, b, axis, n: a - a.mean(axis, keepdims=True),
    lambda a, b, axis, n: a.var((axis, (axis + 1) % 3), keepdims=True),
    lambda a, b, axis, n: (a + b).argmin(axis)[None] * 1.0,
]


def random_view(a):
    """A permutation, and a range on each axis that leaves something."""
    order = rng.permutation(3)
    a = a.transpose(order)
    ranges = []
    for extent in a.shape:
        while True:
            ends = rng.integers(-extent - 2, extent + 3, 2) if rng.random() < 0.3 else (-99, 99)
            step = int(rng.choice([1, 1, 1, -1, 2, -3]))
            ends = ends[::-1] if step < 0 else ends
            if range(extent)[ends[0]:ends[1]:step]:
                break
        ranges.append([*ends, step])
    return a[tuple(slice(*r) for r in ranges)], dict(order=order, ranges=ranges)


def programs():
    for _ in range(60):
        a = rng.normal(size=random_shape(7, 12, 30))
        start = dict(start=a)
        for _ in range(4):
            a, view = random_view(a)
            step, axis, n = int(rng.integers(len(STEPS))), int(rng.integers(3)), int(rng.integers(40))
            b = rng.normal(size=a.shape)
            a = STEPS[step](a, b, axis, n)
            emit(**start, **view, step=step, axis=axis, n=n, b=b, result=a)
            start = {}


def types():
    number = lambda dtype: TYPES.index(dtype.type) if dtype.type in TYPES else TYPES.index(np.dtype(dtype.str).type)
    of = lambda f: [number(np.asarray(f(np.ones(1, t))).dtype) for t in TYPES]
    emit(add=[[number(np.result_type(a, b)) for b in TYPES] for a in TYPES],
         sum=of(np.sum), mean=of(np.mean), var=of(np.var), cumsum=of(np.cumsum), abs=of(np.abs))


main({"programs": programs, "types": types})
