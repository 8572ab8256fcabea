#!/usr/bin/env python3
"""Times twelve programs in plait, torch.compile, JAX and CuPy, checks that all agree, and prints JSON for report.py.

Each program is written once here, on the few operations in which the peers differ. A peer's time is that of its fastest way to run it.
One that is not installed is reported as absent. The status is 1 if a result differs from plait's, or a peer has no way that runs.
"""

import argparse
import functools
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

SIDE, CUBE, STEPS = 8192, 512, 24
ALL, INNER, BEFORE, AFTER, BUT_LAST, BUT_FIRST = np.s_[:, 1:-1, :-2, 2:, :-1, 1:]
PROGRAMS = {}


class Peer:
    """`xp` is its NumPy. Loops are Python's, and `step` compiles a loop's body."""

    def fuse(self, f, *arrays):
        return f(*arrays)

    def loop(self, count, body, *state):
        body = self.step(body)
        for _ in range(count):
            state = body(*state)
        return state

    def scan(self, body, carry, *arrays, reverse=False):
        """`body(*carry, *rows)` gives the next carry. The result has each of its parts for each row."""
        body, rows = self.row_step(body), []
        for k in range(len(arrays[0]))[::-1 if reverse else 1]:
            carry = body(*carry, *(a[k] for a in arrays))
            rows.append(carry)
        return [self.xp.stack(part[::-1] if reverse else part) for part in zip(*rows)]

    def tridiagonal(self, lower, diagonal, upper, rhs):
        """Thomas's algorithm, down the first axis."""
        zero = self.xp.zeros_like(rhs[0])
        coefficients = (self.xp.broadcast_to(self.xp.asarray(c), rhs.shape) for c in (lower, diagonal, upper))
        c, d = self.scan(eliminate, (zero, zero), *coefficients, rhs)
        return self.scan(substitute, (zero,), c, d, reverse=True)[0]

    def biquad(self, x, a0, a1, a2, b1, b2, reverse):
        zero = self.xp.zeros_like(x[0])
        return self.scan(biquad_step(a0, a1, a2, b1, b2), (zero, zero, zero), x, reverse=reverse)[0]

    def gaussian(self, x, sigma):
        radius = int(4 * sigma + 0.5)
        bell = [math.exp(-0.5 * (k / sigma) ** 2) for k in range(-radius, radius + 1)]
        x = self.pad(x, radius)
        x = sum(w / sum(bell) * x[k:k + SIDE] for k, w in enumerate(bell))
        return sum(w / sum(bell) * x[:, k:k + SIDE] for k, w in enumerate(bell))

    def arange(self, count):
        return self.xp.arange(count)

    def pad(self, x, width):
        return self.xp.pad(x, width)

    def count(self, count, indices):
        return self.add_at(count, indices, self.xp.ones_like(indices, dtype=self.xp.int32))

    def distances(self, points, centres):
        return ((points[:, None] - centres) ** 2).sum(2)


class ByProducts:
    """The other way to write k-means."""

    def distances(self, points, centres):
        return (centres * centres).sum(1) - 2 * points @ centres.T

    def add_at(self, count, indices, values):
        members = self.cast(indices == self.arange(count)[:, None], "float32")
        return members @ self.cast(values, "float32")


def eliminate(c, d, lower, diagonal, upper, rhs):
    pivot = diagonal - lower * c
    return upper / pivot, (rhs - lower * d) / pivot


def substitute(x, c, d):
    return (d - c * x,)


@functools.cache
def biquad_step(a0, a1, a2, b1, b2):
    def body(_, first, second, x):
        y = a0 * x + first
        return y, a1 * x + b1 * y + second, a2 * x + b2 * y
    return body


