#include "device/exit.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <vector>

#include "device/fork.hpp"

namespace spry::device {
namespace {

struct OpenQueue {
  std::weak_ptr<Drainable> queue;
  HomeProcess home;
  const OpenQueue* earlier = nullptr;
};

// A driver's exit handlers join its threads, which hangs or crashes a forked child. This one is registered just after
// them, so it ends such a child just before. A child that opens the driver again can register them again, so every
// earlier queue counts too.
void end_forked_child(int status, void* argument) {
  const auto* open = static_cast<const OpenQueue*>(argument);
  while (open != nullptr && (!open->home.is_inherited() || open->queue.expired())) open = open->earlier;
  if (open == nullptr) return;
  std::cout.flush();
  std::clog.flush();
  std::fflush(nullptr);
  std::_Exit(status);
}

}  // namespace

// A driver's own statics are destroyed before a runtime that was made earlier, and crash it if it is still compiling.
// The main thread's variables are the one thing that is destroyed before them all.
void drain_at_exit(std::weak_ptr<Drainable> queue) {
  thread_local bool exiting = false;
  struct Watch {
    std::vector<OpenQueue> queues;
    ~Watch() {
      exiting = true;
      for (const OpenQueue& each : queues) {
        if (each.home.is_inherited()) continue;  // A forked child has none of the driver's threads.
        if (const std::shared_ptr<Drainable> alive = each.queue.lock()) alive->drain();
      }
    }
  };
  if (exiting) return;
  static std::atomic<const OpenQueue*> latest = nullptr;  // The list lasts as long as the process.
  OpenQueue* const open = std::make_unique<OpenQueue>(OpenQueue{queue}).release();
  open->earlier = latest.exchange(open);
  ::on_exit(end_forked_child, open);
  if (::gettid() != ::getpid()) return;
  thread_local Watch watch;
  std::erase_if(watch.queues, [](const OpenQueue& each) { return each.queue.expired(); });
  watch.queues.push_back({std::move(queue)});
}

}  // namespace spry::device
