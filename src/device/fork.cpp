#include "device/fork.hpp"

#include <pthread.h>

#include <memory>
#include <mutex>

#include "support/error.hpp"

namespace spry::device {
namespace {

struct Forks {
  std::mutex mutex;  // Held from before a fork until after it.
  std::list<ForkWatch::Handlers> watches;
  std::shared_mutex gate;
  std::uint32_t ancestors = 0;  // It changes only while the process has one thread.
};

/// Never destroyed, since a runtime may outlive the library's statics.
Forks& forks() {
  static Forks& one = *std::make_unique<Forks>().release();
  return one;
}

// The gate comes last, because the work that a watch waits for may pass it.
void before_fork() {
  forks().mutex.lock();
  for (const ForkWatch::Handlers& each : forks().watches) each.before();
  forks().gate.lock();
}

void resume_parent() {
  forks().gate.unlock();
  for (const ForkWatch::Handlers& each : forks().watches) each.in_parent();
  forks().mutex.unlock();
}

void start_child() {
  ++forks().ancestors;
  std::construct_at(&forks().gate);  // It knows its holder by a thread id, which has changed.
  for (const ForkWatch::Handlers& each : forks().watches) each.in_child();
  forks().mutex.unlock();
}

// As the library loads, so that the layers above, whose locks come first, register later and so prepare earlier.
[[maybe_unused]] const int fork_registration = ::pthread_atfork(before_fork, resume_parent, start_child);

}  // namespace

ForkWatch::ForkWatch(Handlers handlers) {
  const std::scoped_lock lock(forks().mutex);
  handlers_ = forks().watches.insert(forks().watches.end(), std::move(handlers));
}

ForkWatch::~ForkWatch() {
  const std::scoped_lock lock(forks().mutex);
  forks().watches.erase(handlers_);
}

std::shared_lock<std::shared_mutex> delay_forks() { return std::shared_lock(forks().gate); }

std::uint32_t HomeProcess::forks_so_far() { return forks().ancestors; }

void HomeProcess::refuse_if_inherited() const {
  if (!is_inherited()) return;
  bad_request(
      "this runtime was made before a fork, and only the parent process can use its GPU driver; "
      "make a new runtime in the child, or use the CPU device");
}

}  // namespace spry::device
