// What `fork` does to the library. The child has only the thread that forked, and a copy of every lock as it stood.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <shared_mutex>

namespace spry::device {

/// While it lives, its handlers are called around each fork. `before` goes in the order in which watches were made.
class ForkWatch {
 public:
  struct Handlers {
    std::function<void()> before;
    std::function<void()> in_parent;
    std::function<void()> in_child;
  };

  explicit ForkWatch(Handlers handlers);
  ForkWatch(const ForkWatch&) = delete;
  ForkWatch& operator=(const ForkWatch&) = delete;
  ~ForkWatch();

 private:
  std::list<Handlers>::iterator handlers_;
};

/// A fork waits until this is released. It is for work on state that all runtimes share, such as LLVM's.
[[nodiscard]] std::shared_lock<std::shared_mutex> delay_forks();

/// Remembers the process that made it. A GPU driver's objects belong to that one, and a child must not even free them.
class HomeProcess {
 public:
  /// Whether this process got it through a fork.
  [[nodiscard]] bool is_inherited() const { return forks_ != forks_so_far(); }
  /// Throws the error for a GPU's runtime that was inherited.
  void refuse_if_inherited() const;

 private:
  static std::uint32_t forks_so_far();

  std::uint32_t forks_ = forks_so_far();
};

}  // namespace spry::device
