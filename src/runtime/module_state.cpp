#include "runtime/module_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "manifest/checks.hpp"
#include "manifest/constants.hpp"
#include "manifest/reflect.hpp"
#include "spirv/binary.hpp"
#include "spirv/constants.hpp"
#include "spirv/freeze.hpp"
#include "spirv/link.hpp"
#include "spirv/validate.hpp"
#include "support/error.hpp"

namespace spry {
namespace {

/// Names the constants that can be set to change it.
std::string describe_constant(const spirv::Module& module, spirv::Id id) {
  std::vector<std::string> names;
  std::set<spirv::Id> seen{id};
  for (std::vector<spirv::Id> pending{id}; !pending.empty();) {
    const spirv::Instruction* constant = module.find(pending.back());
    pending.pop_back();
    if (constant == nullptr || !spirv::is_specialisation_constant(constant->opcode)) continue;
    if (const auto number = module.literal(constant->result, spv::DecorationSpecId)) {
      const std::string_view name = module.name_of(constant->result);
      names.push_back(name.empty() ? std::to_string(*number) : fmt::format("\"{}\"", name));
      continue;
    }
    std::span<const spirv::Id> operands = constant->operands_from(constant->opcode == spv::OpSpecConstantOp ? 1 : 0);
    if (constant->opcode == spv::OpSpecConstantOp && constant->operand(0) == spv::OpCompositeExtract)
      operands = operands.first(1);
    std::ranges::copy_if(operands, std::back_inserter(pending),
                         [&](spirv::Id each) { return seen.insert(each).second; });
  }
  if (names.empty()) return "a constant";
  std::ranges::sort(names);
  return fmt::format("{}the constant{} {}", seen.size() == 1 ? "" : "an expression of ", names.size() == 1 ? "" : "s",
                     fmt::join(names, ", "));
}

/// The validator cannot judge an array whose length is a specialisation constant, and devices rely on a valid module.
void check_specialised_arrays(const spirv::Module& original, const spirv::Module& frozen, ErrorKind fault_kind) {
  bool any = false;
  for (const spirv::Instruction& type : original.instructions()) {
    if (type.opcode != spv::OpTypeArray) continue;
    const spirv::Id length_id = type.operand(1);
    if (!spirv::is_specialisation_constant(original.definition(length_id).opcode)) continue;
    any = true;
    const auto length = static_cast<std::int64_t>(spirv::integer_constant(frozen, length_id).value_or(0));
    if (length > 0) continue;
    throw Error(fault_kind, fmt::format("{}: {} gives an array the length {}; it must be at least 1", original.name(),
                                        describe_constant(original, length_id), length));
  }
  if (!any) return;
  spirv::require_within_limits(frozen);
  std::string fault = spirv::fault_after_change(frozen);
  if (fault.empty()) fault = manifest::find_overlap(manifest::reflect(frozen));
  if (fault.empty()) return;
  throw Error(fault_kind, fmt::format("{}: once constants have sized its arrays, {}", original.name(), fault));
}

spirv::Module freeze_with(const spirv::Module& valid, std::span<const ConstantValue> values) {
  spirv::Module frozen = spirv::freeze(manifest::with_constants(valid, values));
  check_specialised_arrays(valid, frozen, values.empty() ? ErrorKind::program : ErrorKind::request);
  return frozen;
}

}  // namespace

ModuleState::ModuleState(frontend::ReadModule read, std::string environment, const CodeOptions& code_options)
    : module_(std::make_shared<const spirv::Module>(std::move(read.module))),
      environment_(std::move(environment)),
      code_options_(code_options),
      listing_(std::move(read.listing)),
      wgsl_(std::move(read.wgsl)),
      incomplete_(std::move(read.incomplete)) {
  spirv::environment_named(environment_);  // Refuses an unknown name now, not at the first validation.
}

Module ModuleState::derive(frontend::ReadModule read) const {
  return Module(std::make_shared<const ModuleState>(std::move(read), environment_, code_options_));
}

Module ModuleState::with_constants(std::span<const ConstantValue> values) const {
  if (wgsl_) return derive(frontend::read_wgsl(wgsl_->with(values)));
  return derive({manifest::with_constants(*module_, values), listing_});
}

void ModuleState::require_complete() const {
  if (!incomplete_.empty()) throw Error(ErrorKind::request, incomplete_);
}

std::shared_ptr<const spirv::Module> ModuleState::validated() const {
  const std::scoped_lock lock(mutex_);
  if (validated_) return validated_;
  const spirv::Environment& environment = spirv::environment_named(environment_);
  spirv::Module valid = spirv::validate(*module_, environment, listing_);
  // OpenGL numbers each kind of resource on its own.
  if (environment.api != spirv::Environment::Api::opengl) {
    manifest::require_distinct_bindings(*manifest(), module_->name());
  }
  return validated_ = std::make_shared<const spirv::Module>(std::move(valid));
}

std::shared_ptr<const spirv::Module> ModuleState::runnable() const {
  const std::scoped_lock lock(mutex_);
  if (runnable_) return runnable_;
  std::shared_ptr<const spirv::Module> valid = validated();
  // A kernel's imports may be built-in functions.
  if (!valid->declares(spv::CapabilityLinkage) || valid->declares(spv::CapabilityKernel)) return runnable_ = valid;
  return runnable_ = std::make_shared<const spirv::Module>(spirv::without_linkage(*valid));
}

std::shared_ptr<const Manifest> ModuleState::manifest() const {
  const std::scoped_lock lock(mutex_);
  if (manifest_) return manifest_;
  try {
    return manifest_ = std::make_shared<const Manifest>(manifest::reflect(*module_));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::program) throw;
    spirv::refuse_if_too_new(*module_, error.what());
    if (std::string_view(error.what()).starts_with(module_->name())) throw;
    bad_program("{}: {}", module_->name(), error.what());
  }
}

spirv::Module ModuleState::frozen(std::span<const ConstantValue> values) const {
  if (wgsl_ && !values.empty()) return of(with_constants(values)).frozen({});
  require_complete();
  return freeze_with(*validated(), values);
}

FrozenModule ModuleState::specialise(std::span<const ConstantValue> values) const {
  if (wgsl_ && !values.empty()) return of(with_constants(values)).specialise({});
  require_complete();
  const std::shared_ptr<const spirv::Module> general = runnable();
  if (values.empty() && spirv::is_frozen(*general)) return {general, manifest()};
  auto module = std::make_shared<const spirv::Module>(freeze_with(*general, values));
  return {module, std::make_shared<const Manifest>(manifest::reflect(*module))};
}

}  // namespace spry
