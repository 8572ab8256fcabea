"""Seeded products in complex numbers, answered by NumPy and SciPy with each Kronecker product written out."""

import numpy as np
from cases import emit_parts, main, normal, random_shape, rng
from scipy import linalg


def products():
    for k in range(12):
        a, b = normal(*random_shape(80 if k % 3 == 0 else 9, 70 if k % 3 == 0 else 9)), normal(*random_shape(6, 6))
        product = np.kron(a, b)
        columns, width = product.shape[1], int(rng.integers(1, 20))
        x, y = normal(columns, width), normal(width, columns)
        emit_parts(a=a, b=b, x=x, y=y, right=product @ x, left=y @ ((2 - 1j) * product).conj().T,
                   outer=np.outer(a, b[0]), khatri_rao=linalg.khatri_rao(x, x[:3]))


def dense():
    for k in range(20):
        p, q, m, d, n = random_shape(3, 4, 5, 6, 7)
        a, b, s = normal(p, 1 if k % 2 else q, m, d), normal(q, d, n), normal(q, m, m) / m
        c, u = normal(d, n, m), normal(m, 3)
        emit_parts(a=a, b=b, c=c, s=s, u=u, batched=a @ b, by_vector=a @ b[0, :, 0], of_vector=b[0, :, 0] @ b, by_matrix=a @ b[0],
                   of_matrix=a[0, 0] @ b, tensordot=np.tensordot(a, c, ([3, 2], [0, 2])), power=np.linalg.matrix_power(s, k),
                   vecdot=(s.conj() * s[0]).sum(-2), cross=np.cross(u, u[0]))


main({"products": products, "dense": dense})
