// Strided memory as the batches of matrices that a BLAS takes.
#pragma once

#include <plait/detail/blas/gemm.hpp>
#include <plait/detail/blas/tuning.hpp>
#include <plait/detail/plan/library.hpp>

#include <vector>

namespace plait::detail {

/// How many cells some neighbouring axes have, and the one stride that walks them all, if there is one.
struct joint_axes {
  index_t extent = 1;
  std::optional<index_t> stride = 1;

  joint_axes(const region& part, std::size_t first, std::size_t last) {
    for (std::size_t k = last; k-- > first; extent *= part.shape[k]) {
      if (part.shape[k] == 1) continue;
      if (extent == 1) stride = part.strides[k];
      if (stride && *stride * extent != part.strides[k]) stride.reset();
    }
  }
};

/// The first matrix of `cells`, whose axes are `batch` of those, `rows` that make up a column and then the rest. There is
/// one if its rows or its columns are contiguous and do not overlap.
template <class T, int Rank, class Space>
std::optional<gemm_operand<const T>> as_operand(const leaf<T, Rank, Space>& cells, int batch = Rank - 2,
                                                int rows = 1) {
  const region part(cells);
  const joint_axes sides[] = {{part, static_cast<std::size_t>(batch), static_cast<std::size_t>(batch + rows)},
                              {part, static_cast<std::size_t>(batch + rows), Rank}};
  if (std::ranges::any_of(part.strides.first(batch), [](index_t stride) { return stride < 0; }))
    return std::nullopt;
  for (const int along : {1, 0}) {
    const joint_axes& line = sides[along];
    const index_t pitch = sides[1 - along].extent == 1 ? line.extent : sides[1 - along].stride.value_or(0);
    if (line.stride == 1 && pitch >= line.extent)
      return gemm_operand<const T>{cells.data, along == 0, pitch, 0};
  }
  return std::nullopt;
}

/// Such matrices, and the memory that they lie in.
template <class T, int Rank, class Space>
struct blas_matrices {
  leaf<T, Rank, Space> cells;
  gemm_operand<const T> first;
};

/// The matrices of `source`, which is copied if a BLAS cannot take them as they lie.
template <class T, class Executor, class Node>
auto matrices_of(Executor& executor, const Node& source, int batch, int rows) {
  const auto cells = in_memory<T>(executor, source,
                                  [&](const auto& own) { return as_operand(own, batch, rows).has_value(); });
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a copy is contiguous
  const auto first = as_operand(cells, batch, rows).value();
  return blas_matrices<T, Node::rank, typename Executor::space>{cells, first};
}

/// Evenly spaced matrices of several operands.
template <int Operands>
struct batch_run {
  index_t count = 1;
  dims<Operands> strides{};
  dims<Operands> offsets{};

  template <class T>
  [[nodiscard]] gemm_operand<T> of(int number, const gemm_operand<T>& first) const {
    return {first.data + offsets[number], first.transposed, first.pitch, strides[number]};
  }
};

/// Calls `call(run)` for the fewest runs that cover the first `batch` axes. The others broadcast to the first operand's.
template <std::size_t Operands, class Call>
void for_each_run(const std::array<region, Operands>& operands, int batch, const Call& call) {
  using stretch = batch_run<Operands>;
  std::vector<stretch> axes(1);
  for (int k = batch - 1; k >= 0; --k) {
    stretch next{operands[0].shape[k]};
    if (next.count == 1) continue;
    for (int j = 0; j < static_cast<int>(Operands); ++j)
      next.strides[j] = operands[j].shape[k] > 1 ? operands[j].strides[k] : 0;
    if (next.strides == axes.back().strides * splat<Operands>(axes.back().count)) {
      axes.back().count *= next.count;
    } else {
      axes.push_back(next);
    }
  }
  std::ranges::sort(axes, {}, &stretch::count);
  const auto visit = [&](const auto& self, std::size_t axis, dims<Operands> offsets) -> void {
    if (axis + 1 == axes.size()) return call(stretch{axes[axis].count, axes[axis].strides, offsets});
    for (index_t k = 0; k < axes[axis].count; ++k, offsets = offsets + axes[axis].strides)
      self(self, axis + 1, offsets);
  };
  visit(visit, 0, {});
}

/// What cuBLAS needs for an operand of so many bytes and a product of this depth, and some `more`. A CPU's BLAS needs none.
template <class Executor>
auto make_blas_workspace(Executor& executor, index_t operand_bytes, index_t depth, index_t more = 0) {
  const index_t bytes =
      gpu_space<typename Executor::space> ? tuning::blas_workspace(operand_bytes, depth) + more : 0;
  return executor.template temporary<std::uint8_t>(dims<1>{bytes}, "cuBLAS's workspace");
}

}  // namespace plait::detail
