// A matrix as a sum of scaled Kronecker products of matrices in memory and identities, and the algebra of such sums.
#pragma once

#include <plait/detail/kron/apply/pass.hpp>

namespace plait::detail {

template <class T, class Space>
struct term {
  T scale = 1;
  std::vector<stage<T, Space>> stages;  // each is one factor, or an identity
};

template <class Item>
vec<Item, 2> swapped(const vec<Item, 2>& pair) {
  return {pair[1], pair[0]};
}

template <class T, class Space>
struct term_sum {
  std::vector<term<T, Space>> terms;

  static term_sum of(const stage<T, Space>& only) { return {{{1, {only}}}}; }

  [[nodiscard]] term_sum plus(const term_sum& other) const {
    term_sum all = *this;
    all.terms.insert(all.terms.end(), other.terms.begin(), other.terms.end());
    return all;
  }

  [[nodiscard]] term_sum kron(const term_sum& other) const {
    term_sum all;
    for (const auto& left : terms) {
      for (const auto& right : other.terms) {
        auto& both = all.terms.emplace_back(left);
        both.scale *= right.scale;
        both.stages.insert(both.stages.end(), right.stages.begin(), right.stages.end());
      }
    }
    return all;
  }

  [[nodiscard]] term_sum scaled(const T& scale) const {
    term_sum all = *this;
    for (auto& next : all.terms) next.scale *= scale;
    return all;
  }

  [[nodiscard]] term_sum conjugated() const {
    term_sum all = *this;
    if constexpr (complex_number<T>) {
      for (auto& next : all.terms) {
        next.scale = cuda::std::conj(next.scale);
        for (auto& part : next.stages) {
          for (auto& stored : part.factors) stored.conjugated = !stored.conjugated;
        }
      }
    }
    return all;
  }

  [[nodiscard]] term_sum transposed() const {
    term_sum all = *this;
    for (auto& next : all.terms) {
      for (auto& part : next.stages) {
        part.shape = swapped(part.shape);
        for (auto& stored : part.factors) {
          stored.shape = part.shape;
          stored.strides = swapped(stored.strides);
        }
      }
    }
    return all;
  }

  /// Whether any factor passes a test.
  template <class Test>
  [[nodiscard]] bool any_factor(const Test& test) const {
    const auto in_stage = [&](const stage<T, Space>& part) {
      return std::ranges::any_of(part.factors, test);
    };
    return std::ranges::any_of(terms,
                               [&](const auto& next) { return std::ranges::any_of(next.stages, in_stage); });
  }
};

/// Splits and inserts identities until each stage of `a` has as many columns as that of `b` has cells along `axis`.
/// Says whether that was possible.
template <class Stage>
bool align_stages(std::vector<Stage>& a, std::vector<Stage>& b, int axis) {
  for (std::size_t k = 0; k < greater_of(a.size(), b.size()); ++k) {
    for (auto* const stages : {&a, &b}) stages->resize(greater_of(stages->size(), k + 1), Stage::identity(1));
    const index_t least = lesser(a[k].shape[1], b[k].shape[axis]);
    const index_t most = greater_of(a[k].shape[1], b[k].shape[axis]);
    if (least == most) continue;
    auto& larger = a[k].shape[1] == most ? a : b;
    if (least > 1 && (!larger[k].is_identity() || most % least != 0)) return false;
    if (least > 1) larger[k] = Stage::identity(most / least);
    larger.insert(larger.begin() + static_cast<index_t>(k), Stage::identity(least));
  }
  return true;
}

}  // namespace plait::detail
