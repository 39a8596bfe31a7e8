// Lets temporary files be removed before Ctrl-C ends the process, without a signal handler of the library's own.
#pragma once

#include <csignal>

namespace spry {

/// While one lives, this thread blocks SIGINT and SIGTERM, and SIGHUP where that would end the process. One that
/// arrives is delivered when the last of them goes, so they must go on the thread that made them.
class DeferredInterrupts {
 public:
  DeferredInterrupts();
  DeferredInterrupts(DeferredInterrupts&&) noexcept;  // Both then defer.
  DeferredInterrupts& operator=(DeferredInterrupts&&) = delete;
  ~DeferredInterrupts();

  /// Whether a signal waits, so that long work should be given up.
  static bool any_pending();
  /// The thread's mask without what is deferred, for a child process.
  static sigset_t usual_mask();
};

}  // namespace spry
