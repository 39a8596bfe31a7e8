#include "runtime/runtime_state.hpp"

namespace spry {

std::vector<Finding> Runtime::findings() const {
  // Only the CPU device checks, and only a runtime on another device has a companion.
  const auto companion = state_->companion();
  return (companion ? companion : state_)->device().take_findings();
}

}  // namespace spry
