"""Seeded batches of well-conditioned matrices, answered by NumPy and SciPy."""

import numpy as np
from cases import emit_parts, main, normal
from numpy import linalg
from scipy.linalg import solve_triangular

SIZES = [(1, 1, 1), (3, 1, 4), (1, 5, 2), (4, 3, 3), (2, 7, 12), (1, 40, 33), (2, 70, 35), (5, 32, 31), (4, 50, 6), (3, 2, 41)]


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def conditioned(count, rows, columns):
    u, s, vh = linalg.svd(normal(count, rows, columns), full_matrices=False)
    return u * (0.5 + s / s.max())[:, None] @ vh


def cases():
    for count, n, m in SIZES:
        a, r, b, v = conditioned(count, n, n), conditioned(count, n, m), normal(count, n, 3), normal(n)
        h = a @ adjoint(a)
        t = np.triu(a) / n + 2 * np.eye(n)
        low = r[..., :1] @ adjoint(r[:, :1].swapaxes(1, 2))
        sign, logabsdet = linalg.slogdet(a)
        norms = [linalg.norm(r, order, (1, 2)) for order in (1, -1, 2, -2, np.inf, -np.inf, "nuc", "fro")]
        emit_parts(a=a, r=r, b=b, v=v, h=h, t=t + np.tril(a, -1), low=low, x=linalg.solve(a, b), xv=linalg.solve(a, v[None, :, None])[..., 0],
                   shared=linalg.solve(a[:1], b), inverse=linalg.inv(a), sign=sign, logabsdet=logabsdet, det=linalg.det(a),
                   cholesky=linalg.cholesky(h), xh=linalg.solve(h, b), logdet_h=linalg.slogdet(h)[1], eigenvalues=linalg.eigvalsh(h),
                   xt=[solve_triangular(t[k], b[k]) for k in range(count)], singular=linalg.svd(r, compute_uv=False),
                   pinv=linalg.pinv(r), pinv_low=linalg.pinv(low, 1e-3), least=[linalg.lstsq(r[k], b[k], rcond=None)[0] for k in range(count)],
                   norms=norms, lengths=[linalg.norm(b, order, 1) for order in (0, 1, 2, 3.5, -2, np.inf, -np.inf)])


main({"real": cases, "complex": cases})
