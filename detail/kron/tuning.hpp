// The numbers that the matrix products were tuned to, on an H100. None affects whether a result is right.
#pragma once

#include <plait/detail/backend/tuning.hpp>

namespace plait::detail::tuning {

/// A block of the Kronecker kernel has a thread for so many cells of its tile, within these bounds. A multiprocessor has
/// registers for the most. A thread takes several fibres at once: with one, loading the weights would take as long as
/// multiplying by them.
inline constexpr int apply_thread_cells = 16;
inline constexpr int apply_least_threads = 128;
inline constexpr int apply_most_threads = 512;
inline constexpr int apply_fibres = 2;

/// The cells of the usual tile, at most. The planes are a power of two, so it is near 2,048: a round of fibres.
inline constexpr int apply_cells = 2900;

/// Vectors that lie side by side take at least so many planes, which fill a sector.
inline constexpr int apply_strided_planes = 2;

/// What one pass of it takes at most: stages and factors, the length of a vector, and the extent of a factor. Beyond that the
/// arithmetic outweighs the trip, and cuBLAS is faster.
inline constexpr int apply_stages = 5;
inline constexpr int apply_factors = 16;
inline constexpr int apply_length = 1024;
template <class T>
inline constexpr int apply_extent = sizeof(T) < 16 ? 32 : 16;

/// Longer passes leave room for only one or two blocks, and are taken where they save a pass. They need a GPU whose blocks can
/// have this much shared memory.
inline constexpr int apply_long_length = 4096;
template <class T>
inline constexpr int apply_long_extent = sizeof(T) == 4 ? 64 : apply_extent<T>;
inline constexpr int apply_long_bytes = 160 * 1024;

/// Factors are multiplied out up to this extent: more arithmetic, for fewer trips through shared memory.
inline constexpr int apply_merged = 8;

/// Up to this many rows, a thread makes four of them rather than eight if that wastes less.
inline constexpr int apply_short_rows = 12;

/// Loads, stores or columns that a thread starts before it waits for the first.
inline constexpr int apply_batch = 4;

/// A batch of products narrower than this is slower than two transposes and one large product.
inline constexpr int blas_least_columns = 16;

/// The largest matrix that a thread applies along several axes from its registers.
inline constexpr int gate_extent = 16;

}  // namespace plait::detail::tuning
