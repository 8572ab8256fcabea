// A loop over a recording that the GPU ends by itself: a graph with a conditional node.
#pragma once

#include <plait/detail/plan/graph.hpp>

#ifdef __CUDACC__
#include <plait/detail/backend/launch.hpp>
#endif

namespace plait::detail {

#if defined(__CUDACC__) && CUDART_VERSION >= 12040

struct loop_test {
  cudaGraphConditionalHandle goes_on;
  const bool* condition;
  index_t* rounds;
  index_t most;
  bool is_first;
};

template <class Args>
__global__ void loop_test_kernel(const __grid_constant__ Args test) {
  const index_t rounds = test.is_first ? 0 : *test.rounds + 1;
  *test.rounds = rounds;
  cudaGraphSetConditional(test.goes_on, *test.condition && rounds < test.most ? 1 : 0);
}

/// Queues the loop below as one graph, or gives false if the driver cannot make it. `evaluate` writes `*condition`.
///
///     evaluate -> test -> while { body -> evaluate -> test }
// NOLINTBEGIN(readability-non-const-parameter): the graph writes `*rounds`
template <class Args = loop_test>
PLAIT_LOCAL_SYMBOL bool queue_loop(const program& body, const program& evaluate, const bool* condition,
                                   index_t* rounds, index_t most) {
  // NOLINTEND(readability-non-const-parameter)
  const outside_capture relaxed;
  auto loop = std::make_unique<cuda_graph>();
  Args test{{}, condition, rounds, most, true};
  if (!succeeded(cudaGraphConditionalHandleCreate(&test.goes_on, loop->get()))) return false;

  cudaGraph_t graph = loop->get();
  cudaGraphNode_t last = nullptr;
  const auto append = [&](cudaGraphNodeParams& node) {
    cudaGraphNode_t before = last;
#if CUDART_VERSION >= 13000
    return succeeded(cudaGraphAddNode(&last, graph, &before, nullptr, before != nullptr ? 1 : 0, &node));
#else
    return succeeded(cudaGraphAddNode(&last, graph, &before, before != nullptr ? 1 : 0, &node));
#endif
  };
  const auto append_program = [&](const program& work) {
    if (work.steps.empty()) return true;
    cudaGraphNodeParams node{};
    node.type = cudaGraphNodeTypeGraph;
    node.graph.graph = static_cast<const cuda_graph&>(*work.steps[0]).get();
    return append(node);
  };
  const auto append_test = [&] {
    void* arguments[] = {&test};
    cudaGraphNodeParams node{};
    node.type = cudaGraphNodeTypeKernel;
    node.kernel.func = reinterpret_cast<void*>(loop_test_kernel<Args>);
    node.kernel.gridDim = node.kernel.blockDim = dim3(1);
    node.kernel.kernelParams = arguments;
    return append_program(evaluate) && append(node);
  };

  cudaGraphNodeParams repeat{};
  repeat.type = cudaGraphNodeTypeConditional;
  repeat.conditional.handle = test.goes_on;
  repeat.conditional.type = cudaGraphCondTypeWhile;
  repeat.conditional.size = 1;
  if (!append_test() || !append(repeat)) return false;
  graph = repeat.conditional.phGraph_out[0];
  last = nullptr;
  test.is_first = false;
  if (!append_program(body) || !append_test()) return false;

  const std::lock_guard lock(body.loops_mutex);
  auto kept = std::ranges::find_if(
      body.loops, [&](const auto& earlier) { return static_cast<cuda_graph&>(*earlier).become(*loop); });
  if (kept == body.loops.end()) {
    if (!succeeded(loop->instantiate())) return false;
    loop->mark_end();
    kept = body.loops.insert(kept, std::move(loop));
  }
  body.order();
  evaluate.order();
  (*kept)->run();
  static_cast<cuda_graph&>(**kept).mark_end();
  return true;
}

#else

PLAIT_LOCAL_SYMBOL inline bool queue_loop(const program& /*body*/, const program& /*evaluate*/,
                                          const bool* /*condition*/, index_t* /*rounds*/, index_t /*most*/) {
  return false;
}

#endif

}  // namespace plait::detail
