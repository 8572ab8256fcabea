// How a matrix is applied: each of its terms is a chain of passes, which hand the operand on between the
// result and at most two scratch vectors.
#pragma once

#include <plait/detail/kron/apply/emit_pass.hpp>
#include <plait/detail/kron/apply/pass_planner.hpp>
#include <plait/detail/kron/apply/term_finder.hpp>

#include <functional>
#include <optional>

namespace plait::detail {

/// An application of a matrix, with the types of its operands left behind.
template <class T, class Space>
struct application {
  using cells = leaf<T, 1, Space>;
  std::vector<term<T, Space>> terms;
  index_t outer;
  dims<2> shape;  // of the matrix
  index_t inner;
  cells operand;                            // empty unless it is contiguous in memory
  std::function<void(const cells&)> fetch;  // evaluates the operand
  cells destination;                        // empty unless the result may be written there
  bool in_place = false;                    // the two are the same

  [[nodiscard]] bool has_operand() const { return operand.shape[0] > 0; }
  [[nodiscard]] bool has_destination() const { return destination.shape[0] > 0; }
};

/// A term's passes, and the vector that each of them reads: 0 is the result, 1 and 2 are scratch.
template <class T, class Space>
struct chain {
  static constexpr int operand_itself = -1;
  T scale;
  std::vector<pass<T, Space>> passes;
  std::vector<int> reads;
};

/// The terms' chains. The longest is first, while the result is free to be scratch, and the others add to it.
/// Identities come last, as one.
template <class T, class Space>
std::vector<chain<T, Space>> make_chains(const application<T, Space>& job, int shared_bytes) {
  std::vector<chain<T, Space>> chains;
  std::optional<T> diagonal;
  for (const auto& next : job.terms) {
    auto passes = pass_planner<T, Space>::plan(next.stages, job.outer, job.inner, shared_bytes);
    if (passes.empty()) {
      diagonal = diagonal.value_or(T{0}) + next.scale;
    } else {
      std::ranges::find_if(passes, [](const auto& p) { return p.kind != pass_kind::move; })->scale =
          next.scale;
      const bool is_longest = !chains.empty() && passes.size() > chains[0].passes.size();
      chains.insert(is_longest ? chains.begin() : chains.end(), {next.scale, std::move(passes), {}});
    }
  }
  for (std::size_t k = 1; k < chains.size(); ++k) chains[k].passes.back().accumulates = true;
  if (diagonal) chains.push_back({*diagonal, {}, {}});
  return chains;
}

/// Chooses what each pass reads, from the last backwards, and grows `sizes` to what the vectors must hold.
template <class T, class Space>
void choose_vectors(const application<T, Space>& job, chain<T, Space>& next, bool is_first, dims<3>& sizes) {
  next.reads.assign(greater_of<std::size_t>(next.passes.size(), 1), next.operand_itself);
  int written = 0;
  for (std::size_t k = next.reads.size(); k-- > 0; written = next.reads[k]) {
    const bool in_place = next.passes.empty() ? is_first : next.passes[k].runs_in_place();
    if (k == 0 && job.has_operand() && (!job.in_place || written != 0 || in_place)) break;
    const index_t size =
        k == 0 ? job.outer * job.shape[1] * job.inner : next.passes[k].vectors * next.passes[k].in.length;
    // A first pass that reads the destination must not write there as well.
    const bool spares_operand = !(k == 1 && job.in_place && !next.passes[0].runs_in_place());
    const bool result_is_free = is_first && spares_operand && (!job.has_destination() || size <= sizes[0]);
    const int read = in_place ? written : written != 0 && result_is_free ? 0 : written == 1 ? 2 : 1;
    next.reads[k] = read;
    sizes[read] = greater_of(sizes[read], size);
  }
}

/// Gives the cells that hold the result.
template <class Executor, class T, class Space>
leaf<T, 1, Space> run_application(Executor& executor, const application<T, Space>& job) {
  using cells = leaf<T, 1, Space>;
  auto chains = make_chains(job, shared_room<Executor>());
  const index_t result_size = job.outer * job.shape[0] * job.inner;
  dims<3> sizes{result_size, 0, 0};
  for (auto& next : chains) choose_vectors(job, next, &next == chains.data(), sizes);
  const cells vectors[] = {job.has_destination()
                               ? job.destination
                               : executor.template temporary<T>(dims<1>{sizes[0]}, "a matrix product"),
                           executor.template temporary<T>(dims<1>{sizes[1]}, "scratch between passes"),
                           executor.template temporary<T>(dims<1>{sizes[2]}, "scratch between passes")};
  const auto part = [&](int number, index_t size) {
    if (number == chain<T, Space>::operand_itself) return job.operand;
    return cells{vectors[number].data, {size}, {1}, vectors[number].owner};
  };

  // All memory is taken before the destination is written.
  workspace_in<Space> workspace;
  for (auto& next : chains) {
    for (auto& step : next.passes) {
      if (step.kind == pass_kind::dense) prepare_dense(executor, step, workspace);
    }
  }

  const cells result = part(0, result_size);
  if (chains.empty()) emit_directly(executor, result, make_constant(T{0}, result.shape));
  for (const auto& next : chains) {
    cells from = part(next.reads[0], job.outer * job.shape[1] * job.inner);
    if (next.reads[0] != next.operand_itself) job.fetch(from);
    if (next.passes.empty()) emit_scaled(executor, result, from, next.scale, chains.size() > 1);
    for (std::size_t k = 0; k < next.passes.size(); ++k) {
      const auto& step = next.passes[k];
      const cells to =
          part(k + 1 < next.passes.size() ? next.reads[k + 1] : 0, step.vectors * step.out.length);
      emit_pass(executor, step, to, from);
      from = to;
    }
  }
  return result;
}

/// The elements of `source` as a flat leaf, or none if they do not lie in memory as one.
template <class T, class Space, class Node>
leaf<T, 1, Space> flat_cells(const Node& source) {
  const auto cells = contiguous_cells<T, Space>(source);
  return cells ? make_reshape<true>(*cells, dims<1>{product(source.shape)}) : leaf<T, 1, Space>{};
}

/// Applies a matrix along the axes [first, last) of `operand`, taken as one.
template <class Executor, class Destination, class Epilogue, class T, class Space, class Operand>
void apply_terms(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                 const term_sum<T, Space>& matrix, const Operand& operand, int first, int last) {
  const auto input = converted<T>(operand);
  application<T, Space> job{matrix.terms, 1, {1, 1}, 1, flat_cells<T, Space>(input), {}, {}};
  for (int k = 0; k < Operand::rank; ++k) {
    if (k >= first && k < last) {
      job.shape = job.shape * dims<2>{destination.shape[k], input.shape[k]};
    } else {
      (k < first ? job.outer : job.inner) *= input.shape[k];
    }
  }
  job.fetch = [&](const leaf<T, 1, Space>& to) {
    emit_directly(executor, make_reshape<true>(to, input.shape), input);
  };

  job.destination = flat_cells<T, Space>(destination);
  job.in_place = job.operand.data != nullptr && job.terms.size() == 1 &&
                 same_elements(region(job.destination), region(job.operand));
  const auto is_overwritten = [&](const leaf<T, 2, Space>& stored) {
    return reads_from(destination, stored);
  };
  if (matrix.any_factor(is_overwritten) || reads_from(destination, epilogue) ||
      (!job.in_place && reads_from(destination, input))) {
    job.destination = {};
    job.in_place = false;
  }

  const auto result = make_reshape<true>(run_application(executor, job), destination.shape);
  if (is_placeholder<Epilogue> && job.has_destination()) return;
  emit_safely(executor, destination, fill_placeholder(epilogue, result));
}

/// The matrix is not bound, so that a product of Kronecker products in it can stay factored.
template <class Planner, class Destination, class Epilogue, apply_node Apply>
void schedule_lowered(Planner& plan, stage_numbers /*kernel*/, const Destination& destination,
                      const Epilogue& epilogue, const Apply& apply) {
  const auto operand = plan.bound(nth<1>(apply.children));
  apply_terms(plan.executor, destination, epilogue, find_terms<value_of<Apply>>(plan, nth<0>(apply.children)),
              operand, apply.op.axis, apply.op.axis + 1);
}

}  // namespace plait::detail
