// What lies behind a `Module` handle: the rest of the runtime gets modules that are fit for a device from here.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "frontend/source.hpp"
#include "spirv/assembly.hpp"
#include "spirv/module.hpp"
#include "spry/module.hpp"
#include "support/debugging.hpp"

namespace spry {

/// A validated module without specialisation constants, and its manifest. Entries, bindings and push constants have
/// the same indices as in the manifest of the module that it was made from.
struct FrozenModule {
  std::shared_ptr<const spirv::Module> module;
  std::shared_ptr<const Manifest> manifest;
};

/// The `LoadOptions` that decide what code a device makes of a module.
struct CodeOptions {
  bool fast_math = false;
  Debugging debug;
};

/// Usable from several threads.
class ModuleState {
 public:
  ModuleState(frontend::ReadModule read, std::string environment, const CodeOptions& code_options);

  static const ModuleState& of(const Module& module) { return *module.state_; }
  /// A handle to another module that was made from this one, with the same options.
  [[nodiscard]] Module derive(frontend::ReadModule read) const;
  [[nodiscard]] Module with_constants(std::span<const ConstantValue> values) const;
  [[nodiscard]] bool has_override(const std::string& name) const { return wgsl_ && wgsl_->has_override(name); }
  /// Throws while a WGSL override has no value. Until then the module may be described, but not run or written out.
  void require_complete() const;

  /// As it was read, valid or not.
  [[nodiscard]] const spirv::Module& module() const { return *module_; }
  /// Normalised. Validates on the first call, and throws if the module is at fault.
  [[nodiscard]] std::shared_ptr<const spirv::Module> validated() const;
  /// What a device is asked about: validated, and without linkage. A shader that still imports is at fault.
  [[nodiscard]] std::shared_ptr<const spirv::Module> runnable() const;
  /// Reflects on the first call.
  [[nodiscard]] std::shared_ptr<const Manifest> manifest() const;
  /// Of the validated module. An unknown constant, or a value that does not fit one, is a `request` error.
  [[nodiscard]] spirv::Module frozen(std::span<const ConstantValue> values) const;
  /// Likewise, of the runnable one.
  [[nodiscard]] FrozenModule specialise(std::span<const ConstantValue> values) const;

  [[nodiscard]] const spirv::Listing& listing() const { return listing_; }
  [[nodiscard]] const CodeOptions& code_options() const { return code_options_; }

 private:
  std::shared_ptr<const spirv::Module> module_;
  std::string environment_;
  CodeOptions code_options_;
  spirv::Listing listing_;
  std::shared_ptr<const frontend::WgslSource> wgsl_;
  std::string incomplete_;

  mutable std::recursive_mutex mutex_;
  mutable std::shared_ptr<const spirv::Module> validated_;
  mutable std::shared_ptr<const spirv::Module> runnable_;
  mutable std::shared_ptr<const Manifest> manifest_;
};

}  // namespace spry
