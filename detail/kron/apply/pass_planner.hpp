// From one Kronecker product to the passes that apply it.
//
// The operand is an array with an axis for each factor, between the axes that are not touched. Tiny neighbours
// are merged into a stage, small stages are packed into a pass, and a large factor is a pass of its own.
#pragma once

#include <plait/detail/kron/apply/pass.hpp>
#include <plait/detail/kron/tuning.hpp>

#include <algorithm>

namespace plait::detail {

template <class T, class Space>
class pass_planner {
  using stages = std::vector<stage<T, Space>>;

 public:
  using passes = std::vector<pass<T, Space>>;

  /// `outer` and `inner` are the sizes of the axes before and after the one that `product` is applied along.
  /// An identity has no passes.
  static passes plan(const stages& product, index_t outer, index_t inner, int shared_bytes) {
    passes usual = ordered(packed(merged(product)), false, outer, inner);
    if (!pass<T, Space>::fits_registers || inner > 1 || shared_bytes < tuning::register_bytes) return usual;
    stages rest = product;
    const stages last = take_octets(rest);
    if (std::ssize(last) < tuning::register_stages - 1) return usual;
    std::vector<stages> groups = packed(merged(rest));
    groups.push_back(last);
    const passes other = ordered(groups, true, outer, inner);
    return other.size() < usual.size() ? other : usual;
  }

 private:
  static passes ordered(const std::vector<stages>& groups, bool ends_in_registers, index_t outer,
                        index_t inner) {
    std::vector<dims<2>> shapes;
    std::vector<std::size_t> order;
    for (const stages& group : groups) {
      if (!group[0].is_identity()) order.insert(order.begin(), shapes.size());
      shapes.push_back(shape_of(group));
    }
    // Exchanging two neighbours in this order never saves work. It puts what shrinks the operand first,
    // and the later of two equals.
    const auto gain = [&](std::size_t k) {
      return std::pair(1 / static_cast<double>(shapes[k][0]) - 1 / static_cast<double>(shapes[k][1]), k);
    };
    std::ranges::sort(order, std::greater{}, gain);

    // One large product is faster than a batch. So where possible, each pass takes the last axis and makes it
    // the first, and in the end all are back in their places.
    const bool rotates = !ends_in_registers && outer == 1 && inner == 1 && order.size() == groups.size() &&
                         groups.size() > 2 && std::ranges::is_sorted(order, std::greater{}) &&
                         !std::all_of(groups.begin() + 1, groups.end() - 1, is_tiled);

    passes all;
    for (const std::size_t k : order) {
      index_t before = outer;
      index_t after = inner;
      for (std::size_t j = 0; j < groups.size(); ++j) (j < k ? before : after) *= j == k ? 1 : shapes[j][1];
      const auto [rows, columns] = shapes[k].items;
      shapes[k][1] = rows;  // the extent that this axis has from now on
      const pass_kind kind = ends_in_registers && k + 1 == groups.size() ? pass_kind::registers
                             : is_tiled(groups[k])                       ? pass_kind::tiled
                                                                         : pass_kind::dense;
      const auto add = [&](pass_kind how, vector_layout in, vector_layout out) {
        all.push_back(
            pass<T, Space>{how, how == pass_kind::move ? stages{} : groups[k], before * after, in, out});
      };
      if (rotates) {
        add(kind, {columns, 1}, {rows, before * after});
      } else if (kind == pass_kind::dense && before > 1 && after > 1 &&
                 after < tuning::blas_least_columns(columns)) {
        add(pass_kind::move, {columns, after}, {columns, 1});
        add(kind, {columns, 1}, {rows, 1});
        add(pass_kind::move, {rows, 1}, {rows, after});
      } else {
        add(kind, {columns, after}, {rows, after});
      }
    }
    return all;
  }

  /// Takes the last factors off a product, as long as they multiply out to stages of 8 x 8.
  static stages take_octets(stages& product) {
    stages taken;
    stage<T, Space> next = stage<T, Space>::identity(1);
    for (std::size_t k = product.size(); k-- > 0 && taken.size() < tuning::register_stages;) {
      const stage<T, Space>& own = product[k];
      if (own.is_identity() || own.shape[0] == 1 || own.shape[0] != own.shape[1] ||
          own.shape[0] * next.shape[0] > 8)
        break;
      next.shape = own.shape * next.shape;
      next.factors.insert(next.factors.begin(), own.factors.begin(), own.factors.end());
      if (next.shape[0] < 8) continue;
      taken.insert(taken.begin(), std::exchange(next, stage<T, Space>::identity(1)));
      product.resize(k);
    }
    return taken;
  }

  static index_t extent_of(const stage<T, Space>& part) { return greater_of(part.shape[0], part.shape[1]); }

  static dims<2> shape_of(const stages& group) {
    dims<2> shape{1, 1};
    for (const auto& part : group) shape = shape * part.shape;
    return shape;
  }

  static bool merge_well(const stage<T, Space>& a, const stage<T, Space>& b) {
    if (a.is_identity() || b.is_identity()) return a.is_identity() && b.is_identity();
    if (a.factors.size() + b.factors.size() > tuning::apply_factors) return false;
    const index_t least = lesser(extent_of(a), extent_of(b));
    const index_t most = greater_of(extent_of(a), extent_of(b));
    if (least == 1) return most <= tuning::apply_extent<T>;
    return most <= tuning::apply_merged &&
           (least * most <= (gpu_space<Space> ? 1 : 2) * tuning::apply_merged || most == 3);
  }

  static stages merged(const stages& product) {
    stages all;
    for (const auto& next : product) {
      if (next.is_identity() && extent_of(next) == 1) continue;
      if (all.empty() || !merge_well(all.back(), next)) {
        all.push_back(next);
      } else {
        all.back().shape = all.back().shape * next.shape;
        all.back().factors.insert(all.back().factors.end(), next.factors.begin(), next.factors.end());
      }
    }
    return all;
  }

  /// Whether the tiled kernel can take all of these at once.
  static bool is_tiled(const stages& group) {
    index_t length = 1;
    std::size_t factors = 0;
    for (const auto& part : group) {
      if (extent_of(part) > (part.is_identity() ? tuning::apply_length : tuning::apply_extent<T>))
        return false;
      length *= extent_of(part);
      if (length > tuning::apply_length) return false;
      factors += part.factors.size();
    }
    const dims<2> shape = shape_of(group);
    return gpu_space<Space> && group.size() <= tuning::apply_stages && factors <= tuning::apply_factors &&
           length <= 2 * greater_of(shape[0], shape[1]);
  }

  /// Groups that each take one pass, and lone identities, which take none.
  static std::vector<stages> packed(const stages& all) {
    std::vector<stages> groups;
    for (auto end = all.end(); end != all.begin();) {
      auto first = end - 1;
      while (!end[-1].is_identity() && first != all.begin() && is_tiled({first - 1, end})) --first;
      while (first + 1 != end && first->is_identity()) ++first;
      groups.insert(groups.begin(), {first, end});
      end = first;
    }
    return groups;
  }
};

}  // namespace plait::detail
