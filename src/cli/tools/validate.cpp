#include <fmt/core.h>

#include <memory>

#include "cli/console.hpp"
#include "cli/tools/source_options.hpp"
#include "cli/tools/tools.hpp"
#include "spry/error.hpp"

namespace spry::cli {
namespace {

struct ValidateRequest {
  std::vector<std::string> files;
  SourceOptions source;
};

ExitStatus validate(const ValidateRequest& request) {
  for (const std::string& file : request.files) request.source.load(file).validate();
  return ExitStatus::success;
}

}  // namespace

void add_validate(CommandLine& command_line) {
  const auto request = std::make_shared<ValidateRequest>();
  Command command = command_line.add("validate", "Check that modules are sound, and that a device can build them");
  command.arguments("FILE", request->files, true, "Modules or shaders' sources; - is stdin");
  request->source.add_to(command);
  command.action([request] { return validate(*request); });
}

}  // namespace spry::cli
