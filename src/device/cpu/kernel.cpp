#include "device/cpu/kernel.hpp"

#include "compiler/codegen/codegen.hpp"
#include "support/disk_cache.hpp"

namespace spry::device::cpu {

Kernel::Kernel(const spirv::Module& module, const compiler::LowerOptions& options, const compiler::Target& target) {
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

}  // namespace spry::device::cpu
