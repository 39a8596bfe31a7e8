#include "device/cpu/kernel.hpp"

#include "compiler/codegen/codegen.hpp"
#include "device/cpu/bound_arguments.hpp"
#include "device/cpu/texture_binding.hpp"
#include "device/fork.hpp"
#include "support/disk_cache.hpp"
#include "support/float_state.hpp"

namespace spry::device::cpu {
namespace {

std::uint64_t next_serial() {
  static std::atomic<std::uint64_t> made = 0;
  return ++made;
}

std::uint32_t dimensions_of(const Dispatch& dispatch, const std::array<std::uint32_t, 3>& workgroup_size) {
  std::uint32_t count = std::clamp(dispatch.dimensions, 1U, 3U);
  for (std::uint32_t axis = count; axis < workgroup_size.size(); ++axis) {
    if (dispatch.groups[axis] > 1 || workgroup_size[axis] > 1) count = axis + 1;
  }
  return count;
}

}  // namespace

Kernel::Kernel(const spirv::Module& module, const compiler::LowerOptions& options, const compiler::Target& target)
    : serial_(next_serial()), variants_(options.variants) {
  const auto no_fork = delay_forks();
  const DefaultFloatState float_state;  // The compiler folds constants with this thread's arithmetic.
  const compiler::Debug debug;
  // Whoever asks about the compiler wants it to run.
  const DiskCache cache = debug.is_on() ? DiskCache("") : DiskCache();
  const std::string key = compiler::cache_key(module, options, target);
  const std::optional<std::string> stored = cache.find(key);
  if (auto known = stored ? compiler::deserialise(*stored) : std::nullopt) {
    compiled_ = std::move(*known);
  } else {
    compiled_ = compiler::compile(module, options, target, debug);
    cache.store(key, compiler::serialise(compiled_));
  }

  function_ = compiler::load_code(std::exchange(compiled_.object_code, {}));
  debug.note_time("link");
}

Kernel::~Kernel() {
  const auto no_fork = delay_forks();
  function_.reset();
}

Kernels::Kernels(Shader shader, compiler::LowerOptions options, compiler::Target target)
    : shader_(std::move(shader)), alias_test_(shader_), options_(std::move(options)), target_(std::move(target)) {
  options_.variants = likeliest_variants(shader_);
  if (shader_.module->declares(spv::CapabilityKernel)) {
    signature_ = compiler::signature_of(*shader_.module, options_);
    if (!signature_->local_size_offsets.empty() || signature_->uses_shared_bytes) return;
  }
  likeliest_ = &find_or_compile(options_.variants);
}

const Kernel& Kernels::for_dispatch(const Dispatch& dispatch, Allocations& allocations) const {
  const Arguments& given = dispatch.arguments;
  if (!signature_) return for_arguments(given);
  compiler::LaunchVariant launch = place_pointers(signature_->arguments, given, allocations);
  for (const std::uint32_t offset : signature_->local_size_offsets)
    launch.local_bytes.push_back(word_at(given, offset));
  if (signature_->uses_shared_bytes) launch.shared_bytes = given.shared_bytes;
  if (signature_->uses_dimensions) launch.dimensions = dimensions_of(dispatch, options_.workgroup_size);
  for (std::size_t axis = 0; axis < dispatch.groups.size(); ++axis) {
    launch.is_huge |= dispatch.groups[axis] > compiler::LaunchVariant::usual_grid_limit / options_.workgroup_size[axis];
  }
  return find_or_compile(variants_of(shader_, given), launch);
}

const Kernel& Kernels::for_arguments(const Arguments& arguments) const {
  const bool has_aliases = alias_test_.finds_aliases(arguments);
  if (!has_aliases && likeliest_->variants() == compiler::Variants()) return *likeliest_;
  return find_or_compile(variants_of(shader_, arguments), {.has_aliases = has_aliases});
}

const Kernel& Kernels::find_or_compile(const compiler::Variants& variants,
                                       const compiler::LaunchVariant& launch) const {
  std::unique_lock lock(mutex_);
  if (const auto found = kernels_.find({variants, launch}); found != kernels_.end()) return found->second;
  lock.unlock();  // Running commands need not wait for the compiler.
  compiler::LowerOptions options = options_;
  options.variants = variants;
  options.launch = launch;
  Kernel kernel(*shader_.module, options, target_);
  lock.lock();
  return kernels_.try_emplace({variants, launch}, std::move(kernel)).first->second;
}

}  // namespace spry::device::cpu
