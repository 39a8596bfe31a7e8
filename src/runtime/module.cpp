#include "spry/module.hpp"

#include "frontend/source.hpp"
#include "frontend/translate.hpp"
#include "runtime/module_state.hpp"
#include "spirv/binary.hpp"
#include "spirv/grid_axes.hpp"
#include "spirv/link.hpp"
#include "spirv/optimise.hpp"
#include "spirv/validate.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace spry {
namespace {

CodeOptions code_options_of(const LoadOptions& options) {
  return {options.fast_math, {options.check || checks_everything(), options.trace, options.find_nan}};
}

constexpr std::uint64_t largest_file = std::uint64_t{256} << 20;

Module linked_with(const Module& module, const LoadOptions& options) {
  if (options.link.empty()) return module;
  std::vector<Module> modules{module};
  modules.insert(modules.end(), options.link.begin(), options.link.end());
  return Module::link(modules);
}

}  // namespace

Module::Module(std::shared_ptr<const ModuleState> state) : state_(std::move(state)) {}

Module Module::load(const std::filesystem::path& path) { return load(path, {}); }

Module Module::load(const std::filesystem::path& path, const LoadOptions& options) {
  return from_source(read_file(path, largest_file), path.string(), options);
}

Module Module::from_source(std::string_view source, const std::string& name) { return from_source(source, name, {}); }

Module Module::from_source(std::string_view source, const std::string& name, const LoadOptions& options) {
  LoadOptions compiled = options;
  compiled.check |= checks_everything();
  return linked_with(Module(std::make_shared<const ModuleState>(frontend::read_module(source, name, compiled),
                                                                options.environment, code_options_of(options))),
                     options);
}

Module Module::from_words(std::span<const std::uint32_t> words, const std::string& name) {
  return from_words(words, name, {});
}

Module Module::from_words(std::span<const std::uint32_t> words, const std::string& name, const LoadOptions& options) {
  frontend::ReadModule read{spirv::read_words({words.begin(), words.end()}, name)};
  return linked_with(
      Module(std::make_shared<const ModuleState>(std::move(read), options.environment, code_options_of(options))),
      options);
}

Module Module::link(std::span<const Module> modules, const LinkOptions& options) {
  // An environment such as Vulkan has no linkage, so its rules wait for the result.
  std::vector<spirv::Module> parts;
  for (const Module& module : modules) {
    const ModuleState& state = *module.state_;
    state.require_complete();
    parts.push_back(spirv::validate(state.module(), spirv::environment_named("universal"), state.listing()));
  }
  spirv::Module linked = spirv::link(parts, options.library);
  return modules.front().state_->derive({std::move(linked)});
}

const std::string& Module::name() const { return state_->module().name(); }

const std::vector<std::uint32_t>& Module::words() const {
  state_->require_complete();
  return state_->module().words();
}

const Manifest& Module::manifest() const { return *state_->manifest(); }

void Module::validate() const { static_cast<void>(state_->validated()); }

GridAxes grid_axes(const Module& module, const std::string& entry) {
  return spirv::grid_axes(*ModuleState::of(module).validated(), entry);
}

Module Module::with_constants(std::span<const ConstantValue> values) const { return state_->with_constants(values); }

Module Module::freeze(std::span<const ConstantValue> values) const { return state_->derive({state_->frozen(values)}); }

Module Module::optimize(const OptimizeOptions& options) const {
  state_->require_complete();
  spirv::Module result =
      spirv::optimise(*state_->validated(), options.for_size ? spirv::Goal::size : spirv::Goal::speed);
  if (const std::string fault = spirv::fault_after_change(result); !fault.empty()) {
    unsupported("{}: SPIRV-Tools' optimiser makes this module invalid: {}", name(), fault);
  }
  return state_->derive({std::move(result)});
}

std::string Module::disassemble(const DisassemblyOptions& options) const {
  state_->require_complete();
  return spirv::disassemble(state_->module(), options.friendly_names, options.color);
}

std::string Module::translate(Language language, const TranslateOptions& options) const {
  state_->require_complete();
  return frontend::translate(*state_->validated(), language, options.entry);
}

}  // namespace spry
