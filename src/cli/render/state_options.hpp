// The options of `spry render` that say how to draw, and into what.
#pragma once

#include <string>
#include <vector>

#include "cli/command_line.hpp"
#include "cli/run/workspace.hpp"
#include "spry/spry.hpp"

namespace spry::cli {

struct StateOptions {
  std::string size;
  std::vector<std::string> formats;
  std::string clear;
  std::string topology = "triangles";
  bool primitive_restart = false;
  std::string polygon_mode = "fill";
  std::string line_width = "1";
  std::string cull = "none";
  std::string front_face = "ccw";
  bool depth = false;
  std::string depth_compare;
  std::string blend = "none";
  std::string samples = "1";
  bool sample_shading = false;

  void add_to(Command& command);
};

/// How much of each float a target keeps, unless `--format` says.
enum class Precision { unorm8, unorm16, exact };

/// What a FILE, with its options, can hold.
Precision precision_of(const std::string& file);

/// A target for each output of a fragment shader, and one for depth where that is tested.
class Canvas {
 public:
  /// Reads the options, so that a mistake in one is reported before anything is compiled.
  explicit Canvas(const StateOptions& options);

  /// Chooses each target's format. One that a file in `saves`, which are NAME=FILE, holds more of gets more than the
  /// usual precision.
  [[nodiscard]] RenderState state_for(const Entry& fragment, Precision usual, const std::vector<std::string>& saves);
  /// After `state_for`. The workspace can then read each by its output's name, as `@LOCATION`, or as `@depth`.
  [[nodiscard]] PassTargets make_targets(const Runtime& runtime, Workspace& workspace) const;
  /// The name of the target with the lowest location, or an empty string.
  [[nodiscard]] std::string first_name() const;

  std::uint32_t width = 0;
  std::uint32_t height = 0;

 private:
  struct Output {
    std::string name;
    ScalarKind kind = ScalarKind::floating;
    std::uint32_t channels = 0;  // Zero where the location has no output.
  };

  void add_outputs(const InterfaceVariable& variable);
  void apply_format(const std::string& option);

  std::vector<std::string> formats_;
  std::optional<ClearColor> clear_;
  std::optional<Blend> blend_;
  RenderState state_;
  std::vector<Output> outputs_;  // By location.
};

}  // namespace spry::cli
