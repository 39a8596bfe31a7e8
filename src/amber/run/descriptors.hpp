#pragma once

#include <span>
#include <utility>
#include <vector>

#include "amber/run/memory.hpp"
#include "spry/bindings.hpp"

namespace spry::amber {

struct Arguments {
  Bindings bindings;
  std::vector<std::pair<std::size_t, Place>> written;  // The buffers that the call may change.
};

/// What a pipeline binds, for those of its slots that its shaders use.
Arguments arguments_for(const Pipeline& pipeline, const Parameters& parameters, Memory& memory,
                        std::span<const Sampler> samplers);

}  // namespace spry::amber
