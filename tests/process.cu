// Behaviour that only a whole process can show. Silence and status 0 mean success.
//   no-gpu   with no GPU visible, device work throws cuda_error and host space still works
//   exit     arrays with static storage outlive main

#include <cstdlib>
#include <plait/plait.hpp>
#include <string_view>

namespace {

plait::vector<int> outlives_main;

bool reports_no_gpu(void (*work)()) {
  try {
    work();
  } catch (const plait::cuda_error& failure) {
    return std::string_view(failure.what()).find("no usable GPU or driver") != std::string_view::npos;
  }
  return false;
}

void allocate() { outlives_main = plait::ones<int>(3); }

void launch() {
  int never_touched = 0;
  plait::make_view(&never_touched, 1) = 1;
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): that is a failure too
  if (argc == 2 && std::string_view(argv[1]) == "no-gpu") {
    const plait::vector<int, plait::host> on_host{1, 2};
    return reports_no_gpu(allocate) && reports_no_gpu(launch) && (on_host * 2).at(1) == 4 ? EXIT_SUCCESS
                                                                                          : EXIT_FAILURE;
  }
  if (reports_no_gpu(allocate)) return 77;
  static const plait::vector<int> made_after_cuda_started = outlives_main;
  return made_after_cuda_started.at(2) == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
