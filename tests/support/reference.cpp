#include "reference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

namespace test {
namespace {

std::size_t first_difference = 0;

bool is_held(edge kind) { return kind == edge::fixed || kind == edge::fixed_at; }

/// The value at `at` of an array whose first `axes` axes are padded, one after the other and one bounce at a time.
double padded(const dense& input, const axis_rules& rules, index& at, std::size_t axes) {
  if (axes == 0) return input[at];
  const std::int64_t n = input.shape[axes - 1];
  std::int64_t& i = at[axes - 1];
  const axis_rule& rule = rules[axes - 1];
  double sign = 1;
  double shift = 0;
  while (i < 0 || i >= n) {
    const edge kind = i < 0 ? rule.kind : rule.high_kind;
    const double fill = i < 0 ? rule.fill : rule.high_fill;
    if (kind == edge::constant || is_held(kind)) return shift + sign * (is_held(kind) ? 0 : fill);
    if (kind == edge::odd) shift += 2 * fill * std::exchange(sign, -sign);
    if (kind == edge::nearest || (n == 1 && rule.kind == edge::mirror && rule.high_kind == edge::mirror))
      i = i < 0 ? 0 : n - 1;
    else if (kind == edge::wrap)
      i += i < 0 ? n : -n;
    else if (kind == edge::mirror)
      i = i < 0 ? -i : 2 * n - 2 - i;
    else
      i = i < 0 ? -1 - i : 2 * n - 1 - i;
  }
  return shift + sign * padded(input, rules, at, axes - 1);
}

}  // namespace

std::int64_t size_of(const index& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

void for_each_index(const index& shape, const std::function<void(const index&)>& visit) {
  index at(shape.size());
  for (std::int64_t left = size_of(shape); left > 0; --left) {
    visit(at);
    for (std::size_t k = shape.size(); k-- > 0;) {
      at[k] = (at[k] + 1) % shape[k];
      if (at[k] > 0) break;
    }
  }
}

double dense::operator[](const index& at) const {
  std::int64_t position = 0;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    position = position * shape[k] + (shape[k] == 1 ? 0 : at[at.size() - shape.size() + k]);
  }
  return values.at(position);
}

bool dense::operator==(const dense& other) const {
  const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  first_difference = std::ranges::mismatch(values, other.values, same).in1 - values.begin();
  return shape == other.shape && values.size() == other.values.size() && first_difference == values.size();
}

std::ostream& operator<<(std::ostream& out, const dense& array) {
  out << "shape";
  for (const std::int64_t extent : array.shape) out << ' ' << extent;
  out << ", from element " << first_difference << ':';
  for (std::size_t k = first_difference; k < std::min(first_difference + 8, array.values.size()); ++k) {
    out << ' ' << array.values[k];
  }
  return out;
}

dense tabulate(const index& shape, const std::function<double(const index&)>& value) {
  dense result{shape, {}};
  for_each_index(shape, [&](const index& at) { result.values.push_back(value(at)); });
  return result;
}

std::vector<cell_offset> window_offsets(const index& widths, const index& before) {
  std::vector<cell_offset> offsets;
  for_each_index(widths, [&](const index& tap) {
    std::ranges::transform(tap, before, offsets.emplace_back().begin(), std::minus{});
  });
  return offsets;
}

dense naive_stencil(const dense& input, const index& before, const index& after, const axis_rules& rules,
                    const std::function<double(const neighbours&, const index&)>& value) {
  const std::size_t rank = input.shape.size();
  index shape = input.shape;
  for (std::size_t k = 0; k < rank; ++k) {
    if (rules[k].kind == edge::valid) shape[k] = std::max<std::int64_t>(shape[k] - before[k] - after[k], 0);
  }
  index cell(rank);
  index source(rank);
  const neighbours around = [&](const cell_offset& offset) {
    for (std::size_t k = 0; k < rank; ++k) source[k] = cell[k] + offset.at(k);
    return padded(input, rules, source, rank);
  };
  return tabulate(shape, [&](const index& at) {
    for (std::size_t k = 0; k < rank; ++k) cell[k] = at[k] + (rules[k].kind == edge::valid ? before[k] : 0);
    for (std::size_t k = rank; k-- > 0;) {
      const axis_rule& rule = rules[k];
      if (is_held(rule.kind) && at[k] < before[k]) return rule.kind == edge::fixed ? input[cell] : rule.fill;
      if (is_held(rule.high_kind) && at[k] + after[k] >= shape[k])
        return rule.high_kind == edge::fixed ? input[cell] : rule.high_fill;
    }
    return value(around, cell);
  });
}

dense naive_correlate(const dense& input, const dense& weights, const axis_rules& rules) {
  index before;
  index after;
  for (const std::int64_t extent : weights.shape) {
    before.push_back(extent / 2);
    after.push_back((extent - 1) / 2);
  }
  const std::vector<cell_offset> offsets = window_offsets(weights.shape, before);
  return naive_stencil(input, before, after, rules, [&](const neighbours& u, const index& /*cell*/) {
    double total = 0;
    for (std::size_t k = 0; k < offsets.size(); ++k) total += weights.values[k] * u(offsets[k]);
    return total;
  });
}

dense naive_box_sum(const dense& input, const index& radius, const axis_rules& rules) {
  index widths;
  for (const std::int64_t r : radius) widths.push_back(2 * r + 1);
  return naive_correlate(input, {widths, std::vector<double>(size_of(widths), 1)}, rules);
}

dense naive_reduce(const dense& input, const index& axes,
                   const std::function<double(const std::vector<double>&)>& fold) {
  index kept = input.shape;
  index folded(kept.size(), 1);
  for (const std::int64_t axis : axes) std::swap(kept[axis], folded[axis]);
  return tabulate(kept, [&](const index& first) {
    std::vector<double> cells;
    index at = first;
    for_each_index(folded, [&](const index& offset) {
      for (const std::int64_t axis : axes) at[axis] = offset[axis];
      cells.push_back(input[at]);
    });
    return fold(cells);
  });
}

dense naive_scan(const dense& input, std::int64_t axis, const std::function<double(double, double)>& op) {
  dense result = input;
  const std::int64_t stride = size_of(index(input.shape.begin() + axis + 1, input.shape.end()));
  for (std::int64_t k = 0; k < std::ssize(result.values); ++k) {
    if (k / stride % input.shape[axis] > 0)
      result.values[k] = op(result.values[k - stride], result.values[k]);
  }
  return result;
}

dense map_lines(const dense& input, std::int64_t axis, std::int64_t results,
                const std::function<std::vector<double>(const std::vector<double>&)>& change) {
  dense result{input.shape, {}};
  result.shape[axis] = results;
  result.values.resize(size_of(result.shape));
  const std::int64_t n = input.shape[axis];
  const std::int64_t stride = size_of(index(input.shape.begin() + axis + 1, input.shape.end()));
  for (std::int64_t number = 0; results > 0 && number < size_of(result.shape) / results; ++number) {
    std::vector<double> line(n);
    for (std::int64_t i = 0; i < n; ++i)
      line[i] = input.values[(number / stride * n + i) * stride + number % stride];
    line = change(line);
    for (std::int64_t i = 0; i < results; ++i)
      result.values[(number / stride * results + i) * stride + number % stride] = line[i];
  }
  return result;
}

std::vector<double> naive_order(const std::vector<double>& line, bool is_descending) {
  std::vector<double> order(line.size());
  std::iota(order.begin(), order.end(), 0.0);
  std::ranges::sort(order, {}, [&](double position) {
    const double cell = line[static_cast<std::size_t>(position)];
    return std::isnan(cell) ? std::tuple(1, 0.0, position)
                            : std::tuple(0, is_descending ? -cell : cell, position);
  });
  return order;
}

double total_of(const std::vector<double>& cells) { return std::accumulate(cells.begin(), cells.end(), 0.0); }

dense naive_identity(std::int64_t n) {
  return tabulate({n, n}, [](const index& at) { return at[0] == at[1]; });
}

dense naive_kron(const dense& a, const dense& b) {
  const std::size_t rank = std::max(a.shape.size(), b.shape.size());
  index outer = a.shape;
  index inner = b.shape;
  outer.insert(outer.begin(), rank - outer.size(), 1);
  inner.insert(inner.begin(), rank - inner.size(), 1);
  index shape(rank);
  std::ranges::transform(outer, inner, shape.begin(), std::multiplies{});
  dense result{shape, std::vector<double>(size_of(shape))};
  for_each_index(outer, [&](const index& i) {
    for_each_index(inner, [&](const index& j) {
      std::int64_t position = 0;
      for (std::size_t k = 0; k < rank; ++k) position = position * shape[k] + i[k] * inner[k] + j[k];
      result.values[position] = a[i] * b[j];
    });
  });
  return result;
}

dense naive_apply(const dense& matrix, const dense& input, std::size_t axis) {
  index shape = input.shape;
  shape[axis] = matrix.shape[0];
  const std::int64_t columns = matrix.shape[1];
  const std::int64_t inner = size_of({shape.begin() + static_cast<std::int64_t>(axis) + 1, shape.end()});
  dense result{shape, std::vector<double>(size_of(shape))};
  for (std::int64_t position = 0; position < size_of(shape); ++position) {
    const std::int64_t row = position / inner % shape[axis];
    const std::int64_t first = position / inner / shape[axis] * columns * inner + position % inner;
    for (std::int64_t j = 0; j < columns; ++j)
      result.values[position] += matrix.values[row * columns + j] * input.values[first + j * inner];
  }
  return result;
}

std::int64_t layout::position(const index& at) const {
  return std::inner_product(at.begin(), at.end(), strides.begin(), offset);
}

std::int64_t dice::between(std::int64_t low, std::int64_t high) {
  return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
}

index dice::shape(const index& most) {
  index result;
  for (const std::int64_t limit : most) {
    std::int64_t extent = between(1, limit);
    if (one_in(4))
      extent = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(extent))) + between(-1, 1);
    if (one_in(6)) extent = between(1, 5);
    result.push_back(std::clamp<std::int64_t>(extent, 1, limit));
  }
  return result;
}

