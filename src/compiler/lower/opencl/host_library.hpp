// The rare functions that kernels leave to the host's C library, one lane at a time.
#pragma once

#include "compiler/abi.hpp"

namespace spry::compiler {

enum class HostLibrary : std::uint8_t { sin, cos, tan, erf, erfc, tgamma, lgamma, clock };

/// `HostFunction::maths`: takes a `HostLibrary` and the bits of a double, and gives the bits of a double. The clock
/// gives nanoseconds, as an integer.
std::uint64_t call_host_library(const Launch* launch, const std::uint64_t* operands);

}  // namespace spry::compiler
