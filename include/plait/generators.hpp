// Expressions that take no memory and join either space.
// Extents are integers, in braces or not, or the std::array that `.shape()` returns;
// a negative or overflowing size throws shape_error.
#pragma once

#include <plait/detail/expr/generate.hpp>
#include <plait/detail/expr/random.hpp>
#include <plait/expression.hpp>

namespace plait {

/// `value` everywhere.
template <detail::element T, class... Extents>
  requires detail::extent_list<Extents...>
auto full(const T& value, const Extents&... extents) {
  return expr(detail::make_constant(value, detail::make_shape("full", extents...)));
}

template <detail::number T, class... Extents>
  requires detail::extent_list<Extents...>
auto zeros(const Extents&... extents) {
  return expr(detail::make_constant(detail::convert<T>(0), detail::make_shape("zeros", extents...)));
}

template <detail::number T, class... Extents>
  requires detail::extent_list<Extents...>
auto ones(const Extents&... extents) {
  return expr(detail::make_constant(detail::convert<T>(1), detail::make_shape("ones", extents...)));
}

/// The same with the shape, the type and the space of `e`, whose values are not read.
template <expression E, detail::plain_value Value, detail::nothing... None>
auto full_like(const E& e, const Value& value, None... /*none*/) {
  using T = typename E::value_type;
  const detail::placed_fn<T, typename detail::node_t<E>::space> fill{
      {detail::to_element<T>("full_like", value)}};
  return expr(detail::make_map("full_like", fill, detail::node_of(e).shape));
}

template <expression E, detail::nothing... None>
auto zeros_like(const E& e, None... /*none*/) {
  return plait::full_like(e, typename E::value_type{});
}

template <expression E, detail::nothing... None>
auto ones_like(const E& e, None... /*none*/) {
  return plait::full_like(e, 1);
}

/// 0, 1, ... n - 1.
template <detail::number T, detail::integer N>
auto iota(N n) {
  return expr(detail::make_generator("iota", detail::iota_fn<T>{}, detail::make_shape("iota", n)));
}

/// start, start + step, ... before `stop`. Throws value_error for a step of 0, or a value that T cannot hold.
template <detail::number T, detail::nothing... None>
auto arange(detail::range_bound<T> start, detail::range_bound<T> stop, detail::range_bound<T> step = 1,
            None... /*none*/) {
  return expr(detail::make_arange<T>(start, stop, step));
}

/// `n` evenly spaced values from `first` to `last`, both included.
template <detail::number T, detail::integer N>
auto linspace(double first, double last, N n) {
  const auto shape = detail::make_shape("linspace", n);
  return expr(detail::make_generator("linspace", detail::make_linspace<T>(first, last, shape[0]), shape));
}

/// The n x n identity matrix.
template <detail::number T, detail::integer N>
auto eye(N n) {
  return expr(detail::make_generator("eye", detail::eye_fn<T>{}, detail::make_shape("eye", n, n)));
}

/// Ones where column - row is `offset`.
template <detail::number T>
auto eye(detail::any_index rows, detail::any_index columns, detail::any_index offset = 0) {
  return expr(detail::make_generator("eye", detail::band_fn<T>{offset.value, offset.value},
                                     detail::make_shape("eye", rows.value, columns.value)));
}

/// `f(i, j, ...)` at each index; the indices are std::int64_t. For device space, mark `f` with PLAIT_FN.
template <std::copy_constructible F, class... Extents>
  requires detail::extent_list<Extents...>
auto generate(F f, const Extents&... extents) {
  return expr(detail::make_generator("generate", std::move(f), detail::make_shape("generate", extents...)));
}

/// Uniform on [0, 1). A value depends only on the seed and its row-major position,
/// and is the same in both spaces.
template <detail::real_number T, class... Extents>
  requires detail::extent_list<Extents...>
auto random_uniform(std::uint64_t seed, const Extents&... extents) {
  const auto shape = detail::make_shape("random_uniform", extents...);
  return expr(detail::make_generator(
      "random_uniform", detail::make_random<detail::uniform_distribution<T>>(seed, shape), shape));
}

/// Normal, with mean 0 and variance 1.
/// Like random_uniform, but the spaces' logarithms and cosines may round apart.
template <detail::real_number T, class... Extents>
  requires detail::extent_list<Extents...>
auto random_normal(std::uint64_t seed, const Extents&... extents) {
  const auto shape = detail::make_shape("random_normal", extents...);
  return expr(detail::make_generator(
      "random_normal", detail::make_random<detail::normal_distribution<T>>(seed, shape), shape));
}

// The same with the extents in braces.

template <detail::element T, std::size_t Rank>
auto full(const T& value, const detail::braced<Rank>& extents) {
  return plait::full(value, to_dims(extents));
}

template <detail::number T, std::size_t Rank>
auto zeros(const detail::braced<Rank>& extents) {
  return plait::zeros<T>(to_dims(extents));
}

template <detail::number T, std::size_t Rank>
auto ones(const detail::braced<Rank>& extents) {
  return plait::ones<T>(to_dims(extents));
}

template <std::copy_constructible F, std::size_t Rank>
auto generate(F f, const detail::braced<Rank>& extents) {
  return plait::generate(std::move(f), to_dims(extents));
}

template <detail::real_number T, std::size_t Rank>
auto random_uniform(std::uint64_t seed, const detail::braced<Rank>& extents) {
  return plait::random_uniform<T>(seed, to_dims(extents));
}

template <detail::real_number T, std::size_t Rank>
auto random_normal(std::uint64_t seed, const detail::braced<Rank>& extents) {
  return plait::random_normal<T>(seed, to_dims(extents));
}

}  // namespace plait
