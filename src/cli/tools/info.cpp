#include <algorithm>
#include <memory>

#include "cli/console.hpp"
#include "cli/source_options.hpp"
#include "cli/tools/run_line.hpp"
#include "cli/tools/tools.hpp"
#include "support/text.hpp"

namespace spry::cli {
namespace {

struct InfoRequest {
  std::string file;
  SourceOptions source;
  std::vector<std::string> constants;
  bool json = false;
};

/// The options that shaped a manifest belong in the line that runs it.
std::vector<std::string> shaping_options(const InfoRequest& request, const Manifest& manifest) {
  std::vector<std::string> options;
  const auto repeat = [&](const char* flag, const std::vector<std::string>& values) {
    for (const std::string& value : values) {
      if (!value.empty()) options.insert(options.end(), {flag, value});
    }
  };
  repeat("-D", request.source.defines);
  repeat("-I", request.source.include_folders);
  repeat("--language", {request.source.language});
  repeat("--stage", {request.source.stage});
  repeat("--env", {request.source.environment});
  repeat("--target", {request.source.target});
  repeat("--link", request.source.links);
  repeat("--const", request.constants);
  if (manifest.entries.size() == 1) repeat("--entry", {request.source.entry});
  return options;
}

std::string how_to_run(const InfoRequest& request, const Module& module) {
  const Manifest& manifest = module.manifest();
  const auto entry = std::ranges::find_if(
      manifest.entries, [](const Entry& each) { return each.stage == Stage::compute || each.stage == Stage::kernel; });
  if (entry == manifest.entries.end()) {
    const bool draws = std::ranges::count(manifest.entries, Stage::fragment, &Entry::stage) != 0;
    return draws ? "To draw with it, see spry render --help." : "There is no compute entry for spry run.";
  }
  return "To run it, put your values in place of the zeros:\n  " +
         run_line(module, *entry, request.file, shaping_options(request, manifest));
}

ExitStatus describe(const InfoRequest& request) {
  Module module = request.source.load(request.file);
  if (!request.constants.empty()) module = module.with_constants(parse_constants(request.constants));
  if (request.json) {
    print_result(to_json(module.manifest()));
    return ExitStatus::success;
  }
  // First, because it refuses a manifest that is too large to walk.
  const std::string tables = to_string(module.manifest());
  print_result(printable(request.file) + ": " + tables + "\n" + how_to_run(request, module) + "\n");
  return ExitStatus::success;
}

}  // namespace

void add_info(CommandLine& command_line) {
  const auto request = std::make_shared<InfoRequest>();
  Command command = command_line.add("info", "Describe a module: its entries, bindings, layouts and constants");
  command.argument("FILE", request->file, "A module or a shader's source; - is stdin")
      .option("--const", "NAME=VALUE", request->constants, "Describe it with this specialisation constant")
      .flag("--json", request->json, "Print the manifest as JSON")
      .examples("Examples:\n  spry info blur.spv\n  spry info scene.comp --const LIGHTS=8 --json");
  request->source.add_to(command);
  command.action([request] { return describe(*request); });
}

}  // namespace spry::cli
