#pragma once

#include <string>
#include <vector>

#include "cli/command_line.hpp"
#include "cli/render/geometry_options.hpp"
#include "cli/render/state_options.hpp"
#include "cli/run/session.hpp"

namespace spry::cli {

/// What to draw, and how.
struct DrawJob {
  StateOptions state;
  GeometryOptions geometry;
  std::string vertex_entry;

  void add_to(Command& command);
  /// `words` are the shaders and then the values. `output` is the picture's file, or empty.
  ExitStatus perform(Session& session, const std::vector<std::string>& words, const std::string& output) const;
};

void add_render(CommandLine& command_line);

}  // namespace spry::cli
