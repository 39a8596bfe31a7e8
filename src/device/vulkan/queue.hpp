// The one queue of a device, and the batches that it is running.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <variant>
#include <vector>

#include "device/exit.hpp"
#include "device/vulkan/plan.hpp"

namespace spry::device::vulkan {

class Queue final : public Drainable, public std::enable_shared_from_this<Queue> {
 public:
  /// `shared_with_host`, where given, is locked around each `vkQueueSubmit`.
  Queue(std::shared_ptr<Context> context, VkQueue queue, std::mutex* shared_with_host);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  /// Waits for what is running. If that was cancelled it may never end, and the device is abandoned to it instead.
  ~Queue() override;

  std::shared_ptr<Submission> submit(std::vector<Command> commands);
  /// Into the host's command buffer. What comes back must be kept until the device has run that.
  std::shared_ptr<void> record(std::vector<Command> commands, VkCommandBuffer host_commands);
  /// Submits what `request` adds to a plan, waits for it, and delivers it.
  void read(const std::function<Plan::Delivery(Plan&)>& request);
  /// Waits for everything submitted so far. Gives whether there was anything to wait for.
  bool finish();
  void cancel();
  bool drain() override;
  /// Lets go of what finished work was using, without waiting.
  void release_finished();

  using Fresh = std::variant<std::weak_ptr<VulkanBuffer>, std::weak_ptr<VulkanTexture>>;
  /// Has it zeroed at the start of the next submission.
  void clear_before_use(Fresh resource);

 private:
  class Ticket;
  using Lock = std::unique_lock<std::mutex>;

  /// One trip of a batch through the device.
  struct Run {
    std::unique_ptr<Batch> batch;  // Null once it has been taken back.
    bool finished = false;         // By the device. A run that has a failure has ended even without this.
    std::exception_ptr failure;
    int holders = 0;          // Threads that are using the batch without the lock.
    std::uint64_t bytes = 0;  // Of staging space.
  };

  std::shared_ptr<Run> start(Lock& lock, const std::function<void(Plan&, Batch&)>& fill);
  std::unique_ptr<Batch> take_batch();
  bool wait(Lock& lock, Run& run, Submission::Deadline deadline);
  void collect(const Run* last = nullptr);
  void take_back(Run& run);
  void note(VkResult result, std::string_view action);

  std::shared_ptr<Context> context_;
  VkQueue queue_;
  std::mutex* shared_with_host_;
  std::mutex mutex_;
  std::deque<std::shared_ptr<Run>> running_;
  std::map<std::size_t, std::unique_ptr<Batch>> spare_;  // By number.
  std::size_t batches_made_ = 0;
  std::vector<Fresh> fresh_;
  std::exception_ptr lost_;
};

}  // namespace spry::device::vulkan
