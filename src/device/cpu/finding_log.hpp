#pragma once

#include <map>
#include <mutex>
#include <set>
#include <tuple>
#include <vector>

#include "device/print_sink.hpp"
#include "spry/findings.hpp"

namespace spry::device::cpu {

/// Keeps one finding for each kind and place. It may be used from several threads.
class FindingLog {
 public:
  explicit FindingLog(const DeviceOptions& options) : sink_(options) {}

  /// Where the kind and place are known already, the counts add up and the lower invocation stays.
  void add(Finding finding);
  /// Empties the log, in source order.
  std::vector<Finding> take();
  /// Reports the findings that have not been reported yet, for a program that will never ask.
  void report_new();

 private:
  using Key = std::tuple<std::string, std::uint32_t, FindingKind, std::string>;

  const PrintSink sink_;
  std::mutex mutex_;
  std::set<Key> reported_;
  std::map<Key, Finding> findings_;
};

/// Orders global ids as a dispatch does, with x changing fastest.
inline bool is_before(const std::array<std::uint32_t, 3>& a, const std::array<std::uint32_t, 3>& b) {
  return std::tie(a[2], a[1], a[0]) < std::tie(b[2], b[1], b[0]);
}

}  // namespace spry::device::cpu
