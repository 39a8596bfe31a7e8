#include "device/cpu/queue.hpp"

#include <algorithm>
#include <utility>

#include "support/error.hpp"

namespace spry::device::cpu {
namespace {

// Waking a thread costs more than a small dispatch, whose caller will probably wait and so run it. After one, the
// background thread therefore naps and looks for work by itself for a while, and the next need not wake it.
constexpr std::chrono::microseconds nap(200);
constexpr int naps_after_small_job = 10;
// A caller that never waits is held back here, until half have ended, so that its queued calls take bounded memory.
constexpr std::size_t most_queued = 1024;
// A fork must not wait for ever, since a shader may be endless, or wait for the thread that forks.
constexpr std::chrono::seconds longest_wait_at_fork(2);

bool is_small(const Command& command) {
  const auto* dispatch = std::get_if<Dispatch>(&command);
  return dispatch != nullptr && dispatch->groups == std::array<std::uint32_t, 3>{1, 1, 1};
}

}  // namespace

class Queue::Job final : public Submission {
 public:
  Job(std::shared_ptr<Queue> queue, std::vector<Command> commands)
      : queue_(std::move(queue)), commands_(std::move(commands)), command_count_(commands_.size()) {}

  bool wait(Deadline deadline) override { return ended || queue_->wait_for(*this, deadline); }
  [[nodiscard]] std::exception_ptr failure() const override { return ended ? failure_ : nullptr; }
  [[nodiscard]] std::optional<double> progress() const override {
    return ended || command_count_ == 0
               ? 1
               : (static_cast<double>(commands_done_) + control.progress) / static_cast<double>(command_count_);
  }

  void run() {
    try {
      if (action != nullptr) (*action)();
      for (Command& command : commands_) {
        queue_->execute_(command, control);
        control.progress = 0;
        ++commands_done_;
      }
    } catch (const std::bad_alloc&) {
      failure_ = std::make_exception_ptr(Error(ErrorKind::request, "the CPU device ran out of memory"));
    } catch (...) {
      failure_ = std::current_exception();
    }
    commands_.clear();
  }

  void abandon() {
    failure_ = std::make_exception_ptr(Error(
        ErrorKind::stopped, "the work had not ended when the process forked, so only the parent has its results"));
    ended = true;
  }

  const std::function<void()>* action = nullptr;
  Control control;
  std::atomic<bool> ended = false;

 private:
  std::shared_ptr<Queue> queue_;
  std::vector<Command> commands_;
  std::size_t command_count_;
  std::atomic<std::size_t> commands_done_ = 0;
  std::exception_ptr failure_;
};

std::unique_lock<std::mutex> Queue::enqueue(const std::shared_ptr<Job>& job) {
  std::unique_lock lock(mutex_);
  ended_.wait(lock, [&] { return !forking_; });
  jobs_.push_back(job);
  return lock;
}

std::shared_ptr<Submission> Queue::submit(std::vector<Command> commands, bool brief) {
  const bool small = !brief && std::ranges::all_of(commands, is_small);
  const auto job = std::make_shared<Job>(shared_from_this(), std::move(commands));
  std::unique_lock lock = enqueue(job);
  if (brief && jobs_.size() == 1) run_next(lock);
  if (small) naps_left_ = naps_after_small_job;
  if (!small || !napping_) wake_background();
  if (jobs_.size() > most_queued) {
    const std::shared_ptr<Job> middle = jobs_[most_queued / 2];
    lock.unlock();
    wait_for(*middle, std::nullopt);
  }
  return job;
}

void Queue::in_turn(const std::function<void()>& action) {
  const auto job = std::make_shared<Job>(shared_from_this(), std::vector<Command>());
  job->action = &action;
  enqueue(job).unlock();
  wait_for(*job, std::nullopt);
  if (job->failure()) std::rethrow_exception(job->failure());
}

void Queue::wake_background() {
  if (jobs_.empty() || running_ || closed_) return;
  if (!background_.joinable()) background_ = std::thread(&Queue::serve, this);
  has_work_.notify_one();
}

bool Queue::wait_for(const Job& job, Submission::Deadline deadline) {
  if (deadline && *deadline <= std::chrono::steady_clock::now()) return job.ended;
  std::unique_lock lock(mutex_);
  if (deadline) return ended_.wait_until(lock, *deadline, [&] { return job.ended.load(); });
  while (!job.ended) {
    if (running_) {
      ended_.wait(lock);
    } else {
      run_next(lock);
    }
  }
  wake_background();
  return true;
}

void Queue::run_next(std::unique_lock<std::mutex>& lock) {
  const std::shared_ptr<Job> job = jobs_.front();
  running_ = true;
  lock.unlock();
  job->run();
  lock.lock();
  running_ = false;
  job->ended = true;
  jobs_.pop_front();
  ended_.notify_all();
}

void Queue::serve() {
  std::unique_lock lock(mutex_);
  while (!closed_) {
    if (!jobs_.empty() && !running_) {
      run_next(lock);
    } else if (naps_left_ > 0) {
      --naps_left_;
      napping_ = true;
      has_work_.wait_for(lock, nap);
      napping_ = false;
    } else {
      has_work_.wait(lock);
    }
  }
}

void Queue::cancel() {
  const std::scoped_lock lock(mutex_);
  for (const auto& job : jobs_) job->control.stop = 1;
}

void Queue::before_fork() {
  std::unique_lock lock(mutex_);
  forking_ = true;
  wake_background();
  ended_.wait_for(lock, longest_wait_at_fork, [&] { return jobs_.empty(); });
  static_cast<void>(lock.release());
}

void Queue::resume_after_fork() {
  forking_ = false;
  ended_.notify_all();
  mutex_.unlock();
}

// What still counts the parent's threads is made anew, since destroying it would wait for them.
bool Queue::restart_in_child() {
  std::construct_at(&ended_);
  std::construct_at(&has_work_);
  std::construct_at(&background_);
  for (const std::shared_ptr<Job>& job : jobs_) job->abandon();
  if (!jobs_.empty()) std::construct_at(&jobs_);  // A running job may be half destroyed.
  forking_ = napping_ = false;
  const bool was_running = std::exchange(running_, false);
  mutex_.unlock();
  return was_running;
}

void Queue::close() {
  cancel();
  in_turn([] {});
  {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
  }
  has_work_.notify_one();
  if (background_.joinable()) background_.join();
}

}  // namespace spry::device::cpu
