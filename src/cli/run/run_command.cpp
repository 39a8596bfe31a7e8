#include "cli/run/run_command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <memory>
#include <mutex>

#include "cli/console.hpp"
#include "cli/data/json.hpp"
#include "cli/options.hpp"
#include "cli/run/outputs.hpp"
#include "cli/run/watchdog.hpp"
#include "cli/run/workspace.hpp"
#include "cli/tools/source_options.hpp"
#include "support/error.hpp"

namespace spry::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::uint64_t most_repeats = 1'000'000'000;
constexpr std::uint64_t most_cpu_threads = 4096;

constexpr const char* examples = R"(Values:
  2.5  '[1,2,3]'  '{"k":1}'        JSON
  zeros:N  zeros:WxH  zeros        cleared elements, or a cleared block of fixed size
  range:N  random:N[:SEED]         0, 1, 2 and so on; or repeatable, with floats in [0, 1)
  FILE                             .npy, .csv, .json, .bin (raw device bytes), .png, .jpg or .hdr
  in.png,filter=nearest,mips       an image with options: filter, address, border, compare, format, mips

Examples:
  spry run saxpy.comp 'x=[1,2,3]' 'y=[10,20,30]' a=2 n=3 --threads 3 --print y
  spry run saxpy.comp x=x.npy y=y.npy a=2.5 n=1000000 --threads y --save y=out.npy
  spry run blur.comp photo=in.jpg result=zeros:640x480 --threads result --save result=out.png
  spry run life.comp before=cells.csv after=zeros:64x64 --threads after --repeat 100 --swap before,after

`spry info FILE` lists the names that a shader takes.)";

struct RunOptions {
  std::string file;
  std::vector<std::string> assignments;
  std::string threads;
  std::string groups;
  SourceOptions source;
  std::vector<std::string> constants;
  std::string device;
  OutputOptions outputs;
  std::string repeat = "1";
  std::vector<std::string> swaps;
  std::string timeout;
  std::string subgroup_size;
  std::string cpu_threads;
  bool json = false;
};

/// The lines that a shader prints: shown as they come, or kept for the JSON.
class Log {
 public:
  explicit Log(bool keep) : keep_(keep) {}

  /// What a device says about itself while it opens is left out.
  void start() {
    const std::scoped_lock lock(mutex_);
    started_ = true;
  }

  void add(std::string_view line) {
    const std::scoped_lock lock(mutex_);
    if (!started_) return;
    if (keep_) {
      lines_.push_back(json_string(line));
    } else {
      std::fputs(fmt::format("{}\n", line).c_str(), stdout);
    }
  }

  std::string json() {
    const std::scoped_lock lock(mutex_);
    return fmt::format("[{}]", fmt::join(lines_, ", "));
  }

 private:
  bool keep_;
  bool started_ = false;
  std::mutex mutex_;
  std::vector<std::string> lines_;
};

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

std::uint32_t optional_count(const std::string& text, std::string_view option, std::uint64_t most) {
  return text.empty() ? 0 : parse_count(text, option, 1, most);
}

/// None where `--threads` names a binding.
std::optional<Grid> parse_grid(const RunOptions& options) {
  if (options.threads.empty() == options.groups.empty()) {
    bad_request("{}: say how much to run, with either --threads X[,Y[,Z]] or --groups X[,Y[,Z]]", options.file);
  }
  Grid grid{.in_threads = options.groups.empty()};
  std::string text = grid.in_threads ? options.threads : options.groups;
  if (grid.in_threads && text.find_first_of("0123456789+-.,") != 0) return std::nullopt;
  if (text.find_first_not_of("0123456789x") == std::string::npos) std::ranges::replace(text, 'x', ',');
  const std::vector<std::string> sizes = split(text, ',');
  const char* option = grid.in_threads ? "--threads" : "--groups";
  if (sizes.size() > grid.size.size()) bad_request("{} takes at most three sizes, not \"{}\"", option, text);
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    grid.size[axis] = parse_count(sizes[axis], option, 0, std::numeric_limits<std::uint64_t>::max());
  }
  return grid;
}

Grid grid_of(const Workspace& workspace, const std::string& name) {
  const Shape shape = workspace.shape_of(name);
  Grid grid{.in_threads = true};
  if (shape.empty() || shape.size() > grid.size.size()) {
    bad_request("--threads takes the shape of an array or image of one to three dimensions, and {} is not one", name);
  }
  std::ranges::reverse_copy(shape, grid.size.begin());
  return grid;
}

class Run {
 public:
  /// Reads the options, so that a mistake in one is reported before anything is compiled.
  explicit Run(const RunOptions& options)
      : options_(options),
        grid_(parse_grid(options)),
        repeats_(parse_count(options.repeat, "--repeat", 1, most_repeats)),
        compute_{.entry = options.source.entry,
                 .constants = parse_constants(options.constants),
                 .subgroup_size = optional_count(options.subgroup_size, "--subgroup-size", 1U << 16)},
        runtime_options_{.cpu_threads = optional_count(options.cpu_threads, "--cpu-threads", most_cpu_threads)},
        log_(std::make_shared<Log>(options.json)) {
    if (!options.timeout.empty()) timeout_ = parse_amount(options.timeout, "--timeout");
    if (timeout_ == 0) bad_request("--timeout takes more than 0 seconds; leave it out for no limit");
    if (!options.device.empty()) runtime_options_.devices = split(options.device, ',');
    runtime_options_.log = [log = log_](std::string_view line) { log->add(line); };
    for (const std::string& swap : options.swaps) {
      swaps_.push_back(split(swap, ','));
      if (swaps_.back().size() != 2) bad_request("\"{}\" is not of the form --swap A,B", swap);
    }
  }

