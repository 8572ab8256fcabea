// Reductions over the same axes of inputs of one shape share a pass, as one reduction of a zip.
#pragma once

#include <plait/detail/expr/reshape.hpp>
#include <plait/detail/plan/planner.hpp>
#include <plait/detail/plan/tiled.hpp>
#include <plait/detail/reduce/accumulate.hpp>
#include <plait/detail/reduce/node.hpp>
#include <plait/detail/reduce/tile_sink.hpp>
#include <plait/detail/reduce/tuning.hpp>

#include <tuple>

namespace plait::detail {

template <class Indices, class... Reducers>
struct joint_reducer;

template <int... K, class... Reducers>
struct joint_reducer<std::integer_sequence<int, K...>, Reducers...> {
  static constexpr bool in_runs = true;
  static constexpr bool needs_position = (wants_position<Reducers> || ...);
  static constexpr int members = sizeof...(K);
  using state = pack<typename Reducers::state...>;
  using result = cuda::std::tuple<decltype(std::declval<Reducers>().finish({}))...>;
  pack<Reducers...> reducers;

  template <int Width, int Outputs>
  struct run {
    pack<decltype(start_run<Width, Outputs>(std::declval<Reducers>()))...> runs;
    const joint_reducer* all;

    PLAIT_INLINE explicit run(const joint_reducer& owner)
        : runs{{start_run<Width, Outputs>(nth<K>(owner.reducers))}...}, all(&owner) {}

    template <class T>
    PLAIT_INLINE void add(const packet<T, Width>& cells, index_t position, index_t step) {
      (add_cells(nth<K>(all->reducers), nth<K>(runs), field_lanes<K>(cells), position, step), ...);
    }

    /// If one wants its cells again, they all get them.
    PLAIT_INLINE bool rescale() { return (int{wants_again(nth<K>(all->reducers), nth<K>(runs))} | ...) != 0; }
    PLAIT_INLINE void clear() { (clear_run(nth<K>(all->reducers), nth<K>(runs)), ...); }

    PLAIT_INLINE state operator[](int output) const {
      return {{state_of<Outputs>(nth<K>(all->reducers), nth<K>(runs), output)}...};
    }
  };

  PLAIT_INLINE state start() const { return {{nth<K>(reducers).start()}...}; }
  PLAIT_INLINE state merge(const state& a, const state& b) const {
    return {{nth<K>(reducers).merge(nth<K>(a), nth<K>(b))}...};
  }
  PLAIT_INLINE result finish(const state& all) const {
    return from_fields<result>(nth<K>(reducers).finish(nth<K>(all))...);
  }
};

template <class Space, int... K, class... Reducers>
auto reducer_in(const joint_reducer<std::integer_sequence<int, K...>, Reducers...>& joint) {
  return joint_reducer<std::integer_sequence<int, K...>,
                       decltype(reducer_in<Space>(nth<K>(joint.reducers)))...>{
      {{reducer_in<Space>(nth<K>(joint.reducers))}...}};
}

template <int... K>
struct repeat_fn {
  static constexpr bool is_cheap = true;

