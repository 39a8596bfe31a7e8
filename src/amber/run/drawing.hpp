// A script's pipelines and draws in the terms of the render API.
#pragma once

#include "amber/run/memory.hpp"
#include "amber/script.hpp"
#include "spry/render.hpp"

namespace spry::amber {

struct ClearValues {
  ClearColor color{};
  float depth = 1;
  std::uint8_t stencil = 0;
};

/// Without `clear`, they keep what they hold. They count as changed from now on.
PassTargets targets_of(const Pipeline& pipeline, Memory& memory, const std::optional<ClearValues>& clear);

RenderState state_of(const Pipeline& pipeline, const Memory& memory, Topology topology);

Topology topology_of(const DrawRectangle& draw);
Geometry geometry_of(const DrawRectangle& draw, const Pipeline& pipeline);
Geometry geometry_of(const DrawArray& draw, const Pipeline& pipeline, Memory& memory);

}  // namespace spry::amber
