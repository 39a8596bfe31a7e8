#pragma once

#include <cstdlib>
#include <spry/spry.hpp>

namespace spry::testing {

/// A runtime whose compiler checks its own work after every pass.
inline Runtime cpu_runtime(std::uint32_t threads = 2) {
  ::setenv("SPRY_DEBUG", "verify", /*overwrite=*/0);
  return create_runtime({.devices = {"cpu"}, .cpu_threads = threads});
}

inline ComputePipeline compile(const std::string& glsl, const ComputeOptions& options = {}) {
  return cpu_runtime().load_source("#version 450\n" + glsl, "test.comp").compute(options);
}

}  // namespace spry::testing
