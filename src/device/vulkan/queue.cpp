#include "device/vulkan/queue.hpp"

#include <algorithm>
#include <chrono>

namespace spry::device::vulkan {
namespace {

using Clock = std::chrono::steady_clock;

// A caller that never waits is held back here, so that its batches stay few.
constexpr std::size_t most_running = 32;
// Batches are otherwise taken back only when the caller waits, never as the device happens to finish. A repeated frame
// then meets the same batches each time, with the room that it left in them.
constexpr std::uint64_t most_bytes_in_transit = std::uint64_t{64} << 20;
// A fence cannot be interrupted, so a wait looks this often for cancellation.
constexpr std::chrono::nanoseconds wait_slice = std::chrono::milliseconds(20);

void add_all(Plan& plan, Batch& batch, std::vector<Command>& commands) {
  batch.commands = std::move(commands);
  for (const Command& command : batch.commands) std::visit([&](const auto& one) { plan.add(one); }, command);
}

}  // namespace

class Queue::Ticket final : public Submission {
 public:
  Ticket(std::shared_ptr<Queue> queue, std::shared_ptr<Run> run) : queue_(std::move(queue)), run_(std::move(run)) {}

  bool wait(Deadline deadline) override {
    home_.refuse_if_inherited();
    Lock lock(queue_->mutex_);
    return queue_->wait(lock, *run_, deadline);
  }

  [[nodiscard]] std::exception_ptr failure() const override {
    const Lock lock(queue_->mutex_);
    return run_->failure;
  }

