// How a Fourier transform is scheduled. A library reads and writes the user's memory where its layout allows. Otherwise one
// kernel before it crops, pads, scales and transposes the input, and one after it stores through the epilogue.
#pragma once

#include <plait/detail/backend/host_loops.hpp>
#include <plait/detail/fft/host.hpp>
#include <plait/detail/fft/node.hpp>
#include <plait/detail/plan/library.hpp>

#ifdef __CUDACC__
#include <plait/detail/backend/items_cuda.hpp>
#include <plait/detail/fft/cuda.hpp>
#endif

namespace plait::detail {

/// Converts, and multiplies each part by a real number.
template <class T>
struct scale_fn {
  static constexpr bool is_cheap = true;
  part_t<T> scale;

  template <class From>
  PLAIT_INLINE T operator()(const From& cell) const {
    const T x = convert<T>(cell);
    if constexpr (complex_number<T>) {
      return T(rounded_product(x.real(), scale), rounded_product(x.imag(), scale));
    } else {
      return rounded_product(x, scale);
    }
  }
};

/// In the half spectrum of a real signal, the first column is the conjugate of its own mirror image, and so is the last for an
/// even length. NumPy ignores whatever breaks that, and cuFFT does not, so it is taken out. An item is a row.
template <class T>
struct symmetrise_body {
  T* cells;
  dims<4> shape;  // the batches before, two axes of the transform and the batches after
  index_t columns;
  bool is_even;

  PLAIT_INLINE void operator()(index_t item) const {
    const index_t after = item % shape[3];
    const index_t row = item / shape[3];
    const index_t j = row % shape[2];
    const index_t i = row / shape[2] % shape[1];
    const index_t mirror = row + ((i > 0 ? shape[1] - i : 0) - i) * shape[2] + (j > 0 ? shape[2] - j : 0) - j;
    for (int end = 0; end <= int{is_even} && row <= mirror; ++end) {
      T& own = cells[(row * columns + end * (columns - 1)) * shape[3] + after];
      T& other = cells[(mirror * columns + end * (columns - 1)) * shape[3] + after];
      own = row == mirror ? T(own.real())
                          : T(own.real() / 2 + other.real() / 2, own.imag() / 2 - other.imag() / 2);
      other = T(own.real(), -own.imag());
    }
  }
};

/// Where a transform's axes lie in the memory that a library is given.
template <int Rank, int Count>
struct fft_layout {
  vec<int, Rank> order{};
  int last = Rank - 1;  // of the transform's axes, which are neighbours in that order
  fft_job job{};

