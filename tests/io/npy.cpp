#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <plait/npy.hpp>

#include "oracle.hpp"
#include "testing.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;

struct scratch_folder {
  fs::path path = fs::temp_directory_path() / ("plait-test-" + std::to_string(std::random_device{}()));

  scratch_folder() { fs::create_directory(path); }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  [[nodiscard]] fs::path holding(const std::string& bytes) const {
    std::ofstream(path / "made.npy", std::ios::binary) << bytes;
    return path / "made.npy";
  }
};

std::string npy_bytes(const std::string& header, std::size_t data_bytes) {
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header +
         std::string(data_bytes, '\0');
}

/// What loading a vector of floats says after the file's name.
std::string refusal(const fs::path& path) {
  try {
    static_cast<void>(plait::load_npy<float, 1, space>(path));
  } catch (const plait::io_error& failure) {
    const std::string prefix = "plait::load_npy: '" + path.string() + "': ";
    return std::string(failure.what()).starts_with(prefix) ? failure.what() + prefix.size()
                                                           : "the file is not named";
  }
  return "loaded";
}

template <class T>
void load_and_save(const fs::path& folder) {
  const std::string name = folder / plait::detail::type_name<T>();
  for (const char* version : {"-1", "-2", "-3"}) {
    const auto a = plait::load_npy<T, 3, space>(name + version + ".npy");
    CHECK(values_of(a) == tabulate({2, 3, 4}, [](const index& at) {
            return std::min<std::int64_t>(12 * at[0] + 4 * at[1] + at[2], std::same_as<T, bool> ? 1 : 23);
          }));
    plait::save_npy(name + "-saved.npy", a);
    const auto [type, shape] = plait::npy_info(name + version + ".npy");
    CHECK(type == plait::detail::type_name<T>());
    CHECK(shape == index{2, 3, 4});
    CHECK(values_of(plait::load_npy<std::int16_t, 3, space>(name + version + ".npy", plait::converting)) ==
          values_of(a));
  }
}

TEST_CASE("every element type, version and layout goes to NumPy and back" * doctest::skip(no_oracle())) {
  const scratch_folder folder;
  setenv("PLAIT_FOLDER", folder.path.c_str(), 1);
  CHECK(ask_oracle("npy_files", "write").at(0).integer("types") == 14);
  [&]<class... Ts>(std::tuple<Ts...>) {
    (load_and_save<Ts>(folder.path), ...);
  }(std::tuple<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, int, unsigned, std::int64_t,
               std::uint64_t, float, double, complex64, complex128>{});
#if PLAIT_HAS_CUDA_RUNTIME
  load_and_save<__half>(folder.path);
#endif
  plait::save_npy(folder.path / "scalar-saved.npy",
                  2 * plait::load_npy<float, 0, space>(folder.path / "scalar.npy"));
  plait::save_npy(folder.path / "empty-saved.npy",
                  transpose(plait::load_npy<float, 2, space>(folder.path / "empty.npy")));
  const auto answers = ask_oracle("npy_files", "read");
  CHECK(answers.size() == (PLAIT_HAS_CUDA_RUNTIME ? 15 : 14));
  for (const oracle_case& answer : answers) CHECK(answer.integer("same") == 1);

  CHECK(refusal(folder.path / "objects.npy") == "it holds Python objects, not numbers");
  CHECK(refusal(folder.path / "records.npy") == "it holds records, not numbers");
  CHECK(refusal(folder.path / "archive.npz") == "it is a zip or .npz archive, not a .npy file");
  CHECK(refusal(folder.path / "int32-1.npy") == "it holds 'i4', not 'f4' (float32)");
  CHECK(refusal(folder.path / "float32-1.npy") == "it has rank 3, not 1");
}

TEST_CASE("a file that is missing, foreign or short is refused with the cause") {
  const scratch_folder folder;
  const auto of_shape = [&](const std::string& shape) {
    return refusal(
        folder.holding(npy_bytes("{\"shape\":" + shape + ", 'fortran_order': True,'descr':'=f4'}\n", 8)));
  };
  CHECK(refusal(folder.path / "none.npy") == "No such file or directory");
  CHECK(refusal(folder.path) == "it is not a regular file");
  CHECK(refusal(folder.holding("1,2,3\n4,5,6\n")) == "it is not a .npy file");
  CHECK(refusal(folder.holding(std::string("\x93NUMPY\2\0\xff\xff\xff\x7f", 12))) ==
        "the file is truncated within its header of 2147483647 bytes");
  CHECK(refusal(folder.holding(npy_bytes("{'shape': ()}", 0))) == "its header has no descr");
  CHECK(of_shape("(2L,)") == "loaded");
  CHECK(of_shape("(1000000000000,)") ==
        "the file is truncated: shape (1000000000000,) needs 4000000000000 bytes, and 8 follow the header");
  CHECK(of_shape("(4611686018427387904,)") == "the size of shape (4611686018427387904,) overflows 64 bits");
  CHECK(of_shape("(-1,)").starts_with("its header is malformed: expected an extent"));
}

