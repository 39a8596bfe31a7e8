// Writes a SPIR-V module from nothing. It knows nothing of HLSL.
//
// Types, constants and global variables go into the module only if something uses them, and their names, decorations
// and capabilities with them. Code that follows a jump is dropped, so no block is left that nothing names.
#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "spirv/module.hpp"

namespace spry::frontend::hlsl {

using spirv::Id;

/// An operand: an id, unless `literal` made it.
struct Word {
  Word(Id id) : value(id) {}

  std::uint32_t value;
  bool is_id = true;
};
using Words = std::vector<Word>;

inline Word literal(std::uint32_t number) {
  Word word(number);
  word.is_id = false;
  return word;
}

class Builder {
 public:
  struct Definition {
    spv::Op opcode = spv::OpNop;
    Id type = 0;
    Words operands;
    std::vector<spv::Capability> capabilities;
  };

  Id new_id() { return bound_++; }

  /// A type or a constant, which is made once. Equal ones that are decorated differently need different `variant`s.
  Id declare(spv::Op opcode, Id type, const Words& operands, std::uint32_t variant = 0);
  /// An `OpString` or an `OpExtInstImport`.
  Id declare_text(spv::Op opcode, std::string_view text);
  /// Anything global that has an identity. It may have been used already.
  Id define(Id id, spv::Op opcode, Id type, Words operands);
  /// Null for an id that is not global.
  [[nodiscard]] const Definition* find(Id id) const;
  void use(Id id);
  [[nodiscard]] bool is_used(Id id) const { return used_.contains(id); }

  void require(spv::Capability capability) { capabilities_.insert(capability); }
  void require(const std::string& extension) { extensions_.insert(extension); }
  void require_with(Id global, spv::Capability capability);

  void name(Id id, std::string_view text);
  void name_member(Id structure, std::uint32_t member, std::string_view text);
  void decorate(Id id, spv::Decoration decoration, std::vector<std::uint32_t> operands = {});
  void decorate_member(Id structure, std::uint32_t member, spv::Decoration decoration,
                       std::vector<std::uint32_t> operands = {});
  void add_source(std::string_view file, std::string_view text);
  /// As an `OpSourceExtension`, which tools keep and drivers ignore.
  void add_note(std::string_view text);
  void set_mode(spv::ExecutionMode mode, std::vector<std::uint32_t> operands = {}) {
    modes_[mode] = std::move(operands);
  }

  /// Functions nest: the one that was open goes on after `end_function`. Gives the ids of the parameters.
  std::vector<Id> begin_function(Id id, Id result_type, const std::vector<Id>& parameter_types);
  void end_function();
  Id local_variable(Id pointer_type, Id initialiser = 0);

  /// A file of zero means no line.
  void set_line(Id file, std::uint32_t line) { line_ = {file, line}; }
  Id emit(spv::Op opcode, Id type, const Words& operands);
  /// An instruction without a result. A terminator ends the block.
  void perform(spv::Op opcode, const Words& operands);
  /// A branch that no line of the source asked for.
  void branch(Id label);
  /// `header` is given for a loop's continue target, which must branch there even if nothing reaches it.
  void begin_block(Id label, Id header = 0);
  [[nodiscard]] bool is_reachable() const { return functions_.back().is_open; }
  [[nodiscard]] std::size_t size() const { return emitted_; }

  std::vector<std::uint32_t> finish(std::uint32_t version, spv::ExecutionModel model, Id entry, std::string_view name);

 private:
  using Stream = std::vector<std::uint32_t>;
  using Line = std::pair<Id, std::uint32_t>;

  struct Function {
    Stream head;  // Up to its last variable.
    Stream body;
    Line line;
    bool is_open = true;
  };

  struct Annotation {
    Id target;
    spv::Op opcode;
    Stream operands;
  };

  void write(Stream& into, spv::Op opcode, Id type, Id result, const Words& operands);
  void write_line();
  void write_global(Id id, std::unordered_set<Id>& written, std::map<spv::Op, Stream>& sections);

  Id bound_ = 1;
  std::map<Stream, Id> declared_;
  std::unordered_map<Id, Definition> globals_;
  std::unordered_set<Id> used_;
  std::vector<Id> uses_;  // The same ids, in order.
  std::set<spv::Capability> capabilities_{spv::CapabilityShader};
  std::set<std::string> extensions_;
  std::map<spv::ExecutionMode, Stream> modes_;
  std::vector<Annotation> annotations_;
  Stream sources_;
  Stream finished_functions_;
  std::vector<Function> functions_;
  std::unordered_set<Id> branch_targets_;
  Line line_;
  std::size_t emitted_ = 0;
};

}  // namespace spry::frontend::hlsl
