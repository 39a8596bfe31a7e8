// Building composites and taking them apart.
#include <algorithm>

#include "compiler/lower/lowering.hpp"
#include "spirv/recent.hpp"

namespace spry::compiler {
namespace {

using Indices = std::span<const std::uint32_t>;

Place descend(Lowering& lowering, Place place, Indices indices) {
  for (const std::uint32_t index : indices) place = lowering.child(place, index);
  return place;
}

std::uint64_t first_part(const TypeInfo* type, Indices indices) {
  std::uint64_t first = 0;
  for (const std::uint32_t index : indices) {
    first += type->first_part(index);
    type = &type->child(index);
  }
  return first;
}

/// Only the device knows the length of a cooperative matrix, so a valid module can index past it.
bool is_past_end(const TypeInfo* type, Indices indices) {
  for (const std::uint32_t index : indices) {
    if (index >= type->length) return true;
    type = &type->child(index);
  }
  return false;
}

Value construct(Lowering& lowering, const TypeInfo& type, std::span<const Id> constituents) {
  if (type.in_memory()) {
    const Place result = lowering.allocate(type);
    for (std::size_t i = 0; i < constituents.size(); ++i) {
      lowering.store(lowering.child(result, i), lowering.value(constituents[i]));
    }
    return result.address;
  }
  Nodes parts;
  for (const Id id : constituents) std::ranges::copy(lowering.value(id).parts, std::back_inserter(parts));
  return parts;
}

Value extract(Lowering& lowering, const TypeInfo& type, Id composite, Indices indices) {
  const TypeInfo& outer = lowering.type_of(composite);
  if (is_past_end(&outer, indices)) return lowering.zero(type, Op::undefined);
  const Value& whole = lowering.value(composite);
  if (outer.in_memory()) {
    const Place part = descend(lowering, {whole.address(), &outer}, indices);
    return type.in_memory() ? Value(part.address) : lowering.load(part);
  }
  const auto first = whole.parts.begin() + first_part(&outer, indices);
  return Nodes(first, first + type.parts);
}

/// A part of a composite, or the whole where there are no indices.
struct Origin {
  Id composite = 0;
  std::vector<std::uint32_t> indices;
};

/// Sees through a composite that was taken apart and put together again in order, which is how DXC copies an array
/// between layouts. A long one would otherwise become code for every element.
class OriginSearch {
 public:
  static constexpr int deepest = 8;

  explicit OriginSearch(Lowering& lowering) : lowering_(lowering) {}

  Origin origin_of(Id id, int depth = deepest) {
    const Instruction& instruction = lowering_.module.definition(id);
    if (depth == 0 || instruction.operands.empty()) return {id};
    if (instruction.opcode == spv::OpCompositeExtract) {
      Origin origin = origin_of(instruction.operand(0), depth - 1);
      std::ranges::copy(instruction.operands_from(1), std::back_inserter(origin.indices));
      return origin;
    }
    if (instruction.opcode != spv::OpCompositeConstruct) return {id};
    if (!known_.contains({id, depth}))
      known_[{id, depth}] = origin_of_construct(instruction, depth).value_or(Origin{id});
    return known_.at({id, depth});
  }

 private:
  std::optional<Origin> origin_of_construct(const Instruction& construct, int depth) {
    Origin whole = origin_of(construct.operand(0), depth - 1);
    if (whole.indices.empty() || whole.indices.back() != 0) return std::nullopt;
    for (const Id constituent : construct.operands_from(1)) {
      ++whole.indices.back();
      const Origin part = origin_of(constituent, depth - 1);
      if (part.composite != whole.composite || part.indices != whole.indices) return std::nullopt;
    }
    whole.indices.pop_back();
    const TypeInfo* source = &lowering_.type_of(whole.composite);
    for (const std::uint32_t index : whole.indices) source = &source->child(index);
    const TypeInfo& type = lowering_.types[construct.type];
    const bool is_alike = source->kind == type.kind && source->length == type.length;
    return is_alike && type.length == construct.operands.size() ? std::optional(whole) : std::nullopt;
  }

