#pragma once

#include <array>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compiler/abi.hpp"
#include "device/cpu/finding_log.hpp"
#include "device/print_sink.hpp"

namespace spry::compiler {
struct PrintSite;
}

namespace spry::device::cpu {

/// Gathers what a command's invocations print, and puts it in their order. Where it does not all fit, the start stays.
class Printer {
 public:
  Printer(const DeviceOptions& options, FindingLog& findings) : sink_(options), findings_(findings) {}

  /// Makes a launch's `HostFunction::print` reach this. Launches print in the order in which they were attached.
  void attach(compiler::Launch& launch);
  /// Passes on what was gathered. It is called when a dispatch or pass has ended, well or badly. It throws where a
  /// format did not fit its arguments.
  void flush();

 private:
  /// The launch's number, then the invocation's.
  using Order = std::array<std::uint64_t, 4>;

  struct Channel {
    Printer* printer;
    std::uint64_t number;
  };
  struct Record {
    Order order;
    std::string text;
  };
  /// The trace's last line, to which values are still being added.
  struct Row {
    Order order{};
    std::string heading;
    std::string values;
    std::set<std::uint32_t> assigners;  // Instructions.
    bool is_open = false;
  };

  void serve(const Order& order, const std::uint64_t* operands);
  void print(const Order& order, const compiler::PrintSite& site, const std::uint64_t* arguments);
  void trace(const Order& order, const compiler::PrintSite& site, const std::uint64_t* arguments);
  // These need the lock.
  [[nodiscard]] bool has_room_for(const Order& order) const { return !cut_ || order < *cut_; }
  void add(const Order& order, std::string text);
  void close_row();
  void sort_and_cut();

  const PrintSink sink_;
  FindingLog& findings_;
  std::deque<Channel> channels_;

  std::mutex mutex_;
  std::vector<Record> records_;
  std::uint64_t bytes_ = 0;
  std::optional<Order> cut_;  // Where the first dropped record stood.
  std::uint64_t dropped_ = 0;
  Row row_;
  std::exception_ptr failure_;
  Order failure_order_{};
};

}  // namespace spry::device::cpu
