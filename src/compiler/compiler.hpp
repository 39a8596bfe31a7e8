// SPIR-V to machine code for the CPU device. docs/architecture.md describes the stages.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/abi.hpp"
#include "compiler/codegen/target.hpp"
#include "compiler/lower/lower.hpp"

namespace spry::compiler {

struct CompiledKernel {
  KernelTraits traits;
  std::vector<Argument> arguments;
  std::string object_code;
};

CompiledKernel compile(const spirv::Module& module, const LowerOptions& options, const Target& target);

/// All that the result of `compile` depends on, besides our own build.
std::string cache_key(const spirv::Module& module, const LowerOptions& options, const Target& target);
std::string serialise(const CompiledKernel& kernel);
std::optional<CompiledKernel> deserialise(std::string_view bytes);

}  // namespace spry::compiler
