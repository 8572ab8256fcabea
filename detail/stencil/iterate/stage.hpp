// How `iterate` is scheduled: kernels of one or several steps, back and forth between two buffers.
#pragma once

#include <plait/detail/stencil/iterate/host.hpp>
#include <plait/detail/stencil/iterate/host_layout.hpp>
#include <plait/detail/stencil/iterate/layout.hpp>
#include <plait/detail/stencil/iterate/levels_layout.hpp>
#include <plait/detail/stencil/iterate/node.hpp>
#include <plait/detail/stencil/stage.hpp>

#ifdef __CUDACC__
#include <plait/detail/stencil/iterate/cuda.hpp>
#include <plait/detail/stencil/iterate/levels_cuda.hpp>
#endif

namespace plait::detail {

/// `input` with `state` in place of its leading fields.
template <class State, class Input, int... Evolving, int... Rest>
auto with_state(const State& state, const Input& input, std::integer_sequence<int, Evolving...> /*leading*/,
                std::integer_sequence<int, Rest...> /*others*/) {
  if constexpr (is_tuple<value_of<Input>>) {
    return make_map("zip", zip_fn{}, input.shape, field_node<Evolving>(state)...,
                    field_node<sizeof...(Evolving) + Rest>(input)...);
  } else {
    return state;
  }
}

template <class State, class Input>
auto with_state(const State& state, const Input& input) {
  constexpr int others = field_count<value_of<Input>> - field_count<value_of<State>>;
  return with_state(state, input, field_indices<value_of<State>>{},
                    std::make_integer_sequence<int, others>{});
}

/// Whether the destination is free to hold the fields between steps. `none` is such fields, with no cells.
template <class Destination, class Epilogue, class Input>
bool can_hold_fields(const Destination& destination, const Epilogue& epilogue, const Input& input,
                     const Destination& none) {
  return !reads_from(destination, with_state(none, input)) && !reads_from(destination, epilogue);
}

/// The kernels of one `iterate`.
template <class Executor, class Iterate>
class time_stepper {
  using state = value_of<Iterate>;
  using one_step = decltype(rule_of<Iterate>::one_step);
  static constexpr bool on_gpu = gpu_space<typename Executor::space>;
  using in_tiles = std::conditional_t<on_gpu, temporal_layout<one_step, value_of<input_of<Iterate>>>,
                                      cached_steps<one_step, value_of<input_of<Iterate>>>>;
  using in_levels = level_layout<one_step, value_of<input_of<Iterate>>>;
  static constexpr bool can_block = (!on_gpu || has_plain_cells<Iterate>) && in_tiles::possible();
  static constexpr bool can_stream = on_gpu && has_plain_cells<Iterate> && in_levels::possible();

 public:
  time_stepper(Executor& executor, const Iterate& iterate) : executor_(executor), iterate_(iterate) {
    [[maybe_unused]] const index_t together = iterate.op.halo.wraps_all_or_none() ? steps() : 1;
    if constexpr (can_stream)
      streamed_steps_ = in_levels::best_steps(iterate.shape, together, shared_room<Executor>());
    if constexpr (can_block)
      block_steps_ = streamed_steps_ > 0 ? 0 : in_tiles::best_steps(iterate.shape, together);
    kernels_left_ = ceil_div<index_t>(steps(), std::max({streamed_steps_, block_steps_, 1}));
  }

  [[nodiscard]] index_t kernels_left() const { return kernels_left_; }

  /// Spreads the steps over an even number of kernels, if each can still take one.
  void prefer_even() { kernels_left_ += kernels_left_ % 2 == 1 && kernels_left_ < steps() ? 1 : 0; }

