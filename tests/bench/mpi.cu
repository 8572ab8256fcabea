// What distributing costs and gains. Run it as `OMP_NUM_THREADS=1 mpirun -n 27 bench_mpi`, with fewer ranks for fewer rows.
// Arguments filter by the start of a name.
//
// On the GPU only the middle rank of a periodic grid of ranks works, and MPI's profiling interface takes the place of the wire.
// To check, it gets back on each side what it sends to the other, so its block evolves as a periodic array would. While it is
// timed, its messages go nowhere.

#include <chrono>
#include <cstdio>
#include <map>
#include <plait/mpi.hpp>
#include <thread>

#include "rules.hpp"
#include "star.hpp"

namespace {

struct wire {
  static inline int ranks = 0;  // of the grid, while it is cut
  static inline bool loops_back = false;
  static inline std::map<int, void*> receiving;
  static inline double bytes = 0;
};

}  // namespace

extern "C" int MPI_Irecv(void* buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                         MPI_Request* request) {
  wire::receiving[source] = buf;
  return PMPI_Irecv(buf, count, datatype, wire::ranks > 0 ? MPI_PROC_NULL : source, tag, comm, request);
}

extern "C" int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                         MPI_Request* request) {
  wire::bytes += count;
  if (wire::loops_back)
    plait::detail::memory<plait::default_space>::transfer(wire::receiving[wire::ranks - 1 - dest], buf,
                                                          count);
  return PMPI_Isend(buf, count, datatype, wire::ranks > 0 ? MPI_PROC_NULL : dest, tag, comm, request);
}

