#include "compiler/lower/stage/entry.hpp"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <set>

#include "spirv/recent.hpp"
#include "support/error.hpp"
#include "support/small_float.hpp"

namespace spry::compiler {
namespace {

constexpr std::uint32_t location_limit = 256;

/// Lists a variable's scalars, and numbers them as Vulkan assigns locations.
class Flattener {
 public:
  Flattener(const spirv::Module& module, std::vector<StageScalar>& scalars) : module_(module), scalars_(scalars) {}

  void add_variable(Id variable, const TypeInfo& type) {
    if (type.parts > 4 * location_limit) refuse(variable);
    StageScalar first{.variable = variable};
    decorate(first, [&](spv::Decoration kind) { return module_.decoration(variable, kind); });
    const std::size_t earlier = scalars_.size();
    add(type, first);
    // No blend factor reads a second source, so it is moved past all targets.
    if (module_.literal(variable, spv::DecorationIndex).value_or(0) == 0) return;
    for (StageScalar& scalar : std::span(scalars_).subspan(earlier)) scalar.index += 4 * location_limit;
  }

 private:
  [[noreturn]] void refuse(Id variable) const {
    unsupported("\"{}\" reaches past the CPU device's {} locations", module_.name_of(variable), location_limit);
  }

  template <class Find>
  void decorate(StageScalar& scalar, const Find& find) {
    const auto literal = [&](spv::Decoration kind) {
      const spirv::Module::Literals found = find(kind);
      return found && !found->empty() ? std::optional(found->front()) : std::nullopt;
    };
    if (const auto built_in = literal(spv::DecorationBuiltIn)) {
      scalar.built_in = static_cast<spv::BuiltIn>(*built_in);
      built_in_scalars_ = 0;
    }
    location_ = literal(spv::DecorationLocation).value_or(location_);
    scalar.index = literal(spv::DecorationComponent).value_or(0) % 4;
    scalar.flat |= find(spv::DecorationFlat).has_value();
    scalar.no_perspective |= find(spv::DecorationNoPerspective).has_value();
    scalar.centroid |= find(spv::DecorationCentroid).has_value();
    scalar.sample |= find(spv::DecorationSample).has_value();
  }

  /// `first` has the place, the decorations and the first component.
  void add(const TypeInfo& type, const StageScalar& first) {
    if (type.kind == TypeInfo::Kind::scalar || type.kind == TypeInfo::Kind::vector) return add_vector(type, first);
    if (type.kind == TypeInfo::Kind::pointer)
      unsupported("\"{}\" passes a pointer between stages", module_.name_of(first.variable));
    for (std::uint32_t i = 0; i < type.length && type.parts != 0; ++i) {
      StageScalar part = first;
      if (type.kind == TypeInfo::Kind::structure) {
        decorate(part, [&](spv::Decoration kind) { return module_.member_decoration(type.id, i, kind); });
      }
      part.offset += type.natural_offset(i);
      add(type.child(i), part);
    }
  }

  void add_vector(const TypeInfo& type, StageScalar scalar) {
    if (location_ >= location_limit) refuse(scalar.variable);
    if (type.encoding != FloatEncoding::ieee)
      unsupported("\"{}\" is of type {}, which a stage's input or output cannot be", module_.name_of(scalar.variable),
                  small_float(type.encoding).name);
    scalar.type = type.scalar;
    scalar.is_signed = type.kind == TypeInfo::Kind::vector ? type.element->is_signed : type.is_signed;
    scalar.flat |= scalar.type != Type::f32 && scalar.type != Type::f16;
    std::uint32_t component = scalar.index;
    for (std::uint64_t i = 0; i < type.parts; ++i) {
      scalar.index = scalar.built_in ? built_in_scalars_++ : 4 * location_ + component;
      scalars_.push_back(scalar);
      scalar.offset += ir::bytes_of(scalar.type);
      component += scalar.words();
    }
    if (!scalar.built_in) location_ += (component + 3) / 4;
  }

