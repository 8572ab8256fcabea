// plait.cu, in plain Thrust.

#include <thrust/device_vector.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>

int main() {  // NOLINT(bugprone-exception-escape)
  constexpr int n = 32;
  const thrust::device_vector<float> a(n * n, 1.0F), b(n * n, 2.0F);
  thrust::device_vector<float> c(n * n);
  thrust::transform(a.begin(), a.end(), b.begin(), c.begin(), cuda::std::plus<float>{});
#if PARTS == 2
  const float* u = a.data().get();
  thrust::tabulate(c.begin(), c.end(), [=] __host__ __device__(int p) {
    const auto inside = [](int i, int j) { return i >= 0 && j >= 0 && i < n && j < n; };
    const auto at = [&](int i, int j) { return inside(i, j) ? u[i * n + j] : 0; };
    float xx = 0, yy = 0, xy = 0;
    for (int k = 0; k < 9; ++k) {
      const int i = p / n + k / 3 - 1, j = p % n + k % 3 - 1;
      if (!inside(i, j)) continue;
      const float x = at(i, j + 1) - at(i, j - 1), y = at(i + 1, j) - at(i - 1, j);
      xx += x * x;
      yy += y * y;
      xy += x * y;
    }
    return xx * yy - xy * xy - 0.04F * (xx + yy) * (xx + yy);
  });
#elif PARTS == 3
  constexpr int m = n * n;
  thrust::device_vector<float> k(m * m);
  const float *x = a.data().get(), *y = c.data().get(), *u = k.data().get();
  thrust::tabulate(k.begin(), k.end(), [=] __host__ __device__(int p) {
    return x[p / m / n * n + p % m / n] * y[p / m % n * n + p % n];
  });
  c = thrust::device_vector<float>(m * m);
  thrust::tabulate(c.begin(), c.end(), [=] __host__ __device__(int p) {
    const int i = p / m, j = p % m;
    return (i > 0 ? u[p - m] : 0) + (i < m - 1 ? u[p + m] : 0) + (j > 0 ? u[p - 1] : 0) +
           (j < m - 1 ? u[p + 1] : 0);
  });
#endif
  return c[0] > 0 ? 0 : 1;
}