  template <fft_kind Kind>
  fft_layout(const fft_op<Kind, Count>& op, const dims<Rank>& shape, bool is_double) {
    constexpr int halved = Kind == fft_kind::forward || Kind == fft_kind::backward ? 0 : 1;
    auto axes = op.axes;
    std::sort(axes.begin(), axes.end() - halved);
    const auto others = other_axes<Rank>(axes);
    order = concatenated(others, axes);
    index_t before = 1;
    index_t batches = 1;
    for (const int k : others) {
      batches *= shape[k];
      before *= k < axes[0] ? shape[k] : 1;
    }
    // Axes that are in front already can stay there.
    const bool is_interleaved =
        before == 1 && batches > 1 && axes == axes_in_order<Count>() + splat<Count>(axes[0]);
    if (is_interleaved) {
      order = axes_in_order<Rank>();
      last = axes.back();
    }
    job = {op.name, Kind, is_double, 0, splat<most_fft_axes>(index_t{1}), batches, is_interleaved};
    for (int k = 0; k < Count; ++k) {
      const index_t length =
          op.lengths[static_cast<int>(std::ranges::find(op.axes, axes[k]) - op.axes.begin())];
      if (length > 1 || (k + 1 == Count && (halved == 1 || job.rank == 0))) job.lengths[job.rank++] = length;
    }
  }
};

/// Fills `cells` with `source`, cropped or padded with zeros.
template <class Executor, class Cells, class Source>
void emit_fitted(Executor& executor, const Cells& cells, const Source& source, double scale) {
  using T = value_of<Cells>;
  auto common = cells.shape;
  for (int k = 0; k < Cells::rank; ++k) common[k] = lesser(common[k], source.shape[k]);
  if (common != cells.shape) emit_directly(executor, cells, make_constant(T{0}, cells.shape));
  if (product(common) == 0) return;
  const auto box = box_map({}, common);
  emit_directly(executor, remap(cells, box),
                make_map("scale", scale_fn<T>{static_cast<part_t<T>>(scale)}, common, remap(source, box)));
}

template <class Executor, class Cells>
void emit_symmetrised(Executor& executor, const Cells& cells, const fft_job& job) {
  const index_t length = job.lengths[job.rank - 1];
  const dims<4> rows{job.batches / job.stride(), job.rank > 2 ? job.lengths[0] : 1,
                     job.rank > 1 ? job.lengths[job.rank - 2] : 1, job.stride()};
  const symmetrise_body<value_of<Cells>> body{cells.data, rows, length / 2 + 1, length % 2 == 0};
  executor.queue(
      [&](auto& name) {
        return join(name(cells), " = the same, with the symmetry of a real signal's spectrum");
      },
      [&](auto where) { run_items(where, product(rows), 2, body); }, leaves_of(cells), leaves_of(cells),
      saturating_multiply(product(rows), 4 * sizeof(value_of<Cells>)));
}

template <class Executor, class Destination, class Epilogue, class Out, int Rank, fft_kind Kind, int Count,
          class Input>
void schedule_staged(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const node<Out, Rank, fft_op<Kind, Count>, Input>& stage) {
  using space = typename Executor::space;
  using In =
      std::conditional_t<Kind == fft_kind::real_to_complex, part_t<Out>, cuda::std::complex<part_t<Out>>>;
  static_assert(has_fftw || gpu_space<space>,
                "plait: Fourier transforms in host space need a library with <fftw3.h>");
  const fft_layout<Rank, Count> layout(stage.op, stage.shape, sizeof(part_t<Out>) == 8);
  const auto in_order = [&](const auto& tree) { return remap(tree, permute_map(tree.shape, layout.order)); };
  const auto input = in_order(nth<0>(stage.children));
  const auto to = in_order(destination);
  const auto is_aligned = [](const auto& cells) {
    return cells && is_packet_aligned<packet_bytes / sizeof(*cells->data)>(cells->data);
  };

  dims<Rank> needed = to.shape;
  if (!std::same_as<In, Out>) needed[layout.last] = layout.job.extents(false)[layout.job.rank - 1];
  const auto given = contiguous_cells<In, space>(input);
  const bool is_read_directly =
      Kind != fft_kind::complex_to_real && stage.op.scale == 1 && is_aligned(given) && input.shape == needed;
  const bool in_place = std::same_as<In, Out> && input.shape == needed && !conflicts(to, input);
  const bool apart = !is_aligned(contiguous_cells<Out, space>(to)) || (!in_place && reads_from(to, input));

  fill_and_store<Out>(executor, to, in_order(epilogue), apart, [&](const leaf<Out, Rank, space>& out) {
    leaf<In, Rank, space> in;
    if constexpr (std::same_as<In, Out>) {
      in = is_read_directly ? *given : out;
    } else {
      in = is_read_directly ? *given
                            : executor.template temporary<In>(needed, "the input of a real transform");
    }
    fft_plan plan;
    if constexpr (Executor::runs) plan = plan_fft(space{}, layout.job, in.data, out.data);
    const auto workspace =
        executor.template temporary<std::uint8_t>(dims<1>{plan.workspace_bytes}, "cuFFT's workspace");
    if (!is_read_directly) emit_fitted(executor, in, input, stage.op.scale);
    if constexpr (Kind == fft_kind::complex_to_real) emit_symmetrised(executor, in, layout.job);
    executor.step(
        gpu_space<space> ? "by cuFFT" : "by FFTW",
        [&](auto where) { run_fft(where, layout.job, plan.plan, in.data, out.data, workspace.data); }, out,
        make_node<Out>(stage.op, out.shape, in));
  });
}

}  // namespace plait::detail
