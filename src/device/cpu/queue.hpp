// Runs submissions one after another. A background thread does so when nobody else does, but a thread that waits takes
// the work itself, which saves waking one.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "device/device.hpp"

namespace spry::device::cpu {

/// How a running command is watched and stopped.
struct Control {
  std::atomic<std::uint32_t> stop = 0;
  std::atomic<double> progress = 0;  // Of the current command, from 0 to 1.
};

class Queue : public std::enable_shared_from_this<Queue> {
 public:
  using Execute = std::function<void(Command&, Control&)>;

  explicit Queue(Execute execute) : execute_(std::move(execute)) {}

  /// `brief` commands run at once where nothing is ahead of them.
  std::shared_ptr<Submission> submit(std::vector<Command> commands, bool brief);
  /// Calls `action` once all earlier submissions have ended, and before any later one starts.
  void in_turn(const std::function<void()>& action);
  void cancel();
  /// Stops all work and the background thread. Nothing is executed afterwards.
  void close();

  /// Takes no more work, waits a while for what it has, and keeps its lock until one of the next two is called.
  void before_fork();
  void resume_after_fork();
  /// Fails the work that had not ended. Gives whether some was running, and so left its state half changed.
  bool restart_in_child();

 private:
  class Job;

  std::unique_lock<std::mutex> enqueue(const std::shared_ptr<Job>& job);
  bool wait_for(const Job& job, Submission::Deadline deadline);
  void run_next(std::unique_lock<std::mutex>& lock);
  void serve();
  void wake_background();

  const Execute execute_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::condition_variable has_work_;
  std::deque<std::shared_ptr<Job>> jobs_;  // The first may be running.
  bool running_ = false;
  bool closed_ = false;
  bool napping_ = false;
  bool forking_ = false;
  int naps_left_ = 0;
  std::thread background_;
};

}  // namespace spry::device::cpu
