// The scan of a vector of integers, by CUB. Its grouping varies from run to run, which integers do not show,
// and it is faster for that: a tile never waits for one particular other.
#pragma once

#include <plait/detail/backend/cub.hpp>
#include <plait/detail/scan/worker.hpp>

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_scan.cuh>

namespace plait::detail {

template <class Reader>
struct read_cell {
  Reader input;
  __host__ __device__ auto operator()(index_t i) const { return read_one(input, dims<1>{i}); }
};

/// An iterator over the cells of a vector, which computes each as it is read.
template <class Vector>
auto cells_of(const Vector& source) {
  return thrust::make_transform_iterator(
      thrust::counting_iterator<index_t>(0),
      read_cell<reader_of<Vector, device>>{make_reader<target<device>>(source)});
}

/// What CUB assigns a running value to.
template <class T, class Writer, class Epilogue>
struct scan_output {
  using value_type = T;
  using difference_type = index_t;
  using pointer = void;
  using reference = scan_output;
  using iterator_category = std::random_access_iterator_tag;

  Writer destination;
  Epilogue epilogue;
  index_t position;

  PLAIT_INLINE scan_output operator+(index_t cells) const {
    return {destination, epilogue, position + cells};
  }
  PLAIT_INLINE scan_output operator[](index_t cells) const { return *this + cells; }
  PLAIT_INLINE scan_output operator*() const { return *this; }

  PLAIT_INLINE void operator=(const T& value) const {  // NOLINT(misc-unconventional-assign-operator)
    write(destination, dims<1>{position}, read_with<1>(epilogue, dims<1>{position}, packet<T, 1>{value}));
  }
};

/// CUB picks its best tuning for a plain sum.
template <class T, class F>
auto scan_operator(const F& f) {
  if constexpr (std::same_as<F, add_fn> && sizeof(T) == 8) {
    return cuda::std::plus<std::uint64_t>{};
  } else {
    return device_function<F>{f};
  }
}

template <class F, class Input, class Destination, class Epilogue>
void run_exact_scan(device /*space*/, const row_scan<F, Input, Destination, Epilogue>& job,
                    std::size_t state_bytes) {
  using T = value_of<Input>;
  const scan_output<T, reader_of<Destination, device>, reader_of<Epilogue, device>> output{
      make_reader<target<device>>(job.destination), make_reader<target<device>>(job.epilogue), 0};
  call_cub("scan", job.tile_states, state_bytes, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveScan(storage, bytes, cells_of(job.input), output,
                                          scan_operator<T>(job.f), job.input.shape[0], queue());
  });
}

}  // namespace plait::detail
