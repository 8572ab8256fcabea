// How a sort is scheduled. On a GPU that is the first of these that suits the lines:
//
//   selection       few ranks of long lines, with no sort
//   tiles           lines that fit a block
//   a radix sort    few long lines, one after the other
//   merging         tiles, and then a pass for each doubling
#pragma once

#include <plait/detail/expr/generate.hpp>
#include <plait/detail/plan/assign.hpp>
#include <plait/detail/plan/library.hpp>
#include <plait/detail/sort/host.hpp>
#include <plait/detail/sort/layout.hpp>
#include <plait/detail/sort/radix.hpp>

#ifdef __CUDACC__
#include <plait/detail/sort/cub.hpp>
#include <plait/detail/sort/nan_cuda.hpp>
#include <plait/detail/sort/select_cuda.hpp>
#include <plait/detail/sort/tile_cuda.hpp>
#endif

namespace plait::detail {

/// Gives every NaN the sign that a radix sort puts last, and the same bits, so that their order stays.
template <bool Descending>
struct plain_nan_fn {
  template <class T>
  PLAIT_INLINE T operator()(const T& x) const {
    using radix = radix_key<T, Descending>;
    return radix::of(x) == radix::last ? radix::value(radix::last) : x;
  }
};

/// The steps of one sort. Its trees have their lines along the last axis.
template <class Executor, class Sort>
class sort_scheduler {
  using key = value_of<input_of<Sort>>;
  using pick = decltype(Sort::op_type::pick);
  using space = typename Executor::space;
  static constexpr int rank = input_of<Sort>::rank;
  static constexpr bool descending = Sort::op_type::is_descending;
  using key_lines = leaf<key, rank, space>;
  using position_lines = leaf<std::uint32_t, rank, space>;

 public:
  sort_scheduler(Executor& executor, const Sort& sort) : executor_(executor), sort_(sort) {}

  template <class Job>
  void run(const Job& job) const {
    const sort_layout<key> layout(job.length(), true);
    if constexpr (gpu_space<space>) {
      // Few lines to a block would use little of each sector. Only top_k promises to do without a copy.
      if constexpr (!std::same_as<pick, pick_leading<>>) {
        if (layout.lines() < tuning::sort_least_abreast && lies_abreast(job.input)) {
          const auto along = evaluate_to_temporary(executor_, job.input, "lines that lie along memory");
          return run(make_line_job<descending>(job.pick, along, job.destination, job.epilogue));
        }
      }
      if constexpr (!pick::is_whole) {
        if (should_select(job)) return select(job, nullptr);
      }
      const bool stores_across =
          pick::is_whole && layout.lines() < tuning::sort_least_abreast && lies_abreast(job.destination);
      if (layout.pieces > 1 || stores_across) return sort_in_memory(job);
    }
    step("", job, [&](auto where) { run_sort(where, job); });
  }

 private:
  template <class Job, class Run>
  void step(const char* how, const Job& job, const Run& run) const {
    executor_.step(how, run, job.destination, job.epilogue,
                   make_node<value_of<Sort>>(sort_.op, sort_.shape, job.input));
  }

  template <class Pick, class Input, class Destination>
  static auto job_into(const Destination& destination, const Pick& what, const Input& input) {
    return make_line_job<descending>(what, input, destination, placeholder_for(destination));
  }

  template <class Job>
  static bool should_select(const Job& job) {
    if (job.length() < tuning::select_least_line) return false;
    if constexpr (pick::needs_positions) {
      return job.results() <= tuning::select_most_wanted;
    } else {
      return job.length() <=
             (job.lines() < tuning::select_many_lines ? tuning::select_lone_line : INT32_MAX / 2);
    }
  }

  /// The leading cells of a long line are the leading ones among those of its pieces.
  template <class Job>
  void select(const Job& job, const index_t* origins) const {
    if constexpr (pick::needs_positions) {
      if (const index_t pieces = select_pieces<key>(job.length()); pieces > 1) {
        const auto shape = with_extent(job.input.shape, rank - 1, pieces * job.results());
        const auto found =
            make_temporary<value_of<Sort>>(executor_, shape, "the leading cells of each piece");
        const auto first = job_into(found, job.pick, job.input);
        step("by selection in pieces", first,
             [&](auto where) { run_selection(where, first, pieces, origins); });
        return select(
            make_line_job<descending>(job.pick, field_node<0>(found), job.destination, job.epilogue),
            field_node<1>(found).data);
      }
    }
    step("by selection", job, [&](auto where) { run_selection(where, job, 1, origins); });
  }

