// Constants are defined before their uses, so one pass in order folds them all. SPIRV-Tools has a pass for this, but
// it leaves out widths other than 32 bits and several operations.
#include "spirv/freeze.hpp"

#include <algorithm>

#include "spirv/arithmetic.hpp"
#include "spirv/constants.hpp"
#include "spirv/enumerant.hpp"
#include "spirv/recent.hpp"
#include "spirv/writer.hpp"
#include "support/error.hpp"

namespace spry::spirv {
namespace {

/// A scalar has its bits and a composite its parts. With neither, it is the null value of its type.
struct Value {
  Id type = 0;
  std::uint64_t bits = 0;
  std::vector<Id> parts;
  bool is_replicated = false;  // Its one part stands for all.
};

using Folded = std::optional<Value>;
using WordSpan = std::span<const std::uint32_t>;

class Folder {
 public:
  explicit Folder(const Module& module) : module_(module), writer_(module) {}

  Module run() {
    for (const Instruction& instruction : module_.instructions()) {
      if (instruction.opcode == spv::OpDecorate && instruction.operand(1) == spv::DecorationSpecId) continue;
      Folded value = value_of(instruction);
      if (value && is_specialisation_constant(instruction.opcode)) {
        define(instruction.result, std::move(*value));
        continue;
      }
      if (value) values_[instruction.result] = std::move(*value);
      writer_.copy(instruction);
    }
    return writer_.finish();
  }

 private:
  Folded value_of(const Instruction& instruction) {
    if (instruction.opcode == recent::op_constant_composite_replicate ||
        instruction.opcode == recent::op_spec_constant_composite_replicate) {
      return all_known(instruction.operands) ? Folded({instruction.type, 0, {instruction.operand(0)}, true})
                                             : std::nullopt;
    }
    switch (instruction.opcode) {
      case spv::OpUndef:
      case spv::OpConstantNull: return Value{instruction.type};
      case spv::OpConstantComposite:
      case spv::OpSpecConstantComposite:
        if (!all_known(instruction.operands)) return std::nullopt;
        return Value{instruction.type, 0, {instruction.operands.begin(), instruction.operands.end()}};
      case spv::OpSpecConstantOp:
        // A kernel's conversion may name its rounding or saturate, which the CPU device's compiler then folds.
        if (module_.decoration(instruction.result, spv::DecorationFPRoundingMode) ||
            module_.decoration(instruction.result, spv::DecorationSaturatedConversion))
          return std::nullopt;
        return fold(enumerant<spv::Op>(instruction.operand(0)), instruction.type, instruction.operands_from(1));
      default: {
        const std::optional<std::uint64_t> bits = scalar_bits(module_, instruction);
        return bits ? Folded({instruction.type, *bits}) : std::nullopt;
      }
    }
  }

  Folded fold(spv::Op opcode, Id type, WordSpan operands) {
    const bool two_values = opcode == spv::OpCompositeInsert || opcode == spv::OpVectorShuffle;
    const std::size_t ids = opcode == spv::OpCompositeExtract ? 1 : two_values ? 2 : operands.size();
    if (operands.empty() || operands.size() < ids || !all_known(operands.first(ids))) return std::nullopt;
    const WordSpan literals = operands.subspan(ids);
    if (opcode == spv::OpCompositeExtract) return extract(operands[0], type, literals);
    if (opcode == spv::OpCompositeInsert) return insert(operands[0], operands[1], literals);
    if (opcode == spv::OpVectorShuffle) return shuffle(type, operands[0], operands[1], literals);
    if (opcode == spv::OpSelect && ids == 3 && number_type(module_, values_[operands[0]].type)) {
      return values_[operands[values_[operands[0]].bits != 0 ? 1 : 2]];
    }
    return number_type(module_, type) ? fold_scalar(opcode, type, operands) : fold_vector(opcode, type, operands);
  }

  Folded fold_scalar(spv::Op opcode, Id type, WordSpan operands) {
    std::vector<Number> numbers;
    for (const Id operand : operands) {
      const auto operand_type = number_type(module_, values_[operand].type);
      if (!operand_type) return std::nullopt;
      numbers.push_back({*operand_type, values_[operand].bits});
    }
    const auto result_type = number_type(module_, type);
    const auto bits = result_type ? evaluate(opcode, *result_type, numbers) : std::nullopt;
    return bits ? Folded({type, *bits}) : std::nullopt;
  }

  Folded fold_vector(spv::Op opcode, Id type, WordSpan operands) {
    const Instruction* vector = module_.find(type);
    if (vector == nullptr || vector->opcode != spv::OpTypeVector || operands.size() > 3) return std::nullopt;
    std::vector<std::vector<Id>> components;
    for (const Id operand : operands) {
      components.push_back(parts_of(operand));
      if (components.back().size() != vector->operand(1)) return std::nullopt;
    }
    Value result{type};
    for (std::size_t i = 0; i < vector->operand(1); ++i) {
      std::vector<Id> scalars(components.size());
      std::ranges::transform(components, scalars.begin(), [&](const auto& each) { return each[i]; });
      Folded scalar = fold_scalar(opcode, vector->operand(0), scalars);
      if (!scalar) return std::nullopt;
      result.parts.push_back(add(std::move(*scalar)));
    }
    return result;
  }

  Folded extract(Id composite, Id type, WordSpan indices) {
    for (const std::uint32_t index : indices) {
      const std::vector<Id>& parts = values_[composite].parts;
      if (parts.empty()) return Value{type};
      const std::size_t place = values_[composite].is_replicated || is_cooperative_matrix(composite) ? 0 : index;
      if (place >= parts.size()) return std::nullopt;
      composite = parts[place];
    }
    return values_[composite];
  }

