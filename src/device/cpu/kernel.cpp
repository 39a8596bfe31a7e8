#include "device/cpu/kernel.hpp"

#include "compiler/codegen/codegen.hpp"
#include "device/cpu/texture_binding.hpp"
#include "support/disk_cache.hpp"
#include "support/float_state.hpp"

namespace spry::device::cpu {

Kernel::Kernel(const spirv::Module& module, const compiler::LowerOptions& options, const compiler::Target& target)
    : variants_(options.variants) {
  const DefaultFloatState float_state;  // The compiler folds constants with this thread's arithmetic.
  const compiler::Debug debug;
  // Whoever asks about the compiler wants it to run.
  const DiskCache cache = debug.is_on() ? DiskCache("") : DiskCache();
  const std::string key = compiler::cache_key(module, options, target);
  const std::optional<std::string> stored = cache.find(key);
  if (auto known = stored ? compiler::deserialise(*stored) : std::nullopt) {
    compiled_ = std::move(*known);
  } else {
    compiled_ = compiler::compile(module, options, target);
    cache.store(key, compiler::serialise(compiled_));
  }
  debug.note_time("all of the above");
  function_ = compiler::load_code(std::exchange(compiled_.object_code, {}));
  debug.note_time("link");
}

Kernels::Kernels(Shader shader, compiler::LowerOptions options, compiler::Target target)
    : shader_(std::move(shader)),
      options_(std::move(options)),
      target_(std::move(target)),
      likeliest_(&find_or_compile(likeliest_variants(shader_))) {}

const Kernel& Kernels::for_arguments(const Arguments& arguments) const {
  if (likeliest_->variants() == compiler::Variants()) return *likeliest_;
  return find_or_compile(variants_of(shader_, arguments));
}

const Kernel& Kernels::find_or_compile(const compiler::Variants& variants) const {
  std::unique_lock lock(mutex_);
  if (const auto found = kernels_.find(variants); found != kernels_.end()) return found->second;
  lock.unlock();  // Running commands need not wait for the compiler.
  compiler::LowerOptions options = options_;
  options.variants = variants;
  Kernel kernel(*shader_.module, options, target_);
  lock.lock();
  return kernels_.try_emplace(variants, std::move(kernel)).first->second;
}

}  // namespace spry::device::cpu
