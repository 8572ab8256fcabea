// What the tests compare with: plain loops over doubles that share no code with plait.
// The data are small whole numbers, so every type gives exactly these values.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <ostream>
#include <random>
#include <vector>

namespace test {

using index = std::vector<std::int64_t>;

std::int64_t size_of(const index& shape);
void for_each_index(const index& shape, const std::function<void(const index&)>& visit);

/// A row-major array of any rank.
struct dense {
  index shape;
  std::vector<double> values;

  /// The value at an index, which may be of a shape that this one broadcasts to.
  [[nodiscard]] double operator[](const index& at) const;

  /// Remembers the first difference, for printing.
  bool operator==(const dense& other) const;
  friend std::ostream& operator<<(std::ostream& out, const dense& array);
};

dense tabulate(const index& shape, const std::function<double(const index&)>& value);

enum class edge : std::uint8_t { constant, nearest, wrap, reflect, mirror, valid, fixed, odd, fixed_at };

struct axis_rule {
  edge kind = edge::constant;
  double fill = 0;
  edge high_kind = kind;  // at the end with the high indices
  double high_fill = fill;
};
using axis_rules = std::vector<axis_rule>;

/// The value at an offset from the current cell. That is no `index`, whose allocation would take most of a test's time.
using cell_offset = std::array<std::int64_t, 8>;
using neighbours = std::function<double(const cell_offset&)>;

/// The cells of a window that reaches `before` its centre, in row-major order.
std::vector<cell_offset> window_offsets(const index& widths, const index& before);

/// `value(neighbours, cell)` at each cell, for windows that reach `before` and `after` it.
dense naive_stencil(const dense& input, const index& before, const index& after, const axis_rules& rules,
                    const std::function<double(const neighbours&, const index&)>& value);
dense naive_correlate(const dense& input, const dense& weights, const axis_rules& rules);
dense naive_box_sum(const dense& input, const index& radius, const axis_rules& rules);
/// `fold` of the cells along `axes`, in row-major order. Those axes stay, with extent 1.
dense naive_reduce(const dense& input, const index& axes,
                   const std::function<double(const std::vector<double>&)>& fold);
dense naive_scan(const dense& input, std::int64_t axis, const std::function<double(double, double)>& op);
/// `change` of each line along `axis`, which gives `results` values.
dense map_lines(const dense& input, std::int64_t axis, std::int64_t results,
                const std::function<std::vector<double>(const std::vector<double>&)>& change);
/// The positions of a line's cells in a stable sort, with NaN last.
std::vector<double> naive_order(const std::vector<double>& line, bool is_descending);
double total_of(const std::vector<double>& cells);
dense naive_identity(std::int64_t n);
dense naive_kron(const dense& a, const dense& b);
/// `matrix` times each line of `input` along `axis`.
dense naive_apply(const dense& matrix, const dense& input, std::size_t axis);

/// Where an array's elements lie in a larger buffer.
struct layout {
  index strides;
  std::int64_t offset = 0;
  std::int64_t buffer_size = 0;

  [[nodiscard]] std::int64_t position(const index& at) const;
};

/// Seeded random test cases.
class dice {
 public:
  explicit dice(unsigned seed) : engine_(seed) {}

  std::int64_t between(std::int64_t low, std::int64_t high);
  bool one_in(int n) { return between(1, n) == 1; }

  /// Extents up to `most`, often very small or just around a power of two.
  index shape(const index& most);
  dense values(const index& shape, int low = 0, int high = 9);

  /// Like `shape`, but a third of the extents are 1, and now and then one is 0.
  index awkward_shape(const index& most);

  /// Half are contiguous at some offset; the rest have gaps, reversed axes or axes in another order. An axis of
  /// extent 1 may have any stride.
  layout place(const index& shape);

  /// The same with guard cells on both sides.
  layout place_destination(const index& shape);

  /// The same as `place`, but some axes may have stride 0. `values` then repeat along those.
  layout place_operand(dense& values);
  axis_rules rules(std::size_t rank, bool keep_shape = false);

  /// The same, but many are odd or give a value, and have another rule at each end.
  axis_rules sided_rules(std::size_t rank, bool keep_shape = false);

  /// Rules for another field, which hold the same cells still.
  axis_rules rules_beside(axis_rules others);

 private:
  std::mt19937_64 engine_;
};

}  // namespace test
