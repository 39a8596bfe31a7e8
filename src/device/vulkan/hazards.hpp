// Where barriers are needed: between two commands that touch the same memory, if either writes it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace spry::device::vulkan {

struct Use {
  /// A buffer's or image's handle, so that one adopted twice is still known as one. Null stands for all of them.
  const void* object = nullptr;
  bool writes = true;
  // Bytes of a buffer, or levels of an image.
  std::uint64_t start = 0;
  std::uint64_t end = std::numeric_limits<std::uint64_t>::max();

  bool operator==(const Use&) const = default;
};

class Hazards {
 public:
  /// Whether a barrier must come before a command with these uses. The command is then taken to have been recorded.
  bool need_barrier(std::span<const Use> uses) {
    // The search is quadratic, so now and then a needless barrier is cheaper.
    constexpr std::size_t most_remembered = 512;
    const bool needed =
        since_barrier_.size() > most_remembered || std::ranges::any_of(uses, [&](const Use& use) {
          return std::ranges::any_of(since_barrier_, [&](const Use& earlier) { return conflict(use, earlier); });
        });
    if (needed) since_barrier_.clear();
    for (const Use& use : uses) {
      if (std::ranges::find(since_barrier_, use) == since_barrier_.end()) since_barrier_.push_back(use);
    }
    return needed;
  }

 private:
  static bool conflict(const Use& left, const Use& right) {
    const bool same = left.object == right.object || left.object == nullptr || right.object == nullptr;
    return same && (left.writes || right.writes) && left.start < right.end && right.start < left.end;
  }

  std::vector<Use> since_barrier_;
};

}  // namespace spry::device::vulkan
