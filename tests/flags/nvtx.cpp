// What a profiler sees of a program that defines PLAIT_NVTX. The test stands in for one, through NVTX's own hook.

#define PLAIT_NVTX

#include <doctest/doctest.h>

#include <plait/evaluate.hpp>
#include <plait/operators.hpp>
#include <plait/reductions.hpp>

namespace profiled {
namespace {

std::vector<std::string> events;

int push(const char* name) {
  events.emplace_back(name);
  return 0;
}

int pop() { return push("end"); }

int attach(NvtxGetExportTableFunc_t table_of) {
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  static_cast<const NvtxExportTableCallbacks*>(table_of(NVTX_ETID_CALLBACKS))
      ->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
  *table[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(push);
  *table[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(pop);
  return 1;
}

TEST_CASE("each assignment is one range with its own text, and explain is none") {
  InitializeInjectionNvtx2_fnptr = attach;
  const plait::vector<float, plait::host> x{1, 2, 5};
  plait::vector<float, plait::host> y{0, 0, 0};
  events.clear();
  y = x / sum(x);
  CHECK(explain(y, x + y).kernels() == 1);
  y += x;
  CHECK(events == std::vector<std::string>{"b = a / sum(a, axis 0), shape (3,)", "end",
                                           "a = a + b, shape (3,)", "end"});
}

}  // namespace
}  // namespace profiled
