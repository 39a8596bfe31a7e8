#include "cli/run/run_command.hpp"

#include <algorithm>
#include <limits>
#include <memory>

#include "cli/options.hpp"
#include "cli/run/named_grid.hpp"
#include "cli/signals.hpp"
#include "support/error.hpp"

namespace spry::cli {
namespace {

constexpr const char* examples = R"(Values:
  2.5  '[1,2,3]'  '{"k":1}'        JSON
  zeros:N  zeros:WxH  zeros        cleared elements, or a cleared block of fixed size
  range:N  random:N[:SEED]         0, 1, 2 and so on; or repeatable, with floats in [0, 1)
  FILE                             .npy, .csv, .json, .bin (raw device bytes), .png, .jpg or .hdr
  in.png,filter=nearest,mips       an image with options: filter, address, border, compare, format, mips, flip
  in.csv,header=1,columns=x+y      a table with options: header, skip, columns, separator, decimal, missing, totals

Examples:
  spry run saxpy.comp 'x=[1,2,3]' 'y=[10,20,30]' a=2 n=3 --threads 3 --print y
  spry run saxpy.comp x=x.npy y=y.npy a=2.5 n=1000000 --threads y --save y=out.npy
  spry run blur.comp photo=in.jpg result=zeros:640x480 --threads result --save result=out.png
  spry run life.comp before=cells.csv after=zeros:64x64 --threads after --repeat 100 --swap before,after

`spry info FILE` lists the names that a shader takes.)";

struct RunOptions {
  std::string file;
  std::vector<std::string> assignments;
  ComputeJob job;
  SessionOptions session;
};

/// None where `--threads` names a binding.
std::optional<Grid> parse_grid(const ComputeJob& job, const std::string& file) {
  if (job.threads.empty() == job.groups.empty()) {
    bad_request("{}: say how much to run, with either --threads X[,Y[,Z]] or --groups X[,Y[,Z]]", file);
  }
  const bool in_threads = job.groups.empty();
  if (in_threads && job.threads.find_first_of("0123456789+-.,") != 0) return std::nullopt;
  const std::string& text = in_threads ? job.threads : job.groups;
  return Grid{parse_axes(text, in_threads ? "--threads" : "--groups", 1, 0, std::numeric_limits<std::uint64_t>::max()),
              in_threads, static_cast<std::uint32_t>(std::ranges::count(text, ',') + 1)};
}

void refuse_drawing_stages(const Module& module) {
  const std::vector<Entry>& entries = module.manifest().entries;
  const auto draws = [](const Entry& entry) { return entry.stage == Stage::vertex || entry.stage == Stage::fragment; };
  if (entries.empty() || !std::ranges::all_of(entries, draws)) return;
  bad_request("{} has no compute entry; for a {} shader, see spry render", module.name(), to_string(entries[0].stage));
}

Grid grid_of(const Workspace& workspace, const std::string& name, const Module& module, const Entry& entry,
             const ComputeOptions& options) {
  // A kernel without a group size gets one that divides the grid, and can count on nothing more than 1.
  const auto group = options.workgroup_size.value_or(entry.workgroup_size.value_or(std::array{1U, 1U, 1U}));
  return grid_over({name, workspace.shape_of(name), workspace.is_image(name)}, grid_axes(module, entry.name), group);
}

}  // namespace

void ComputeJob::add_to(Command& command) {
  command.option("--threads", "X[,Y[,Z]]|NAME", threads, "Invocations, rounded up to groups; or a binding's shape")
      .option("--groups", "X[,Y[,Z]]", groups, "Workgroups")
      .option("--local", "X[,Y[,Z]]", local, "The group size, for a kernel")
      .option("--subgroup-size", "N", subgroup_size, "Require this subgroup size");
}

ExitStatus ComputeJob::perform(Session& session, const std::string& file,
                               const std::vector<std::string>& assignments) const {
  stop_on_interrupt(file);
  const SessionOptions& options = session.options();
  const std::optional<Grid> given_grid = parse_grid(*this, file);
  ComputeOptions compute{options.source.entry, parse_constants(options.constants)};
  if (!subgroup_size.empty()) compute.subgroup_size = parse_count(subgroup_size, "--subgroup-size", 1, widest_subgroup);
  if (!local.empty()) compute.workgroup_size = parse_axes(local, "--local", 1);
  const Module module = session.load(options.source, file);
  refuse_drawing_stages(module);
  return session.on_preferred_device([&](const Runtime& runtime) {
    const Program program = session.compile([&] { return runtime.load(module); });
    const ComputePipeline pipeline = session.compile([&] { return program.compute(compute); });
    const bool is_kernel = pipeline.entry().stage == Stage::kernel;
    return session.naming_files([&] {
      Workspace workspace(runtime, pipeline.parameters(), assignments, pipeline.manifest().pointees,
                          is_kernel ? std::optional(program) : std::nullopt);
      // This checks and uploads the values, so that the first repeat is timed like the others.
      pipeline.run(workspace.bindings(), spry::groups(0));
      const Grid grid = given_grid ? *given_grid : grid_of(workspace, threads, module, pipeline.entry(), compute);
      // A kernel's code depends on its group size. Recording a call compiles it, outside the first repeat's time.
      if (is_kernel) session.compile([&] { return runtime.frame().run(pipeline, workspace.bindings(), grid); });
      return session.finish(runtime, workspace, options.outputs,
                            [&] { return pipeline.run(workspace.bindings(), grid); });
    });
  });
}

void add_run(CommandLine& command_line) {
  const auto options = std::make_shared<RunOptions>();
  Command command = command_line.add("run", "Run a compute shader or a kernel on values that are given by name");
  command.argument("FILE", options->file, "A SPIR-V binary, SPIR-V assembly, shader source or OpenCL C")
      .arguments("VALUES", options->assignments, false, "NAME=VALUE for each binding or member");
  options->job.add_to(command);
  options->session.add_to(command);
  command.examples(examples).action([options] {
    Session session(options->session);
    return options->job.perform(session, options->file, options->assignments);
  });
}

}  // namespace spry::cli