 private:
  std::shared_ptr<Queue> queue_;
  std::shared_ptr<Run> run_;
  HomeProcess home_;
};

Queue::Queue(std::shared_ptr<Context> context, VkQueue queue, std::mutex* shared_with_host)
    : context_(std::move(context)), queue_(queue), shared_with_host_(shared_with_host) {}

Queue::~Queue() {
  if (drain()) return;
  // Destroying what the device is using would wait for it or crash it.
  using Abandoned = std::pair<std::shared_ptr<Context>, std::deque<std::shared_ptr<Run>>>;
  [[maybe_unused]] const auto* leaked = std::make_unique<Abandoned>(context_, std::move(running_)).release();
}

bool Queue::drain() {
  Lock lock(mutex_);
  collect();
  if (std::ranges::any_of(running_, [](const auto& run) { return run->failure != nullptr; })) return false;
  if (!running_.empty()) wait(lock, *std::shared_ptr(running_.back()), std::nullopt);
  return running_.empty();
}

std::shared_ptr<Submission> Queue::submit(std::vector<Command> commands) {
  Lock lock(mutex_);
  return std::make_shared<Ticket>(shared_from_this(),
                                  start(lock, [&](Plan& plan, Batch& batch) { add_all(plan, batch, commands); }));
}

std::shared_ptr<void> Queue::record(std::vector<Command> commands, VkCommandBuffer host_commands) {
  Lock lock(mutex_);
  // The host may submit late or never, so clears cannot be left to its command buffer.
  if (!fresh_.empty()) start(lock, [](Plan&, Batch&) {});
  std::unique_ptr<Batch> batch = take_batch();
  Plan plan(*batch, false);
  add_all(plan, *batch, commands);
  plan.record(host_commands);
  lock.unlock();
  return std::shared_ptr<Batch>(batch.release(), [queue = shared_from_this()](Batch* done) {
    const Lock held(queue->mutex_);
    Run run{std::unique_ptr<Batch>(done), true};
    run.batch->show_printed();
    queue->take_back(run);
  });
}

void Queue::read(const std::function<Plan::Delivery(Plan&)>& request) {
  Lock lock(mutex_);
  Plan::Delivery deliver;
  const std::shared_ptr<Run> run = start(lock, [&](Plan& plan, Batch&) { deliver = request(plan); });
  ++run->holders;
  wait(lock, *run, std::nullopt);
  std::exception_ptr failure = run->failure;
  lock.unlock();
  try {
    if (!failure) {
      run->batch->readback.invalidate();
      deliver();
    }
  } catch (const Error&) {
    failure = std::current_exception();
  }
  lock.lock();
  --run->holders;
  take_back(*run);
  if (failure) std::rethrow_exception(failure);
}

bool Queue::finish() {
  Lock lock(mutex_);
  const bool was_busy = !running_.empty();
  collect();
  if (lost_) std::rethrow_exception(lost_);
  if (running_.empty()) return was_busy;
  // A cancelled run counts as ended while the device is still at it, so a new one is put behind it.
  const std::shared_ptr<Run> last = running_.back()->failure ? start(lock, [](Plan&, Batch&) {}) : running_.back();
  wait(lock, *last, std::nullopt);
  if (last->failure) std::rethrow_exception(last->failure);
  return true;
}

void Queue::cancel() {
  const Lock lock(mutex_);
  collect();
  for (const std::shared_ptr<Run>& run : running_) {
    run->failure = std::make_exception_ptr(Error(
        ErrorKind::stopped, "the work was stopped; Vulkan cannot interrupt it, so later work waits until it ends"));
  }
}

void Queue::release_finished() {
  const Lock lock(mutex_);
  collect();
}

void Queue::clear_before_use(Fresh resource) {
  const Lock lock(mutex_);
  fresh_.push_back(std::move(resource));
}

std::shared_ptr<Queue::Run> Queue::start(Lock& lock, const std::function<void(Plan&, Batch&)>& fill) {
  std::uint64_t in_transit = 0;
  for (const std::shared_ptr<Run>& run : running_) in_transit += run->bytes;
  if (in_transit > most_bytes_in_transit || running_.size() >= most_running) collect();
  if (running_.size() >= most_running) wait(lock, *std::shared_ptr(running_.front()), std::nullopt);
  auto run = std::make_shared<Run>(Run{take_batch()});
  Batch& batch = *run->batch;
  Plan plan(batch, running_.empty());
  for (const Fresh& fresh : fresh_) {
    const auto clear = [&](const auto& weak) {
      if (const auto resource = weak.lock()) {
        plan.clear(*resource);
        batch.held.push_back(resource);
      }
    };
    std::visit(clear, fresh);
  }
  fill(plan, batch);

  const DeviceFunctions& api = context_->api;
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                       .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  check(api.BeginCommandBuffer(batch.command_buffer, &begin), "record commands");
  plan.record(batch.command_buffer);
  check(api.EndCommandBuffer(batch.command_buffer), "record commands");
  context_->adapter.instance->throw_complaint();

  const VkSubmitInfo work{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &batch.command_buffer};
  const Lock host = shared_with_host_ != nullptr ? Lock(*shared_with_host_) : Lock();
  const VkResult result = api.QueueSubmit(queue_, 1, &work, batch.fence.get());
  if (result == VK_ERROR_DEVICE_LOST) note(result, "submit work");
  check(result, "submit work");
  fresh_.clear();
  run->bytes = batch.upload.used();
  return running_.emplace_back(std::move(run));
}

std::unique_ptr<Batch> Queue::take_batch() {
  if (lost_) std::rethrow_exception(lost_);
  if (spare_.empty()) return std::make_unique<Batch>(*context_, batches_made_++);
  return std::move(spare_.extract(spare_.begin()).mapped());
}

bool Queue::wait(Lock& lock, Run& run, Submission::Deadline deadline) {
  while (!run.finished && !run.failure) {
    const std::chrono::nanoseconds left = deadline ? *deadline - Clock::now() : wait_slice;
    ++run.holders;
    lock.unlock();
    const VkResult result = context_->api.WaitForFences(context_->device, 1, &run.batch->fence.get(), VK_TRUE,
                                                        std::clamp(left, {}, wait_slice).count());
    lock.lock();
    --run.holders;
    note(result, "wait for the device");
    const bool only_asking = left.count() <= 0;
    if (!only_asking) collect(&run);
    take_back(run);
    if (result == VK_SUCCESS) return true;
    if (left <= wait_slice && deadline) break;
  }
  return run.finished || run.failure;
}

/// Notes the runs that the device has finished, up to `last` where that is given.
void Queue::collect(const Run* last) {
  while (!running_.empty() && (last == nullptr || !last->finished)) {
    const std::shared_ptr<Run> run = running_.front();
    const VkResult status = context_->api.GetFenceStatus(context_->device, run->batch->fence.get());
    if (status != VK_SUCCESS) return note(status, "wait for the device");
    running_.pop_front();
    run->finished = true;
    run->batch->show_printed();
    take_back(*run);
  }
}

void Queue::take_back(Run& run) {
  if (!run.finished || run.holders != 0 || !run.batch) return;
  run.batch->reset();
  const std::size_t number = run.batch->number;
  spare_.emplace(number, std::move(run.batch));
}

/// After a failure here nothing more can be known of the device, so all work fails with it from then on.
void Queue::note(VkResult result, std::string_view action) {
  try {
    check(result, action);
  } catch (const Error&) {
    lost_ = std::current_exception();
    for (const std::shared_ptr<Run>& run : std::exchange(running_, {})) {
      // Even a lost device keeps its claim on objects until it has been waited for, which is then brief.
      context_->api.WaitForFences(context_->device, 1, &run->batch->fence.get(), VK_TRUE, UINT64_MAX);
      run->failure = lost_;
      run->finished = true;
      take_back(*run);
    }
  }
}

}  // namespace spry::device::vulkan