  /// Queues all the kernels. The last stores `epilogue` to `destination`; the one before it writes
  /// `second_last`, the one before that `third_last`, and so on in turn.
  template <class Destination, class Epilogue, class Buffer>
  void run(const Destination& destination, const Epilogue& epilogue, const Buffer& second_last,
           const Buffer& third_last) {
    const auto& input = nth<0>(iterate_.children);
    const auto buffer = [&](index_t from_end) -> const Buffer& {
      return from_end % 2 == 0 ? second_last : third_last;
    };
    if (kernels_left_ == 1) return next(destination, epilogue, input);
    next(buffer(kernels_left_), placeholder_for(iterate_), input);
    while (kernels_left_ > 1)
      next(buffer(kernels_left_), placeholder_for(iterate_), with_state(buffer(kernels_left_ + 1), input));
    next(destination, epilogue, with_state(second_last, input));
  }

 private:
  [[nodiscard]] index_t steps() const { return iterate_.op.rule.steps; }

  template <class Destination, class Epilogue, class Input>
  void next(const Destination& destination, const Epilogue& epilogue, const Input& input) {
    const auto& op = iterate_.op;
    auto halo = op.halo;
    // After one step the cells have the values of `fixed_at`, and need only keep them.
    for (auto& axis : halo.axes) {
      for (auto& end : axis.edges)
        std::ranges::replace(end, edge::fixed_at, done_ > 0 ? edge::fixed : edge::fixed_at);
    }
    auto rule = op.rule.one_step;
    rule.step += done_;
    const index_t count = ceil_div(steps() - done_, kernels_left_--);
    done_ += count;
    const temporal_block_rule<one_step> blocked{rule, static_cast<int>(count)};
    const auto queue = [&](const auto& several) {
      executor_.kernel(destination, epilogue, make_stencil<state>(op.name, several, halo, input));
    };
    if constexpr (can_stream) {
      if (streamed_steps_ > 0 && count > 1) return queue(streamed_steps_rule<one_step>{blocked});
    }
    if constexpr (can_block) {
      if (block_steps_ > 0) return queue(blocked);
    }
    schedule_staged(executor_, destination, epilogue, make_stencil<state>(op.name, rule, halo, input));
  }

  Executor& executor_;
  const Iterate& iterate_;
  int streamed_steps_ = 0;
  int block_steps_ = 0;
  index_t kernels_left_ = 0;
  index_t done_ = 0;
};

template <class Executor, class Destination, class Epilogue, iterate_node Iterate>
void schedule_staged(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const Iterate& iterate) {
  using state = value_of<Iterate>;
  const auto& input = nth<0>(iterate.children);
  time_stepper stepper(executor, iterate);
  if (stepper.kernels_left() == 0)
    return emit_safely(executor, destination, fill_placeholder(epilogue, converted<state>(input)));

  const auto buffer_if = [&](bool needed) {
    return make_temporary<state>(executor, needed ? iterate.shape : dims<Iterate::rank>{},
                                 "the fields between steps");
  };
  const auto none = buffer_if(false);
  const bool is_input = reads_from(destination, input);

  if constexpr (std::same_as<const Destination, decltype(none)>) {
    if (can_hold_fields(destination, epilogue, input, none)) {
      // The destination is one of the two buffers.
      // If it is the input too, the first kernel must write the other.
      if (is_input) stepper.prefer_even();
      const auto scratch = buffer_if(is_input || stepper.kernels_left() > 1);
      if (!is_input || stepper.kernels_left() % 2 == 0)
        return stepper.run(destination, epilogue, scratch, destination);
      stepper.run(scratch, epilogue, destination, scratch);
      return emit_directly(executor, destination, scratch);
    }
  }

  const bool last_kernel_reads_it =
      stepper.kernels_left() == 1 ? is_input : reads_from(destination, with_state(none, input));
  const bool direct = !last_kernel_reads_it && !conflicts(destination, epilogue);
  const auto first = buffer_if(stepper.kernels_left() > 1);
  const auto second = buffer_if(stepper.kernels_left() > 2 || !direct);
  if (direct) return stepper.run(destination, epilogue, first, second);
  stepper.run(second, placeholder_for(iterate), first, second);
  emit_safely(executor, destination, fill_placeholder(epilogue, second));
}

}  // namespace plait::detail
