#include <memory>

#include "cli/console.hpp"
#include "cli/tools/source_options.hpp"
#include "cli/tools/tools.hpp"

namespace spry::cli {
namespace {

struct InfoRequest {
  std::string file;
  SourceOptions source;
  std::vector<std::string> constants;
  bool json = false;
};

ExitStatus describe(const InfoRequest& request) {
  Module module = request.source.load(request.file);
  if (!request.constants.empty()) module = module.with_constants(parse_constants(request.constants));
  if (request.json) {
    print_result(to_json(module.manifest()));
    return ExitStatus::success;
  }
  // The options that shaped this manifest belong in the line that runs it.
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
  if (module.manifest().entries.size() == 1) repeat("--entry", {request.source.entry});
  print_result(to_table(module.manifest(), request.file, options));
  return ExitStatus::success;
}

}  // namespace

void add_info(CommandLine& command_line) {
  const auto request = std::make_shared<InfoRequest>();
  Command command = command_line.add("info", "Describe a module: its entries, bindings, layouts and constants");
  command.argument("FILE", request->file, "A module or a shader's source; - is stdin")
      .option("--const", "NAME=VALUE", request->constants, "Describe it with this specialisation constant")
      .flag("--json", request->json, "Print the manifest as JSON")
      .examples("  spry info blur.spv\n  spry info scene.comp --const LIGHTS=8 --json");
  request->source.add_to(command);
  command.action([request] { return describe(*request); });
}

}  // namespace spry::cli
