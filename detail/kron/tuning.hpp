// The numbers that the matrix products were tuned to, on an H100. None affects whether a result is right.
#pragma once

#include <plait/detail/backend/tuning.hpp>

namespace plait::detail::tuning {

/// A block of the Kronecker kernel, how many a multiprocessor should hold, and the fibres that a thread takes at
/// once. With one fibre, loading the weights would take as long as multiplying by them.
inline constexpr int apply_threads = 128;
inline constexpr int apply_resident = 4;
inline constexpr int apply_fibres = 2;

/// The most cells in its tile. The planes are a power of two, so the usual tile is near 2,048: a round of fibres.
inline constexpr int apply_cells = 2900;

/// What one pass of it takes at most: the length of a vector, stages and factors. A length of 4,096 would often save a pass,
/// but its tile leaves room for one or two blocks, whose loads then do not overlap their arithmetic.
inline constexpr int apply_length = 1024;
inline constexpr int apply_stages = 5;
inline constexpr int apply_factors = 16;

/// The largest factor that it takes. Beyond that the arithmetic outweighs the trip, and cuBLAS is faster.
template <class T>
inline constexpr int apply_extent = sizeof(T) < 16 ? 32 : 16;

/// Factors are multiplied out up to this extent: more arithmetic, for fewer trips through shared memory.
inline constexpr int apply_merged = 8;

/// Up to this many rows, a thread makes four of them rather than eight if that wastes less.
inline constexpr int apply_short_rows = 12;

/// Loads, stores or columns that a thread starts before it waits for the first.
inline constexpr int apply_batch = 4;

/// The kernel that keeps its cells in registers: its stages, a block's cells, and the shared memory for those and the weights. It
/// takes a quarter longer than a pass in tiles, and so is used where it saves one. Wider types would not fit the registers.
inline constexpr int register_stages = 5;
inline constexpr int register_cells = 1 << 3 * register_stages;
inline constexpr int register_bytes = (register_cells / 64 * 65 + 64 * register_stages) * 4;

/// A batch of products narrower than this is slower than two transposes and one large product.
constexpr index_t blas_least_columns(index_t depth) { return depth < 128 ? 16 : 32; }

/// The largest matrix that a thread applies along several axes from its registers.
inline constexpr int gate_extent = 16;

}  // namespace plait::detail::tuning
