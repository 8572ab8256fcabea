// Each case must fail to compile, and the first error must hold the words beside its number. The last is an error of the
// compiler's own, whose next lines may hold them instead.

#include <plait/plait.hpp>
#if CASE == 11 || CASE == 28
#include <plait/mpi.hpp>
#endif

/// It claims a role that its reader, which would see an index, need not keep to.
struct shifted_op {
  static constexpr auto role = plait::detail::node_role::elementwise;
  static constexpr const char* name = "shifted";
};

// NOLINTNEXTLINE(misc-use-internal-linkage)
void misuse([[maybe_unused]] plait::vector<float>& v, [[maybe_unused]] plait::matrix<float>& m,
            [[maybe_unused]] const plait::vector<float>& fixed) {
#if CASE == 1  // the right side has more axes than the destination
  v = m + 1;
#elif CASE == 2   // host and device arrays cannot be mixed
  static_cast<void>(plait::vector<float, plait::host>() + plait::vector<float, plait::device>());
#elif CASE == 3   // a view of const elements is read-only
  slice(fixed, plait::range{0, 2}) = v;
#elif CASE == 4   // a lazy expression is read-only
  (v + 1) = v;
#elif CASE == 5   // this assignment narrows
  const plait::vector<int> whole = v * 2;
#elif CASE == 6   // the function must take a window<T, Radius...>
  m = plait::stencil<1, 1>(m, [] PLAIT_FN(plait::window<double, 1, 1> w) { return w(0, 0); });
#elif CASE == 7   // a stencil takes one radius for each axis
  m = plait::stencil<1>(m, [] PLAIT_FN(plait::window<float, 1> w) { return w(0); });
#elif CASE == 8   // at takes one index for each axis
  static_cast<void>(m.at(1));
#elif CASE == 9   // an array is made from an expression of its own rank
  const plait::vector<float> total = sum(v);
#elif CASE == 10  // map's function must take one element of each operand
  v = plait::map([] PLAIT_FN(float x) { return x; }, v, fixed);
#elif CASE == 11  // an mpi::array takes elementwise functions, stencils, reductions, slices
  plait::mpi::array<float, 2> u(MPI_COMM_WORLD, m);
  u = cumsum(u, 0);
#elif CASE == 28  // mpi::scatter evaluates its source on one rank
  plait::mpi::array<float, 2> u(MPI_COMM_WORLD, m);
  scatter(m / sum(u), u);
#elif CASE == 13  // get<K> takes an expression of tuples that have a field K
  v = plait::get<2>(zip(v, v));
#elif CASE == 14  // only a function of values is elementwise
  static_cast<void>(
      plait::detail::make_node<float>(shifted_op{}, plait::detail::dims<1>{1}, plait::detail::node_of(v)));
#elif CASE == 15  // a function of elements cannot use a scalar<T> that it captures
  const plait::scalar<float> rate = amax(v);
  v = plait::stencil<1>(v, [=] PLAIT_FN(plait::window<float, 1> w) { return w(0) + rate * w(1); });
#elif CASE == 16  // an expression is no number
  const plait::scalar<float> rate = amax(v);
  v = plait::map([rate] PLAIT_FN(float x) -> float { return rate * x; }, v);
#elif CASE == 17  // the left side needs one array for each field of the right
  v = plait::stencil<1>(v, [] PLAIT_FN(plait::window<float, 1> w) { return cuda::std::tuple{w(-1), w(1)}; });
#elif CASE == 18  // an expression is no condition
  while (amax(v) > 1e-3F) v = v / 2;
#elif CASE == 19  // the function's window is larger than the stencil's radius
  m = plait::stencil<1, 1>(m, [] PLAIT_FN(plait::window<float, 2, 2> w) { return w(0, 0); });
#elif CASE == 20  // a function of elements cannot use a scalar<T> that it captures
  const plait::scalar<float> rate = amax(v);
#ifdef __NVCC__   // in host space that is right, and only slow
  v = plait::map([rate] PLAIT_FN(float x) { return rate.item() * x; }, v);
#else
  v = plait::map([rate](float x) { return rate * x; }, v);
#endif
#elif CASE == 21  // an expression is no number
  const float total = sum(v);
#elif CASE == 22  // options have names
  m = mean(m, 1, true);
#elif CASE == 23  // an array is not made from extents
  const plait::matrix<float> sized(3, 4);
#elif CASE == 24  // the axis comes first
  v = concatenate(v, fixed, 0);
#elif CASE == 25  // an array has no (i, j)
  m(0, 1) = 3;
#elif CASE == 26  // a struct has no arithmetic
  const plait::vector<shifted_op> structs;
  static_cast<void>(structs + structs);
#elif CASE == 27  // a struct has no arithmetic
  static_cast<void>(sum(plait::vector<shifted_op>()));
#elif CASE == 12  // use.slice
  plait::vector<cuda::std::complex<float>> z{{1, 1}};
  z.at(0) = cuda::std::complex<float>(2, 2);
#else
  v = sum(m, 0) + fixed;
#endif
}
