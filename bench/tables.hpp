// One function for each table. To add one, declare it here and give it a row in main.cpp.
#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "lavapipe.hpp"
#include "measure.hpp"
#include "spry/runtime.hpp"
#include "workload.hpp"

namespace spry::bench {

struct Options {
  std::vector<std::string> only;  ///< The rows to measure. Empty for all.
  std::optional<int> repeat;      ///< Replaces each table's own number of rounds.
};

/// What the tables share.
class Bench {
 public:
  explicit Bench(Options options) : options_(std::move(options)) {}

  /// Calls `measure` if the row is wanted. An error in it is printed and fails the run, but the other rows go on.
  void row(std::string_view name, const Work& measure);
  /// A row for each of the named kernels, or for all.
  void kernel_rows(const std::function<void(const Workload&)>& measure, const std::vector<std::string>& names = {});

  [[nodiscard]] int rounds(int usual) const { return options_.repeat.value_or(usual); }
  /// spry's Vulkan device on the driver that `lavapipe` uses.
  [[nodiscard]] Runtime vulkan_runtime() const;
  [[nodiscard]] bool has_measured(const std::string& name) const { return measured_rows_.contains(name); }
  [[nodiscard]] int failed_rows() const { return failed_rows_; }

  const std::vector<Workload> workloads = load_workloads(SPRY_BENCH_FOLDER "/kernels");
  const Lavapipe lavapipe;
  const Runtime cpu = create_runtime({.devices = {"cpu"}});

 private:
  Options options_;
  std::set<std::string> measured_rows_;
  int failed_rows_ = 0;
};

void kernels_table(Bench& bench);
void check_table(Bench& bench);
void render_table(Bench& bench);
void vulkan_table(Bench& bench);
void start_table(Bench& bench);
void overhead_table(Bench& bench);
void threads_table(Bench& bench);

/// `start_table` starts this program again with this flag and the two arguments of `time_one_start`.
inline constexpr std::string_view one_start_flag = "--one-start";
void time_one_start(std::string_view side, const std::filesystem::path& folder);

}  // namespace spry::bench