  Lowering& lowering_;
  std::map<std::pair<Id, int>, Origin> known_;  // Each element of a copy asks about the same composite.
};

Value construct_or_reuse(Lowering& lowering, const TypeInfo& type, const Instruction& instruction) {
  const Origin origin =
      type.in_memory() ? OriginSearch(lowering).origin_of(instruction.result) : Origin{instruction.result};
  if (origin.composite == instruction.result) return construct(lowering, type, instruction.operands);
  return extract(lowering, type, origin.composite, origin.indices);
}

Value insert(Lowering& lowering, const TypeInfo& type, const Value& part, Value whole, Indices indices) {
  if (is_past_end(&type, indices)) return whole;
  if (type.in_memory()) {
    const Place result = lowering.allocate(type);
    lowering.store(result, whole);
    lowering.store(descend(lowering, result, indices), part);
    return result.address;
  }
  std::ranges::copy(part.parts, whole.parts.begin() + first_part(&type, indices));
  return whole;
}

Value shuffle(Lowering& lowering, const TypeInfo& type, const Instruction& instruction) {
  const Nodes both = construct(lowering, type, instruction.operands.first(2)).parts;
  Nodes parts;
  for (const std::uint32_t index : instruction.operands_from(2)) {
    parts.push_back(index < both.size() ? both[index]
                                        : lowering.builder.program().floating(Op::undefined, type.scalar));
  }
  return parts;
}

Value choose(Lowering& lowering, const TypeInfo& type, const Instruction& instruction) {
  if (type.in_memory()) {
    const Place result = lowering.allocate(type);
    lowering.builder.open_branch(lowering.scalar(instruction.operand(0)));
    lowering.store(result, lowering.value(instruction.operand(1)));
    lowering.builder.open_otherwise();
    lowering.store(result, lowering.value(instruction.operand(2)));
    lowering.builder.close();
    return result.address;
  }
  if (type.parts == 0) return {};
  Value result = lowering.map(instruction.operands, [](const Exprs& x) { return select(x[0], x[1], x[2]); });
  result.placement = lowering.value(instruction.operand(1)).placement;
  return result;
}

}  // namespace

Value replicate(Lowering& lowering, const TypeInfo& type, const Value& part) {
  if (!type.in_memory()) {
    Nodes parts;
    while (parts.size() < type.parts && !part.parts.empty()) std::ranges::copy(part.parts, std::back_inserter(parts));
    return parts;
  }
  const Place result = lowering.allocate(type);
  if (type.kind == TypeInfo::Kind::structure) {
    for (std::uint64_t i = 0; i < type.length; ++i) lowering.store(lowering.child(result, i), part);
  } else {
    lowering.builder.count_up(lowering.u32(type.length),
                              [&](Node* index) { lowering.store(lowering.element(result, index), part); });
  }
  return result.address;
}

Lowers lower_composite(Lowering& lowering, const Instruction& instruction) {
  const auto type = [&]() -> const TypeInfo& { return lowering.types[instruction.type]; };
  const auto operand = [&](std::size_t i) -> const Value& { return lowering.value(instruction.operand(i)); };
  if (instruction.opcode == spirv::recent::op_composite_construct_replicate ||
      (instruction.opcode == spv::OpCompositeConstruct && type().is_cooperative_matrix()))
    return replicate(lowering, type(), operand(0));
  switch (instruction.opcode) {
    case spv::OpCopyObject:
    case spv::OpCopyLogical: return operand(0);
    case spv::OpCompositeConstruct: return construct_or_reuse(lowering, type(), instruction);
    case spv::OpCompositeExtract:
      return extract(lowering, type(), instruction.operand(0), instruction.operands_from(1));
    case spv::OpCompositeInsert: return insert(lowering, type(), operand(0), operand(1), instruction.operands_from(2));
    case spv::OpVectorShuffle: return shuffle(lowering, type(), instruction);
    case spv::OpSelect: return choose(lowering, type(), instruction);
    case spv::OpVectorExtractDynamic: {
      const Exprs vector = lowering.components(instruction.operand(0));
      Expr result = vector[0].like(0);
      for (std::size_t i = 0; i < vector.size(); ++i) {
        result = select(equal(lowering.scalar(instruction.operand(1)), i), vector[i], result);
      }
      return result;
    }
    case spv::OpVectorInsertDynamic: {
      std::size_t i = 0;
      return lowering.map(instruction.operands, [&](const Exprs& x) { return select(equal(x[2], i++), x[1], x[0]); });
    }
    default: return std::nullopt;
  }
}

}  // namespace spry::compiler
