// The numbers that distributed arrays go by. None affects whether a result is right.
#pragma once

#include <plait/detail/core/config.hpp>

namespace plait::detail::tuning {

/// A block of the kernel that copies boxes, and the loads that a thread has in flight.
inline constexpr int copy_threads = 256;
inline constexpr int copy_words = 4;

/// Its arguments stay within the 4 KiB that every driver takes.
inline constexpr int copy_argument_bytes = 4000;

/// `iterate` exchanges so seldom that a halo is this part of a block, added over the axes. The strips are then 5% of it.
inline constexpr double halo_share = 1.0 / 128;

/// But it is so deep at least, so that a rule of radius 1 fills a kernel that keeps time levels.
inline constexpr index_t least_halo = 4;

/// The steps for an exchange. In two dimensions a kernel takes 12, and two kernels end in the buffer that they began in.
inline constexpr index_t exchange_steps[] = {48, 24, 12, 8, 4, 2, 1};

/// The memory for messages is slow to get. A thread keeps what its halos need, and otherwise no more than this.
inline constexpr std::size_t kept_message_bytes = std::size_t{64} << 20U;

/// What a rank reads from a file or writes to it at a time.
inline constexpr index_t file_buffer_bytes = index_t{32} << 20U;

}  // namespace plait::detail::tuning