index dice::awkward_shape(const index& most) {
  index result = shape(most);
  for (std::int64_t& extent : result) extent = one_in(3) ? 1 : one_in(20) ? 0 : extent;
  return result;
}

dense dice::values(const index& shape, int low, int high) {
  return tabulate(shape, [&](const index& /*at*/) { return static_cast<double>(between(low, high)); });
}

layout dice::place(const index& shape) {
  const bool plain = one_in(2);
  std::vector<std::size_t> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (!plain && order.size() > 1 && one_in(3)) std::swap(order[0], order[between(1, std::ssize(order) - 1)]);

  layout result{index(shape.size()), one_in(2) ? 0 : between(1, 17)};
  std::int64_t stride = !plain && one_in(3) ? 2 : 1;
  for (const std::size_t k : order) {
    const bool reversed = !plain && one_in(4) && shape[k] > 0;
    result.strides[k] = reversed ? -stride : stride;
    result.offset += reversed ? stride * (shape[k] - 1) : 0;
    stride = stride * shape[k] + (plain ? 0 : between(0, 3));
  }
  index last = shape;
  for (std::size_t k = 0; k < shape.size(); ++k)
    last[k] = result.strides[k] > 0 ? std::max<std::int64_t>(shape[k] - 1, 0) : 0;
  // No slack after the last element, half of the time, so that a sanitizer sees a read past it.
  result.buffer_size = result.position(last) + 1 + (one_in(2) ? 0 : 19);
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (shape[k] == 1 && one_in(2)) result.strides[k] = between(-3, 3);
  }
  return result;
}

