// An entry's inputs and outputs. The shader's own code sees private variables, which `main` fills and empties.
#pragma once

#include "device/webgpu/wgsl/translator.hpp"

namespace spry::device::webgpu::wgsl {

/// One number at a location.
struct Leaf {
  std::string path;
  NumberType type;
  std::uint32_t location = 0;
  std::uint32_t component = 0;  // In words, of which a 64-bit number takes two.
  // The same place as a vertex attribute counts it, whose 64-bit channels run on into the next location.
  std::uint32_t attribute = 0;
  std::uint32_t channel = 0;
  std::string interpolation;  // As WGSL spells it.
};

struct BuiltInVariable {
  spv::BuiltIn kind;
  std::string path;
  Id type = 0;
  bool invariant = false;
};

struct Interface {
  Interface(Translator& translator, spv::StorageClass storage);

  [[nodiscard]] const BuiltInVariable* find(spv::BuiltIn kind) const;

  std::vector<Leaf> leaves;
  std::vector<BuiltInVariable> built_ins;
};

/// The function `main` of one stage, which is written into the translator's `code`.
class EntryFunction {
 public:
  explicit EntryFunction(Translator& translator) : translator_(translator) {}

  void add_parameter(const std::string& text) { parameters_.push_back(text); }
  /// A member of the struct `result`.
  void add_result(const std::string& text) { results_.push_back(text); }
  /// Sets the built-in inputs and the initialised variables, and calls the entry's function. `special` gives a
  /// built-in's value, or nothing for the usual one.
  void call(const Interface& inputs, const std::function<std::string(const BuiltInVariable&)>& special);
  /// The text of the whole module.
  std::string finish(const std::string& attributes);

 private:
  Translator& translator_;
  Texts parameters_;
  Texts results_;
};

bool has_mode(const Translator& translator, spv::ExecutionMode mode);

}  // namespace spry::device::webgpu::wgsl
