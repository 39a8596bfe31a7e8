#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace spry::compiler {

/// A processor to generate code for. Code generation asks what it can do, never which one it is.
struct Target {
  std::string triple;
  std::string cpu;
  std::string features;
  std::uint32_t vector_bits = 128;
  bool has_mask_registers = false;
  bool has_gather = false;
  bool has_quick_gather = false;  // Quicker than a load for each lane.
  bool has_masked_store = false;
  bool has_fma = false;

  /// Two vectors of floats hide most latency. More than 16 lanes would straddle the rows of a common 16x16 group.
  [[nodiscard]] std::uint32_t default_width() const { return vector_bits >= 256 ? 16 : 8; }
};

/// This machine, or the instruction set that `SPRY_CPU_TARGET` names if this machine can run it.
Target host_target();

/// `sse4`, `avx2`, `avx512` or `neon`, whatever this machine is.
Target named_target(std::string_view name);

}  // namespace spry::compiler