  template <class T>
  PLAIT_INLINE auto operator()(const T& value) const {
    return zip_fn{}((static_cast<void>(K), value)...);
  }
};

template <reduce_node Stage>
inline constexpr bool shares_kernels<Stage> = true;

/// The longest chain of stages under a tree. Of two stages with the same, neither reads the other.
template <class List>
inline constexpr int stage_depth = 0;
template <class... Stages>
inline constexpr int stage_depth<type_list<Stages...>> =
    std::max({0, (1 + stage_depth<typename mentions_in<Stages>::type>)...});

template <class A, class B>
consteval bool may_share_pass() {
  if constexpr (reduce_node<A> && reduce_node<B>) {
    return input_of<A>::rank == input_of<B>::rank && A::op_type::reduced == B::op_type::reduced &&
           stage_depth<type_list<A>> == stage_depth<type_list<B>>;
  }
  return false;
}

/// One kernel has a member for each of `Stages`. Stages that turn out to be equal fill a spare one with a repeat.
template <class Planner, class... Stages, int... K>
bool share_pass(Planner& plan, std::vector<int>& waiting, type_list<Stages...> /*members*/,
                std::integer_sequence<int, K...> indices) {
  const auto as = [&]<class Stage>(std::type_identity<Stage>, int number) {
    return std::any_cast<Stage>(&plan.stages[number].node);
  };
  const auto pass_of = [](const auto& stage) {
    return std::tuple(nth<0>(stage.children).shape, stage.op.axes, axes_by_pitch(nth<0>(stage.children)));
  };
  // An earlier pass may have had some of them computed for its input.
  std::erase_if(waiting, [&](int number) { return plan.stages[number].is_done; });
  using leader_type = std::tuple_element_t<0, std::tuple<Stages...>>;
  const auto first = std::ranges::find_if(
      waiting, [&](int number) { return as(std::type_identity<leader_type>{}, number); });
  if (first == waiting.end()) return false;
  const leader_type& leader = *as(std::type_identity<leader_type>{}, *first);

  std::vector<int> kernel;
  const auto choose = [&](auto type) {
    int chosen = -1;
    for (const int number : waiting) {
      if (as(type, number) == nullptr || pass_of(*as(type, number)) != pass_of(leader)) continue;
      chosen = number;
      if (std::ranges::count(kernel, number) > 0) continue;
      kernel.push_back(number);
      break;
    }
    return chosen;
  };
  const int numbers[] = {choose(std::type_identity<Stages>{})...};
  if (kernel.size() < 2 || std::ranges::count(numbers, -1) > 0 || product(leader.shape) == 0) {
    waiting.erase(first);
    return true;
  }
  std::erase_if(waiting, [&](int number) { return std::ranges::count(kernel, number) > 0; });

  const pack<const Stages*...> members{{as(std::type_identity<Stages>{}, numbers[K])}...};
  // Each result keeps its own shape, with or without the reduced axes.
  const auto results = pack<temporary_for<Stages, typename Planner::executor_type>...>{
      {plan.reserve(mention<Stages>{{numbers[K], nth<K>(members)}, nth<K>(members)->shape, {}})}...};
  using reducer = joint_reducer<decltype(indices), decltype(Stages::op_type::reducer)...>;
  const std::string name = join(join(K > 0 ? " and " : "", nth<K>(members)->op.name)...);
  const auto reduce = [&](const auto& fields) {
    const auto joint = make_node<typename reducer::result>(
        reduce_op<reducer, leader_type::op_type::reduced>{
            name.c_str(), {{{nth<K>(members)->op.reducer}...}}, leader.op.axes},
        leader.shape, fields);
    schedule_lowered(plan, kernel, make_zip("zip", make_reshape<true>(nth<K>(results), leader.shape)...),
                     placeholder_for(joint), joint);
  };
  const auto& input = nth<0>(leader.children);
  bool is_done = false;
  // One input for all leaves room for several times as many loads in flight. A pipeline has no need of that.
  if constexpr ((std::same_as<input_of<Stages>, input_of<leader_type>> && ...) &&
                !reduces_tiles<leader_type>) {
    is_done = (same_values(input, nth<0>(nth<K>(members)->children)) && ...);
    if (is_done) reduce(make_map("repeat", repeat_fn<K...>{}, input.shape, input));
  }
  if (!is_done) reduce(make_zip("zip", nth<0>(nth<K>(members)->children)...));
  plan.stages.finish(kernel);
  return true;
}

template <class Planner>
void share_passes(Planner& /*plan*/, std::vector<int>& /*waiting*/, type_list<> /*stages*/) {}

template <class Planner, class First, class... Rest>
void share_passes(Planner& plan, std::vector<int>& waiting, type_list<First, Rest...> /*stages*/) {
  using members = first_of<tuning::joint_members,
                           concat<type_list<First>, list_if<may_share_pass<First, Rest>(), Rest>...>>;
  if constexpr (members::size > 1) {
    while (share_pass(plan, waiting, members{}, std::make_integer_sequence<int, members::size>{})) {
    }
  }
  share_passes(plan, waiting, concat<list_if<!may_share_pass<First, Rest>(), Rest>...>{});
}

template <class Executor, class Tree>
void share_kernels(planner<Executor>& plan, const Tree& tree) {
  std::vector<int> waiting;
  for_each_mention(tree, [&](const auto& next) { waiting.push_back(next.op.number); });
  share_passes(plan, waiting, at_most<tuning::joint_repeats, typename mentions_in<Tree>::type>{});
}

}  // namespace plait::detail
