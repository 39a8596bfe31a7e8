// The scenes that are timed, drawn through the public API, and when two pictures agree.
#pragma once

#include <string_view>
#include <vector>

#include "spry/spry.hpp"

namespace spry::bench {

/// A scene on one device, with its data resident there.
struct Drawing {
  RenderPipeline pipeline;
  PassTargets targets;
  Bindings bindings;
  Geometry geometry;

  /// Clears, draws and waits.
  void operator()() const { pipeline.draw(targets, bindings, geometry).wait(); }
  /// Throws unless all but 0.5% of the channels lie within 8 codes of the other picture's, and it is not blank.
  void check(const Drawing& expected) const;
};

struct Scene {
  std::string_view name;
  Drawing (*prepare)(const Runtime&);
};

std::vector<Scene> render_scenes();

}  // namespace spry::bench
