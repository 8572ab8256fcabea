"""Seeded Kronecker cases in complex numbers, answered by NumPy and SciPy with the products written out."""

import numpy as np
from cases import emit, main, random_shape, rng
from scipy import linalg


def normal(*shape):
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


def emit_parts(**arrays):
    emit(**{name: np.stack([values.real, values.imag]) for name, values in arrays.items()})


def products():
    for k in range(12):
        a, b = normal(*random_shape(80 if k % 3 == 0 else 9, 70 if k % 3 == 0 else 9)), normal(*random_shape(6, 6))
        product = np.kron(a, b)
        columns, width = product.shape[1], int(rng.integers(1, 20))
        x, y = normal(columns, width), normal(width, columns)
        emit_parts(a=a, b=b, x=x, y=y, right=product @ x, left=y @ ((2 - 1j) * product).conj().T,
                   outer=np.outer(a, b[0]), khatri_rao=linalg.khatri_rao(x, x[:3]))


main({"products": products})
