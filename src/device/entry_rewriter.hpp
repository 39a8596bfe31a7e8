// What the rewrites of one entry share: new declarations and code, and a copy of the module that holds them.
#pragma once

#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "device/device.hpp"
#include "spirv/writer.hpp"

namespace spry::device {

class EntryRewriter {
 protected:
  using Id = spirv::Id;
  using Words = std::vector<std::uint32_t>;
  using Code = std::vector<std::pair<spv::Op, Words>>;

  /// `module` is the shader's, or one made from it with the same entries.
  EntryRewriter(const spirv::Module& module, const Shader& shader);

  /// Writes the module with the new declarations, and with `function` as its only entry: another would have to list
  /// the new variables, and may be of a stage that lacks their built-ins. `copy` writes the other instructions.
  void write_module(Id function, const std::function<void(const spirv::Instruction&)>& copy);
  void write(const Code& code);

  Id new_type(spv::Op opcode, Words operands);
  /// A type that must not be declared twice.
  Id type(spv::Op opcode, const Words& operands);
  Id constant(std::uint32_t value);
  Id variable(spv::StorageClass storage, Id pointee);
  void decorate(Words words) { decorations_.emplace_back(spv::OpDecorate, std::move(words)); }
  /// A variable whose members are 4 bytes apart.
  Id block(spv::StorageClass storage, spv::Decoration kind, const Words& members, std::uint32_t set,
           std::uint32_t binding);

  // These add to `*code_`.
  Id emit(spv::Op opcode, Id result_type, Words operands);
  Id word_at(spv::StorageClass storage, const Words& chain);
  /// The bits of each component of a built-in input, which has `count` of `scalar`.
  Words built_in_words(spv::BuiltIn built_in, Id scalar, std::uint32_t count);

  /// The entry's own variable for a built-in, or zero.
  [[nodiscard]] Id declared_built_in(spv::BuiltIn built_in) const;
  [[nodiscard]] Id pointee_of(Id pointer) const {
    return module_.definition(module_.definition(pointer).type).operand(1);
  }

  const spirv::Module& module_;
  const spirv::Instruction& entry_;
  spirv::Writer writer_;
  Code* code_ = nullptr;
  Id uint_ = 0;

 private:
  Words entry_operands_;
  Code decorations_;
  Code declarations_;
  std::map<std::pair<spv::Op, Words>, Id> types_;
  std::map<std::uint32_t, Id> constants_;
  std::map<spv::BuiltIn, Id> built_ins_;
};

}  // namespace spry::device
