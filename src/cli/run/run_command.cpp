#include "cli/run/run_command.hpp"

#include <algorithm>
#include <limits>
#include <memory>

#include "cli/options.hpp"
#include "cli/run/session.hpp"
#include "cli/run/watchdog.hpp"
#include "support/error.hpp"

namespace spry::cli {
namespace {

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
  std::string local;
  std::string subgroup_size;
  SessionOptions session;
};

template <class Size>
std::array<Size, 3> parse_sizes(std::string text, const char* option, Size least) {
  if (text.find_first_not_of("0123456789x") == std::string::npos) std::ranges::replace(text, 'x', ',');
  const std::vector<std::string> parts = split(text, ',');
  std::array<Size, 3> sizes{1, 1, 1};
  if (parts.size() > sizes.size()) bad_request("{} takes at most three sizes, not \"{}\"", option, text);
  for (std::size_t axis = 0; axis < parts.size(); ++axis) {
    sizes[axis] = parse_count(parts[axis], option, least, std::numeric_limits<Size>::max());
  }
  return sizes;
}

/// None where `--threads` names a binding.
std::optional<Grid> parse_grid(const RunOptions& options) {
  if (options.threads.empty() == options.groups.empty()) {
    bad_request("{}: say how much to run, with either --threads X[,Y[,Z]] or --groups X[,Y[,Z]]", options.file);
  }
  const bool in_threads = options.groups.empty();
  if (in_threads && options.threads.find_first_of("0123456789+-.,") != 0) return std::nullopt;
  return Grid{in_threads ? parse_sizes<std::uint64_t>(options.threads, "--threads", 0)
                         : parse_sizes<std::uint64_t>(options.groups, "--groups", 0),
              in_threads};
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

ExitStatus run(const RunOptions& options) {
  constexpr std::uint64_t widest_subgroup = 1 << 16;
  const std::optional<Grid> given_grid = parse_grid(options);
  Session session(options.session);
  ComputeOptions compute{options.session.source.entry, parse_constants(options.session.constants)};
  if (!options.subgroup_size.empty()) {
    compute.subgroup_size = parse_count(options.subgroup_size, "--subgroup-size", 1, widest_subgroup);
  }
  if (!options.local.empty()) compute.workgroup_size = parse_sizes<std::uint32_t>(options.local, "--local", 1);
  const Module module = session.load(options.session.source, options.file);
  const Runtime runtime = session.open();
  const ComputePipeline pipeline = session.compile([&] { return runtime.load(module).compute(compute); });
  return session.naming_files([&] {
    Workspace workspace(runtime, pipeline.parameters(), options.assignments, pipeline.manifest().pointees);
    // This checks and uploads the values, so that the first repeat is timed like the others.
    pipeline.run(workspace.bindings(), groups(0));
    const Grid grid = given_grid ? *given_grid : grid_of(workspace, options.threads);
    return session.finish(runtime, workspace, options.session.outputs,
                          [&] { return pipeline.run(workspace.bindings(), grid); });
  });
}

}  // namespace

void add_run(CommandLine& command_line) {
  const auto options = std::make_shared<RunOptions>();
  Command command = command_line.add("run", "Run a compute shader on values that are given by name");
  command.argument("FILE", options->file, "A SPIR-V binary, SPIR-V assembly or shader source")
      .arguments("VALUES", options->assignments, false, "NAME=VALUE for each binding or member")
      .option("--threads", "X[,Y[,Z]]|NAME", options->threads,
              "Invocations, rounded up to groups; or a binding's shape")
      .option("--groups", "X[,Y[,Z]]", options->groups, "Workgroups")
      .option("--local", "X[,Y[,Z]]", options->local, "The group size, for a kernel")
      .option("--subgroup-size", "N", options->subgroup_size, "Require this subgroup size");
  options->session.add_to(command);
  command.examples(examples).action([options] {
    stop_on_interrupt(options->file);
    return run(*options);
  });
}

}  // namespace spry::cli
