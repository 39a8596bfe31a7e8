#include "cli/run/session.hpp"

#include <fmt/format.h>

#include <mutex>

#include "cli/console.hpp"
#include "cli/data/json.hpp"
#include "cli/options.hpp"
#include "cli/run/findings_report.hpp"
#include "cli/run/watchdog.hpp"
#include "cli/signals.hpp"
#include "support/error.hpp"
#include "support/refusal.hpp"

namespace spry::cli {
namespace {

constexpr std::uint64_t most_repeats = 1'000'000'000;
constexpr std::uint64_t most_cpu_threads = 4096;

/// Starts each line with the label, if there is one.
std::string labelled(const std::string& label, std::string_view text) {
  if (label.empty()) return std::string(text);
  std::string lines;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    lines += fmt::format("[{}] {}", label, text.substr(0, length));
    text.remove_prefix(length);
  }
  return lines;
}

}  // namespace

/// The lines that a shader prints: shown as they come, or kept for the JSON.
class Session::Log {
 public:
  Log(bool keep, std::string label) : keep_(keep), label_(std::move(label)) {}

  /// What a device says about itself while it opens is left out.
  void listen(bool on) {
    const std::scoped_lock lock(mutex_);
    listening_ = on;
  }

  void add(std::string_view line) {
    const std::scoped_lock lock(mutex_);
    if (!listening_) return;
    is_empty_ = false;
    if (keep_) {
      lines_.push_back(json_string(line));
    } else {
      const std::string text = labelled(label_, fmt::format("{}\n", line));
      std::fwrite(text.data(), 1, text.size(), stdout);
    }
  }

  bool is_empty() {
    const std::scoped_lock lock(mutex_);
    return is_empty_;
  }

  std::string json() {
    const std::scoped_lock lock(mutex_);
    return fmt::format("[{}]", fmt::join(lines_, ", "));
  }

 private:
  bool keep_;
  std::string label_;
  bool listening_ = false;
  bool is_empty_ = true;
  std::mutex mutex_;
  std::vector<std::string> lines_;
};

void SessionOptions::add_to(Command& command) {
  command.option("--const", "NAME=VALUE", constants, "Set a specialisation constant, by name or id");
  outputs.add_to(command);
  command.option("--repeat", "N", repeat, "Run N times on the same data")
      .option("--swap", "A,B", swaps, "Exchange two bindings between repeats")
      .option("--timeout", "S", timeout, "Stop after S seconds of running")
      .option("--device", "DEVICE", device, device_help)
      .option("--cpu-threads", "N", cpu_threads, "How many threads the CPU device uses")
      .flag("--fast-math", source.fast_math, "Let arithmetic be reordered, and assume no infinities or NaNs")
      .flag("--check", source.check, "Report bad accesses, races and undefined values, with their lines")
      .option("--trace", "X[,Y[,Z]]", source.trace, "Print the lines that one invocation or pixel runs, with values")
      .flag("--find-nan", source.find_nan, "Report the lines that first make a NaN or an infinity")
      .flag("--json", json, "Print one JSON object, with times");
  source.add_to(command);
}

Session::Session(const SessionOptions& options, SessionObserver observer)
    : options_(options),
      observer_(std::move(observer)),
      repeats_(parse_count(options.repeat, "--repeat", 1, most_repeats)),
      log_(std::make_shared<Log>(options.json, observer_.label)) {
  if (!options.cpu_threads.empty()) {
    runtime_options_.cpu_threads = parse_count(options.cpu_threads, "--cpu-threads", 1, most_cpu_threads);
  }
  timeout_ = parse_timeout(options.timeout);
  runtime_options_.devices = parse_devices(options.device, options.source.needs_cpu());
  runtime_options_.log = [log = log_](std::string_view line) { log->add(line); };
  for (const std::string& swap : options.swaps) {
    swaps_.push_back(split(swap, ','));
    if (swaps_.back().size() != 2) bad_request("\"{}\" is not of the form --swap A,B", swap);
  }
}

double Session::milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

Module Session::load(const SourceOptions& source, const std::string& file) {
  return runtime_options_.programs.emplace_back(compile([&] {
    Module module = source.load(file);
    module.validate();
    return module;
  }));
}

