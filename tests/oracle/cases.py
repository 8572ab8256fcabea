"""Prints test cases for support/oracle.cpp: "case", then a line "name rank extents... values..." for each array."""

import sys

import numpy as np

rng = np.random.default_rng(2024)


def emit(**arrays):
    print("case")
    for name, values in arrays.items():
        values = np.asarray(values, dtype=np.float64)
        print(name, values.ndim, *values.shape, *values.ravel().tolist())


def random_shape(*most):
    return tuple(int(rng.integers(1, limit + 1)) for limit in most)


def main(topics):
    topics[sys.argv[1]]()


def emit_parts(**arrays):
    """Each array as its real part and then its imaginary part."""
    emit(**{name: np.stack([np.real(values), np.imag(values)]) for name, values in arrays.items()})


def normal(*shape):
    """Complex numbers, unless the topic is "real"."""
    return rng.normal(size=shape) + (0 if sys.argv[1] == "real" else 1j * rng.normal(size=shape))
