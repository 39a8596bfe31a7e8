#pragma once

#include <map>
#include <mutex>

#include "compiler/compiler.hpp"
#include "device/cpu/aliases.hpp"
#include "device/cpu/memory.hpp"

namespace spry::device::cpu {

/// One entry's machine code, from the disk cache or the compiler, loaded into the process.
class Kernel {
 public:
  Kernel(const spirv::Module& module, const compiler::LowerOptions& options, const compiler::Target& target);
  Kernel(Kernel&&) = default;
  Kernel& operator=(Kernel&&) = delete;
  ~Kernel();

  /// No other kernel of the process has had it, and it is not zero.
  [[nodiscard]] std::uint64_t serial() const { return serial_; }
  [[nodiscard]] compiler::KernelFunction function() const { return *function_; }
  [[nodiscard]] const compiler::KernelTraits& traits() const { return compiled_.traits; }
  [[nodiscard]] const std::vector<compiler::Argument>& arguments() const { return compiled_.arguments; }
  [[nodiscard]] const compiler::Variants& variants() const { return variants_; }

 private:
  std::uint64_t serial_;
  compiler::Variants variants_;
  compiler::CompiledKernel compiled_;
  std::shared_ptr<const compiler::KernelFunction> function_;
};

/// One entry's kernels: one for each combination of texel formats, sampler states and `LaunchVariant` that it has
/// been given.
class Kernels {
 public:
  /// Compiles the likeliest, so that what is unsupported is refused now.
  Kernels(Shader shader, compiler::LowerOptions options, compiler::Target target);

  /// Compiles it at its first use, which should therefore be in `submit`. It lasts as long as this does.
  [[nodiscard]] const Kernel& for_arguments(const Arguments& arguments) const;
  [[nodiscard]] const Kernel& for_dispatch(const Dispatch& dispatch, Allocations& allocations) const;

 private:
  const Kernel& find_or_compile(const compiler::Variants& variants, const compiler::LaunchVariant& launch = {}) const;

  Shader shader_;
  AliasTest alias_test_;
  compiler::LowerOptions options_;
  compiler::Target target_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<compiler::Variants, compiler::LaunchVariant>, Kernel> kernels_;
  std::optional<compiler::KernelSignature> signature_;
  const Kernel* likeliest_ = nullptr;  // Null where the launch must first give sizes.
};

}  // namespace spry::device::cpu
