#pragma once

#include "spry/error.hpp"

namespace spry {

/// Whether an error of this kind turns work away before it starts, so that another device may be asked. Even a
/// `program` error can be one device's alone, since Vulkan has rules that the CPU device does not need.
constexpr bool is_refusal(ErrorKind kind) { return kind != ErrorKind::stopped && kind != ErrorKind::internal; }

}  // namespace spry
