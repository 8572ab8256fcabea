"""Seeded stencil cases, answered by scipy.ndimage."""

import numpy as np
from cases import emit, main, random_shape, rng
from scipy import ndimage

MODES = ["constant", "nearest", "wrap", "reflect", "mirror"]  # in the order of test::edge


def boundaries(rounds):
    for k in range(rounds):
        mode, cval = k % len(MODES), int(rng.integers(0, 4))
        yield dict(mode=MODES[mode], cval=cval), dict(modes=[mode] * 3, cval=cval)


def weighted(most, widest):
    for rule, record in boundaries(25):
        a = rng.normal(size=random_shape(*most))
        # SciPy reads outside the array if a reflected window is many times longer than it.
        w = rng.normal(size=np.minimum(random_shape(*widest), 4 * np.array(a.shape)))
        line, axis = rng.normal(size=random_shape(30)), int(rng.integers(-a.ndim, a.ndim))
        emit(a=a, w=w, line=line, axis=axis, **record,
             correlate=ndimage.correlate(a, w, **rule), convolve=ndimage.convolve(a, w, **rule),
             correlate1d=ndimage.correlate1d(a, line, axis, **rule))


def box():
    for _ in range(40):
        a = rng.normal(size=random_shape(40, 60))
        radius, modes, cval = np.array(random_shape(30, 30)) - 1, rng.integers(0, 5, 2), int(rng.integers(0, 4))
        size = 2 * radius + 1
        mean = ndimage.uniform_filter(a, size, mode=[MODES[m] for m in modes], cval=cval)
        emit(a=a, radius=radius, modes=modes, cval=cval, box_sum=mean * size.prod())


def maximum():
    for rule, record in boundaries(20):
        a, steps = rng.normal(size=random_shape(90, 150)), int(rng.integers(2, 12))
        results = [a]
        for _ in range(steps):
            results.append(-ndimage.maximum_filter(results[-1], (3, 5), **rule) / 2 + results[-1])
        emit(a=a, steps=steps, **record, once=results[1], iterated=results[-1])


def filters():
    for rule, record in boundaries(30):
        a = rng.normal(size=random_shape(70, 150))
        sigma, radius = rng.uniform(0, 3, 2) ** 2 * rng.integers(0, 3, 2), np.array(random_shape(40, 40)) - 1
        emit(a=a, sigma=sigma, radius=radius, **record, gaussian=ndimage.gaussian_filter(a, sigma, **rule),
             median=ndimage.median_filter(a, (3, 5), **rule),
             minimum=ndimage.minimum_filter(a, 2 * radius + 1, **rule),
             maximum=ndimage.maximum_filter(a, 2 * radius + 1, **rule))


main({
    "weighted1": lambda: weighted([300], [40]),
    "weighted2": lambda: weighted([30, 50], [9, 12]),
    "weighted3": lambda: weighted([8, 10, 14], [4, 5, 6]),
    "box": box,
    "maximum": maximum,
    "filters": filters,
})