  ExitStatus perform() {
    Clock::time_point start = Clock::now();
    const Module module = options_.source.load(options_.file);
    module.validate();
    compile_ms_ = milliseconds_since(start);
    runtime_options_.programs = {module};
    const Runtime runtime = create_runtime(runtime_options_);
    log_->start();
    start = Clock::now();
    const ComputePipeline pipeline = runtime.load(module).compute(compute_);
    compile_ms_ += milliseconds_since(start);
    try {
      return use(runtime, pipeline);
    } catch (const Error& error) {
      if (std::string_view(error.what()).starts_with(module.name())) throw;
      throw Error(error.kind(), fmt::format("{}: {}", module.name(), error.what()));
    }
  }

 private:
  ExitStatus use(const Runtime& runtime, const ComputePipeline& pipeline) {
    Workspace workspace(runtime, pipeline.parameters(), pipeline.manifest(), options_.assignments);
    // This checks and uploads the values, so that the first repeat is timed like the others.
    pipeline.run(workspace.bindings(), groups(0));
    runtime.wait();
    const Outputs outputs(options_.outputs, workspace);
    for (const std::vector<std::string>& pair : swaps_) {
      for (int there_and_back = 0; there_and_back < 2; ++there_and_back) workspace.swap(pair[0], pair[1]);
    }
    dispatch(runtime, pipeline, workspace);

    const std::vector<std::string> differences = outputs.differences();
    const std::string report = fmt::format("{}", fmt::join(differences, ""));
    const std::string text = options_.json ? json(runtime, outputs, differences) : outputs.text() + report;
    outputs.save();
    print_result(text);
    if (options_.json) print_message(report);
    return differences.empty() ? ExitStatus::success : ExitStatus::program_fault;
  }

  void dispatch(const Runtime& runtime, const ComputePipeline& pipeline, Workspace& workspace) {
    const Grid grid = grid_ ? *grid_ : grid_of(workspace, options_.threads);
    Watchdog watchdog(runtime, options_.file, timeout_, repeats_);
    for (std::uint64_t repeat = 0; repeat < repeats_; ++repeat) {
      for (const std::vector<std::string>& pair : swaps_) {
        if (repeat != 0) workspace.swap(pair[0], pair[1]);
      }
      const Clock::time_point start = Clock::now();
      watchdog.wait(pipeline.run(workspace.bindings(), grid));
      if (options_.json) dispatch_ms_.push_back(milliseconds_since(start));
    }
  }

  [[nodiscard]] std::string json(const Runtime& runtime, const Outputs& outputs,
                                 std::vector<std::string> differences) const {
    for (std::string& report : differences) report = json_string(report.substr(0, report.size() - 1));
    return fmt::format(
        R"({{"device": {}, "compile_ms": {:.3f}, "dispatch_ms": [{:.6f}], "values": {}, "log": {}, "findings": [], )"
        R"("differences": [{}]}})"
        "\n",
        json_string(runtime.device().id), compile_ms_, fmt::join(dispatch_ms_, ", "), outputs.json(), log_->json(),
        fmt::join(differences, ", "));
  }

  const RunOptions& options_;
  std::optional<Grid> grid_;
  std::uint64_t repeats_;
  ComputeOptions compute_;
  RuntimeOptions runtime_options_;
  std::shared_ptr<Log> log_;
  std::optional<double> timeout_;
  std::vector<std::vector<std::string>> swaps_;

  double compile_ms_ = 0;
  std::vector<double> dispatch_ms_;
};

}  // namespace

void add_run(CommandLine& command_line) {
  const auto options = std::make_shared<RunOptions>();
  Command command = command_line.add("run", "Run a compute shader on values that are given by name");
  command.argument("FILE", options->file, "A SPIR-V binary, SPIR-V assembly or shader source")
      .arguments("VALUES", options->assignments, false, "NAME=VALUE for each binding or member")
      .option("--threads", "X[,Y[,Z]]|NAME", options->threads,
              "Invocations, rounded up to groups; or a binding's shape")
      .option("--groups", "X[,Y[,Z]]", options->groups, "Workgroups")
      .option("--const", "NAME=V", options->constants, "Set a specialisation constant, by name or id");
  options->outputs.add_to(command);
  command.option("--repeat", "N", options->repeat, "Dispatch N times on the same data")
      .option("--swap", "A,B", options->swaps, "Exchange two bindings between repeats")
      .option("--timeout", "S", options->timeout, "Stop after S seconds of dispatching")
      .option("--device", "D", options->device, "cpu, gpu, vulkan or vulkan:N (default: a hardware GPU, else cpu)")
      .option("--cpu-threads", "N", options->cpu_threads, "How many threads the CPU device uses")
      .option("--subgroup-size", "N", options->subgroup_size, "Require this subgroup size")
      .flag("--fast-math", options->source.fast_math, "Let arithmetic be reordered, and assume no infinities or NaNs")
      .flag("--json", options->json, "Print one JSON object, with times");
  options->source.add_to(command);
  command.examples(examples).action([options] {
    stop_on_interrupt(options->file);
    return Run(*options).perform();
  });
}

}  // namespace spry::cli
