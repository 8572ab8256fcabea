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
