#include "cli/test/test_command.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <memory>

#include "amber/amber.hpp"
#include "cli/console.hpp"
#include "cli/data/picture.hpp"
#include "cli/options.hpp"
#include "cli/run/findings_report.hpp"
#include "cli/signals.hpp"
#include "cli/test/reports.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/refusal.hpp"

namespace spry::cli {
namespace {

namespace fs = std::filesystem;

struct TestOptions {
  std::vector<std::string> paths;
  std::string target;
  std::string device;
  std::string timeout;
  std::string junit;
  bool check = false;
  bool json = false;
};

bool is_script(const fs::directory_entry& entry) {
  const std::string extension = extension_of(entry.path());
  return (extension == ".amber" || extension == ".vkscript" || extension == ".vk_shader_test") && !entry.is_directory();
}

/// A folder's are in the order of their paths. Hidden files and folders within it are left out.
std::vector<fs::path> find_scripts(const std::vector<std::string>& paths) {
  std::vector<fs::path> scripts;
  for (const std::string& path : paths) {
    if (!fs::exists(path)) bad_request("there is no file or folder {}", path);
    if (!fs::is_directory(path)) {
      scripts.emplace_back(path);
      continue;
    }
    const std::size_t first = scripts.size();
    for (auto entry = fs::recursive_directory_iterator(path); entry != fs::recursive_directory_iterator(); ++entry) {
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (is_script(*entry)) {
        scripts.push_back(entry->path());
      }
    }
    if (scripts.size() == first) bad_request("{} holds no .amber or .vkscript files", path);
    std::ranges::sort(std::span(scripts).subspan(first));
  }
  return scripts;
}

amber::Pixels read_pixels(const fs::path& path) {
  const Picture picture = read_picture(read_file(path), path.string());
  amber::Pixels pixels{picture.width, picture.height};
  for (const float sample : picture.as_channels(4)) {
    pixels.rgba.push_back(static_cast<std::byte>(std::lround(std::clamp(sample, 0.0F, 1.0F) * 255)));
  }
  return pixels;
}

amber::Options script_options(const TestOptions& options) {
  amber::Options result{.target = options.target, .read_picture = read_pixels, .check = options.check};
  if (!options.target.empty()) amber::require_target(options.target);
  if (const std::optional<double> seconds = parse_timeout(options.timeout)) result.time_limit.emplace(*seconds);
  return result;
}

Runtime open_device(const TestOptions& options) {
  return create_runtime({.devices = parse_devices(options.device, options.check),
                         .log = [](std::string_view line) { print_message(fmt::format("{}\n", line)); }});
}

/// A finding fails a script, even one that was skipped from a later line on.
void add_findings(TestResult& test, std::vector<Finding> findings) {
  if (findings.empty()) return;
  std::string text = findings_text(findings);
  text.pop_back();
  test.result.status = amber::Status::fail;
  test.result.message = test.result.message.empty() ? text : text + "\n" + test.result.message;
  test.findings = std::move(findings);
}

/// The preferred devices, each opened when the first script needs it.
class Devices {
 public:
  explicit Devices(const TestOptions& options) : runtimes_{open_device(options)} {}

  [[nodiscard]] const DeviceInfo& first() const { return runtimes_.front()->device(); }

  /// A script that a GPU refuses goes to the next device. Where there is none, the first one's reason stands.
  TestResult run(const fs::path& script, const amber::Options& settings) {
    TestResult first = run_on(*runtimes_.front(), script, settings);
    TestResult last = first;
    for (std::size_t i = 0; runtimes_[i]->device().kind != DeviceKind::cpu && was_refused(last.result); ++i) {
      if (i + 1 == runtimes_.size()) runtimes_.push_back(runtimes_[i]->fallback());
      if (!runtimes_[i + 1]) return first;
      last = run_on(*runtimes_[i + 1], script, settings);
    }
    return last;
  }

 private:
  /// A wrong result on one device is never excused by another.
  static bool was_refused(const amber::Result& result) {
    return result.error && is_refusal(*result.error) && result.failed_expectations == 0;
  }

  static TestResult run_on(const Runtime& runtime, const fs::path& script, const amber::Options& settings) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    TestResult test{script.string(), runtime.device().id, amber::run_script(script, runtime, settings)};
    test.seconds = std::chrono::duration<double>(Clock::now() - start).count();
    add_findings(test, runtime.findings());
    return test;
  }

  std::vector<std::optional<Runtime>> runtimes_;  // An empty one follows the last.
};

bool any_ended_with(std::span<const TestResult> results, ErrorKind kind) {
  return std::ranges::any_of(results, [&](const TestResult& test) { return test.result.error == kind; });
}

ExitStatus run_tests(const TestOptions& options) {
  const std::vector<fs::path> scripts = find_scripts(options.paths);
  const amber::Options settings = script_options(options);
  // A report that cannot be written is better refused before the tests than after them.
  if (!options.junit.empty()) const PendingFile trial(options.junit, "", false);
  Devices devices(options);
  const DeviceInfo device = devices.first();

  std::vector<TestResult> results;
  for (const fs::path& script : scripts) {
    const std::span last = std::span(results).last(results.empty() ? 0 : 1);
    if (any_ended_with(last, ErrorKind::stopped) || any_ended_with(last, ErrorKind::internal))
      devices = Devices(options);
    stop_on_interrupt(script.string());
    results.push_back(devices.run(script, settings));
    if (!options.json) print_result(text_report(results.back(), device));
  }

  print_result((options.json ? json_report : text_summary)(results, device));
  if (!options.junit.empty()) {
    const HeldInterrupts held;
    write_file(options.junit, junit_report(results, device));
  }
  ExitStatus status = count_of(results, amber::Status::fail) != 0 ? ExitStatus::program_fault : ExitStatus::success;
  if (any_ended_with(results, ErrorKind::internal)) status = ExitStatus::internal_error;
  // A driver may still be running a stopped shader, and would crash once its static objects were destroyed.
  if (any_ended_with(results, ErrorKind::stopped)) leave_at_once(status);
  return status;
}

}  // namespace

void add_test(CommandLine& command_line) {
  const auto options = std::make_shared<TestOptions>();
  command_line.add("test", "Run AmberScript and VkScript tests")
      .arguments("PATH", options->paths, true, "Scripts, or folders to search for .amber and .vkscript files")
      .option("-t,--target", "ENV", options->target,
              "What shaders are compiled for, such as spv1.4 or vulkan1.1; by default the oldest SPIR-V that works")
      .option("--device", "DEVICE", options->device, device_help)
      .option("--timeout", "S", options->timeout, "Fail a script that takes longer than this many seconds (default 60)")
      .option("--junit", "FILE", options->junit, "Also write the results as JUnit XML")
      .flag("--check", options->check, "Also fail a script for bad accesses, races and undefined values")
      .flag("--json", options->json, "Print one JSON object")
      .examples("Examples:\n  spry test blur.amber\n  spry test tests/shaders --device vulkan --junit results.xml")
      .action([options] { return run_tests(*options); });
}

}  // namespace spry::cli
