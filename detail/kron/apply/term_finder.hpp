// Takes a matrix expression apart into a sum of Kronecker products.
//
// Products, Kronecker sums, eye, sums, differences, scalings, casts, conjugates and transposes are looked through, and so are
// the matrix product and the elementwise product of two such matrices whose factors match. Anything else is a single factor,
// and is written out unless it is in memory already.
#pragma once

#include <plait/detail/expr/generate.hpp>
#include <plait/detail/expr/math.hpp>
#include <plait/detail/kron/apply/node.hpp>
#include <plait/detail/kron/apply/term.hpp>
#include <plait/detail/plan/library.hpp>

namespace plait::detail {

template <class Node, class F>
concept maps_with = has_op<Node, map_op<promoted_fn<value_of<Node>, F>>>;

template <class Node>
concept is_eye = has_op<Node, generate_op<eye_fn<value_of<Node>>>>;

template <class Node>
concept is_kron = is_kron_product<Node> || has_op<Node, kron_op<kron_summation>>;

template <class Node>
concept is_sum = maps_with<Node, plus_fn> || maps_with<Node, subtract_fn>;

template <class Node>
concept is_widening = has_op<Node, map_op<convert_fn<value_of<Node>>>> && !std::integral<value_of<Node>> &&
                      kind_of<value_of<input_of<Node>>> <= kind_of<value_of<Node>>;

/// What there is to gain by looking into a matrix, from least to most.
enum class structure : std::uint8_t { dense, identity, kronecker };

template <class Node>
inline constexpr structure structure_of = structure::dense;

template <class Node, class... Children>
consteval structure find_structure() {
  using T = value_of<Node>;
  constexpr auto best = std::max({structure::dense, structure_of<Children>...});
  if constexpr (is_eye<Node>) {
    return structure::identity;
  } else if constexpr (std::integral<T> && (sizeof(T) < 4 || std::is_unsigned_v<T>) && !is_remap<Node>) {
    // Its arithmetic is expected to wrap around, which that of the factors would not.
    return structure::dense;
  } else if constexpr (is_kron<Node>) {
    return structure::kronecker;
  } else if constexpr (is_mention<Node>) {
    return structure_of<stage_of<Node>>;
  } else if constexpr (apply_node<Node>) {
    return ((structure_of<Children> != structure::dense) && ...) ? best : structure::dense;
  } else if constexpr (is_sum<Node>) {
    // Writing out a + 0.1 * eye(n) costs little, and saves a term.
    const bool only_identities = ((structure_of<Children> == structure::identity) && ...);
    return best == structure::kronecker || only_identities ? best : structure::dense;
  } else if constexpr (maps_with<Node, divide_fn>) {
    return std::integral<T> ? structure::dense : structure_of<input_of<Node>>;
  } else if constexpr (is_remap<Node> || maps_with<Node, multiply_fn> || maps_with<Node, negate_fn> ||
                       maps_with<Node, conj_fn> || is_widening<Node>) {
    return best;
  } else {
    return structure::dense;
  }
}

template <number T, class Op, class... Children>
inline constexpr structure structure_of<node<T, 2, Op, Children...>> =
    find_structure<node<T, 2, Op, Children...>, Children...>();

/// Whether all elements are sure to be equal, as those of a broadcast scalar are.
template <class Node>
bool is_uniform(const Node& source) {
  const auto stands_still = [&]<class Step>(const vec<Step, 2>& steps) {
    return (source.shape[0] == 1 || steps[0] == Step{}) && (source.shape[1] == 1 || steps[1] == Step{});
  };
  if constexpr (is_leaf<Node>) {
    return stands_still(source.strides);
  } else if constexpr (is_remap<Node>) {
    return stands_still(source.op.map.steps);
  } else if constexpr (has_role<Node, node_role::elementwise>) {
    return source.children.apply([](const auto&... child) { return (is_uniform(child) && ...); });
  } else {
    return false;
  }
}

/// The matrix of a stage that has at most one factor, in memory.
template <class Executor, class T, class Space>
leaf<T, 2, Space> matrix_of(Executor& executor, const stage<T, Space>& part) {
  if (part.is_identity()) return in_memory<T>(executor, make_generator("eye", eye_fn<T>{}, part.shape));
  const leaf<T, 2, Space>& stored = part.factors[0];
  if constexpr (complex_number<T>) {
    if (part.factors[0].conjugated)
      return in_memory<T>(executor, make_map("conj", conj_fn{}, part.shape, stored));
  }
  return stored;
}

/// Finds the terms of lowered matrices that are not empty, with factors of type T.
template <class T, class Planner>
class term_finder {
  using space = typename Planner::space;
  using terms = term_sum<T, space>;
  using part = stage<T, space>;

 public:
  explicit term_finder(Planner& plan) : plan_(plan) {}

  template <class Node>
  terms operator()(const Node& source) const {
    if constexpr (structure_of<Node> == structure::dense) {
      return single(source);
    } else if constexpr (is_eye<Node>) {
      return identity(source.shape[0]);
    } else if constexpr (is_kron_list<Node>) {
      terms all;
      all.terms.emplace_back();
      for (const leaf<value_of<Node>, 2, space>& next : source.op.leaves()) all = all.kron(single(next));
      return all;
    } else if constexpr (is_mention<Node>) {
      const auto& apply = *source.op.stage;
      if (nth<0>(apply.children).shape[1] == 0) return {};
      const terms matrix = (*this)(nth<0>(apply.children));
      const terms operand = (*this)(nth<1>(apply.children));
      return apply.op.axis == 0 ? mixed<false>(source, matrix, operand)
                                : mixed<false>(source, operand, matrix.transposed());
    } else {
      return source.children.apply([&](const auto&... child) { return look_into(source, child...); });
    }
  }

