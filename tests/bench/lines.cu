// Sweeps and tridiagonal systems along each axis.

#include "device.hpp"

#ifdef BENCH_HAS_CUSPARSE
#include <cusparse.h>
#endif

namespace bench {
namespace {

using cube = plait::array<float, 3>;
using extents = std::array<std::int64_t, 3>;

/// The lines along one axis of a row-major array.
struct lines {
  std::int64_t length;
  std::int64_t stride = 1;
  std::int64_t count;

  lines(const extents& shape, int axis)
      : length(shape[axis]), count(shape[0] * shape[1] * shape[2] / length) {
    for (int k = axis + 1; k < 3; ++k) stride *= shape[k];
  }

  [[nodiscard]] std::int64_t along(std::int64_t position) const { return position / stride % length; }
};

struct low_pass {
  PLAIT_FN float operator()(float carry, float x) const { return 0.5F * carry + x; }
};

/// A thread for each line.
__global__ void plain_sweep(const float* in, float* out, lines all) {
  const std::int64_t line = std::int64_t{blockIdx.x} * 256 + threadIdx.x;
  if (line >= all.count) return;
  const std::int64_t first = line / all.stride * all.stride * all.length + line % all.stride;
  float carry = 0;
  for (std::int64_t i = 0; i < all.length; ++i)
    out[first + i * all.stride] = carry = low_pass{}(carry, in[first + i * all.stride]);
}

void sweep(const extents& shape, int axis, double target = 0) {
  const operand<float, 3> a(1, shape[0], shape[1], shape[2]);
  cube out = a;
  const lines all(shape, axis);
  const auto expected = [&](std::int64_t position) {
    double carry = 0;
    for (std::int64_t back = std::min<std::int64_t>(all.along(position), 40); back >= 0; --back)
      carry = carry / 2 + a[position - back * all.stride];
    return carry;
  };
  on_device(assignment(
                out, [&] { return plait::sweep(a, 0, low_pass{}, axis); }, expected),
            {"plain", [&] { plain_sweep<<<blocks_for(all.count), 256>>>(a.data(), out.data(), all); }},
            copy_of(bytes_of(a, out)), target);
}

/// Elimination with pivots, in the one layout that cuSPARSE has it for: along the first axis. It overwrites its operands.
rival by_cusparse([[maybe_unused]] const lines& all) {
#ifdef BENCH_HAS_CUSPARSE
  constexpr int with_pivots = 1;
  const int length = static_cast<int>(all.length), count = static_cast<int>(all.count);
  const auto terms =
      std::make_shared<plait::matrix<float>>(plait::random_uniform<float>(5, 4, all.length * all.count) + 1);
  const auto term = [terms](int k) { return slice(*terms, k).data(); };
  cusparseHandle_t made = nullptr;
  std::size_t bytes = 0;
  cusparseCreate(&made);
  const std::shared_ptr<cusparseContext> handle(made, cusparseDestroy);
  cusparseSgtsvInterleavedBatch_bufferSizeExt(made, with_pivots, length, term(0), term(1), term(2), term(3),
                                              count, &bytes);
  const auto room = std::make_shared<plait::vector<char>>(plait::vector<char>::uninitialized(bytes));
  return {"cuSPARSE", [=] {
            if (cusparseSgtsvInterleavedBatch(handle.get(), with_pivots, length, term(0), term(1), term(2),
                                              term(3), count, room->data()) != CUSPARSE_STATUS_SUCCESS)
              throw std::runtime_error("cuSPARSE failed");
          }};
#else
  return {};
#endif
}

/// The check multiplies the solution by the matrix.
void tridiagonal(const extents& shape, int axis, bool is_constant, double target = 0) {
  const operand<float, 3> a(1, shape[0], shape[1], shape[2]), b(2, shape[0], shape[1], shape[2]);
  const cube lower = -a, diagonal = 3 + a, upper = a - 1;
  cube x = b;
  const lines all(shape, axis);
  const auto check = [&] {
    const std::vector<float> found = to_vector(x);
    const auto product = [&](std::int64_t i) {
      const double own = is_constant ? 0.5 : a[i];
      return (all.along(i) > 0 ? -own * found[i - all.stride] : 0) + (3 + own) * found[i] +
             (all.along(i) + 1 < all.length ? (own - 1) * found[i + all.stride] : 0) + 1;
    };
    return agrees(x.size(), product, [&](std::int64_t i) { return b[i] + 1; }, 1e-5);
  };
  const auto solve = [&] {
    is_constant ? x = solve_tridiagonal(-0.5F, 3.5F, -0.5F, b, axis)
                : x = solve_tridiagonal(lower, diagonal, upper, b, axis);
  };
  on_device({.plait = solve, .check = check}, all.count > 100 ? by_cusparse(all) : rival{},
            copy_of((is_constant ? 2 : 5) * bytes_of(x)), target);
}

constexpr extents even_cube{512, 512, 512};
constexpr extents odd_cube{501, 511, 523};
constexpr extents one_matrix{1, side, side};

const workloads line_workloads{
    {"line_sweep_0", [] { sweep(even_cube, 0, 1.25); }},
    {"line_sweep_1", [] { sweep(even_cube, 1, 1.25); }},
    {"line_sweep_2", [] { sweep(even_cube, 2, 1.25); }},
    {"line_sweep_1_odd", [] { sweep(odd_cube, 1); }},
    {"line_sweep_2_odd", [] { sweep(odd_cube, 2); }},
    {"line_sweep_columns", [] { sweep(one_matrix, 1); }},
    {"line_sweep_rows", [] { sweep(one_matrix, 2); }},
    {"line_sweep_rows_of_3", [] { sweep({1, n / 4, 3}, 2); }},
    {"line_sweep_channels", [] { sweep({4000, 6000, 3}, 1); }},
    {"tridiagonal_0", [] { tridiagonal(even_cube, 0, false, 2.5); }},
    {"tridiagonal_1", [] { tridiagonal(even_cube, 1, false, 2.5); }},
    {"tridiagonal_2", [] { tridiagonal(even_cube, 2, false, 2.5); }},
    {"tridiagonal_2_odd", [] { tridiagonal(odd_cube, 2, false); }},
    {"tridiagonal_levels", [] { tridiagonal({1000, 1000, 60}, 2, false); }},
    {"tridiagonal_one_line", [] { tridiagonal({1, 1, n}, 2, false); }},
    {"tridiagonal_adi_0", [] { tridiagonal(even_cube, 0, true, 2.2); }},
    {"tridiagonal_adi_1", [] { tridiagonal(even_cube, 1, true, 2.2); }},
    {"tridiagonal_adi_2", [] { tridiagonal(even_cube, 2, true, 2.2); }},
    {"tridiagonal_adi_columns", [] { tridiagonal(one_matrix, 1, true); }},
    {"tridiagonal_adi_1024", [] { tridiagonal({1, 1024, 1024}, 2, true); }},
};

}  // namespace
}  // namespace bench
