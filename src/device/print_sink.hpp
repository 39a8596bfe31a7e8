#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "device/device.hpp"

namespace spry::device {

/// Where printed text goes: to the runtime's `print`, else line by line to its `log`, else to stdout.
class PrintSink {
 public:
  PrintSink() = default;
  explicit PrintSink(const DeviceOptions& options) : print_(options.print), log_(options.log) {}

  /// All that one command printed. For the log, a last line counts as whole even without its end.
  void write(std::string_view text) const;
  /// A line of our own, for the log or else for stderr.
  void report(std::string_view line) const;
  /// Says, unless the count is zero, that so many calls did not fit in a buffer.
  void report_lost(std::uint64_t count, std::uint64_t capacity_bytes) const;

 private:
  std::function<void(std::string_view)> print_;
  std::function<void(std::string_view)> log_;
};

}  // namespace spry::device
