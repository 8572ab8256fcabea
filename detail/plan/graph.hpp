// A recording in device space: a CUDA graph, captured on a stream of its own.
#pragma once

#include <plait/detail/plan/program.hpp>

namespace plait::detail {

/// A graph and its instantiation.
class cuda_graph final : public recorded_step {
 public:
  cuda_graph() { check(cudaGraphCreate(&graph_, 0), "record"); }
  explicit cuda_graph(cudaGraph_t captured) : graph_(captured) {}
  ~cuda_graph() override {
    const context_switch there(context_);
    if (!there) return;
    const outside_capture relaxed;
    if (runnable_ != nullptr)
      succeeded(cudaGraphExecDestroy(runnable_));  // launches that are queued still run
    if (end_ != nullptr) succeeded(cudaEventDestroy(end_));
    succeeded(cudaGraphDestroy(graph_));
  }

  [[nodiscard]] cudaGraph_t get() const { return graph_; }

  /// A graph that only ever becomes part of another needs none of this.
  [[nodiscard]] cudaError_t instantiate() const {
    const std::lock_guard lock(mutex_);
    const outside_capture relaxed;
    return runnable_ != nullptr ? cudaSuccess : cudaGraphInstantiate(&runnable_, graph_, 0);
  }

  /// Whether its last launch has ended, and it now does the work of `other`, which must have the same form for that.
  bool become(const cuda_graph& other) {
    cudaGraphExecUpdateResultInfo outcome{};
    return context_.is_alive() && succeeded(cudaEventQuery(end_)) &&
           succeeded(cudaGraphExecUpdate(runnable_, other.graph_, &outcome));
  }

  /// Queues it on the current stream. One that is being captured gets it as a child.
  void run() const override {
    if (!context_.is_alive()) fail<cuda_error>("run", "the device has been reset since this was recorded");
    if (!is_capturing(queue())) {
      check(instantiate(), "run");
      return check(cudaGraphLaunch(runnable_, queue()), "run");
    }
    auto status = cudaStreamCaptureStatusNone;
    cudaGraph_t parent = nullptr;
    const cudaGraphNode_t* last = nullptr;
    std::size_t count = 0;
    cudaGraphNode_t child = nullptr;
#if CUDART_VERSION >= 13000
    check(cudaStreamGetCaptureInfo(queue(), &status, nullptr, &parent, &last, nullptr, &count), "run");
    check(cudaGraphAddChildGraphNode(&child, parent, last, count, graph_), "run");
    check(cudaStreamUpdateCaptureDependencies(queue(), &child, nullptr, 1, cudaStreamSetCaptureDependencies),
          "run");
#else
    check(cudaStreamGetCaptureInfo(queue(), &status, nullptr, &parent, &last, &count), "run");
    check(cudaGraphAddChildGraphNode(&child, parent, last, count, graph_), "run");
    check(cudaStreamUpdateCaptureDependencies(queue(), &child, 1, cudaStreamSetCaptureDependencies), "run");
#endif
  }

  /// Marks the end of its last launch, for `become`.
  void mark_end() {
    if (end_ == nullptr) check(cudaEventCreateWithFlags(&end_, cudaEventDisableTiming), "run");
    check(cudaEventRecord(end_, queue()), "run");
  }

 private:
  cuda_context context_ = cuda_context::current("record");
  cudaEvent_t end_ = nullptr;
  cudaGraph_t graph_ = nullptr;
  mutable std::mutex mutex_;
  mutable cudaGraphExec_t runnable_ = nullptr;
};

/// Makes a new stream current, and captures it. The capture is relaxed, so it forbids no call in any thread.
class graph_recorder final : public program_recorder {
 public:
  graph_recorder() {
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "record");
    const cudaError_t status = cudaStreamBeginCapture(stream_, cudaStreamCaptureModeRelaxed);
    if (status != cudaSuccess) succeeded(cudaStreamDestroy(stream_));
    check(status, "record");
    scope_ = std::make_shared<stream_scope>(stream_);
    process::guarded_scope() = &scope_;
  }

  ~graph_recorder() override {
    process::guarded_scope() = callers_scope_;
    cudaGraph_t abandoned = nullptr;
    if (is_capturing_ && succeeded(cudaStreamEndCapture(stream_, &abandoned)))
      succeeded(cudaGraphDestroy(abandoned));
    succeeded(cudaStreamDestroy(stream_));
  }

  void expect(std::string_view space) override {
    if (space == device::name && !is_capturing(queue()))
      fail<value_error>("record", "work on a stream that has not joined the recording's cannot be recorded");
    claim(space);
  }

  /// Work on one stream runs in order, so it can use again what an earlier assignment has finished with.
  shared_buffer temporary(std::size_t bytes) override {
    const bool is_in_order = queue() == stream_;
    for (auto next = temporaries_.lower_bound(bytes); is_in_order && next != temporaries_.end(); ++next) {
      const shared_buffer& owner = program_->uses.at(next->second).owner;
      if (owner.owners() == 1) return owner;
    }
    const shared_buffer fresh = [&] {
      const outside_recording now;
      return memory<device>::allocate(bytes, lifetime::array);
    }();
    keep(fresh, access::write);
    if (is_in_order) temporaries_.emplace(bytes, fresh.get());
    return fresh;
  }

  void pause(bool paused) noexcept override {
    if (paused) {
      paused_scope_ = std::exchange(process::guarded_scope(), callers_scope_);
    } else {
      process::guarded_scope() = paused_scope_;
    }
  }

  void resume() noexcept override {
    is_capturing_ = is_capturing_ || succeeded(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeRelaxed));
  }

  void interrupt() override {
    is_capturing_ = false;
    cudaGraph_t captured = nullptr;
    check(cudaStreamEndCapture(stream_, &captured), "record");
    auto graph = std::make_unique<cuda_graph>(captured);
    std::size_t nodes = 0;
    check(cudaGraphGetNodes(captured, nullptr, &nodes), "record");
    if (nodes > 0) parts_.push_back(std::move(graph));
  }

 private:
  /// The parts of a capture that was interrupted become the children of one graph.
  void finish() override {
    interrupt();
    if (parts_.size() > 1) {
      resume();
      for (const auto& part : std::exchange(parts_, {})) part->run();
      interrupt();
    }
    if (parts_.empty()) return;
    claim(device::name);  // the user's own kernels may be all there is
    program_->steps.push_back(std::move(parts_[0]));
  }

  const shared_scope* callers_scope_ = process::guarded_scope();
  const shared_scope* paused_scope_ = nullptr;
  cudaStream_t stream_ = nullptr;
  shared_scope scope_;
  bool is_capturing_ = true;
  std::vector<std::unique_ptr<cuda_graph>> parts_;
  std::multimap<std::size_t, const buffer*> temporaries_;
};

inline bool has_gpu() {
  int count = 0;
  return succeeded(cudaGetDeviceCount(&count)) && count > 0;
}

}  // namespace plait::detail
