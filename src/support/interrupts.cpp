#include "support/interrupts.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>

namespace spry {
namespace {

constexpr std::array interrupts{SIGINT, SIGTERM, SIGHUP};

// Like the mask that they describe, these belong to a thread.
thread_local int deferrals = 0;
thread_local sigset_t deferred_signals{};

/// A host that handles SIGHUP means something else by it, such as reloading its settings.
bool asks_to_end(int signal) {
  struct sigaction action{};
  ::sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_DFL || (action.sa_handler != SIG_IGN && signal != SIGHUP);
}

}  // namespace

DeferredInterrupts::DeferredInterrupts() {
  if (deferrals++ != 0) return;
  const sigset_t blocked = usual_mask();
  for (const int signal : interrupts) {
    if (sigismember(&blocked, signal) == 0 && asks_to_end(signal)) sigaddset(&deferred_signals, signal);
  }
  ::pthread_sigmask(SIG_BLOCK, &deferred_signals, nullptr);
}

DeferredInterrupts::DeferredInterrupts(DeferredInterrupts&&) noexcept : DeferredInterrupts() {}

DeferredInterrupts::~DeferredInterrupts() {
  if (--deferrals != 0) return;
  const sigset_t released = deferred_signals;
  sigemptyset(&deferred_signals);
  ::pthread_sigmask(SIG_UNBLOCK, &released, nullptr);
}

bool DeferredInterrupts::any_pending() {
  sigset_t pending{};
  ::sigpending(&pending);
  return std::ranges::any_of(interrupts, [&](int signal) {
    return sigismember(&pending, signal) == 1 && sigismember(&deferred_signals, signal) == 1;
  });
}

sigset_t DeferredInterrupts::usual_mask() {
  sigset_t mask{};
  ::pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  for (const int signal : interrupts) {
    if (sigismember(&deferred_signals, signal) == 1) sigdelset(&mask, signal);
  }
  return mask;
}

}  // namespace spry
