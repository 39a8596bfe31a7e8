// Types, constants and the names of values.
#include <bit>
#include <cmath>

#include "device/webgpu/wgsl/translator.hpp"
#include "spirv/names.hpp"
#include "support/error.hpp"

namespace spry::device::webgpu::wgsl {
namespace {

using Kind = NumberType::Kind;

// A software driver keeps every lane's copy of a value on its stack.
constexpr std::uint64_t largest_value = 64 << 10;

// WebGPU does not say how pack2x16float rounds.
constexpr std::string_view half_rounding = R"(fn round_to_half(x: f32) -> f32 {
  let bits = bitcast<u32>(x);
  let size = bits & 0x7FFFFFFFu;
  var rounded = (size + 0xFFFu + ((size >> 13u) & 1u)) & 0xFFFFE000u;
  if size < 0x38800000u { rounded = bitcast<u32>(round(abs(x) * 16777216.0) / 16777216.0); }
  if size >= 0x477FF000u { rounded = select(0x7F800000u, 0x7FC00000u, size > 0x7F800000u); }
  return bitcast<f32>(rounded | (bits & 0x80000000u));
})";

}  // namespace

std::string shaped(std::string_view scalar, std::uint32_t count) {
  return count == 1 ? std::string(scalar) : fmt::format("vec{}<{}>", count, scalar);
}

std::string scalar_name(const NumberType& type) {
  if (type.kind == Kind::boolean) return "bool";
  return fmt::format("{}{}", type.kind == Kind::floating ? 'f' : 'u', type.bits == 64 ? 64 : 32);
}

std::string signed_name(const NumberType& type) { return type.bits == 64 ? "i64" : "i32"; }

std::string kind_name(ScalarKind kind) {
  return kind == ScalarKind::floating ? "f32" : kind == ScalarKind::signed_integer ? "i32" : "u32";
}

std::string float_literal(float number) {
  return fmt::format("({}f)", std::isnan(number) ? 0 : std::clamp(number, -3e38F, 3e38F));
}

const std::string& Translator::type_name(Id type) {
  if (const auto known = type_names_.find(type); known != type_names_.end()) return known->second;
  const Instruction& definition = module.definition(type);
  if (packed_size(type) > largest_value) refuse(fmt::format("a value of more than {} KiB", largest_value >> 10));
  std::string name;
  switch (definition.opcode) {
    case spv::OpTypeBool:
    case spv::OpTypeInt:
    case spv::OpTypeFloat: name = scalar_name(number(type)); break;
    case spv::OpTypeVector: name = shaped(scalar_name(number(type)), length(type)); break;
    case spv::OpTypeMatrix:
      name = fmt::format("mat{}x{}<{}>", length(type), length(definition.operand(0)), scalar_name(number(type)));
      break;
    case spv::OpTypeArray: {
      // Named, since the library limits how deeply one type's text may nest.
      const std::string text =
          fmt::format("alias A{} = array<{}, {}>;", type, type_name(definition.operand(0)), length(type));
      name = helper(fmt::format("A{}", type), [&]() -> const std::string& { return text; });
      break;
    }
    case spv::OpTypeStruct: {
      std::string members = definition.operands.empty() ? " unused: u32" : "";
      for (std::uint32_t i = 0; i < length(type); ++i) {
        members += fmt::format(" m{}: {},", i, type_name(definition.operand(i)));
      }
      name = helper(fmt::format("S{}", type), [&] { return fmt::format("struct S{} {{{} }}", type, members); });
      break;
    }
    default:
      if (!is_memory_pointer(type)) refuse("variables or choices of " + spirv::name_of(definition.opcode));
      name = "vec2<u32>";
  }
  return type_names_[type] = name;
}

NumberType Translator::number(Id type) const {
  while (is(type, spv::OpTypeVector) || is(type, spv::OpTypeMatrix)) type = module.definition(type).operand(0);
  const std::optional<NumberType> found = spirv::number_type(module, type);
  if (!found) refuse("arithmetic on " + spirv::name_of(module.definition(type).opcode));
  return *found;
}

std::uint32_t Translator::length(Id type) const {
  const Instruction& definition = module.definition(type);
  switch (definition.opcode) {
    case spv::OpTypeVector:
    case spv::OpTypeMatrix: return definition.operand(1);
    case spv::OpTypeArray:
      return std::min<std::uint64_t>(spirv::integer_constant(module, definition.operand(1)).value_or(1), UINT32_MAX);
    case spv::OpTypeStruct: return definition.operands.size();
    default: return 1;
  }
}

Id Translator::part_type(Id type, std::uint32_t index) const {
  const Instruction& definition = module.definition(type);
  switch (definition.opcode) {
    case spv::OpTypeVector:
    case spv::OpTypeMatrix:
    case spv::OpTypeArray:
    case spv::OpTypeRuntimeArray: return definition.operand(0);
    case spv::OpTypeStruct: return definition.operand(index);
    default: return type;
  }
}

std::string Translator::part(Id type, std::uint32_t index) const {
  if (is(type, spv::OpTypeStruct)) return fmt::format(".m{}", index);
  return part_type(type, 0) == type ? "" : fmt::format("[{}]", std::min(index, length(type) - 1));
}