def torch_ways():
    import torch
    torch.set_default_device("cuda")

    class Torch(Peer):
        xp, step = torch, staticmethod(functools.cache(lambda f: torch.compile(f, dynamic=False)))
        row_step = step
        upload = staticmethod(lambda a: torch.from_numpy(a).cuda())
        download = staticmethod(lambda a: a.cpu().numpy())
        wait = staticmethod(lambda _: torch.cuda.synchronize())
        cast = staticmethod(lambda a, name: a.to(getattr(torch, name)))

        def compile(self, f, has_loop):
            return f if has_loop else self.step(f)

        def put(self, a, index, values):
            a = a.clone()
            a[index] = values
            return a

        def arange(self, count):
            return torch.arange(count, device="cuda")

        def pad(self, x, width):
            return torch.nn.functional.pad(x, [width] * 4)

        def add_at(self, count, indices, values):
            return values.new_zeros(count, *values.shape[1:]).index_add_(0, indices, values)

    class Graphed(Torch):
        """A CUDA graph hides the launches of a long loop."""

        def compile(self, f, has_loop):
            graph, kept = torch.cuda.CUDAGraph(), []

            def run(*inputs):
                if not kept:
                    f(*inputs)
                    with torch.cuda.graph(graph):
                        kept.append(f(*inputs))
                graph.replay()
                return kept[0]
            return run

    class Counting(Torch):
        def add_at(self, count, indices, values):
            return torch.bincount(indices, values, count)

        def count(self, count, indices):
            return self.add_at(count, indices, None)

    class Products(ByProducts, Torch):
        pass

    return lambda name: {"vertical_advection": [Graphed], "adi": [Graphed], "deriche": [Graphed], "kmeans_round": [Torch, Products],
                         "azimuthal_integration": [Torch, Counting]}.get(name, [Torch])


def jax_ways():
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import jax
    import jax.numpy as jnp
    jax.config.update("jax_default_matmul_precision", "highest")

    class Jax(Peer):
        xp, step = jnp, staticmethod(lambda f: f)
        upload, download, wait = map(staticmethod, (jnp.asarray, np.asarray, jax.block_until_ready))
        cast = staticmethod(lambda a, name: a.astype(name))

        def compile(self, f, has_loop):
            return jax.jit(f)

        def put(self, a, index, values):
            return a.at[index].set(values)

        def loop(self, count, body, *state):
            return jax.lax.fori_loop(0, count, lambda _, now: body(*now), state, unroll=2)

        def scan(self, body, carry, *arrays, reverse=False):
            return jax.lax.scan(lambda now, rows: (body(*now, *rows),) * 2, carry, arrays, reverse=reverse, unroll=8)[1]

        def add_at(self, count, indices, values):
            return jax.ops.segment_sum(values, indices, count)

    class Masked(Jax):
        """An update that XLA can fuse."""

        def put(self, a, index, values):
            ends = [part.indices(n)[:2] for part, n in zip(index, a.shape)]
            widths = [(start, n - stop) for (start, stop), n in zip(ends, a.shape)]
            return jnp.where(jnp.pad(jnp.ones(values.shape, bool), widths), jnp.pad(values, widths), a)

    class Sparse(Jax):
        def tridiagonal(self, lower, diagonal, upper, rhs):
            lower, diagonal, upper = (jnp.full(len(rhs), c) for c in (lower, diagonal, upper))
            return jax.lax.linalg.tridiagonal_solve(lower.at[0].set(0), diagonal, upper.at[-1].set(0), rhs)

    class Products(ByProducts, Jax):
        pass

    masked = dict.fromkeys(("jacobi_2d", "heat_3d", "fdtd_2d", "cavity_step"), Masked)
    others = masked | {"adi": Sparse, "kmeans_round": Products}
    return lambda name: [Jax] + ([others[name]] if name in others else [])


def cupy_ways():
    import cupy
    from cupyx.scipy import ndimage, signal

    class CuPy(Peer):
        xp, step = cupy, staticmethod(lambda f: f)
        row_step = staticmethod(functools.cache(cupy.fuse))
        upload, download = staticmethod(cupy.asarray), staticmethod(cupy.asnumpy)
        wait = staticmethod(lambda _: cupy.cuda.Device().synchronize())
        cast = staticmethod(lambda a, name: a.astype(name))
        kernels = {}

        def compile(self, f, has_loop):
            return lambda *inputs: f(*(a.copy() if has_loop else a for a in inputs))  # `put` writes in place

        def fuse(self, f, *arrays):
            return self.kernels.setdefault(f.__code__, cupy.fuse(kernel_name="fused")(f))(*arrays)

        def put(self, a, index, values):
            a[index] = values
            return a

        def add_at(self, count, indices, values):
            return cupy.bincount(indices, values, count)

        def count(self, count, indices):
            return self.add_at(count, indices, None)

        def biquad(self, x, a0, a1, a2, b1, b2, reverse):
            order = np.s_[::-1 if reverse else 1]
            return signal.lfilter(cupy.array([a0, a1, a2], "f"), cupy.array([1, -b1, -b2], "f"), x[order], axis=0)[order]

        def gaussian(self, x, sigma):
            return ndimage.gaussian_filter(x, sigma, mode="constant")

    class Products(ByProducts, CuPy):
        count = Peer.count

    return lambda name: [Products if name == "kmeans_round" else CuPy]