  Folded insert(Id object, Id composite, WordSpan indices) {
    if (indices.empty()) return values_[object];
    std::vector<Value> path;
    for (const std::uint32_t index : indices) {
      if (is_cooperative_matrix(composite)) return std::nullopt;  // Only the device knows how many parts it has.
      path.push_back({values_[composite].type, 0, parts_of(composite)});
      if (index >= path.back().parts.size()) return std::nullopt;
      composite = path.back().parts[index];
    }
    for (std::size_t level = path.size(); level-- > 0;) {
      path[level].parts[indices[level]] = level + 1 == path.size() ? object : add(std::move(path[level + 1]));
    }
    return std::move(path.front());
  }

  Folded shuffle(Id type, Id first, Id second, WordSpan selectors) {
    constexpr std::uint32_t undefined = 0xFFFFFFFF;
    std::vector<Id> components = parts_of(first);
    const std::vector<Id> more = parts_of(second);
    components.insert(components.end(), more.begin(), more.end());
    Value result{type};
    for (const std::uint32_t selector : selectors) {
      const std::uint32_t index = selector == undefined ? 0 : selector;
      if (index >= components.size()) return std::nullopt;
      result.parts.push_back(components[index]);
    }
    return result;
  }

  bool is_cooperative_matrix(Id id) {
    const Instruction* type = module_.find(values_[id].type);
    return type != nullptr && type->opcode == recent::op_type_cooperative_matrix;
  }

  /// Spells out a null or replicated composite. A scalar has no parts.
  std::vector<Id> parts_of(Id id) {
    const Value& value = values_[id];
    spend(value.parts.size());
    const Instruction* type = module_.find(value.type);
    if ((!value.parts.empty() && !value.is_replicated) || type == nullptr) return value.parts;
    const Id replicated = value.is_replicated ? value.parts[0] : 0;
    const auto part_of_type = [&](Id part_type) { return replicated != 0 ? replicated : add({part_type}); };
    const auto repeated = [&](std::uint64_t count) {
      spend(count);
      return std::vector<Id>(count, part_of_type(type->operand(0)));
    };
    std::vector<Id> parts;
    if (type->opcode == spv::OpTypeStruct) {
      for (const Id member : type->operands) parts.push_back(part_of_type(member));
    } else if (type->opcode >= spv::OpTypeVector && type->opcode <= spv::OpTypeMatrix) {
      parts = repeated(type->operand(1));
    } else if (type->opcode == spv::OpTypeArray && values_.contains(type->operand(1))) {
      parts = repeated(values_[type->operand(1)].bits);
    }
    return parts;
  }

  [[nodiscard]] bool all_known(WordSpan ids) const {
    return std::ranges::all_of(ids, [&](Id id) { return values_.contains(id); });
  }

  Id add(Value value) {
    const Id id = writer_.new_id();
    define(id, std::move(value));
    return id;
  }

  void define(Id id, Value value) {
    const std::optional<NumberType> number = number_type(module_, value.type);
    std::vector<std::uint32_t> words;
    spv::Op opcode = spv::OpConstantNull;
    if (number && number->kind == NumberType::Kind::boolean) {
      opcode = value.bits != 0 ? spv::OpConstantTrue : spv::OpConstantFalse;
    } else if (number) {
      opcode = spv::OpConstant;
      words = number->literal(value.bits);
    } else if (!value.parts.empty()) {
      opcode = value.is_replicated ? recent::op_constant_composite_replicate : spv::OpConstantComposite;
      words = value.parts;
    }
    words.insert(words.begin(), {value.type, id});
    spend(words.size());
    writer_.add(opcode, words);
    values_[id] = std::move(value);
  }

  /// Each insertion copies a whole composite, so a short module could otherwise grow without bound.
  void spend(std::uint64_t words) {
    if (words > words_left_) bad_request("{}: its specialisation constants are too large to fold", module_.name());
    words_left_ -= words;
  }

  const Module& module_;
  Writer writer_;
  std::unordered_map<Id, Value> values_;
  std::uint64_t words_left_ = (1 << 20) + 16 * module_.words().size();
};

/// Vulkan takes LocalSizeId only with the maintenance4 feature.
Module with_literal_local_sizes(const Module& module) {
  Writer writer(module);
  for (const Instruction& instruction : module.instructions()) {
    if (!is_local_size_id(instruction)) {
      writer.copy(instruction);
      continue;
    }
    std::vector<std::uint32_t> words{instruction.operand(0), spv::ExecutionModeLocalSize};
    for (const Id size : instruction.operands_from(2)) {
      const std::optional<std::uint64_t> value = integer_constant(module, size);
      if (!value) bad_program("{}: the group size %{} is not an integer constant", module.name(), size);
      words.push_back(std::min<std::uint64_t>(*value, UINT32_MAX));
    }
    writer.add(spv::OpExecutionMode, words);
  }
  return writer.finish();
}

}  // namespace

Module freeze(const Module& module) {
  Module folded = Folder(module).run();
  if (std::ranges::none_of(folded.instructions(), is_local_size_id)) return folded;
  return with_literal_local_sizes(folded);
}

bool is_local_size_id(const Instruction& instruction) {
  return instruction.opcode == spv::OpExecutionModeId && instruction.operand(1) == spv::ExecutionModeLocalSizeId;
}

bool is_frozen(const Module& module) {
  return std::ranges::none_of(module.instructions(), [](const Instruction& instruction) {
    return is_specialisation_constant(instruction.opcode) || is_local_size_id(instruction);
  });
}

}  // namespace spry::spirv