 private:
  template <class Node, class Child>
  terms look_into(const Node& source, const Child& child) const {
    if constexpr (is_remap<Node>) {
      const auto& map = source.op.map;
      if (is_identity(map, child.shape)) return (*this)(child);
      if (is_identity(axis_map<2, 2>{swapped(map.shape), map.start, swapped(map.steps)}, child.shape))
        return (*this)(child).transposed();
      return single(source);
    } else if constexpr (maps_with<Node, negate_fn>) {
      return (*this)(child).scaled(-1);
    } else if constexpr (maps_with<Node, conj_fn>) {
      return (*this)(child).conjugated();
    } else {
      return (*this)(child);
    }
  }

  template <class Node, class A, class B>
  terms look_into(const Node& source, const A& a, const B& b) const {
    if constexpr (maps_with<Node, divide_fn>) {
      const auto one = make_constant(convert<T>(1), b.shape);
      if constexpr (constant_node<B>)
        return (*this)(a).scaled(divide_fn{}(T{1}, convert<T>(b.op.f.value)));
      else
        return weighted(source, make_map("divide", promoted_fn<T, divide_fn>{}, b.shape, one, b), a);
    } else if constexpr (maps_with<Node, multiply_fn> && structure_of<A> == structure::dense) {
      return weighted(source, a, b);
    } else if constexpr (maps_with<Node, multiply_fn> && structure_of<B> == structure::dense) {
      return weighted(source, b, a);
    } else {
      const terms left = (*this)(a);
      const terms right = (*this)(b);
      if constexpr (maps_with<Node, multiply_fn>) {
        return mixed<true>(source, left, right);
      } else if constexpr (has_op<Node, kron_op<kron_product>>) {
        return left.kron(right);
      } else if constexpr (has_op<Node, kron_op<kron_summation>>) {
        return left.kron(identity(b.shape[0])).plus(identity(a.shape[0]).kron(right));
      } else {
        return left.plus(maps_with<Node, subtract_fn> ? right.scaled(-1) : right);
      }
    }
  }

  /// `source` is `weights * matrix`, element by element. A scalar in memory is a factor of 1 x 1.
  template <class Node, class Weights, class Matrix>
  terms weighted([[maybe_unused]] const Node& source, const Weights& weights, const Matrix& matrix) const {
    if constexpr (constant_node<Weights>) {
      return (*this)(matrix).scaled(convert<T>(weights.op.f.value));
    } else {
      if (!is_uniform(weights)) return single(source);
      const terms scalar = single(remap(weights, box_map<2>({}, {1, 1})));
      return (*this)(matrix).kron(scalar);
    }
  }

  /// The mixed-product rule: `source` is a product of `a` and `b`, and so of their factors in pairs if those match.
  template <bool Elementwise, class Node>
  terms mixed(const Node& source, const terms& a, const terms& b) const {
    terms all;
    std::vector<std::vector<part>> partners;
    for (const auto& left : a.terms) {
      for (const auto& right : b.terms) {
        auto& own = all.terms.emplace_back(term<T, space>{left.scale * right.scale, left.stages}).stages;
        auto& other = partners.emplace_back(right.stages);
        if (!align_stages(own, other, Elementwise ? 1 : 0) ||
            (Elementwise && !std::ranges::equal(own, other, {}, &part::shape, &part::shape)))
          return single(source);
      }
    }
    for (std::size_t k = 0; k < partners.size(); ++k) {
      auto& own = all.terms[k].stages;
      std::ranges::transform(own, partners[k], own.begin(), [&](const part& left, const part& right) {
        return times<Elementwise>(left, right);
      });
    }
    return all;
  }

  template <bool Elementwise>
  part times(const part& a, const part& b) const {
    if (a.is_identity() && (b.is_identity() || !Elementwise)) return b;
    if (b.is_identity() && !Elementwise) return a;
    const auto left = matrix_of(plan_.executor, a);
    const auto right = matrix_of(plan_.executor, b);
    const char* const reason = "a product of two factors";
    if constexpr (Elementwise) {
      return part::of(evaluate_to_temporary(
          plan_.executor, make_map("multiply", multiply_fn{}, a.shape, left, right), reason));
    } else {
      return part::of(
          evaluate_to_temporary(plan_.executor, make_contraction<0, 1>("matmul", left, right), reason));
    }
  }

  template <class Node>
  terms single(const Node& source) const {
    const auto any_strides = [](const leaf<T, 2, space>& /*cells*/) { return true; };
    return terms::of(part::of(in_memory<T>(plan_.executor, converted<T>(plan_.bound(source)), any_strides)));
  }

  static terms identity(index_t size) { return terms::of(part::identity(size)); }

  Planner& plan_;
};

/// An empty matrix has no terms.
template <class T, class Planner, class Matrix>
term_sum<T, typename Planner::space> find_terms(Planner& plan, const Matrix& matrix) {
  if (product(matrix.shape) == 0) return {};
  plan.prepare(matrix);
  return term_finder<T, Planner>(plan)(matrix);
}

}  // namespace plait::detail
