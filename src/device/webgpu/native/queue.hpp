// Submitting and waiting.
#pragma once

#include <deque>

#include "device/exit.hpp"
#include "device/webgpu/native/encoder.hpp"

namespace spry::device::webgpu {

class Queue final : public Drainable, public std::enable_shared_from_this<Queue> {
 public:
  explicit Queue(std::shared_ptr<Context> context) : context_(std::move(context)) {}
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  /// Waits for what is running. If that was cancelled it may never end, and the device is abandoned to it instead.
  ~Queue() override;

  /// Nothing is submitted unless the library has accepted all of it, since it aborts otherwise.
  std::shared_ptr<Submission> submit(const std::function<void(Encoder&)>& fill);
  /// Submits a request for a buffer, waits, and shows the buffer's bytes.
  void read(const std::function<Owned<WGPUBuffer>(Encoder&)>& request,
            const std::function<void(const std::byte*)>& take);
  void cancel();
  bool drain() override;

 private:
  class Ticket;

  /// The library's callback shares it, and may come on any thread that polls.
  struct Run {
    std::atomic<bool> finished = false;
    std::atomic<bool> cancelled = false;
  };

  /// Until the run is finished or cancelled. Gives false at the deadline.
  bool wait(const Run& run, Submission::Deadline deadline);
  /// The runs that have not finished, oldest first.
  std::deque<std::shared_ptr<Run>> unfinished();

  std::shared_ptr<Context> context_;
  std::mutex mutex_;
  std::deque<std::shared_ptr<Run>> running_;
};

}  // namespace spry::device::webgpu