  struct buffers {
    key_lines keys;
    position_lines positions;
  };

  buffers make_buffers(const dims<rank>& shape, const char* reason,
                       const std::optional<key_lines>& keys = {}) const {
    return {
        keys ? *keys : executor_.template temporary<key>(shape, reason),
        executor_.template temporary<std::uint32_t>(pick::needs_positions ? shape : dims<rank>{}, reason)};
  }

  /// Sorts whole lines into contiguous memory, and picks from those. A plain destination is that memory itself.
  template <class Job>
  void sort_in_memory(const Job& job) const {
    if (pick::needs_positions && job.length() > index_t{UINT32_MAX})
      fail<shape_error>(sort_.op.name, "a GPU gives the positions of lines of up to 2^32 - 1 cells, not ",
                        job.length());
    constexpr bool is_plain = std::same_as<pick, pick_values> && is_placeholder<decltype(job.epilogue)>;
    const auto direct = is_plain ? contiguous_cells<key, space>(job.destination) : std::nullopt;
    const buffers sorted = make_buffers(job.input.shape, "sorted lines", direct);
    if (job.length() >= (job.lines() == 1 ? tuning::radix_lone_line : tuning::radix_line)) {
      sort_by_radix(job.input, sorted);
    } else {
      sort_by_merging(job.input, sorted);
    }
    if (direct) return;
    // Whole lines are read as leaves, which move in packets and can be transposed in tiles.
    if constexpr (std::same_as<pick, pick_values>) {
      emit_directly(executor_, job.destination, fill_placeholder(job.epilogue, sorted.keys));
    } else if constexpr (std::same_as<pick, pick_positions>) {
      emit_directly(executor_, job.destination,
                    fill_placeholder(job.epilogue, converted<index_t>(sorted.positions)));
    } else {
      const auto picked = make_node<value_of<Sort>>(picked_op<pick>{job.pick}, job.destination.shape,
                                                    sorted.keys, sorted.positions);
      emit_directly(executor_, job.destination, fill_placeholder(job.epilogue, picked));
    }
  }

  template <class Input>
  void sort_by_merging(const Input& input, const buffers& sorted) const {
    const sort_layout<key> layout(input.shape.back());
    const int passes = std::bit_width(static_cast<std::uint64_t>(layout.pieces - 1));
    const buffers spare = make_buffers(passes > 0 ? input.shape : dims<rank>{}, "runs to merge");
    const auto before_pass = [&](int pass) -> const buffers& {
      return (passes - pass) % 2 == 0 ? sorted : spare;
    };

    const auto first = [&](const buffers& to) {
      if constexpr (pick::needs_positions) {
        return job_into(make_zip("", to.keys, to.positions), pick_leading<std::uint32_t>{}, input);
      } else {
        return job_into(to.keys, pick_values{}, input);
      }
    }(before_pass(0));
    step(passes > 0 ? "in pieces" : "", first, [&](auto where) { run_sort(where, first); });

    for (int pass = 0; pass < passes; ++pass) {
      const buffers& from = before_pass(pass);
      const buffers& to = before_pass(pass + 1);
      const auto merge = [&](auto where) {
        run_merge<descending, pick::needs_positions>(where, from.keys, from.positions, to.keys, to.positions,
                                                     index_t{layout.capacity} << pass);
      };
      step_between("merging", from, to, merge);
    }
  }

  template <class Run>
  void step_between(const char* how, const buffers& from, const buffers& to, const Run& run) const {
    const auto text = [&](auto& name) {
      return join(name(to.keys), " = ", sort_.op.name, "(", name(from.keys), "), ", how);
    };
    executor_.queue(text, run, leaves_of(to.keys, to.positions), leaves_of(from.keys, from.positions));
  }

