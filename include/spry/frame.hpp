#pragma once

#include <array>
#include <memory>
#include <span>

#include "spry/bindings.hpp"
#include "spry/compute.hpp"
#include "spry/export.hpp"
#include "spry/render.hpp"

namespace spry {

class FrameState;

/// Calls that run in recorded order when they are submitted, with every barrier inferred. A plain value is copied when
/// its call is recorded; a resident is seen as it is when the call runs. A frame belongs to one thread at a time, and
/// one that is dropped unsubmitted does nothing.
class SPRY_API Frame {
 public:
  Frame& run(const ComputePipeline& pipeline, const Bindings& bindings, const Grid& grid);
  template <class... Arguments>
  Frame& launch(const ComputePipeline& pipeline, const Launch& shape, const Arguments&... arguments) {
    return launch_values(pipeline, shape, std::array<Value, sizeof...(Arguments)>{Value(arguments)...});
  }
  Frame& launch_values(const ComputePipeline& pipeline, const Launch& shape, std::span<const Value> arguments);
  /// Begins a pass, which clears its targets even if nothing is drawn in it.
  RenderPass pass(const PassTargets& targets);

  /// Queues the calls and returns. A second submit is refused.
  Completion submit();

 private:
  friend class FrameState;
  explicit Frame(std::shared_ptr<FrameState> state) : state_(std::move(state)) {}

  std::shared_ptr<FrameState> state_;
};

}  // namespace spry
