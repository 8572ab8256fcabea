// plait among other people's macros and namespaces.

#include <complex.h>  // NOLINT(modernize-deprecated-headers): for its macro I
#include <doctest/doctest.h>

#include <algorithm>
#include <complex>
#include <numeric>
#include <tuple>

// As Qt has them. A call of a function named `emit` would silently become a comma expression.
#define emit
#define slots
#define signals public

#include <plait/fft.hpp>
#include <plait/npy.hpp>
#include <plait/plait.hpp>
#include <plait/solve.hpp>
#include <plait/sort.hpp>

namespace names {
namespace {

using namespace std;  // NOLINT(google-build-using-namespace)
using number = cuda::std::complex<float>;
using reals = plait::vector<float, plait::host>;
using numbers = plait::vector<number, plait::host>;

template <class... Results>
constexpr bool are_expressions(const Results&... /*results*/) {
  return (plait::expression<Results> && ...);
}

TEST_CASE("tie and clamp mean plait's, though argument lookup finds others") {
  numbers y{{1, 2}}, z{{3, 4}};
  tie(y, z) = zip(z, y);
  CHECK(y.item() == number(3, 4));
  const reals low{0}, high{4};
  reals a{7}, b{0};
  CHECK(clamp(a, low, high).item() == 4);
  CHECK(clamp(abs(y), abs(z), abs(z)).item() == abs(z).item());
  tie(a, b) = zip(b, a);
  CHECK(b.item() == 7);
}

TEST_CASE("a tie that meant std::tie still takes a pair") {
  reals a, b;
  tie(a, b) = make_pair(reals{1}, reals{2});
  CHECK(a.item() == 1);
  CHECK(b.item() == 2);
}

/// A program's own functions, from before plait had these names.
template <class F>
int record(F&& /*f*/) {
  return 1;
}

template <int K, class E>
int get(const E& /*e*/) {
  return K;
}

template <plait::expression E>
int square(const E& /*e*/) {
  return 2;
}

template <class E>
int median(const E& /*e*/) {
  return 3;
}

TEST_CASE("a program's own function is preferred to a new one of plait's") {
  using namespace plait;  // NOLINT(google-build-using-namespace)
  const reals a{1};
  CHECK(record([] {}) == 1);
  CHECK(get<5>(a) == 5);
  CHECK(square(a) == 2);
  CHECK(median(a) == 3);
  std::array cells{2, 1, 1};
  sort(cells.data(), cells.data() + 3);
  CHECK(unique(cells.data(), cells.data() + 3) - cells.data() == 2);
}

TEST_CASE("sorting and selection are found when both namespaces are open") {
  using namespace plait;  // NOLINT(google-build-using-namespace)
  const reals x{1};
  static_assert(expression<decltype(sort(x, descending))>);
  CHECK(are_expressions(argsort(x), top_k(x, 1), quantile(x, 0.5), searchsorted(x, x), isin(x, x),
                        histogram(x, x), repeat(x, 2, 0), tile(x, {2}), diff(x), sign(x), logaddexp(x, x),
                        nansum(x)));
}

TEST_CASE("every other name that std or cuda::std has too means plait's") {
  const numbers z{{3, 4}};
  const reals x{1};
  CHECK(are_expressions(sqrt(z), exp(z), log(z), log10(z), sin(z), cos(z), tan(z), asin(z), acos(z), atan(z),
                        sinh(z), cosh(z), tanh(z), asinh(z), acosh(z), atanh(z), abs(z), norm(z), real(z),
                        imag(z), conj(z), isnan(z), isinf(z), isfinite(z), any_of(z), all_of(z), pow(z, z),
                        pow(number(2), z), pow(z, number(2)), number(2) * z, z == number(2)));
  CHECK(are_expressions(cbrt(x), exp2(x), expm1(x), log2(x), log1p(x), logb(x), erf(x), erfc(x), tgamma(x),
                        lgamma(x), fabs(x), floor(x), ceil(x), trunc(x), round(x), rint(x), nearbyint(x),
                        signbit(x), atan2(x, x), hypot(x, x), copysign(x, x), fdim(x, x), fmin(x, x),
                        fmax(x, x), fmod(x, x), remainder(x, x), nextafter(x, x), fma(x, x, x), ldexp(x, 2),
                        reduce(x, 0.0F, plus<>{}), any_of(x, 0, plait::keepdims)));
  numbers w{{0, 0}};
  copy(z, w);
  CHECK(*begin(w) == number(3, 4));
  CHECK(end(w) - begin(w) == 1);
}

}  // namespace
}  // namespace names
