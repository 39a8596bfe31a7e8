#include "spirv/binary.hpp"

#include <algorithm>
#include <cstring>

#include "spirv/constants.hpp"
#include "spirv/names.hpp"
#include "spirv/pointers.hpp"
#include "spirv/recent.hpp"
#include "support/error.hpp"

namespace spry::spirv {
namespace {

constexpr std::uint32_t swapped_magic = __builtin_bswap32(spv::MagicNumber);

// The first two are the specification's universal limits.
constexpr std::uint32_t largest_id_bound = 4'194'303;
constexpr std::uint32_t deepest_type_nesting = 255;
constexpr std::uint64_t most_elements = (std::uint64_t{1} << 31) - 1;
// The validator walks a type as a tree for each use, and thirty lines can declare a tree of a billion parts.
constexpr std::uint64_t most_parts = 1 << 18;
constexpr std::uint64_t most_parts_in_all = 1 << 22;
constexpr std::uint64_t more_parts_per_word = 16;

struct Extent {
  std::uint32_t depth = 0;
  std::uint64_t parts = 1;     // Written out as a tree, with an array's element counted once.
  std::uint64_t elements = 1;  // Of all its arrays and structures together.
};

class TypeMeasurer {
 public:
  explicit TypeMeasurer(const Module& module) : module_(module) {}

  /// Recursive types go through such a pointer, and no walk follows it.
  void mark_forward(Id pointer) {
    const Instruction* type = module_.find(pointer);
    if (type != nullptr && type->opcode == spv::OpTypePointer) extents_[pointer] = {};
  }

  Extent measure(Id id, std::uint32_t depth = 0) {
    if (const auto known = extents_.find(id); known != extents_.end()) return known->second;
    if (depth > deepest_type_nesting) refuse_depth(id);
    const Instruction* type = module_.find(id);
    if (type == nullptr) return {};
    Extent extent{.elements = 0};
    for (const Id part : parts_of(*type)) {
      const Extent inner = measure(part, depth + 1);
      extent.depth = std::max(extent.depth, inner.depth + 1);
      extent.parts += inner.parts;
      extent.elements += inner.elements;
    }
    const bool refers = type->opcode == spv::OpTypePointer || type->opcode == spv::OpTypeFunction;
    if (refers || extent.elements == 0) extent.elements = 1;
    if (type->opcode == spv::OpTypeArray) extent.elements *= length_of(*type);
    check(id, extent);
    return extents_[id] = extent;
  }

 private:
  static std::span<const Id> parts_of(const Instruction& type) {
    const auto one = [&](std::size_t at) { return type.operands_from(at).first(at < type.operands.size() ? 1 : 0); };
    switch (type.opcode) {
      case spv::OpTypeVector:
      case spv::OpTypeMatrix:
      case spv::OpTypeArray:
      case spv::OpTypeRuntimeArray:
      case spv::OpTypeImage:
      case spv::OpTypeSampledImage: return one(0);
      case spv::OpTypePointer: return one(1);
      case spv::OpTypeStruct:
      case spv::OpTypeFunction: return type.operands;
      default: return {};
    }
  }

  /// One where it is unknown or negative, which is reported elsewhere.
  [[nodiscard]] std::uint64_t length_of(const Instruction& array) const {
    const std::optional<std::uint64_t> length = integer_constant(module_, array.operand(1));
    if (!length) return 1;
    const bool is_signed = number_type(module_, module_.definition(array.operand(1)).type)->is_signed;
    return is_signed && static_cast<std::int64_t>(*length) < 0 ? 1 : std::min(*length, most_elements + 1);
  }

  void check(Id id, const Extent& extent) const {
    if (extent.depth > deepest_type_nesting) refuse_depth(id);
    if (extent.parts > most_parts) {
      bad_request("{}: the type %{} has more nested members than the limit of {}", module_.name(), id, most_parts);
    }
    if (extent.elements > most_elements) {
      bad_request("{}: the array or struct %{} has more elements than the limit of {}", module_.name(), id,
                  most_elements);
    }
  }

  [[noreturn]] void refuse_depth(Id id) const {
    bad_program("{}: the type %{} contains itself, or is nested deeper than the limit of {}", module_.name(), id,
                deepest_type_nesting);
  }