  template <class Input>
  void sort_by_radix(const Input& input, const buffers& sorted) const {
    const index_t length = input.shape.back();
    const auto direct = pick::needs_positions || reads_from(sorted.keys, input)
                            ? std::nullopt
                            : contiguous_cells<key, space>(input);
    const buffers given = make_buffers(input.shape, "keys to sort", direct);
    if (!direct)
      emit_directly(executor_, given.keys, make_map("key", plain_nan_fn<descending>{}, input.shape, input));
    if constexpr (pick::needs_positions)
      emit_directly(
          executor_, given.positions,
          broadcast(make_generator("iota", iota_fn<std::uint32_t>{}, dims<1>{length}), input.shape));

    const auto job_at = [&](index_t first) {
      using payload = std::conditional_t<pick::needs_positions, std::uint32_t, void>;
      const index_t skipped = pick::needs_positions ? first : 0;
      return radix_job<key, payload, descending>{given.keys.data + first, sorted.keys.data + first,
                                                 given.positions.data + skipped,
                                                 sorted.positions.data + skipped, length};
    };
    const auto workspace = make_radix_workspace(executor_, job_at(0));
    const bool moves_nans = real_number<key> && direct;
    const auto misplaced =
        executor_.template temporary<index_t>(dims<1>{moves_nans ? 1 : 0}, "a count of NaNs");
    step_between("by CUB's radix sort", given, sorted, [&](auto where) {
      for (index_t first = 0; first < product(input.shape); first += length) {
        run_radix_sort(where, job_at(first), workspace.data, workspace.shape[0]);
        if constexpr (real_number<key> && !pick::needs_positions) {
          if (moves_nans)
            move_nans_last<descending>(
                where, rotation_args<key>{sorted.keys.data + first, reinterpret_cast<key*>(workspace.data),
                                          misplaced.data, length});
        }
      }
    });
  }

  Executor& executor_;
  const Sort& sort_;
};

/// A slice needs whole lines.
template <sort_node Sort>
auto narrowed(const Sort& sort, lattice<Sort::rank>& cells)
  requires(Sort::rank == input_of<Sort>::rank)
{
  const int axis = sort.op.sorted_axis;
  auto needed = cells;
  cells.widen(axis, 0, sort.shape[axis]);
  needed.widen(axis, 0, nth<0>(sort.children).shape[axis]);
  return rebuild(sort, cells.count, [&](const auto& input) { return remap<true>(input, needed.as_map()); });
}

/// A line is read whole before any of it is written, so `a = sort(a)` runs in place.
template <class Executor, class Destination, class Epilogue, sort_node Sort>
void schedule_staged(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const Sort& sort) {
  constexpr int rank = input_of<Sort>::rank;
  const auto& input = nth<0>(sort.children);
  const int axis = sort.op.sorted_axis;
  if constexpr (picks_quantile<decltype(sort.op.pick)>) {
    if (input.shape[axis] == 0) {
      const auto none =
          make_constant(convert<value_of<Sort>>(std::numeric_limits<double>::quiet_NaN()), sort.shape);
      return emit_safely(executor, destination, fill_placeholder(epilogue, none));
    }
  }

  const auto others = by_pitch(other_axes<rank>(vec<int, 1>{axis}), pitches_of(input));
  const auto lines = remap(input, permute_map(input.shape, concatenated(others, vec<int, 1>{axis})));
  axis_map<rank, Sort::rank> results{with_extent(lines.shape, rank - 1, 1)};
  for (int k = 0; k < rank - 1; ++k)
    results.walk(k, others[k] - (Sort::rank < rank && others[k] > axis ? 1 : 0), lines.shape[k]);
  if constexpr (Sort::rank == rank) results.walk(rank - 1, axis, sort.shape[axis]);

  const bool clash = conflicts(destination, epilogue) ||
                     (sort.op.pick.is_whole ? conflicts(destination, input) : reads_from(destination, input));
  write_apart_if(clash, executor, destination, [&](const auto& to) {
    sort_scheduler(executor, sort)
        .run(make_line_job<Sort::op_type::is_descending>(sort.op.pick, lines, remap(to, results),
                                                         remap(epilogue, results)));
  });
}

}  // namespace plait::detail
