#pragma once

#include "compiler/compiler.hpp"
#include "device/device.hpp"

namespace spry::device::cpu {

/// One entry's machine code, from the disk cache or the compiler, loaded into the process.
class Kernel {
 public:
  Kernel(const spirv::Module& module, const compiler::LowerOptions& options, const compiler::Target& target);

  [[nodiscard]] compiler::KernelFunction function() const { return *function_; }
  [[nodiscard]] const compiler::KernelTraits& traits() const { return compiled_.traits; }
  [[nodiscard]] const std::vector<compiler::Argument>& arguments() const { return compiled_.arguments; }

 private:
  compiler::CompiledKernel compiled_;
  std::shared_ptr<const compiler::KernelFunction> function_;
};

}  // namespace spry::device::cpu
