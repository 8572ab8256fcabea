"""One function at a time on seeded shapes, axes and types, with empty inputs, ties and NaN.

tests/expr/numpy.cpp and tests/sort/order_numpy.cpp compute the arrays of the same names.
"""

import warnings

import numpy as np
from cases import emit, main, rng

warnings.simplefilter("ignore")


def draws():
    """Operands of one shape, of which `a` may have NaN, with an axis, a small number and indices along that axis."""
    for number in range(48):
        kind = [np.float64, np.int32][number % 2]
        shape = [int(rng.integers(0 if number % 8 > 5 else 1, limit)) for limit in (4, 6, 9)]
        axis = int(rng.integers(3))
        a, b = (rng.integers(-8, 9, shape) / (2 if kind == np.float64 else 1) for _ in range(2))
        if number % 4 == 0:
            a[rng.random(shape) < 0.2] = np.nan
        places = rng.integers(-shape[axis], max(shape[axis], 1), [2 * min(n, 1) if k == axis else n for k, n in enumerate(shape)])
        yield dict(is_real=kind == np.float64, a=a.astype(kind), b=b.astype(kind), axis=axis, n=int(rng.integers(4)), places=places)


def arrays():
    for given in draws():
        a, b, axis, n = given["a"], given["b"], given["axis"], given["n"]
        x, y = np.meshgrid(a.ravel()[:3], b.ravel()[:n])
        emit(**given, square=np.square(a), sign=np.sign(a), reciprocal=np.reciprocal(2 * b + 1), logaddexp=np.logaddexp(a, b),
             floor_divide=a // b, stack=np.stack([a, b], axis), tile=np.tile(a, (n, 2)), repeat=np.repeat(a, n, axis),
             moveaxis=np.moveaxis(a, axis, n % 3), matrix_transpose=np.swapaxes(a, 1, 2), tril=np.tril(a, n - 1), triu=np.triu(a, 1 - n),
             take_along_axis=np.take_along_axis(a, given["places"], axis), stddev=np.std(a, axis, ddof=n, keepdims=True),
             cumprod=np.cumprod(a, axis), diff=np.diff(a, axis=axis), nansum=np.nansum(a, axis), nanmean=np.nanmean(a, axis),
             trace=np.trace(a, n - 1), eye=np.eye(*a.shape[1:], n - 2), arange=np.arange(n, 7 * axis - 5, 2 * n - 3), meshgrid=x + 2 * y,
             **dict(nanmin=np.nanmin(a, axis), nanmax=np.nanmax(a, axis)) if a.shape[axis] > 0 else {},
             **dict(gradient=np.gradient(a, axis=axis)) if a.shape[axis] > 1 else {})


def order():
    for given in draws():
        a, b, axis, n = given["a"], given["b"], given["axis"], given["n"]
        picks = np.arange(a.shape[axis]) * n % 3
        values, indices, inverse, counts = np.unique(a, return_index=True, return_inverse=True, return_counts=True)
        in_order = np.sort(a, None)
        emit(**given, sort=np.sort(a, axis), argsort=np.argsort(a, axis, kind="stable"), left=np.searchsorted(in_order, b),
             right=np.searchsorted(in_order, a, "right"), isin=np.isin(a, a[:1]) & ~np.isnan(a), compress=np.compress(picks, a, axis),
             repeat=np.repeat(a, picks, axis), argwhere=np.argwhere(a), nonzero=np.nonzero(a)[axis], values=values, indices=indices,
             inverse=inverse.reshape(a.shape), counts=counts, histogram=np.histogram(a, 3 * n + 1, (-3, 3.5))[0],
             between=np.histogram(a, [-3, -1, -1, 0, 2])[0],
             **dict(median=np.median(a), quantile=np.quantile(a, 0.3 * n, axis)) if a.size > 0 else {})


main({"arrays": arrays, "order": order})
