#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "ranks.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;
namespace mpi = plait::mpi;

void on_first(const std::function<void()>& work) {
  MPI_Barrier(MPI_COMM_WORLD);
  if (all_ranks().rank == 0) work();
  MPI_Barrier(MPI_COMM_WORLD);
}

/// One for all ranks. A colon in a path means something to some MPIs.
struct shared_folder {
  fs::path path;

  shared_folder() {
    unsigned number = all_ranks().rank == 0 ? std::random_device{}() : 0;
    MPI_Bcast(&number, 1, MPI_UNSIGNED, 0, MPI_COMM_WORLD);
    path = fs::temp_directory_path() / ("plait-test:" + std::to_string(number));
    on_first([&] { fs::create_directory(path); });
  }
  shared_folder(const shared_folder&) = delete;
  shared_folder& operator=(const shared_folder&) = delete;
  ~shared_folder() {  // NOLINT(bugprone-exception-escape)
    std::error_code ignored;
    on_first([&] { fs::remove_all(path, ignored); });
  }
};

std::string bytes_of(const fs::path& path) {
  std::ifstream in(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

TEST_CASE("a saved array is the file that one rank would write, and loads under any split") {
  dice rng(131);
  const shared_folder folder;
  for (int round = 0; round < 8; ++round) {
    const index shape = rng.awkward_shape({9, 7, 11});
    const array<double, 3> one = plait::random_normal<double>(round, shape[0], shape[1], shape[2]);
    on_first([&] { plait::save_npy(folder.path / "one.npy", one); });
    mpi::save_npy(folder.path / "all.npy", spread<double, 3>(random_split(rng, shape), one));
    CHECK(bytes_of(folder.path / "all.npy") == bytes_of(folder.path / "one.npy"));
    check_block(mpi::load_npy<double, 3, space>(random_split(rng, shape), folder.path / "all.npy"), one);
  }
}

TEST_CASE("a file in Fortran's order, of another type and byte order, loads") {
  const shared_folder folder;
  const std::string header = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3)}\n";
  on_first([&] {
    std::ofstream(folder.path / "f.npy", std::ios::binary)
        << "\x93NUMPY" << std::string{1, 0, static_cast<char>(header.size()), 0} << header
        << std::string{0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 1, 0};
  });
  check_block(mpi::load_npy<float, 2, space>(all_blocks(), folder.path / "f.npy", plait::converting),
              dense{{2, 3}, {1, 3, 5, 2, 4, 256}});
  CHECK_THROWS_WITH_AS((mpi::load_npy<float, 2, space>(MPI_COMM_WORLD, folder.path / "f.npy")),
                       doctest::Contains("it holds 'i2', not 'f4'"), plait::io_error);
}

TEST_CASE("a failure on one rank throws on all, and leaves the old file whole") {
  const shared_folder folder;
  const fs::path path = folder.path / "u.npy";
  const spread<int, 2> u(all_blocks(), reshape(plait::iota<int>(6000), 60, 100));
  mpi::save_npy(path, u);
  const std::string before = bytes_of(path);
  const bool is_last = all_ranks().rank == all_ranks().size - 1;
  CHECK_THROWS_AS(mpi::save_npy(folder.path / "absent" / "u.npy", u), plait::io_error);
  CHECK_THROWS_WITH_AS(
      (mpi::load_npy<int, 2, space>(MPI_COMM_WORLD, is_last ? folder.path / "absent.npy" : path)),
      doctest::Contains("absent.npy': No such file"), plait::io_error);

  // As if the disk were full after the header, or in the middle. It shows on whichever rank MPI has write the end.
  const spread<int, 2> other = u + 1;
  static const char* watched;
  static std::array<char, 32'768> midway;  // what a process that was killed at that point would leave
  static volatile std::sig_atomic_t length;
  watched = path.c_str();
  length = 0;
  const auto handler = std::signal(SIGXFSZ, [](int /*signal*/) {
    const int file = open(watched, O_RDONLY);
    length = static_cast<int>(::read(file, midway.data(), midway.size()));
    close(file);
  });
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  for (const rlim_t bytes : {128, 20'000}) {
    const rlimit small{bytes, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
    CHECK_THROWS_AS(mpi::save_npy(path, other), plait::io_error);
    setrlimit(RLIMIT_FSIZE, &usual);
    CHECK(bytes_of(path) == before);
  }
  static_cast<void>(std::signal(SIGXFSZ, handler));
  int witnesses = length > 0 ? 1 : 0;
  if (witnesses > 0) CHECK(std::string(midway.data(), length) == before);
  MPI_Allreduce(MPI_IN_PLACE, &witnesses, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  CHECK(witnesses > 0);
  on_first([&] {
    CHECK(std::distance(fs::directory_iterator(folder.path), {}) == 1);
    fs::resize_file(path, before.size() - 1);
  });
  CHECK_THROWS_WITH_AS((mpi::load_npy<int, 2, space>(MPI_COMM_WORLD, path)), doctest::Contains("truncated"),
                       plait::io_error);
}

TEST_CASE("a step of saving or loading that finds no memory on one rank throws on all") {
  const int size = all_ranks().size;
  const auto step = [&] {
    if (all_ranks().rank == size - 1) throw std::bad_alloc();
  };
  const std::string message = "plait::mpi::save_npy: rank " + std::to_string(size - 1) + " is out of memory";
  CHECK_THROWS_WITH_AS(
      plait::detail::together("mpi::save_npy", *plait::detail::group::of(MPI_COMM_WORLD), 0, step),
      message.c_str(), plait::out_of_memory);
}

TEST_CASE("a block larger than the buffer is saved and loaded in parts") {
  if (all_ranks().size != 2) return;
  const shared_folder folder;
  const std::int64_t columns =
      PLAIT_TEST_WIDE ? (std::int64_t{1} << 28) + 6 : 9'000'002;  // the wide one passes 2^31 bytes a rank
  auto u = spread<double, 2>::uninitialized(mpi::blocks{MPI_COMM_WORLD, {1, 2}}, 2, columns);
  const plait::range some{0, plait::none, 99'991};
  const auto marks = reshape(plait::iota<double>(2 * columns), 2, columns);
  slice(u, plait::whole, some) = slice(marks, plait::whole, some);
  mpi::save_npy(folder.path / "u.npy", u);
  u = mpi::load_npy<double, 2, space>(MPI_COMM_WORLD, folder.path / "u.npy");
  CHECK(values_of(slice(u, plait::whole, some)) == values_of(slice(marks, plait::whole, some)));
}

}  // namespace
}  // namespace test