ExitStatus Session::on_preferred_device(const std::function<ExitStatus(const Runtime&)>& job) {
  std::exception_ptr first_refusal;
  for (auto runtime = std::optional(create_runtime(runtime_options_)); runtime; runtime = runtime->fallback()) {
    log_->listen(true);
    try {
      return job(*runtime);
    } catch (const Error& error) {
      // A user's mistake is refused everywhere, so it ends with the message that a machine without a GPU gives.
      if (!is_refusal(error.kind()) || runtime->device().kind == DeviceKind::cpu) throw;
      if (has_run_ || !log_->is_empty()) throw;
      if (!first_refusal) first_refusal = std::current_exception();
    }
    log_->listen(false);
    dispatch_ms_.clear();
  }
  std::rethrow_exception(first_refusal);
}

ExitStatus Session::naming_files(const std::function<ExitStatus()>& action) const {
  try {
    return action();
  } catch (const Error& error) {
    for (const Module& module : runtime_options_.programs) {
      if (std::string_view(error.what()).starts_with(module.name())) throw;
    }
    throw Error(error.kind(), fmt::format("{}: {}", runtime_options_.programs.back().name(), error.what()));
  }
}

ExitStatus Session::finish(const Runtime& runtime, Workspace& workspace, const OutputOptions& options,
                           const std::function<Completion()>& call) {
  runtime.wait();
  const Outputs outputs(options, workspace);
  for (const std::vector<std::string>& pair : swaps_) {
    for (int there_and_back = 0; there_and_back < 2; ++there_and_back) workspace.swap(pair[0], pair[1]);
  }
  try {
    repeat(runtime, workspace, call);
  } catch (const Error& error) {
    // What was printed and found on the way is the best clue to why it did not end.
    if (error.kind() != ErrorKind::stopped) throw;
    const std::vector<Finding> findings = runtime.findings();
    if (options_.json) print_json(runtime, "{}", findings, {});
    if (!options_.json) print_result(labelled(observer_.label, findings_text(findings)));
    throw;
  }
  has_run_ = true;
  if (!options_.source.trace.empty() && log_->is_empty()) {
    print_message(
        fmt::format("warning: nothing was traced, because no invocation or pixel {} ran\n", options_.source.trace));
  }
  const std::vector<Finding> findings = runtime.findings();
  const std::vector<std::string> differences = outputs.differences();
  const std::string report = fmt::format("{}", fmt::join(differences, ""));
  const std::string values = options_.json ? outputs.json() : outputs.text();
  if (is_observed()) observer_.take_results(workspace);
  outputs.save();
  if (options_.json) {
    print_json(runtime, values, findings, differences);
    print_message(labelled(observer_.label, report));
  } else {
    print_result(labelled(observer_.label, values + findings_text(findings) + report));
  }
  return differences.empty() && findings.empty() ? ExitStatus::success : ExitStatus::program_fault;
}

void Session::repeat(const Runtime& runtime, Workspace& workspace, const std::function<Completion()>& call) {
  for (const Module& module : runtime_options_.programs) {
    if (runtime.device().kind != DeviceKind::cpu && !module.manifest().pointees.empty())
      blame_buffer_references(module.name());
  }
  Watchdog watchdog(runtime, runtime_options_.programs.back().name(), timeout_, repeats_);
  for (std::uint64_t round = 0; round < repeats_; ++round) {
    for (const std::vector<std::string>& pair : swaps_) {
      if (round != 0) workspace.swap(pair[0], pair[1]);
    }
    const Clock::time_point start = Clock::now();
    watchdog.wait(call());
    if (options_.json) dispatch_ms_.push_back(milliseconds_since(start));
  }
}

void Session::print_json(const Runtime& runtime, const std::string& values, std::span<const Finding> findings,
                         std::vector<std::string> differences) const {
  for (std::string& report : differences) report = json_string(report.substr(0, report.size() - 1));
  const std::string members = fmt::format(
      R"("device": {}, "compile_ms": {:.3f}, "dispatch_ms": [{:.6f}], "values": {}, "log": {}, "findings": {}, )"
      R"("differences": [{}])",
      json_string(runtime.device().id), compile_ms_, fmt::join(dispatch_ms_, ", "), values, log_->json(),
      findings_json(findings), fmt::join(differences, ", "));
  if (observer_.take_json) return observer_.take_json(members);
  print_result(fmt::format("{{{}}}\n", members));
}

}  // namespace spry::cli
