#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdio>

namespace test {
const char* reason_to_skip();  // NOLINT(misc-use-internal-linkage): each space has its own
}

int main(int argc, char** argv) {
  if (const char* reason = test::reason_to_skip()) {
    std::printf("skipped: %s\n", reason);
    return 77;
  }
  return doctest::Context(argc, argv).run();
}