TEST_CASE("a damaged header either loads or gives an io_error") {
  const scratch_folder folder;
  const std::string intact = npy_bytes("{'descr': '<f4', 'fortran_order': False, 'shape': (12,), }  \n", 48);
  for (std::size_t length = 0; length < intact.size(); ++length)
    CHECK(refusal(folder.holding(intact.substr(0, length))) != "loaded");
  dice rng(100);
  const std::string_view likely = "{}()[]'\":, 0199-L\n";
  int loaded = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string bytes = intact;
    for (std::int64_t edits = rng.between(1, 4); edits > 0; --edits) {
      const char byte = rng.one_in(3) ? static_cast<char>(rng.between(0, 255))
                                      : likely[rng.between(0, std::ssize(likely) - 1)];
      bytes.replace(rng.between(6, 70), rng.one_in(4) ? 0 : 1, rng.one_in(4) ? rng.between(0, 20) : 1, byte);
    }
    const std::string outcome = refusal(folder.holding(bytes));
    CHECK(outcome != "the file is not named");
    loaded += outcome == "loaded" ? 1 : 0;
  }
  CHECK(loaded > 0);
}

TEST_CASE("a save that fails leaves the old file whole, and one that works keeps its link and mode") {
  const scratch_folder folder;
  const fs::path path = folder.path / "a.npy", link = folder.path / "link.npy";
  plait::save_npy(path, vector<float>{1, 2});
  const vector<float> large = plait::zeros<float>(10'000);

  rlimit before{};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &before) == 0);
  const rlimit small{1000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  REQUIRE(setrlimit(RLIMIT_FSIZE, &small) == 0);
  CHECK_THROWS_AS(plait::save_npy(path, large), plait::io_error);
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  CHECK(values_of(plait::load_npy<float, 1, space>(path)) == list({1, 2}));
  CHECK(std::distance(fs::directory_iterator(folder.path), {}) == 1);
  CHECK_THROWS_AS(plait::save_npy(folder.path / "no" / "a.npy", large), plait::io_error);

  fs::create_symlink(path, link);
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  plait::save_npy(link, large);
  CHECK(plait::load_npy<float, 1, space>(path).size() == 10'000);
  CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}

TEST_CASE("a save follows a link to a file that is yet to be made, and refuses a loop of links") {
  const scratch_folder folder;
  fs::create_directory(folder.path / "runs");
  fs::create_symlink("runs/next", folder.path / "latest.npy");
  fs::create_symlink("7.npy", folder.path / "runs" / "next");
  plait::save_npy(folder.path / "latest.npy", vector<float>{1, 2});
  CHECK(fs::is_symlink(folder.path / "latest.npy"));
  CHECK(values_of(plait::load_npy<float, 1, space>(folder.path / "runs" / "7.npy")) == list({1, 2}));

  fs::create_symlink("loop", folder.path / "loop");
  CHECK_THROWS_AS(plait::save_npy(folder.path / "loop", vector<float>{1}), plait::io_error);
  CHECK(fs::is_symlink(folder.path / "loop"));
}

TEST_CASE("every spelling of a type that NumPy knows is understood" * doctest::skip(no_oracle())) {
  const scratch_folder folder;
  setenv("PLAIT_FOLDER", folder.path.c_str(), 1);
  CHECK(ask_oracle("npy_files", "spellings").at(0).integer("files") > 80);
  for (const auto& entry : fs::directory_iterator(folder.path)) {
    const std::string code = entry.path().stem();
    CAPTURE(entry.path());
    CHECK(refusal(entry.path()) == (code == "f4" ? "loaded" : "it holds '" + code + "', not 'f4' (float32)"));
  }
  const auto spelled = [&](const std::string& type) {
    return folder.holding(npy_bytes("{u'descr': u'" + type + "', u'fortran_order': False, u'shape': ()}", 8));
  };
  CHECK(plait::load_npy<double, 0, space>(spelled("<d")).item() == 0);
  CHECK(!plait::load_npy<bool, 0, space>(spelled("?")).item());
}

TEST_CASE("a long file is converted whole, and one of other things is described but refused") {
  const scratch_folder folder;
  plait::save_npy<space>(folder.path / "long.npy", plait::iota<int>(40'000));
  CHECK(values_of(plait::load_npy<double, 1, space>(folder.path / "long.npy", plait::converting)) ==
        values_of(plait::iota<int>(40'000)));

  std::string halves = npy_bytes("{'descr': '>f2', 'fortran_order': False, 'shape': (3,)}", 0);
  halves += std::string_view("\x00\x01\xfc\x00\x7e\x00", 6);
  CHECK(values_of(plait::load_npy<double, 1, space>(folder.holding(halves), plait::converting)) ==
        list({0x1p-24, -inf, nan}));

  const fs::path wide =
      folder.holding(npy_bytes("{'descr': '<g', 'fortran_order': False, 'shape': (1,)}", 16));
  CHECK(plait::npy_info(wide).type == "float128");
  CHECK_THROWS_AS((plait::load_npy<double, 1, space>(wide, plait::converting)), plait::io_error);
}

}  // namespace
}  // namespace test