  const spirv::Module& module_;
  std::vector<StageScalar>& scalars_;
  std::uint32_t location_ = 0;
  std::uint32_t built_in_scalars_ = 0;
};

bool reads_neighbours(spv::Op opcode) {
  switch (opcode) {
    case spv::OpImageSampleImplicitLod:
    case spv::OpImageSampleDrefImplicitLod:
    case spv::OpImageSampleProjImplicitLod:
    case spv::OpImageSampleProjDrefImplicitLod:
    case spv::OpImageQueryLod:
    case spv::OpGroupNonUniformQuadBroadcast:
    case spv::OpGroupNonUniformQuadSwap: return true;
    default:
      return (opcode >= spv::OpDPdx && opcode <= spv::OpFwidthCoarse) || opcode == spirv::recent::op_quad_all ||
             opcode == spirv::recent::op_quad_any;
  }
}

void note_instructions(const spirv::Module& module, EntryFacts& facts) {
  std::set<Id> seen{facts.function};
  for (std::vector<Id> pending{facts.function}; !pending.empty();) {
    const std::span<const Instruction> function = module.function(pending.back());
    pending.pop_back();
    for (const Instruction& instruction : function) {
      const spv::Op opcode = instruction.opcode;
      if (opcode == spv::OpFunctionCall && seen.insert(instruction.operand(0)).second)
        pending.push_back(instruction.operand(0));
      facts.discards |=
          opcode == spv::OpKill || opcode == spv::OpTerminateInvocation || opcode == spv::OpDemoteToHelperInvocation;
      facts.has_effects |= has_effect(module, instruction);
      facts.has_loops |= opcode == spv::OpLoopMerge;
      facts.reads_neighbours |= reads_neighbours(opcode);
    }
  }
}

}  // namespace

EntryFacts::EntryFacts(const StageEntry& entry, spv::ExecutionModel model) {
  const spirv::Module& module = *entry.module;
  const Instruction& declaration = find_entry(module, entry.name, model);
  function = declaration.operand(1);
  TypeTable types(module);
  const std::span<const Id> listed = declaration.operands_from(3 + entry.name.size() / 4);
  for (const Id id : std::set(listed.begin(), listed.end())) {
    const Instruction& variable = module.definition(id);
    const std::uint32_t storage = variable.operand(0);
    if (storage != spv::StorageClassInput && storage != spv::StorageClassOutput) continue;
    Flattener(module, storage == spv::StorageClassInput ? inputs : outputs)
        .add_variable(id, types[types[variable.type].pointee]);
  }
  early_tests = std::ranges::any_of(module.instructions(), [&](const Instruction& mode) {
    return mode.opcode == spv::OpExecutionMode && mode.operand(0) == function &&
           mode.operand(1) == spv::ExecutionModeEarlyFragmentTests;
  });
  note_instructions(module, *this);
}

std::uint32_t EntryFacts::count(spv::BuiltIn built_in) const {
  return std::ranges::count(outputs, std::optional(built_in), &StageScalar::built_in);
}

bool has_effect(const spirv::Module& module, const Instruction& instruction) {
  const auto is_shared = [&](std::size_t operand) {
    const std::uint32_t storage = module.definition(module.definition(instruction.operand(operand)).type).operand(0);
    return storage != spv::StorageClassFunction && storage != spv::StorageClassPrivate &&
           storage != spv::StorageClassOutput;
  };
  switch (instruction.opcode) {
    case spv::OpStore:
    case spv::OpCopyMemory: return is_shared(0);
    case spv::OpExtInst:
      if (module.definition(instruction.operand(0)).string(0) == "NonSemantic.DebugPrintf") return true;
      return module.definition(instruction.operand(0)).string(0) == "GLSL.std.450" &&
             (instruction.operand(1) == GLSLstd450Modf || instruction.operand(1) == GLSLstd450Frexp) && is_shared(3);
    case spv::OpImageWrite:
    case spv::OpAtomicFAddEXT:
    case spv::OpAtomicFMinEXT:
    case spv::OpAtomicFMaxEXT: return true;
    default: return instruction.opcode >= spv::OpAtomicStore && instruction.opcode <= spv::OpAtomicXor;
  }
}

Address StageVariables::place_of(const StageScalar& scalar) {
  const auto [place, is_new] = places_.try_emplace(scalar.variable);
  if (is_new) {
    place->second = lowering_.private_variable(lowering_.module.definition(scalar.variable)).address();
    lowering_.define(scalar.variable, place->second);
  }
  return lowering_.builder.displace(place->second, scalar.offset);
}

void StageVariables::set(const StageScalar& scalar, const Expr& value) {
  lowering_.builder.store(place_of(scalar), converted(value, scalar.type, scalar.is_signed));
}

Expr StageVariables::get(const StageScalar& scalar) {
  return lowering_.expr(lowering_.builder.load(scalar.type, place_of(scalar)));
}

void StageVariables::preset(const StageScalar& scalar, const Expr& value) {
  place_of(scalar);
  if (lowering_.module.definition(scalar.variable).operands.size() == 1) set(scalar, value);
}

Id StageVariables::variable_at(const Address& address) const {
  const auto found = std::ranges::find(places_, address.base, [](const auto& each) { return each.second.base; });
  return found == places_.end() ? 0 : found->first;
}

Expr converted(const Expr& value, Type type, bool is_signed) {
  if (value.type() == type) return value;
  if (type == Type::boolean) return !equal(value, 0);
  if (value.type() == Type::boolean) return converted(select(value, value.like(value.builder().i32(1)), 0), type);
  if (!ir::is_float(type)) return value.as_integer().resize(type, is_signed);
  if (ir::is_float(value.type())) return value.convert(Op::float_convert, type);
  return value.resize(ir::integer_type(ir::bits_of(type))).as_float();
}

Address stage_range(Lowering& lowering, StageRange range, std::uint32_t bytes, std::uint32_t index) {
  const Address address = lowering.argument(
      {.kind = Argument::Kind::stage, .binding = static_cast<std::uint32_t>(range) + index, .least_size = bytes},
      "stage");
  lowering.builder.program().objects[address.base->immediate].read_only =
      range != StageRange::vertex_outputs && range != StageRange::tile;
  return address;
}

Expr draw_constant(Lowering& lowering, Type type, std::size_t offset) {
  ir::Builder& builder = lowering.builder;
  return lowering.expr(
      builder.load(type, builder.displace(stage_range(lowering, StageRange::draw, sizeof(DrawConstants)), offset)));
}

Expr floating_index(Lowering& lowering, Op op, unsigned axis) {
  return lowering.expr(lowering.builder.program().floating(op, Type::i32, axis));
}

}  // namespace spry::compiler
