#include "device.hpp"

namespace bench {
namespace {

template <class T = float>
void add_transposed(std::int64_t rows, std::int64_t columns, double target) {
  const operand<T, 2> a(1, rows, columns), b(2, columns, rows);
  plait::matrix<T> out = a;
  const auto expected = [&](std::int64_t i) { return a[i] + b[i % columns * rows + i / columns]; };
  on_device(assignment(
                out, [&] { return a + transpose(b); }, expected),
            {"plain add", [&] { out = a + plait::make_view(b.data(), rows, columns); }},
            copy_of(bytes_of(a, b, out)), target, of::baseline);
}

void permute_3d(std::array<std::int64_t, 3> shape, std::array<int, 3> order, double target) {
  const operand<float, 3> a(1, shape[0], shape[1], shape[2]);
  const auto permuted = permute(a, {order[0], order[1], order[2]});
  auto out = plait::array<float, 3>::uninitialized(permuted.shape());
  const auto expected = [&](std::int64_t i) {
    std::array<std::int64_t, 3> at{};
    for (int k = 2; k >= 0; i /= out.extent(k--)) at[order[k]] = i % out.extent(k);
    return a[(at[0] * shape[1] + at[1]) * shape[2] + at[2]];
  };
  on_device(assignment(
                out, [&] { return permute(a, {order[0], order[1], order[2]}); }, expected),
            {}, copy_of(bytes_of(a, out)), target);
}

/// Through a temporary, so the limit is two copies.
void transpose_in_place() {
  const operand<float, 2> a(1, side, side);
  plait::matrix<float> out = a;
  const auto expected = [&](std::int64_t i) { return a[i % side * side + i / side]; };
  on_device({.plait = [&] { transpose(out) = out; }, .check = holds(out, expected)}, {},
            copy_of(2 * bytes_of(a, out)));
}

void slice_margin() {
  const operand<float, 2> a(1, side, side);
  const plait::range inner{1, -1};
  auto out = plait::matrix<float>::uninitialized(side - 2, side - 2);
  const auto expected = [&](std::int64_t i) { return a[(i / (side - 2) + 1) * side + i % (side - 2) + 1]; };
  on_device(assignment(
                out, [&] { return slice(a, inner, inner); }, expected),
            {}, copy_of(bytes_of(out, out)), 1.15);
}

void slice_to_slice() {
  const operand<float, 2> a(1, side, side);
  const plait::range inner{1, -1};
  plait::matrix<float> memory = a;
  const auto out = slice(memory, inner, inner);
  const auto expected = [&](std::int64_t i) {
    return 2 * a[(i / (side - 2) + 1) * side + i % (side - 2) + 1];
  };
  on_device(assignment(
                out, [&] { return 2 * slice(a, inner, inner); }, expected),
            {}, copy_of(bytes_of(out, out)), 1.15);
}

void roll_rows() {
  const operand<float, 2> a(1, side, side);
  plait::matrix<float> out = a;
  const auto expected = [&](std::int64_t i) { return a[i / side * side + (i + side - 5) % side]; };
  on_device(assignment(out, [&] { return roll(a, 5, 1); }, expected), {}, copy_of(bytes_of(a, out)));
}

const workloads shape_workloads{
    {"add_transposed", [] { add_transposed(side, side, 1.06); }},
    {"add_transposed_odd", [] { add_transposed(side - 1, side + 1, 0); }},
    {"add_transposed_u8", [] { add_transposed<std::uint8_t>(2 * side, 2 * side, 0); }},
    {"add_transposed_double", [] { add_transposed<double>(side, side / 2, 0); }},
    {"permute_210", [] { permute_3d({256, 512, 512}, {2, 1, 0}, 1.15); }},
    {"permute_201", [] { permute_3d({256, 512, 512}, {2, 0, 1}, 1.15); }},
    {"permute_021", [] { permute_3d({256, 512, 512}, {0, 2, 1}, 1.15); }},
    {"permute_102", [] { permute_3d({256, 512, 512}, {1, 0, 2}, 1.15); }},
    {"permute_to_planes", [] { permute_3d({4096, 4096, 3}, {2, 0, 1}, 0); }},
    {"permute_to_pixels", [] { permute_3d({3, 4096, 4096}, {1, 2, 0}, 0); }},
    {"transpose_in_place", transpose_in_place},
    {"slice_margin", slice_margin},
    {"slice_to_slice", slice_to_slice},
    {"roll_rows", roll_rows},
};

}  // namespace
}  // namespace bench
