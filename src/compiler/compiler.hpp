// SPIR-V to machine code for the CPU device. docs/architecture.md describes the stages.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/abi.hpp"
#include "compiler/codegen/target.hpp"
#include "compiler/debug.hpp"
#include "compiler/lower/lower.hpp"

namespace spry::compiler {

struct CompiledKernel {
  KernelTraits traits;
  std::vector<Argument> arguments;
  std::string object_code;
};

CompiledKernel compile(const spirv::Module& module, const LowerOptions& options, const Target& target,
                       const Debug& debug = Debug());

/// What tells a Kernel entry's launches apart, and so decides its `LaunchVariant`.
struct KernelSignature {
  std::vector<Argument> arguments;
  std::vector<std::uint32_t> local_size_offsets;  // Where its arguments hold the `local_bytes`.
  bool uses_shared_bytes = false;
  bool uses_dimensions = false;
};

/// Much quicker than compiling it.
KernelSignature signature_of(const spirv::Module& module, const LowerOptions& options);

/// All that the result of `compile` depends on, besides our own build.
std::string cache_key(const spirv::Module& module, const LowerOptions& options, const Target& target);
std::string serialise(const CompiledKernel& kernel);
std::optional<CompiledKernel> deserialise(std::string_view bytes);

}  // namespace spry::compiler
