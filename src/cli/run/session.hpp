// What `spry run` and `spry render` share: choosing a device, repeating a call on it, and reporting the results.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/run/outputs.hpp"
#include "cli/run/workspace.hpp"
#include "cli/source_options.hpp"

namespace spry::cli {

struct SessionOptions {
  SourceOptions source;
  std::vector<std::string> constants;
  std::string device;
  OutputOptions outputs;
  std::string repeat = "1";
  std::vector<std::string> swaps;
  std::string timeout;
  std::string cpu_threads;
  bool json = false;

  void add_to(Command& command);
};

/// Makes a session one of several runs.
struct SessionObserver {
  std::string label;  // Starts each line of text.
  std::function<void(const Workspace&)> take_results;
  std::function<void(const std::string&)> take_json;  // The object's members, which are then not printed.
};

class Session {
 public:
  /// Reads the options, so that a mistake in one is reported before anything is compiled.
  explicit Session(const SessionOptions& options, SessionObserver observer = {});

  [[nodiscard]] const SessionOptions& options() const { return options_; }
  [[nodiscard]] bool is_observed() const { return observer_.take_results != nullptr; }

  /// Calls `action`, and counts its time as that of compiling.
  template <class Action>
  auto compile(Action action) {
    const Clock::time_point start = Clock::now();
    auto result = action();
    compile_ms_ += milliseconds_since(start);
    return result;
  }

  /// Loads and validates.
  Module load(const SourceOptions& source, const std::string& file);
  /// Calls `job` for the first preferred device that has what the loaded modules need, and again for the next one
  /// whenever a GPU refuses it before it has run.
  ExitStatus on_preferred_device(const std::function<ExitStatus(const Runtime&)>& job);

  /// Repeats `call`, then prints, saves and compares what the options ask for, and reports any findings.
  ExitStatus finish(const Runtime& runtime, Workspace& workspace, const OutputOptions& options,
                    const std::function<Completion()>& call);

  /// Calls `action`, and makes sure that the message of an error that it throws starts with a loaded file's name.
  ExitStatus naming_files(const std::function<ExitStatus()>& action) const;

 private:
  using Clock = std::chrono::steady_clock;
  class Log;

  static double milliseconds_since(Clock::time_point start);
  void repeat(const Runtime& runtime, Workspace& workspace, const std::function<Completion()>& call);
  void print_json(const Runtime& runtime, const std::string& values, std::span<const Finding> findings,
                  std::vector<std::string> differences) const;

  const SessionOptions& options_;
  SessionObserver observer_;
  std::uint64_t repeats_;
  RuntimeOptions runtime_options_;
  std::shared_ptr<Log> log_;
  std::optional<double> timeout_;
  std::vector<std::vector<std::string>> swaps_;

  bool has_run_ = false;
  double compile_ms_ = 0;
  std::vector<double> dispatch_ms_;
};

}  // namespace spry::cli
