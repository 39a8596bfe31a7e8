// Ending the process while a GPU driver is at work.
#pragma once

#include <memory>

namespace spry::device {

class Drainable {
 public:
  virtual ~Drainable() = default;
  /// Waits for the device, unless it is at cancelled work. Gives whether it is idle.
  virtual bool drain() = 0;
};

/// Has the process drain a queue before it exits, if this is its main thread and the queue is still there.
/// A forked child that inherits the queue exits without the driver's exit handlers.
void drain_at_exit(std::weak_ptr<Drainable> queue);

}  // namespace spry::device