  const Module& module_;
  std::unordered_map<Id, Extent> extents_;
};

[[noreturn]] void refuse_start(const std::string& name) {
  bad_program("{} is not a SPIR-V module: it does not start with the magic number", name);
}

bool declares_type(spv::Op opcode) { return opcode >= spv::OpTypeVoid && opcode <= spv::OpTypeFunction; }

}  // namespace

bool is_binary(std::string_view bytes) {
  std::uint32_t first = 0;
  if (bytes.size() >= sizeof first) std::memcpy(&first, bytes.data(), sizeof first);
  return first == spv::MagicNumber || first == swapped_magic;
}

Module read_binary(std::string_view bytes, const std::string& name) {
  if (!is_binary(bytes)) refuse_start(name);
  if (bytes.size() % sizeof(std::uint32_t) != 0) {
    bad_program("{} is truncated or damaged: its {} bytes are not a whole number of words", name, bytes.size());
  }
  std::vector<std::uint32_t> words(bytes.size() / sizeof(std::uint32_t));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  return read_words(std::move(words), name);
}

Module read_words(std::vector<std::uint32_t> words, const std::string& name) {
  if (!words.empty() && words[0] == swapped_magic) {
    for (std::uint32_t& word : words) word = __builtin_bswap32(word);
  }
  if (words.empty() || words[0] != spv::MagicNumber) refuse_start(name);
  if (words.size() <= header_words) bad_program("{} is truncated: it ends before its first instruction", name);
  const std::uint32_t version = words[1];
  const std::uint32_t bound = words[3];
  if ((version & 0xFFFF00FF) != version_word(1, 0)) bad_program("{} has the damaged version {:#010x}", name, version);
  if (version > version_word(1, 6)) unsupported("{} is SPIR-V {}; spry reads 1.0 to 1.6", name, version_name(version));
  if (bound > largest_id_bound) {
    bad_program("{} has the id bound {}, above the limit of {}", name, bound, largest_id_bound);
  }
  Module module(std::move(words), name);
  require_within_limits(module);
  return module;
}

void require_within_limits(const Module& module) {
  TypeMeasurer measurer(module);
  const std::uint64_t allowed = most_parts_in_all + more_parts_per_word * module.words().size();
  std::uint64_t parts = 0;
  for (const Instruction& instruction : module.instructions()) {
    if (instruction.opcode == spv::OpTypeForwardPointer) measurer.mark_forward(instruction.operand(0));
    if (declares_type(instruction.opcode)) parts += measurer.measure(instruction.result).parts;
    if (instruction.opcode == spv::OpVariable) parts += measurer.measure(instruction.type).parts;
    if (instruction.opcode == recent::op_untyped_variable && instruction.result != 0)
      parts += measurer.measure(data_type_of(module, instruction.result)).parts;
    if (parts > allowed) {
      bad_request("{}: its types and variables have more nested members than the limit of {}", module.name(), allowed);
    }
  }
}

void require_whole(const Module& module) {
  bool has_memory_model = false;
  bool in_function = false;
  for (const Instruction& instruction : module.instructions()) {
    has_memory_model |= instruction.opcode == spv::OpMemoryModel;
    if (instruction.opcode == spv::OpFunction) in_function = true;
    if (instruction.opcode == spv::OpFunctionEnd) in_function = false;
    const bool is_entry = instruction.opcode == spv::OpEntryPoint;
    if (!is_entry && instruction.opcode != spv::OpFunctionCall) continue;
    if (const Id function = instruction.operand(is_entry ? 1 : 0); module.find(function) == nullptr) {
      bad_program("{} is truncated or damaged: the function %{} is never defined", module.name(), function);
    }
  }
  if (!has_memory_model) bad_program("{} is truncated or damaged: it has no OpMemoryModel", module.name());
  if (in_function) bad_program("{} is truncated: its last function has no OpFunctionEnd", module.name());
  if (module.instructions().back().opcode == spv::OpMemoryModel && !module.declares(spv::CapabilityLinkage)) {
    bad_program("{} is truncated: it ends at its OpMemoryModel", module.name());
  }
}

}  // namespace spry::spirv
