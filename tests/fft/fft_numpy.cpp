#include <plait/fft.hpp>

#include "near.hpp"

namespace test {
namespace {

#if PLAIT_TEST_WIDE
#define TRANSFORMED_TYPES complex64, complex128
#else
#define TRANSFORMED_TYPES complex64
#endif

TEST_CASE_TEMPLATE("transforms of any axes, lengths and scaling agree with NumPy", T, TRANSFORMED_TYPES) {
  dice rng(201);
  for (const oracle_case& given : ask_oracle("fourier", "transforms")) {
    const given_array<T, 3> stored(rng, given["z"]);
    const auto z = stored.view();
    const auto x = eval(real(z));
    const dense before = parts_of(z), real_before = values_of(x);
    const auto axis = [&](int k) { return given.integer("axes", k); };
    const auto length = [&](int k) { return given.integer("lengths", k); };
    const auto scaling = static_cast<plait::fft_scaling>(given.integer("scaling"));
    CAPTURE(before.shape[1] * 1'000'000 + before.shape[2] * 1000 + before.shape[3]);

    const plait::fft_length n{length(0)};
    check_near(fft(z, axis(0), n, scaling), given["fft"]);
    check_near(ifft(z, scaling, n, axis(0) - 3), given["ifft"]);
    check_near(rfft(x, axis(0), n, scaling), given["rfft"]);
    check_near(irfft(z, axis(0), n, scaling), given["irfft"]);
    check_near(hfft(z, axis(0), n, scaling), given["hfft"]);
    check_near(ihfft(x, axis(0), n, scaling), given["ihfft"]);

    const plait::axes two{axis(0), axis(1)};
    const plait::fft_length both{length(0), length(1)};
    check_near(fft2(z, two, both, scaling), given["fft2"]);
    check_near(ifftn(z, two, both, scaling), given["ifft2"]);
    check_near(rfft2(x, two, both, scaling), given["rfft2"]);
    check_near(irfft2(z, two, both, scaling), given["irfft2"]);

    const plait::axes three{axis(0), axis(1), axis(2)};
    const plait::fft_length all{length(0), length(1), length(2)};
    check_near(fftn(z, three, all, scaling), given["fftn"]);
    check_near(rfftn(x, three, all, scaling), given["rfftn"]);
    check_near(irfftn(z, three, all, scaling), given["irfftn"]);
    CHECK(parts_of(z) == before);
    CHECK(values_of(x) == real_before);

    check_near(fftshift(z, two), given["shifted"]);
    check_near(ifftshift(z), given["unshifted"]);
    check_near(plait::fftfreq(length(0), 0.3), given["frequencies"]);
    check_near(plait::rfftfreq(length(0), 0.3), given["half"]);
  }
}

#if PLAIT_TEST_WIDE
TEST_CASE("a transform of more axes than a library takes agrees with NumPy") {
  dice rng(202);
  const oracle_case given = ask_oracle("fourier", "five_axes").at(0);
  const given_array<complex64, 5> z(rng, given["z"]);
  check_near(rfftn(real(z.view())), given["rfftn"]);
  check_near(irfftn(z.view()), given["irfftn"]);
}
#endif

#undef TRANSFORMED_TYPES

}  // namespace
}  // namespace test