std::string Translator::construct(Id type, const std::function<std::string(std::uint32_t)>& part) {
  if (length(type) != 0 && part_type(type, 0) == type) return part(0);
  const std::string& name = type_name(type);
  Texts parts;
  for (std::uint32_t i = 0; i < length(type); ++i) parts.push_back(part(i));
  return fmt::format("{}({})", name, fmt::join(parts, ", "));
}

std::string Translator::literal(Id constant) {
  const Instruction& definition = module.definition(constant);
  if (definition.opcode == spv::OpConstantNull || definition.opcode == spv::OpUndef) {
    return type_name(definition.type) + "()";
  }
  if (definition.opcode == spv::OpConstantComposite) {
    return construct(definition.type, [&](std::uint32_t index) { return literal(definition.operand(index)); });
  }
  const std::optional<std::uint64_t> bits = spirv::scalar_bits(module, definition);
  if (!bits) refuse("a constant made by " + spirv::name_of(definition.opcode));
  const NumberType type = number(definition.type);
  if (type.kind == Kind::boolean) return *bits != 0 ? "true" : "false";
  if (type.kind == Kind::integer) return fmt::format("{}{}", type.truncate(*bits), type.bits == 64 ? "lu" : "u");

  const double wide = type.to_double(*bits);
  const auto single = static_cast<float>(wide);
  if (type.bits == 64 && (std::isnormal(wide) || *bits == 0)) return fmt::format("({:.16e}lf)", wide);
  if (type.bits != 64 && (std::isnormal(single) || *bits == 0)) return fmt::format("({}f)", single);
  // WGSL cannot spell the rest, and rejects a constant expression that gives one.
  const std::string name = scalar_name(type);
  const std::string function = helper(name + "_of", [&] {
    return fmt::format("fn {0}_of(bits: u{1}) -> {0} {{ return bitcast<{0}>(bits); }}", name, name.substr(1));
  });
  if (type.bits == 64) return fmt::format("{}({}lu)", function, *bits);
  return fmt::format("{}({}u)", function, type.bits == 32 ? *bits : std::bit_cast<std::uint32_t>(single));
}

std::string Translator::value(Id id) {
  const Instruction& definition = module.definition(id);
  const bool constant = definition.opcode == spv::OpUndef ||
                        (definition.opcode >= spv::OpConstantTrue && definition.opcode <= spv::OpSpecConstantOp);
  if (constant) {
    code.declare(fmt::format("let c{} = {};", id, literal(id)));
    return fmt::format("c{}", id);
  }
  if (is(definition.type, spv::OpTypePointer) || is_handle(definition.type)) {
    type_name(definition.type);
    return pointer_value(pointer(id));
  }
  return fmt::format("v{}", id);
}

std::string Translator::word(Id id) {
  return number(type_of(id)).bits == 64 ? fmt::format("u32({})", value(id)) : value(id);
}

std::string Translator::as_signed(const std::string& expression, Id type) {
  const NumberType scalar = number(type);
  const std::string name = shaped(signed_name(scalar), length(type));
  if (scalar.bits >= 32) return fmt::format("bitcast<{}>({})", name, expression);
  return fmt::format("extractBits(bitcast<{}>({}), 0u, {}u)", name, expression, scalar.bits);
}

std::string Translator::narrowed(const std::string& expression, Id type) {
  const NumberType scalar = number(type);
  if (scalar.kind == Kind::boolean || scalar.bits >= 32) return expression;
  if (scalar.kind == Kind::integer) {
    return fmt::format("(({}) & {}({}u))", expression, type_name(type), scalar.truncate(UINT32_MAX));
  }
  if (part_type(type, 0) == type) return round_to_half(expression);
  const std::string whole = code.temporary(expression);
  return construct(type, [&](std::uint32_t index) { return narrowed(whole + part(type, index), part_type(type, 0)); });
}

std::string Translator::round_to_half(const std::string& scalar) {
  return fmt::format("{}({})", helper("round_to_half", [] { return std::string(half_rounding); }), scalar);
}

std::string Translator::to_bits(const std::string& scalar, const NumberType& type) {
  if (type.kind == Kind::boolean) return fmt::format("u32({})", scalar);
  if (type.kind == Kind::integer) return scalar;
  if (type.bits == 16) return fmt::format("pack2x16float(vec2<f32>({}, 0.0))", scalar);
  return fmt::format("bitcast<u{}>({})", type.bits, scalar);
}

std::string Translator::from_bits(const std::string& bits, const NumberType& type) {
  if (type.kind == Kind::boolean) return fmt::format("({} != 0u)", bits);
  if (type.kind == Kind::integer) return bits;
  if (type.bits == 16) return fmt::format("unpack2x16float({}).x", bits);
  return fmt::format("bitcast<f{}>({})", type.bits, bits);
}

void Translator::define(const Instruction& instruction, const std::string& expression) {
  const std::string name = fmt::format("v{}", instruction.result);
  code.define(name, type_name(instruction.type), expression);
  if (is_memory_pointer(instruction.type)) pointers[instruction.result] = variable_pointer(instruction.type, name);
}

std::string Translator::helper(const std::string& name, const std::function<std::string()>& text) {
  if (helper_names_.insert(name).second) {
    const std::string made = text();  // It may add helpers of its own.
    helpers_ += made + '\n';
  }
  return name;
}

}  // namespace spry::device::webgpu::wgsl
