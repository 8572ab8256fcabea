"""Seeded transforms of odd, prime and unit lengths along any axes, answered by NumPy."""

import numpy as np
from cases import emit_parts, main, normal, rng
from numpy import fft

LENGTHS = [1, 2, 3, 4, 7, 8, 9, 13, 16]


def cases():
    for k in range(40):
        shape = [int(n) for n in rng.choice(LENGTHS, 3)]
        shape[k % 3] = 131 if k % 7 == 0 else shape[k % 3]
        axes = [int(axis) for axis in rng.permutation(3)]
        s = [shape[axis] if k % 2 == 0 else int(rng.choice(LENGTHS)) for axis in axes]
        z, norm = normal(*shape), ["backward", "ortho", "forward"][k // 2 % 3]
        one, two = (s[0], axes[0], norm), (s[:2], axes[:2], norm)
        emit_parts(z=z, axes=axes, lengths=s, scaling=k // 2 % 3, fft=fft.fft(z, *one), ifft=fft.ifft(z, *one), rfft=fft.rfft(z.real, *one),
                   irfft=fft.irfft(z, *one), hfft=fft.hfft(z, *one), ihfft=fft.ihfft(z.real, *one), fft2=fft.fft2(z, *two),
                   ifft2=fft.ifft2(z, *two), rfft2=fft.rfft2(z.real, *two), irfft2=fft.irfft2(z, *two), fftn=fft.fftn(z, s, axes, norm),
                   rfftn=fft.rfftn(z.real, s, axes, norm), irfftn=fft.irfftn(z, s, axes, norm), shifted=fft.fftshift(z, axes[:2]),
                   unshifted=fft.ifftshift(z), frequencies=fft.fftfreq(s[0], 0.3), half=fft.rfftfreq(s[0], 0.3))


def five_axes():
    z = normal(3, 2, 5, 3, 4)
    emit_parts(z=z, rfftn=fft.rfftn(z.real), irfftn=fft.irfftn(z))


main({"transforms": cases, "five_axes": five_axes})
