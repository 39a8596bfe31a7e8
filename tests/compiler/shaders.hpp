#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

#include "compiler/compiler.hpp"
#include "frontend/source.hpp"

namespace spry::testing {

inline compiler::CompiledKernel compile(const std::string& glsl, std::array<std::uint32_t, 3> size,
                                        const compiler::Target& target) {
  const spirv::Module module = frontend::read_module(glsl, "test.comp", {}).module;
  return compiler::compile(module, {.entry = "main", .workgroup_size = size, .default_width = target.default_width()},
                           target);
}

/// What the compiler prints for a shader of 64 invocations when `SPRY_DEBUG` is `request`.
inline std::string debug_output(const std::string& request, const std::string& glsl,
                                const compiler::Target& target = compiler::named_target("avx2")) {
  ::setenv("SPRY_DEBUG", ("verify," + request).c_str(), 1);
  ::testing::internal::CaptureStderr();
  compile("#version 450\nlayout(local_size_x = 64) in;\n" + glsl, {64, 1, 1}, target);
  ::unsetenv("SPRY_DEBUG");
  return ::testing::internal::GetCapturedStderr();
}

}  // namespace spry::testing