layout dice::place_destination(const index& shape) {
  constexpr std::int64_t guard = 64;  // whole packets, so that the alignment stays as it was drawn
  layout result = place(shape);
  result.offset += guard;
  result.buffer_size += 2 * guard;
  return result;
}

layout dice::place_operand(dense& values) {
  dense distinct{values.shape, {}};
  for (std::int64_t& extent : distinct.shape) extent = extent > 1 && one_in(6) ? 1 : extent;
  distinct = tabulate(distinct.shape, [&](const index& at) { return values[at]; });
  values = tabulate(values.shape, [&](const index& at) { return distinct[at]; });
  layout result = place(distinct.shape);
  for (std::size_t k = 0; k < values.shape.size(); ++k) {
    if (distinct.shape[k] != values.shape[k]) result.strides[k] = 0;
  }
  return result;
}

axis_rules dice::rules(std::size_t rank, bool keep_shape) {
  const auto draw = [&] {
    auto kind = static_cast<edge>(between(0, 6));
    if (keep_shape && kind == edge::valid) kind = edge::constant;
    return axis_rule{kind, kind == edge::constant ? static_cast<double>(between(0, 3)) : 0};
  };
  axis_rules result(rank, draw());
  if (one_in(2)) std::ranges::generate(result, draw);
  return result;
}

axis_rules dice::sided_rules(std::size_t rank, bool keep_shape) {
  const auto draw = [&] {
    constexpr edge kinds[] = {edge::constant, edge::nearest, edge::reflect, edge::mirror,
                              edge::odd,      edge::odd,     edge::fixed,   edge::fixed_at};
    const edge kind = kinds[between(0, 7)];
    return axis_rule{kind,
                     kind == edge::constant || kind >= edge::odd ? static_cast<double>(between(0, 3)) : 0};
  };
  axis_rules result = rules(rank, keep_shape);
  for (axis_rule& rule : result) {
    if (one_in(3)) continue;
    rule = draw();
    const axis_rule high = one_in(3) ? rule : draw();
    rule.high_kind = high.kind;
    rule.high_fill = high.fill;
  }
  return result;
}

axis_rules dice::rules_beside(axis_rules others) {
  const auto kept = [](edge kind) { return kind == edge::valid || is_held(kind) ? kind : edge::constant; };
  for (axis_rule& rule : others) {
    if (rule.kind == edge::wrap && !one_in(4)) continue;
    axis_rule own;
    do {
      own = sided_rules(1)[0];
    } while (kept(own.kind) != kept(rule.kind) || kept(own.high_kind) != kept(rule.high_kind));
    if (own.kind == edge::fixed_at) own.fill = rule.fill;
    if (own.high_kind == edge::fixed_at) own.high_fill = rule.high_fill;
    rule = own;
  }
  return others;
}

}  // namespace test
