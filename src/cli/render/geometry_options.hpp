// What `spry render` draws: vertex inputs and indices from the command line.
#pragma once

#include <string>
#include <vector>

#include "cli/command_line.hpp"
#include "spry/spry.hpp"

namespace spry::cli {

struct GeometryOptions {
  std::string indices;
  std::string count;
  std::string instances;
  std::vector<std::string> per_instance;

  void add_to(Command& command);

  /// Takes the NAME=VALUE words that are for vertex inputs or indices out of `assignments`.
  [[nodiscard]] Geometry read(std::vector<std::string>& assignments, const Runtime& runtime,
                              const RenderPipeline& pipeline) const;
};

}  // namespace spry::cli