def program(inputs, steps=1, has_loop=False):
    """`inputs(noise)` gives NumPy's arrays, and the function takes a peer and its own."""
    def register(f):
        PROGRAMS[f.__name__] = (f, inputs, steps, has_loop or steps > 1)
        return f
    return register


def neighbours(a):
    """The inner cells, and then those before and after them along each axis."""
    shifted = (tuple(part if k == axis else INNER for k in range(a.ndim)) for axis in range(a.ndim) for part in (BEFORE, AFTER))
    return a[(INNER,) * a.ndim], *(a[index] for index in shifted)


@program(lambda noise: [noise(1, SIDE, SIDE)], STEPS)
def jacobi_2d(peer, a):
    def step(a):
        return (peer.put(a, (INNER, INNER), peer.fuse(lambda c, n, s, w, e: 0.2 * (c + n + s + w + e), *neighbours(a))),)
    return peer.loop(STEPS, peer.keep(step), a)[0]


@program(lambda noise: [noise(1, CUBE, CUBE, CUBE)], STEPS)
def heat_3d(peer, a):
    def step(a):
        values = peer.fuse(lambda c, u, d, n, s, w, e: 0.25 * c + 0.125 * (u + d + n + s + w + e), *neighbours(a))
        return (peer.put(a, (INNER,) * 3, values),)
    return peer.loop(STEPS, peer.keep(step), a)[0]


@program(lambda noise: [noise(seed, SIDE, SIDE) for seed in (1, 2, 3)], STEPS)
def fdtd_2d(peer, *fields):
    def electric(e, h, behind):
        return e - 0.5 * (h - behind)

    def step(ex, ey, hz):
        ex = peer.put(ex, (ALL, BUT_FIRST), peer.fuse(electric, ex[:, 1:], hz[:, 1:], hz[:, :-1]))
        ey = peer.put(ey, (BUT_FIRST, ALL), peer.fuse(electric, ey[1:], hz[1:], hz[:-1]))
        values = peer.fuse(lambda h, a, b, c, d: h - 0.7 * ((a - b) + (c - d)), hz[:-1, :-1], ex[:-1, 1:], ex[:-1, :-1], ey[1:, :-1], ey[:-1, :-1])
        return ex, ey, peer.put(hz, (BUT_LAST, BUT_LAST), values)
    return peer.loop(STEPS, peer.keep(step), *fields)[2]


def cavity_fields(noise):
    u = noise(1, SIDE, SIDE)
    u[-1] = 1
    return u, noise(2, SIDE, SIDE), np.zeros_like(u)


@program(cavity_fields, has_loop=True)
def cavity_step(peer, u, v, p):
    dt, viscosity = 0.1, 0.1

    def divergence(un, us, uw, ue, vn, vs, vw, ve):
        ux, uy, vx, vy = 0.5 * (ue - uw), 0.5 * (us - un), 0.5 * (ve - vw), 0.5 * (vs - vn)
        return (ux + vy) / dt - ux * ux - 2 * uy * vx - vy * vy

    def source_of(u, v):
        return peer.fuse(divergence, *neighbours(u)[1:], *neighbours(v)[1:])

    def relax(p, source):
        inner = peer.fuse(lambda n, s, w, e, b: 0.25 * (n + s + w + e - b), *neighbours(p)[1:], source)
        p = peer.put(p, (INNER, INNER), inner)
        p = peer.put(p, np.s_[1:-1, :1], inner[:, :1])
        p = peer.put(p, np.s_[1:-1, -1:], inner[:, -1:])
        return peer.put(p, np.s_[:1, 1:-1], inner[:1]), source

    def carried(c, n, s, w, e, u, v, low, high):
        return c + dt * (viscosity * (n + s + w + e - 4 * c) - u * (c - w) - v * (c - n)) - dt * 0.5 * (high - low)

    def advance(u, v, p):
        (_, *sides), wind = neighbours(p), (u[INNER, INNER], v[INNER, INNER])
        new = [peer.fuse(carried, *neighbours(f), *wind, *pair) for f, pair in ((u, sides[2:]), (v, sides[:2]))]
        return peer.put(u, (INNER, INNER), new[0]), peer.put(v, (INNER, INNER), new[1]), p

    p = peer.loop(STEPS, peer.keep(relax), p, peer.step(peer.keep(source_of))(u, v))[0]
    return peer.step(peer.keep(advance))(u, v, p)


