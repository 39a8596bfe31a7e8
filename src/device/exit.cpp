#include "device/exit.hpp"

#include <unistd.h>

#include <vector>

namespace spry::device {

// A driver's own statics are destroyed before a runtime that was made earlier, and crash it if it is still compiling.
// The main thread's variables are the one thing that is destroyed before them all.
void drain_at_exit(std::weak_ptr<Drainable> queue) {
  thread_local bool exiting = false;
  struct Watch {
    std::vector<std::weak_ptr<Drainable>> queues;
    pid_t process = ::getpid();
    ~Watch() {
      exiting = true;
      if (process != ::getpid()) return;  // A forked child has none of the driver's threads.
      for (const std::weak_ptr<Drainable>& each : queues) {
        if (const std::shared_ptr<Drainable> alive = each.lock()) alive->drain();
      }
    }
  };
  if (exiting || ::gettid() != ::getpid()) return;
  thread_local Watch watch;
  std::erase_if(watch.queues, [](const std::weak_ptr<Drainable>& each) { return each.expired(); });
  watch.queues.push_back(std::move(queue));
}

}  // namespace spry::device
