// Every name that release 0.2.0 added, in host space. It writes one file in the working directory.

#include <plait/fft.hpp>
#include <plait/filters.hpp>
#include <plait/mpi.hpp>
#include <plait/npy.hpp>
#include <plait/pinned.hpp>
#include <plait/record.hpp>
#include <plait/scatter.hpp>
#include <plait/select.hpp>
#include <plait/solve.hpp>
#include <plait/sort.hpp>
#include <plait/statistics.hpp>
#include <plait/sweep.hpp>

#include "../0.1.0/expect.hpp"

namespace {

using namespace plait;
using reals = vector<double>;
using table = matrix<double>;

static_assert(PLAIT_VERSION >= 200);

void elements_and_shapes() {
  const reals x{-2, 4};
  const table a{{1, 2}, {3, 4}};
  EXPECT(has(sign(x) + square(x) + reciprocal(x) + floor_divide(x, 3), {1.5, 18.25}));
  EXPECT(has(logaddexp(x, x) - x, {std::log(2), std::log(2)}));
  EXPECT(has(zeros_like(x) + ones_like(x) + full_like(x, 2), {3, 3}));
  EXPECT(has(squeeze(expand_dims(x, 0), 0), {-2, 4}) && has(unstack(a, 1)[1], {2, 4}));
  EXPECT(has(moveaxis(a, 0, 1) + matrix_transpose(a), {2, 6, 4, 8}));
  EXPECT(has(std::get<1>(broadcast_arrays(a, x)), {-2, 4, -2, 4}) &&
         broadcast_shapes(a.shape(), x.shape()) == a.shape());
  EXPECT(has(std::get<0>(meshgrid(x, x, matrix_indexing)), {-2, -2, 4, 4}));
  EXPECT(has(tile(x, {2}) + repeat(x, 2, 0), {-4, 2, 2, 8}) && has(tril(a) - triu(a, 1), {1, -2, 3, 4}));
  EXPECT(has(take_along_axis(a, matrix<int>{{1}, {0}}, 1), {2, 3}) && has(get<1>(zip(x, -x)), {2, -4}));
  EXPECT(has(stack(0, x, arange<double>(1, 3)), {-2, 4, 1, 2}) && has(trace(a), {5}) &&
         has(cumprod(x, 0), {-2, -8}));
  EXPECT(has(stddev(x), {3}) && has(var(x, ddof{1}), {18}));
  const reals holed{1, NAN, 3};
  EXPECT(has(nansum(holed), {4}) && has(nanmean(holed), {2}) && has(nanmin(holed), {1}) &&
         has(nanmax(holed), {3}));
  EXPECT(has(diff(x), {6}) && has(gradient(x, 0), {6, 6}) && has(count_nonzero(x), {2}));
}

void order_and_selection() {
  const reals x{3, 0, 3, 1};
  EXPECT(has(sort(x, descending), {3, 3, 1, 0}) && has(argsort(x), {1, 3, 0, 2}) &&
         has(get<1>(top_k(x, 1)), {0}));
  EXPECT(has(median(x), {2}) && has(quantile(x, 1.0), {3}) && has(isin(x, reals{1}), {0, 0, 0, 1}));
  EXPECT(has(searchsorted(reals{0, 3}, x, search_side::right), {2, 1, 2, 1}));
  EXPECT(has(extract(x > 0, x), {3, 3, 1}) && has(compress(x > 0, x, 0), {3, 3, 1}));
  EXPECT(has(repeat(reals{5, 6}, vector<int>{0, 2}, 0), {6, 6}));
  EXPECT(has(flatnonzero(x), {0, 2, 3}) && has(argwhere(x), {0, 2, 3}) && has(nonzero(x)[0], {0, 2, 3}));
  const unique_counts_result counted = unique_counts(x);
  const unique_inverse_result inverted = unique_inverse(x);
  const unique_all_result all = unique_all(x);
  EXPECT(has(unique(x), {0, 1, 3}) && has(counted.counts, {1, 1, 2}) &&
         has(inverted.inverse_indices, {2, 0, 2, 1}));
  EXPECT(has(all.values, {0, 1, 3}) && has(all.indices, {1, 3, 0}));

  const vector<int> at{1, 0, 1, 1};
  reals cells{0, 0};
  put(cells, at, x);
  add_at(cells, at, x);
  add_at(cells, at, x, unordered);
  EXPECT(has(cells, {0, 15}) && has(bincount(at, 2), {1, 3}) && has(histogram(x, 2, 0, 3), {2, 2}));
  EXPECT(has(reduce_segments(x, vector<int>{0, 1, 4}, 0.0, std::plus{}), {3, 4}));
}

void lines_and_filters() {
  const reals x{1, 5, 2};
  EXPECT(has(sweep(x, 0.0, std::plus{}, 0), {1, 6, 8}) &&
         has(solve_tridiagonal(0, 2, 0, x, 0), {0.5, 2.5, 1}));
  EXPECT(has(median_filter<1>(x), {1, 2, 2}) && has(maximum_filter(x, 1) - minimum_filter(x, 1), {5, 4, 5}));
  EXPECT(has(sum(gaussian_filter(x, 0.5, boundary::wrap)), {8}));
  const auto around = [](window<double, 1> w) { return w(-1) + w(1); };
  using namespace boundary;
  EXPECT(has(stencil<1>(x, around, sides(nearest, zero)), {6, 3, 5}) &&
         has(stencil<1>(x, around, odd(0)), {4, 3, 3}));
  EXPECT(has(stencil<1>(x, around, fixed_at(7)), {7, 3, 7}));
  const auto lefts = [](window<double, 1> u, window<double, 1> v, double scale) {
    return scale * (u(-1) + v(-1));
  };
  EXPECT(has(stencil<1>(zip(x, x, x), lefts, per_field(wrap, zero, zero)), {2, 10, 20}));
}

void linear_algebra() {
  const table a{{4, 0}, {0, 9}};
  const reals y{4, 18};
  EXPECT(has(tensordot(a, a), {97}) && has(vecdot(y, y), {340}) && has(matrix_power(a, 2), {16, 0, 0, 81}));
  EXPECT(has(cross(reals{1, 0, 0}, reals{0, 1, 0}), {0, 0, 1}) &&
         has(apply_along(kron(a, a), a, axes{0, 1}), {64, 0, 0, 729}));
  const factorization factors = factorize(a, positive_definite);
  const kron_factorization structured = factorize(kron_sum(a, a));
  EXPECT(has(solve(a, y), {1, 2}) && has(solve(factors, y), {1, 2}) &&
         has(solve(structured, reals{8, 13, 13, 18}), {1, 1, 1, 1}));
  EXPECT(has(solve_triangular(a, y, triangle::lower), {1, 2}) && has(lstsq(a, y), {1, 2}));
  EXPECT(has(36 * inv(a), {9, 0, 0, 4}) && has(36 * pinv(a), {9, 0, 0, 4}) &&
         has(cholesky(a, triangle::upper), {2, 0, 0, 3}));
  const slogdet_result size = slogdet(a);
  const eigh_result spectrum = eigh(a);
  const qr_result reflected = qr(a, factor_shape::full);
  const svd_result singular = svd(a, factor_shape::reduced);
  EXPECT(has(det(a), {36}) && has(size.sign * size.logabsdet, {std::log(36)}) && has(matrix_rank(a), {2}));
  EXPECT(has(spectrum.eigenvalues, {4, 9}) && has(abs(spectrum.eigenvectors), {1, 0, 0, 1}) &&
         has(eigvalsh(a), {4, 9}));
  EXPECT(has(matmul(reflected.Q, reflected.R), {4, 0, 0, 9}) && has(svdvals(a), {9, 4}));
  EXPECT(has(matmul(eval(singular.U * singular.S), singular.Vh), {4, 0, 0, 9}));
  EXPECT(has(matrix_norm(a, nuclear), {13}) && has(vector_norm(y, norm_order{1}), {22}));
  EXPECT(throws<linalg_error>([&] { return inv(eval(0 * a)); }));
}

void transforms() {
  const reals x{1, 2, 3, 4};
  const table a{{1, 2}, {3, 4}};
  EXPECT(has(real(fft(x, fft_length{2}, fft_scaling::forward)), {1.5, -0.5}) &&
         has(real(ifft(x, fft_length{1})), {1}));
  EXPECT(has(irfft(rfft(x)), {1, 2, 3, 4}) && has(hfft(ihfft(x)), {1, 2, 3, 4}));
  EXPECT(has(real(ifft2(fft2(a, fft_scaling::ortho))), {0.5, 1, 1.5, 2}) &&
         has(real(ifftn(fftn(a))), {1, 2, 3, 4}));
  EXPECT(has(irfft2(rfft2(a)), {1, 2, 3, 4}) && has(irfftn(rfftn(a)), {1, 2, 3, 4}));
  EXPECT(has(fftshift(fftfreq<double>(3, 1.0 / 3)), {-1, 0, 1}) && has(rfftfreq<double>(2), {0, 0.5}));
  EXPECT(has(ifftshift(reals{1, 2, 3}), {2, 3, 1}) && has(fftconvolve(x, reals{1, 0, 0}), {2, 3, 4, 0}));
}

void recordings_and_transfers() {
  reals x{1};
  const recording doubling = record([&] { x *= 2; });
  doubling.run(2);
  EXPECT(has(doubling.run_while(slice(x, 0) < 20, 9), {3}) && has(x, {32}));
  // These two need a GPU to run.
  static_assert(requires(vector<float, device> far) { copy_async(pinned<float>(1), far); });
}

void blocks_and_files() {
  mpi::array<int, 2> u(mpi::blocks{MPI_COMM_WORLD, {0, 1}}, reshape(iota<int>(4), 2, 2));
  static_assert(mpi::distributed<decltype(u)>);
  slice(u, 0) = 7;
  mpi::save_npy("released.npy", u);
  const auto loaded = mpi::load_npy<int, 2>(mpi::blocks{MPI_COMM_WORLD}, "released.npy");
  EXPECT(has(vector<std::int64_t>(sum(loaded, 1)), {14, 5}) && u.origin()[1] == 0);
  const npy_description found = npy_info("released.npy");
  EXPECT(found.type == "int32" && found.shape.size() == 2 &&
         has(load_npy<double, 2>("released.npy", converting), {7, 7, 2, 3}));
}

}  // namespace

int main() {
  MPI_Init(nullptr, nullptr);
  const int status = run([] {
    elements_and_shapes();
    order_and_selection();
    lines_and_filters();
    linear_algebra();
    transforms();
    recordings_and_transfers();
    blocks_and_files();
  });
  MPI_Finalize();
  return status;
}