@program(lambda noise: [noise(1, CUBE, CUBE + 4, CUBE + 4), noise(2, CUBE, CUBE, CUBE)])
def horizontal_diffusion(peer, f, rate):
    def limited(lap, lap_behind, f, f_behind):
        return peer.xp.where((lap - lap_behind) * (f - f_behind) > 0, 0, lap - lap_behind)

    mid = f[:, 1:-1, 1:-1]
    lap = peer.fuse(lambda c, n, s, w, e: 4 * c - (n + s + w + e), mid, f[:, :-2, 1:-1], f[:, 2:, 1:-1], f[:, 1:-1, :-2], f[:, 1:-1, 2:])
    down = peer.fuse(limited, lap[:, 1:, 1:-1], lap[:, :-1, 1:-1], mid[:, 1:, 1:-1], mid[:, :-1, 1:-1])
    across = peer.fuse(limited, lap[:, 1:-1, 1:], lap[:, 1:-1, :-1], mid[:, 1:-1, 1:], mid[:, 1:-1, :-1])
    return peer.fuse(lambda f, rate, a, b, c, d: f - rate * ((a - b) + (c - d)),
                     f[:, 2:-2, 2:-2], rate, down[:, 1:], down[:, :-1], across[:, :, 1:], across[:, :, :-1])


def advection_fields(noise):
    w = noise(3, CUBE + 1, CUBE, CUBE + 1)
    w[0] = w[-1] = 0
    return noise(1, CUBE, CUBE, CUBE), noise(2, CUBE, CUBE, CUBE), w


@program(advection_fields)
def vertical_advection(peer, u, tendency, w):
    def system(u, tendency, w):
        wind = 0.125 * (w[:, :, :-1] + w[:, :, 1:])
        lower, upper = -wind[:-1], wind[1:]
        rhs = peer.fuse(lambda u, t, a, c, below, above: u + t - a * (below - u) - c * (above - u),
                        u, tendency, lower, upper, peer.xp.roll(u, 1, 0), peer.xp.roll(u, -1, 0))
        return lower, 1 - lower - upper, upper, rhs
    return peer.tridiagonal(*peer.step(peer.keep(system))(u, tendency, w)) - u


@program(lambda noise: [noise(1, SIDE, SIDE)])
def adi(peer, u):
    r = np.float32(2)
    coefficients = [peer.xp.full((), float(c), dtype=u.dtype) for c in (-r, 1 + 2 * r, -r)]
    for _ in range(2):
        rhs = peer.fuse(lambda c, n, s, w, e: -3 * c + 2 * (n + s), *neighbours(peer.pad(u, 1)))
        u = peer.tridiagonal(*coefficients, rhs.T)
    return peer.pad(u, 1)


@program(lambda noise: [noise(1, SIDE, SIDE)])
def deriche(peer, x):
    alpha = 0.25
    e = math.exp(-alpha)
    k = (1 - e) ** 2 / (1 + 2 * alpha * e - e * e)
    for _ in range(2):
        x = (peer.biquad(x.T, k, k * e * (alpha - 1), 0, 2 * e, -e * e, False) +
             peer.biquad(x.T, 0, k * e * (alpha + 1), -k * e * e, 2 * e, -e * e, True))
    return x


@program(lambda noise: [noise(1, SIDE, SIDE)])
def unsharp_mask(peer, image):
    return peer.fuse(lambda x, blur: peer.xp.clip(x + 1.5 * (x - blur), 0, 1), image, peer.gaussian(image, 2))


@program(lambda noise: [noise(1, 3, SIDE), noise(30, SIDE)])
def nbody(peer, place, mass):
    def pulls(x, y, z, own_x, own_y, own_z, mass):
        dx, dy, dz = x - own_x, y - own_y, z - own_z
        squared = dx * dx + dy * dy + dz * dz + 0.01
        weight = mass / (squared * peer.xp.sqrt(squared))
        return dx * weight, dy * weight, dz * weight
    apart = peer.fuse(pulls, *(place[k] for k in range(3)), *(place[k][:, None] for k in range(3)), mass)
    return peer.xp.stack([part.sum(1) for part in apart])


def detector(noise):
    offset = np.arange(SIDE, dtype="f") - SIDE // 2
    return noise(1, SIDE * SIDE), np.sqrt(offset ** 2 + offset[:, None] ** 2).ravel()


