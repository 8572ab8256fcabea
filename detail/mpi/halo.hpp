// A stencil over slabs, from the ordinary stencil over parts of the grid.
//
// On any range of rows the stencil is right at the grid's own edges, and wrong within `depth` rows of a cut.
// So it runs on the whole slab while the halos travel, and then on a strip around each cut, whose middle rows
// replace the wrong ones:
//
//     neighbour | slab                                  | neighbour
//               | x x . . . . . . . . . . . . . . . x x |
//           h h | o o h h                       h h o o | h h
#pragma once

#include <plait/detail/mpi/strips.hpp>
#include <plait/detail/stencil/iterate/stage.hpp>

namespace plait::detail {

/// A user's rule on a part of the grid, whose windows give their indices in the whole grid.
template <class Rule>
struct shifted_rule : Rule {
  row_part part;

  template <int Rank, class... Cells>
  PLAIT_INLINE auto operator()(dims<Rank> at, const Cells&... cells) const {
    at[0] = part.in_grid(at[0]);
    return Rule::operator()(at, cells...);
  }

  template <class Space>
  [[nodiscard]] auto in() const {
    return shifted_rule<decltype(Rule::template in<Space>())>{Rule::template in<Space>(), part};
  }
};

/// `stencil` of `input`, which is this part of the grid.
template <class Stencil, class Input>
auto on_rows(const Stencil& stencil, const Input& input, const row_part& part) {
  auto halo = stencil.op.halo;
  halo.shape = input.shape;
  const auto shifted = [&]<class Rule>(const Rule& rule) { return shifted_rule<Rule>{rule, part}; };
  const auto with = [&](auto rule) {
    auto local = make_stencil<value_of<Stencil>>(stencil.op.name, std::move(rule), halo, input);
    local.made_by = stencil.made_by;
    return local;
  };
  const auto& rule = stencil.op.rule;
  if constexpr (iterate_node<Stencil>) {
    return with(iterate_rule<decltype(shifted(rule.one_step))>{shifted(rule.one_step), rule.steps});
  } else if constexpr (window_node<Stencil>) {
    return with(shifted(rule));
  } else {
    return with(rule);
  }
}

template <class Stencil>
index_t row_radius(const Stencil& stencil) {
  return lesser(greater_of(stencil.op.halo.before[0], stencil.op.halo.after[0]), stencil.shape[0]);
}

/// One exchange, and `steps` steps. The destination, the epilogue and the input are this rank's rows.
template <class Executor, class Destination, class Epilogue, class Stencil, class Input>
void exchange_and_apply(Executor& executor, const partition& split, const Destination& destination,
                        const Epilogue& epilogue, const Stencil& stencil, const Input& input, index_t steps) {
  const row_range own = split.own();
  const index_t depth = row_radius(stencil) * steps;
  const bool wraps = stencil.op.halo.axes[0].has(edge::wrap);
  const auto copy_of = [&](const auto& cells) { return evaluate_to_temporary(executor, cells, "a halo"); };

  exchange<typename Executor::space> messages(*split.ranks, split.key);
  const std::vector<patch> patches = patches_for(own, stencil.shape[0], depth, wraps);
  const auto strips = post_strips(executor, messages, split, depth, wraps, input);
  messages.start();

  if (own.size() > 0 && (patches.empty() || patches[0].rows.size() < own.size())) {
    // Where the destination is an operand too, the patches need its old values.
    std::vector<decltype(copy_of(destination))> saved;
    for (std::size_t k = 0; k < patches.size() && reads_from(destination, epilogue); ++k)
      saved.push_back(copy_of(rows_of(destination, within(patches[k].rows, own.first))));
    schedule_staged(executor, destination, epilogue, on_rows(stencil, input, {own.size(), own.first}));
    for (std::size_t k = 0; k < saved.size(); ++k)
      schedule(executor, rows_of(destination, within(patches[k].rows, own.first)), saved[k]);
  }

  messages.finish();
  for (std::size_t k = 0; k < patches.size(); ++k) {
    const auto& [rows, strip] = patches[k];
    const auto values = copy_of(on_rows(stencil, strips[k], strip));
    emit_safely(
        executor, rows_of(destination, within(rows, own.first)),
        fill_placeholder(rows_of(epilogue, within(rows, own.first)), rows_of(values, strip.own(rows))));
  }
}

/// The steps of `iterate` for each exchange. Its two strips then add about 5% to the thinnest slab's work.
inline index_t steps_per_exchange(const partition& split, index_t radius) {
  index_t thinnest = split.starts.back();
  for (int rank = 0; rank < split.ranks->size(); ++rank) {
    if (const index_t rows = split.rows_of(rank).size(); rows > 0) thinnest = lesser(thinnest, rows);
  }
  if (radius == 0 || thinnest == split.starts.back()) return max_index;
  return std::clamp<index_t>(thinnest / (128 * radius), 4, 48);
}

template <class Executor, class Destination, class Epilogue, class Stencil, class Input>
void apply_over_slabs(Executor& executor, const partition& split, const Destination& destination,
                      const Epilogue& epilogue, Stencil stencil, const Input& input) {
  if constexpr (!iterate_node<Stencil>) {
    exchange_and_apply(executor, split, destination, epilogue, stencil, input, 1);
  } else {
    index_t left = stencil.op.rule.steps;
    const index_t most = steps_per_exchange(split, row_radius(stencil));
    const auto advance = [&](const auto& to, const auto& around, const auto& from) {
      auto& rule = stencil.op.rule;
      rule.steps = lesser(left, most);
      exchange_and_apply(executor, split, to, around, stencil, from, lesser(rule.steps, stencil.shape[0]));
      rule.one_step.step += rule.steps;
      left -= rule.steps;
    };
    if (left <= most) return advance(destination, epilogue, input);

    const auto fields_of = [&](const auto& shape) {
      return make_temporary<value_of<Stencil>>(executor, shape, "the fields between exchanges");
    };
    const auto state = [&] {
      const auto none = fields_of(dims<Stencil::rank>{});
      if constexpr (std::same_as<const Destination, decltype(none)>) {
        if (can_hold_fields(destination, epilogue, input, none)) return destination;
      }
      return fields_of(input.shape);
    }();
    advance(state, placeholder_for(state), input);
    while (left > most) advance(state, placeholder_for(state), with_state(state, input));
    advance(destination, epilogue, with_state(state, input));
  }
}

}  // namespace plait::detail
