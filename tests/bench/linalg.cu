#include "cublas.hpp"

namespace bench {
namespace {

using sizes = std::vector<int>;

template <class T = float>
void kronmv(const sizes& extents, double target = 1, of against = of::baseline) {
  std::vector<plait::matrix<T>> factors;
  std::int64_t size = 1;
  const auto random = [&](auto... shape) {
    const std::size_t seed = 2 * factors.size();
    const auto real = plait::random_normal<float>(seed, shape...);
    if constexpr (std::floating_point<T>)
      return real;
    else
      return real + T(0, 1) * plait::random_normal<float>(seed + 1, shape...);
  };
  for (const int m : extents) {
    factors.emplace_back(random(m, m));
    size *= m;
  }
  const plait::vector<T> x = random(size);
  plait::vector<T> y = x, first = x, second = x;
  const auto baseline = [&](bool rotates) {
    return [&, rotates] { return by_cublas(factors, x, {first.data(), second.data()}, rotates); };
  };
  const bool rotates = seconds_on_device(baseline(true)) < seconds_on_device(baseline(false));
  const auto check = [&] {
    const auto expected = plait::make_view(baseline(true)(), size);
    return is_near(y, expected, 1e-5);
  };
  on_device({.plait = [&] { y = matmul(plait::kron(factors), x); }, .check = check},
            {rotates ? "cuBLAS" : "cuBLAS batched", baseline(rotates)}, copy_of(bytes_of(x, y)), target,
            against);
}

/// Sixteen vectors at once, as the columns or the rows of a matrix, against sixteen products with one.
void kronmm(int count, int extent, bool as_columns) {
  constexpr int sides = 16;
  const plait::matrix<float> factor = plait::random_normal<float>(1, extent, extent);
  const auto k = plait::kron(std::vector(count, factor.view()));
  const plait::matrix<float> rows = plait::random_normal<float>(2, sides, k.extent(0)),
                             columns = transpose(rows);
  plait::matrix<float> singly = rows, y;
  const auto one_by_one = [&] {
    for (int j = 0; j < sides; ++j) slice(singly, j) = matmul(k, slice(rows, j));
  };
  const auto together = [&] {
    if (as_columns) {
      y = matmul(k, columns);
    } else {
      y = matmul(rows, transpose(k));
    }
  };
  const auto check = [&] {
    plait::vector<float> first = slice(rows, 0), second = first;
    for (int j = 0; j < sides; ++j) {
      const float* const product =
          by_cublas(std::vector(count, factor), eval(slice(rows, j)), {first.data(), second.data()}, true);
      slice(singly, j) = plait::make_view(product, k.extent(0));
    }
    return is_near(as_columns ? eval(transpose(y)) : y, singly);
  };
  on_device({.plait = together, .check = check}, {"one by one", one_by_one}, copy_of(2 * bytes_of(rows)), 1.1,
            of::baseline);
}

void batched_product(int batches, int extent) {
  const operand<float, 2> a(1, extent, extent);
  const plait::array<float, 3> left = broadcast_to(a, batches, extent, extent),
                               right = plait::random_normal<float>(2, left.shape());
  plait::array<float, 3> out = left, expected = left;
  const auto by_cublas = [&] {
    gemm(extent, extent, extent, a.data(), right.data(), false, expected.data(), batches);
  };
  const auto check = [&] {
    by_cublas();
    return is_near(out, expected);
  };
  on_device({.plait = [&] { out = matmul(slice(left, plait::range{0, 1}), right); }, .check = check},
            {"cuBLAS", by_cublas}, {}, 1.05, of::baseline);
}

/// A permutation of two of 26 qubits, with so many qubits before, between and after them.
void two_qubit_gate(int before, int between, int after) {
  const operand<float, 1> x(1, n);
  const plait::matrix<float> gate{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 0, 1}, {0, 0, 1, 0}};
  plait::array<float, 5> out;
  const auto flipped = [&](std::int64_t i) { return x[i ^ (i >> (between + after + 1) & 1) << after]; };
  on_device({.plait =
                 [&] {
                   out = apply_along(gate, reshape(x, 1 << before, 2, 1 << between, 2, 1 << after),
                                     plait::axes{1, 3});
                 },
             .check = holds(out, flipped, 0)},
            {}, copy_of(2 * bytes_of(x)), 1.25);
}

using complex64 = cuda::std::complex<float>;
using complex128 = cuda::std::complex<double>;

const workloads linalg_workloads{
    {"kronmv_24x2", [] { kronmv(sizes(24, 2), 3, of::limit); }},
    {"kronmv_8x8", [] { kronmv(sizes(8, 8), 3, of::limit); }},
    {"kronmv_5x32", [] { kronmv(sizes(5, 32), 0.7); }},
    {"kronmv_3x256", [] { kronmv(sizes(3, 256), 1.05); }},
    {"kronmv_15x3", [] { kronmv(sizes(15, 3)); }},
    {"kronmv_10x5", [] { kronmv(sizes(10, 5)); }},
    {"kronmv_9x7", [] { kronmv(sizes(9, 7)); }},
    {"kronmv_6x16", [] { kronmv(sizes(6, 16)); }},
    {"kronmv_6x20", [] { kronmv(sizes(6, 20)); }},
    {"kronmv_4x48", [] { kronmv(sizes(4, 48)); }},
    {"kronmv_4x64", [] { kronmv(sizes(4, 64), 0.9); }},
    {"kronmv_4x100", [] { kronmv(sizes(4, 100)); }},
    {"kronmv_mixed", [] { kronmv({3, 5, 7, 20, 100, 20, 5}); }},
    {"kronmv_24x2_double", [] { kronmv<double>(sizes(24, 2)); }},
    {"kronmv_8x8_double", [] { kronmv<double>(sizes(8, 8)); }},
    {"kronmv_5x32_double", [] { kronmv<double>(sizes(5, 32), 0.9); }},
    {"kronmv_24x2_complex", [] { kronmv<complex64>(sizes(24, 2)); }},
    {"kronmv_8x8_complex", [] { kronmv<complex64>(sizes(8, 8)); }},
    {"kronmv_5x32_complex", [] { kronmv<complex64>(sizes(5, 32)); }},
    {"kronmv_24x2_complex128", [] { kronmv<complex128>(sizes(24, 2)); }},
    {"kronmv_6x16_complex128", [] { kronmv<complex128>(sizes(6, 16)); }},
    {"kronmm_7x8_columns", [] { kronmm(7, 8, true); }},
    {"kronmm_7x8_rows", [] { kronmm(7, 8, false); }},
    {"kronmm_4x64_columns", [] { kronmm(4, 64, true); }},
    {"kronmm_4x64_rows", [] { kronmm(4, 64, false); }},
    {"kronmm_3x200_columns", [] { kronmm(3, 200, true); }},
    {"kronmm_3x200_rows", [] { kronmm(3, 200, false); }},
    {"matmul_batch_128", [] { batched_product(2048, 128); }},
    {"matmul_batch_8", [] { batched_product(1 << 18, 8); }},
    {"matmul_batch_3", [] { batched_product(1 << 20, 3); }},
    {"gate_far", [] { two_qubit_gate(1, 12, 11); }},
    {"gate_last", [] { two_qubit_gate(20, 4, 0); }},
};

}  // namespace
}  // namespace bench