@program(detector)
def azimuthal_integration(peer, image, radius):
    ring = peer.cast(radius * (1000 / 5793), "int32")
    return peer.add_at(1000, ring, image) / peer.count(1000, ring)


@program(lambda noise: [noise(1, 1 << 20, 16), noise(2, 64, 16)], 4)
def kmeans_round(peer, points, centres):
    def step(centres, points):
        labels = peer.distances(points, centres).argmin(1)
        return peer.add_at(64, labels, points) / peer.count(64, labels)[:, None], points
    return peer.loop(4, peer.keep(step), centres, points)[0]


def microseconds(run, wait):
    """The median of some batches."""
    def batch(calls):
        start = time.perf_counter()
        for _ in range(calls):
            result = run()
        wait(result)
        return (time.perf_counter() - start) / calls * 1e6
    once = batch(1)
    return statistics.median(batch(min(max(int(1e4 / once), 1), 100)) for _ in range(5 if once < 2e5 else 1))


def difference(cells, expected):
    """In the cells that plait saved, against their size."""
    return float(np.linalg.norm(cells - expected) / np.linalg.norm(expected))


def run_peer(name, folder, programs):
    """Prints a line of JSON for each way that the peer runs each program."""
    try:
        ways = {"torch": torch_ways, "jax": jax_ways, "cupy": cupy_ways}[name]()
    except ImportError:
        return
    pool = np.load(folder / "pool.npy")
    for chosen in programs:
        f, make_inputs, steps, has_loop = PROGRAMS[chosen]
        given = make_inputs(lambda seed, *shape: np.resize(np.roll(pool, -1000 * seed), shape))
        for way in ways(chosen):
            peer, bodies = way(), {}
            peer.keep = lambda body: bodies.setdefault(body.__code__, body)  # so that a loop's body is compiled once
            line = {"program": chosen, "form": name, "way": way.__name__}
            try:
                run = functools.partial(peer.compile(functools.partial(f, peer), has_loop), *map(peer.upload, given))
                result = run()
                cells = (result[0] if isinstance(result, tuple) else result).reshape(-1)
                cells = peer.download(cells[::1009 if len(cells) > len(pool) else 1])
                line |= {"difference": difference(cells, np.load(folder / f"{chosen}.first.npy")), "us": microseconds(run, peer.wait) / steps}
            except Exception as failure:  # the other ways may still run
                print(f"{name}, {chosen}, {way.__name__}: {failure!r}"[:400], file=sys.stderr)
            print(json.dumps(line), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("programs", nargs="*", metavar="PROGRAM", help="of " + ", ".join(PROGRAMS))
    parser.add_argument("--plait", default="build-bench/bench_comparison", help="plait's side (%(default)s)")
    parser.add_argument("--peer", nargs=2, help=argparse.SUPPRESS)  # each gets a process, and so the GPU's memory, to itself
    args = parser.parse_args()
    programs = args.programs or list(PROGRAMS)
    if unknown := set(programs) - set(PROGRAMS):
        parser.error(f"there is no program {unknown.pop()}")
    if args.peer:
        return run_peer(args.peer[0], Path(args.peer[1]), programs)
    if not Path(args.plait).exists():
        parser.error(f"{args.plait} is missing; build the preset `bench` on a machine with a GPU")

    with tempfile.TemporaryDirectory() as folder:
        def lines_of(*command):
            output = subprocess.run([*command, *programs], stdout=subprocess.PIPE, text=True, check=True).stdout
            print(output, end="", file=sys.stderr)
            return [json.loads(line) for line in output.splitlines()]

        lines = lines_of(args.plait, folder)
        for line in lines:
            line["difference"] = difference(*(np.load(f"{folder}/{line['program']}.{form}.npy") for form in (line["form"], "first")))
        absent = []
        for name in ("torch", "jax", "cupy"):
            own = lines_of(sys.executable, __file__, "--peer", name, folder)
            lines += own
            absent += [] if own else [name]

    times = {name: {} for name in programs}
    for line in lines:
        row, us = times[line["program"]], line.get("us", math.inf)
        row[line["form"]] = min(row.get(line["form"], math.inf), us)
    wrong = [line for line in lines if not line.get("difference", 0) < 1e-3]
    failed = [f"{form} on {name}" for name, row in times.items() for form, us in row.items() if us == math.inf]
    print(json.dumps({"comparison": times, "absent": absent, "wrong": wrong, "failed": failed}, indent=1))
    return 1 if wrong or failed else 0


if __name__ == "__main__":
    sys.exit(main())
