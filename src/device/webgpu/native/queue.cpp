#include "device/webgpu/native/queue.hpp"

#include <algorithm>
#include <thread>

namespace spry::device::webgpu {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t most_running = 32;

/// A reference for a callback to take over.
template <class Shared>
void* lent(const std::shared_ptr<Shared>& shared) {
  return std::make_unique<std::shared_ptr<Shared>>(shared).release();
}

template <class Shared>
std::shared_ptr<Shared> taken(void* reference) {
  return *std::unique_ptr<std::shared_ptr<Shared>>(static_cast<std::shared_ptr<Shared>*>(reference));
}

}  // namespace

class Queue::Ticket final : public Submission {
 public:
  Ticket(std::shared_ptr<Queue> queue, std::shared_ptr<Run> run) : queue_(std::move(queue)), run_(std::move(run)) {}

  bool wait(Deadline deadline) override {
    home_.refuse_if_inherited();
    return queue_->wait(*run_, deadline);
  }

  [[nodiscard]] std::exception_ptr failure() const override {
    if (!run_->cancelled) return nullptr;
    return std::make_exception_ptr(Error(
        ErrorKind::stopped, "the work was stopped; WebGPU cannot interrupt it, so later work waits until it ends"));
  }

 private:
  std::shared_ptr<Queue> queue_;
  std::shared_ptr<Run> run_;
  HomeProcess home_;
};

Queue::~Queue() {
  if (drain()) return;
  // Releasing the device would wait for the work, and abort if that takes long.
  [[maybe_unused]] const void* abandoned = lent(context_);
}

std::shared_ptr<Submission> Queue::submit(const std::function<void(Encoder&)>& fill) {
  if (const auto earlier = unfinished(); earlier.size() >= most_running) wait(*earlier.front(), std::nullopt);

  const std::scoped_lock lock(context_->mutex);
  Owned<WGPUCommandEncoder> handle;
  Owned<WGPUCommandBuffer> commands;
  std::optional<Encoder> encoder;
  context_->guarded("take these commands", [&] {
    handle.reset(api().DeviceCreateCommandEncoder(context_->device(), nullptr));
    fill(encoder.emplace(context_, handle.get(), false));
    commands.reset(api().CommandEncoderFinish(handle.get(), nullptr));
  });
  context_->guarded("upload this data", [&] { encoder->upload(); });
  WGPUCommandBuffer buffers[] = {commands.get()};
  api().QueueSubmit(context_->queue(), 1, buffers);
  encoder->recycle();

  const auto run = std::make_shared<Run>();
  const auto finish = [](WGPUQueueWorkDoneStatus, void* reference, void*) { taken<Run>(reference)->finished = true; };
  api().QueueOnSubmittedWorkDone(context_->queue(), {nullptr, WGPUCallbackMode_AllowProcessEvents, finish, lent(run)});
  const std::scoped_lock runs(mutex_);
  running_.push_back(run);
  return std::make_shared<Ticket>(shared_from_this(), run);
}

void Queue::read(const std::function<Owned<WGPUBuffer>(Encoder&)>& request,
                 const std::function<void(const std::byte*)>& take) {
  Owned<WGPUBuffer> buffer;
  const std::shared_ptr<Submission> copy = submit([&](Encoder& encoder) { buffer = request(encoder); });
  copy->wait(std::nullopt);
  if (const std::exception_ptr failure = copy->failure()) std::rethrow_exception(failure);

  const std::size_t size = api().BufferGetSize(buffer.get());
  const auto mapping = std::make_shared<Run>();
  const auto finish = [](WGPUMapAsyncStatus status, WGPUStringView, void* reference, void*) {
    const std::shared_ptr<Run> run = taken<Run>(reference);
    (status == WGPUMapAsyncStatus_Success ? run->finished : run->cancelled) = true;
  };
  context_->guarded("read a buffer", [&] {
    api().BufferMapAsync(buffer.get(), WGPUMapMode_Read, 0, size,
                         {nullptr, WGPUCallbackMode_AllowProcessEvents, finish, lent(mapping)});
  });
  wait(*mapping, std::nullopt);
  if (!mapping->finished) throw Error(ErrorKind::stopped, "WebGPU could not map a buffer; the device may be lost");
  take(static_cast<const std::byte*>(api().BufferGetConstMappedRange(buffer.get(), 0, size)));
}

// The library's own wait has no deadline and cannot be cancelled. Pauses grow with the time waited so far.
bool Queue::wait(const Run& run, Submission::Deadline deadline) {
  const Clock::time_point start = Clock::now();
  while (!run.finished && !run.cancelled) {
    api().DevicePoll(context_->device(), 0, nullptr);
    if (run.finished) break;
    const Clock::time_point now = Clock::now();
    if (deadline && now >= *deadline) return false;
    if (now - start < 100us) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min<Clock::duration>((now - start) / 32, 1ms));
    }
  }
  return true;
}

std::deque<std::shared_ptr<Queue::Run>> Queue::unfinished() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(running_, [](const std::shared_ptr<Run>& run) { return run->finished.load(); });
  return running_;
}

void Queue::cancel() {
  api().DevicePoll(context_->device(), 0, nullptr);
  for (const std::shared_ptr<Run>& run : unfinished()) run->cancelled = true;
}

bool Queue::drain() {
  if (unfinished().empty()) return true;
  api().DevicePoll(context_->device(), 0, nullptr);
  const auto runs = unfinished();
  if (std::ranges::any_of(runs, [](const std::shared_ptr<Run>& run) { return run->cancelled.load(); })) return false;
  if (!runs.empty()) wait(*runs.back(), std::nullopt);
  return runs.empty() || runs.back()->finished;
}

}  // namespace spry::device::webgpu
