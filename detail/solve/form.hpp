// The forms of a square sum of Kronecker products that can be solved with: a product or a Kronecker sum, and a shift.
#pragma once

#include <plait/detail/kron/apply/term.hpp>

#include <map>

namespace plait::detail {

/// scale * kron(stages) + shift * eye; or, with a weight for each stage, their weighted Kronecker sum + shift * eye.
template <class T, class Space>
struct shifted_form {
  std::vector<stage<T, Space>> stages;  // square
  std::vector<T> weights;
  T scale = 1;
  T shift = 0;
  const char* obstacle = nullptr;  // why the matrix has no such form

  [[nodiscard]] bool is_product() const { return weights.empty() && shift == T{0}; }
};

/// Each term of a Kronecker sum has one factor, along an axis of its own. Adds those to `form`, with identities between.
template <class T, class Space>
void find_sum(shifted_form<T, Space>& form, const std::vector<term<T, Space>>& terms, index_t order) {
  using part = stage<T, Space>;
  std::multimap<index_t, std::pair<part, T>> axes;  // by the size of the axes before each
  for (const auto& next : terms) {
    index_t before = 1;
    for (const part& own : next.stages) {
      if (!own.is_identity()) axes.emplace(before, std::pair(own, next.scale));
      before *= own.shape[0];
    }
  }
  index_t covered = 1;
  const auto add = [&](const part& own, const T& weight) {
    form.stages.push_back(own);
    form.weights.push_back(weight);
    covered *= own.shape[0];
  };
  for (const auto& [before, found] : axes) {
    if (axes.size() > terms.size() || before % covered != 0) {
      form.obstacle = "its terms are neither one Kronecker product nor a Kronecker sum";
      return;
    }
    add(part::identity(before / covered), 0);
    add(found.first, found.second);
  }
  add(part::identity(order / covered), 0);
}

/// The form of a matrix of this order, whose terms have no factor of 1 x 1.
template <class T, class Space>
shifted_form<T, Space> find_form(const term_sum<T, Space>& matrix, index_t order) {
  using part = stage<T, Space>;
  shifted_form<T, Space> form;
  std::vector<term<T, Space>> others;
  bool is_square = true;
  for (const auto& next : matrix.terms) {
    for (const part& own : next.stages) is_square = is_square && own.shape[0] == own.shape[1];
    if (std::ranges::all_of(next.stages, &part::is_identity)) {
      form.shift += next.scale;
    } else {
      others.push_back(next);
    }
  }
  // A product's rank is that of its factors multiplied. If they are not square that is too little, and 0 stands for it.
  const bool lacks_rank = !is_square && others.size() == 1 && form.shift == T{0};
  if (others.empty() || lacks_rank) return {{part::identity(order)}, {}, form.shift};
  if (!is_square) {
    form.obstacle = "a factor is not square";
  } else if (others.size() == 1) {
    form.stages = others[0].stages;
    form.scale = others[0].scale;
  } else {
    find_sum(form, others, order);
  }
  return form;
}

/// The eigenvalues of a form, as eigenvalue (i, j) = leading[0][i] * trailing[j] + leading[1][i]. The axes are divided between i
/// and j so that both are few. `each[k]` has those of stage k.
template <class T>
struct split_spectrum {
  std::vector<T> leading;
  std::vector<T> trailing;

  template <class Space>
  split_spectrum(const shifted_form<T, Space>& form, const std::vector<std::vector<part_t<T>>>& each,
                 index_t order) {
    const bool is_sum = !form.weights.empty();
    std::vector<T> sides[] = {{is_sum ? form.shift : form.scale}, {is_sum ? T{0} : T{1}}};
    index_t before = 1;
    for (std::size_t k = 0; k < each.size(); before *= std::ssize(each[k++])) {
      std::vector<T>& side = sides[before * std::ssize(each[k]) < order / before ? 0 : 1];
      std::vector<T> longer;
      for (const T& earlier : side) {
        for (const part_t<T> value : each[k])
          longer.push_back(is_sum ? earlier + form.weights[k] * value : earlier * value);
      }
      side = std::move(longer);
    }
    leading = sides[0];
    leading.insert(is_sum ? leading.begin() : leading.end(), sides[0].size(), is_sum ? T{1} : form.shift);
    trailing = std::move(sides[1]);
  }
};

}  // namespace plait::detail
