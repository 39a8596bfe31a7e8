// A SPIR-V module, split into instructions and indexed. It need not be valid: every accessor checks what it reads
// and throws a `program` error rather than reading outside the module.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace spry::spirv {

using Id = std::uint32_t;

constexpr std::size_t header_words = 5;

/// A version as a module's header holds it.
constexpr std::uint32_t version_word(std::uint32_t major, std::uint32_t minor) { return major << 16 | minor << 8; }

struct Instruction {
  spv::Op opcode = spv::OpNop;
  Id type = 0;                              // Zero where the opcode has none.
  Id result = 0;                            // Likewise.
  std::span<const std::uint32_t> operands;  // The words after the type and the result.
  std::span<const std::uint32_t> words;     // All of it.

  [[nodiscard]] std::uint32_t operand(std::size_t index) const;
  /// The operands from `index` on, which may be none.
  [[nodiscard]] std::span<const std::uint32_t> operands_from(std::size_t index) const;
  /// The literal string that starts at an operand. It takes `size() / 4 + 1` words.
  [[nodiscard]] std::string_view string(std::size_t index) const;
};

class Module {
 public:
  /// Takes words in the host's byte order. `name` is the file that messages speak of.
  Module(std::vector<std::uint32_t> words, std::string name);
  Module(Module&&) = default;  // Not copied, since instructions point into the words.
  Module& operator=(Module&&) = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<std::uint32_t>& words() const { return words_; }
  [[nodiscard]] std::uint32_t version() const { return words_[1]; }
  [[nodiscard]] std::span<const Instruction> instructions() const { return instructions_; }

  /// The instruction whose result is `id`, or null.
  [[nodiscard]] const Instruction* find(Id id) const;
  [[nodiscard]] const Instruction& definition(Id id) const;
  /// A function's instructions, from its OpFunction to its OpFunctionEnd.
  [[nodiscard]] std::span<const Instruction> function(Id id) const;

  /// A decoration's own operands, given directly or through a group.
  using Literals = std::optional<std::span<const std::uint32_t>>;
  [[nodiscard]] Literals decoration(Id id, spv::Decoration kind) const;
  [[nodiscard]] Literals member_decoration(Id structure, std::uint32_t member, spv::Decoration kind) const;
  /// The one operand of a decoration such as Binding or Offset.
  [[nodiscard]] std::optional<std::uint32_t> literal(Id id, spv::Decoration kind) const;
  [[nodiscard]] std::optional<std::uint32_t> member_literal(Id structure, std::uint32_t member,
                                                            spv::Decoration kind) const;

  /// Empty where the module gives no name.
  [[nodiscard]] std::string_view name_of(Id id) const;
  [[nodiscard]] std::string_view member_name(Id structure, std::uint32_t member) const;

  [[nodiscard]] const std::vector<spv::Capability>& capabilities() const { return capabilities_; }
  [[nodiscard]] bool declares(spv::Capability capability) const;

 private:
  struct Decoration {
    spv::Decoration kind;
    std::span<const std::uint32_t> operands;
  };

  void split();
  void index(const Instruction& instruction);
  [[nodiscard]] Literals decoration_at(std::uint64_t place, spv::Decoration kind) const;

  std::vector<std::uint32_t> words_;
  std::string name_;
  std::vector<Instruction> instructions_;
  std::vector<spv::Capability> capabilities_;
  std::unordered_map<Id, std::size_t> definitions_;  // A map, so that a huge id bound costs nothing.
  // By place: an id, with a member's index plus one in the upper half.
  std::unordered_map<std::uint64_t, std::vector<Decoration>> decorations_;
  std::unordered_map<std::uint64_t, std::vector<Id>> groups_;
  std::unordered_map<std::uint64_t, std::string_view> names_;
};

}  // namespace spry::spirv
