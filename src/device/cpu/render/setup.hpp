// Turns shaded vertices into shapes: clips, culls, widens points and lines, and finds the planes to interpolate by.
#pragma once

#include "device/cpu/render/assembly.hpp"
#include "device/cpu/render/clipping.hpp"
#include "device/cpu/render/shapes.hpp"

namespace spry::device::cpu {

/// For points and lines, in pixels.
constexpr float greatest_width = 1024;

void set_up(const Draw& draw, const compiler::StageOptions& pipeline, const format::Format* depth_format,
            const IndexStream::Batch& batch, VertexOutputs outputs, Shapes& shapes);

}  // namespace spry::device::cpu