namespace {

namespace mpi = plait::mpi;
constexpr int rounds = 5;
constexpr auto wrap = plait::boundary::wrap;

/// The median microseconds of a call.
template <class Space, class Work>
double microseconds(const Work& work) {
  std::vector<double> times;
  for (int round = 0; round < rounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    work();
    plait::synchronize<Space>();
    times.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// Ranks that wait leave their cores to the others.
void sleep_until_all(MPI_Comm comm) {
  MPI_Request barrier = MPI_REQUEST_NULL;
  MPI_Ibarrier(comm, &barrier);
  for (int passed = 0; passed == 0; MPI_Test(&barrier, &passed, MPI_STATUS_IGNORE))
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

class report {
 public:
  report(char** first, char** last) : filters_(first, last) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }

  [[nodiscard]] bool is_right() const { return is_right_; }

  /// `advance(u, old, c)` takes so many steps. The grid has `across` ranks along each axis, and a block `side` cells.
  template <int Rank, class Advance>
  void on_gpu(const char* name, int across, std::int64_t side, int steps, double target,
              const Advance& advance) {
    const auto count = static_cast<int>(std::pow(across, Rank));
    on_first(name, count, [&](MPI_Comm comm) {
      std::array<std::int64_t, Rank> shape{};
      shape.fill(across * side);
      const auto fields_in = [&]<class Space>(Space) {
        const auto field = [&] {
          return mpi::array<float, Rank, Space>::uninitialized(mpi::blocks{comm}, shape);
        };
        return std::array{field(), field(), field()};
      };
      if (rank_ != count / 2) return static_cast<void>(fields_in(plait::host{}));
      auto spread = fields_in(plait::default_space{});
      const auto start = [&](int seed) {
        return eval(plait::random_uniform<float>(seed, spread[0].local().shape()) / 64);
      };
      std::array plain{start(0), start(1), start(2)};
      for (int k = 0; k < 3; ++k) spread[k].local() = plain[k];

      wire::ranks = count;
      wire::bytes = 0;
      wire::loops_back = true;
      std::apply(advance, spread);
      std::apply(advance, plain);
      wire::loops_back = false;
      const double sent = wire::bytes / steps;
      const bool agrees = all_of(spread[0].local() == plain[0]).item();
      const auto time = [&](auto& fields) {
        return microseconds<plait::default_space>([&] { std::apply(advance, fields); }) / steps;
      };
      print(name, time(spread), time(plain), target, sent, agrees);
      wire::ranks = 0;
    });
  }

  /// Each rank has a block that takes as long as the ordinary array.
  template <class Advance>
  void on_hosts(const char* name, int rows, int columns, std::int64_t side, int steps, double target,
                const Advance& advance) {
    on_first(name, rows * columns, [&](MPI_Comm comm) {
      plait::matrix<float, plait::host> plain = plait::random_uniform<float>(1, side, side);
      mpi::array<float, 2, plait::host> spread(mpi::blocks{comm, {rows, columns}},
                                               tile(plain, {rows, columns}));
      const double alone = rank_ == 0 ? microseconds<plait::host>([&] { advance(plain); }) : 0;
      sleep_until_all(comm);
      wire::bytes = 0;
      const double together = microseconds<plait::host>([&] { advance(spread); });
      if (rank_ == 0)
        print(name, together / steps, alone / steps, target, wire::bytes / rounds / steps,
              all_of(spread.local() == plain).item());
    });
  }

 private:
  template <class Work>
  void on_first(std::string_view name, int count, const Work& work) {
    const auto is_named = [&](std::string_view start) { return name.starts_with(start); };
    if (count > size_ || (!filters_.empty() && std::ranges::none_of(filters_, is_named))) return;
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank_ < count ? 0 : MPI_UNDEFINED, rank_, &comm);
    if (comm != MPI_COMM_NULL) work(comm);
    sleep_until_all(MPI_COMM_WORLD);
    if (comm != MPI_COMM_NULL) MPI_Comm_free(&comm);
  }

  void print(const char* name, double spread, double plain, double target, double sent, bool agrees) {
    const double ratio = spread / plain;
    std::printf("| %s | %.1f | %.1f | %.3f | %.3g %s | %.0f |\n", name, spread, plain, ratio, target,
                !agrees           ? "WRONG"
                : ratio <= target ? "met"
                                  : "MISSED",
                sent / 1000);
    std::fflush(stdout);
    is_right_ &= agrees;
  }

  std::vector<std::string_view> filters_;
  int rank_ = 0;
  int size_ = 0;
  bool is_right_ = true;
};

/// Enough arithmetic that memory does not limit a CPU core.
struct smooth_and_stir {
  PLAIT_FN float operator()(plait::window<float, 1, 1> u) const {
    float x = bench::heat_2d<float>{}(u);
    for (int k = 0; k < 12; ++k) x = x * (1.9F - x);
    return x;
  }
};

struct wave {
  PLAIT_FN float operator()(plait::window<float, 4, 4, 4> u, float old, float speed) const {
    return 2 * u(0, 0, 0) - old + speed * bench::star<float, 3, 4>{}(u);
  }
};

constexpr int many = 96;
constexpr int few = 16;

/// Single steps, of which `step(u, old, c)` writes `old`.
template <class Step>
auto in_turn(Step step) {
  return [step](auto& u, auto& old, const auto& c) {
    for (int k = 0; k < few; ++k, swap(u, old)) step(u, old, c);
  };
}

void run_all(report& rows) {
  constexpr std::int64_t scale = std::same_as<plait::default_space, plait::host> ? 8 : 1;
  const auto heat_2d = [](auto& u, auto&, auto&) {
    u = plait::iterate<1, 1>(u, bench::heat_2d<float>{}, many, wrap);
  };
  const auto heat_3d = [](auto& u, auto&, auto&) {
    u = plait::iterate<1, 1, 1>(u, bench::heat_3d<float>{}, many, wrap);
  };
  const auto single_2d = in_turn(
      [](auto& u, auto& next, auto&) { next = plait::stencil<1, 1>(u, bench::heat_2d<float>{}, wrap); });
  const auto single_3d = in_turn(
      [](auto& u, auto& next, auto&) { next = plait::stencil<1, 1, 1>(u, bench::heat_3d<float>{}, wrap); });
  const auto wave_3d = in_turn(
      [](auto& u, auto& old, auto& c) { old = plait::stencil<4, 4, 4>(zip(u, old, c), wave{}, wrap); });
  rows.on_gpu<2>("alone_heat_2d", 1, 8192 / scale, many, 1.05, heat_2d);
  rows.on_gpu<3>("alone_heat_3d", 1, 512 / scale, many, 1.05, heat_3d);
  rows.on_gpu<3>("alone_wave", 1, 512 / scale, few, 1.05, wave_3d);
  rows.on_gpu<2>("middle_heat_2d", 3, 8192 / scale, many, 1.15, heat_2d);
  rows.on_gpu<2>("middle_single_2d", 3, 8192 / scale, few, 1.15, single_2d);
  rows.on_gpu<3>("middle_heat_3d", 3, 512 / scale, many, 1.15, heat_3d);
  rows.on_gpu<3>("middle_single_3d", 3, 512 / scale, few, 1.15, single_3d);
  rows.on_gpu<3>("middle_wave", 3, 512 / scale, few, 1.15, wave_3d);
  rows.on_gpu<3>("middle_heat_3d_odd", 3, 501 / scale, many, 1.15, heat_3d);
  rows.on_gpu<3>("middle_heat_3d_1024", 3, 1024 / scale, many, 1.15, heat_3d);
  rows.on_hosts("host_weak_scaling", 4, 2, 2048, 8, 1 / 0.85,
                [](auto& u) { u = plait::iterate<1, 1>(u, smooth_and_stir{}, 8, wrap); });
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  MPI_Init(&argc, &argv);
  report rows(argv + 1, argv + argc);
  run_all(rows);
  MPI_Finalize();
  return rows.is_right() ? 0 : 1;
}
