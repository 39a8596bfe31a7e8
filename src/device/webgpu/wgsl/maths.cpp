// The GLSL.std.450 instructions.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

#include "device/webgpu/wgsl/translator.hpp"

namespace spry::device::webgpu::wgsl {
namespace {

constexpr std::size_t first_argument = 2;

struct MathsFunction {
  GLSLstd450 operation;
  std::string_view pattern;
  std::string_view scalar_pattern;  // Where WGSL has the function only for vectors.
};

constexpr MathsFunction maths_functions[] = {
    {GLSLstd450Round, "round($0)"},
    {GLSLstd450RoundEven, "round($0)"},
    {GLSLstd450Trunc, "trunc($0)"},
    {GLSLstd450FAbs, "abs($0)"},
    {GLSLstd450SAbs, "bitcast<$T>(abs(#0))"},
    {GLSLstd450FSign, "sign($0)"},
    {GLSLstd450SSign, "bitcast<$T>(min(max(#0, $S(-1)), $S(1)))"},
    {GLSLstd450Floor, "floor($0)"},
    {GLSLstd450Ceil, "ceil($0)"},
    {GLSLstd450Fract, "fract($0)"},
    {GLSLstd450Radians, "radians($0)"},
    {GLSLstd450Degrees, "degrees($0)"},
    {GLSLstd450Sin, "sin($0)"},
    {GLSLstd450Cos, "cos($0)"},
    {GLSLstd450Tan, "tan($0)"},
    {GLSLstd450Asin, "asin($0)"},
    {GLSLstd450Acos, "acos($0)"},
    {GLSLstd450Atan, "atan($0)"},
    {GLSLstd450Sinh, "sinh($0)"},
    {GLSLstd450Cosh, "cosh($0)"},
    {GLSLstd450Tanh, "tanh($0)"},
    {GLSLstd450Asinh, "asinh($0)"},
    {GLSLstd450Acosh, "acosh($0)"},
    {GLSLstd450Atanh, "atanh($0)"},
    {GLSLstd450Atan2, "atan2($0, $1)"},
    {GLSLstd450Pow, "pow($0, $1)"},
    {GLSLstd450Exp, "exp($0)"},
    {GLSLstd450Log, "log($0)"},
    {GLSLstd450Exp2, "exp2($0)"},
    {GLSLstd450Log2, "log2($0)"},
    {GLSLstd450Sqrt, "sqrt($0)"},
    {GLSLstd450InverseSqrt, "inverseSqrt($0)"},
    {GLSLstd450Determinant, "determinant($0)"},
    {GLSLstd450FMin, "min($0, $1)"},
    {GLSLstd450UMin, "min($0, $1)"},
    {GLSLstd450SMin, "bitcast<$T>(min(#0, #1))"},
    {GLSLstd450FMax, "max($0, $1)"},
    {GLSLstd450UMax, "max($0, $1)"},
    {GLSLstd450SMax, "bitcast<$T>(max(#0, #1))"},
    {GLSLstd450FClamp, "min(max($0, $1), $2)"},
    {GLSLstd450UClamp, "min(max($0, $1), $2)"},
    {GLSLstd450SClamp, "bitcast<$T>(min(max(#0, #1), #2))"},
    {GLSLstd450FMix, "mix($0, $1, $2)"},
    {GLSLstd450Step, "step($0, $1)"},
    {GLSLstd450SmoothStep, "smoothstep($0, $1, $2)"},
    {GLSLstd450Fma, "fma($0, $1, $2)"},
    {GLSLstd450PackSnorm4x8, "pack4x8snorm($0)"},
    {GLSLstd450PackUnorm4x8, "pack4x8unorm($0)"},
    {GLSLstd450PackSnorm2x16, "pack2x16snorm($0)"},
    {GLSLstd450PackUnorm2x16, "pack2x16unorm($0)"},
    {GLSLstd450PackHalf2x16, "pack2x16float($0)"},
    {GLSLstd450PackDouble2x32, "bitcast<f64>(u64($0.x) | (u64($0.y) << 32u))"},
    {GLSLstd450UnpackSnorm2x16, "unpack2x16snorm($0)"},
    {GLSLstd450UnpackUnorm2x16, "unpack2x16unorm($0)"},
    {GLSLstd450UnpackHalf2x16, "unpack2x16float($0)"},
    {GLSLstd450UnpackSnorm4x8, "unpack4x8snorm($0)"},
    {GLSLstd450UnpackUnorm4x8, "unpack4x8unorm($0)"},
    {GLSLstd450UnpackDouble2x32, "$T(u32(bitcast<u64>($0)), u32(bitcast<u64>($0) >> 32u))"},
    {GLSLstd450Length, "length($0)"},
    {GLSLstd450Distance, "distance($0, $1)"},
    {GLSLstd450Cross, "cross($0, $1)"},
    {GLSLstd450Normalize, "normalize($0)", "sign($0)"},
    {GLSLstd450FaceForward, "faceForward($0, $1, $2)", "select(-$0, $0, $T() > $1 * $2)"},
    {GLSLstd450Reflect, "reflect($0, $1)", "$0 - 2.0 * $1 * $0 * $1"},
    {GLSLstd450Refract, "refract($0, $1, $T($2).x)", "refract(vec2($0, $T()), vec2($1, $T()), $T($2)).x"},
    {GLSLstd450FindILsb, "firstTrailingBit($0)"},
    {GLSLstd450FindSMsb, "bitcast<$T>(firstLeadingBit(#0))"},
    {GLSLstd450FindUMsb, "firstLeadingBit($0)"},
};

/// The determinant of the matrix `m` without one column and one row.
std::string minor_of(std::uint32_t size, std::uint32_t column, std::uint32_t row) {
  Texts numbers;
  for (std::uint32_t i = 0; i < size * size; ++i) {
    if (i / size != column && i % size != row) numbers.push_back(fmt::format("m[{}][{}]", i / size, i % size));
  }
  return size == 2 ? numbers[0] : fmt::format("determinant(mat{0}x{0}({1}))", size - 1, fmt::join(numbers, ", "));
}

std::string inverse(Translator& translator, const Instruction& instruction) {
  const std::string function = fmt::format("inverse{}", instruction.type);
  const std::string& type = translator.type_name(instruction.type);
  translator.helper(function, [&] {
    const std::uint32_t size = translator.length(instruction.type);
    Texts cofactors;
    for (std::uint32_t i = 0; i < size * size; ++i) {
      cofactors.push_back(((i / size + i % size) % 2 == 0 ? "" : "-") + minor_of(size, i % size, i / size));
    }
    return fmt::format("fn {0}(m: {1}) -> {1} {{\n  return {1}({2}) * (1.0 / determinant(m));\n}}", function, type,
                       fmt::join(cofactors, ",\n    "));
  });
  return expand(translator, function + "($0)", instruction, first_argument);
}

/// NMin, NMax and NClamp, which pass over a NaN.
std::string of_numbers(Translator& translator, const Instruction& instruction, GLSLstd450 operation) {
  const auto either = [&](std::string_view function, const std::string& left, const std::string& left_is_nan,
                          Id right) {
    return translator.code.temporary(fmt::format("select(select({0}({1}, {2}), {2}, {3}), {1}, {4})", function, left,
                                                 translator.value(right), left_is_nan, is_nan(translator, right)));
  };
  const Id first = instruction.operand(first_argument);
  const Id second = instruction.operand(first_argument + 1);
  std::string result =
      either(operation == GLSLstd450NMin ? "min" : "max", translator.value(first), is_nan(translator, first), second);
  if (operation != GLSLstd450NClamp) return result;
  return either("min", result, is_nan(translator, first) + " & " + is_nan(translator, second),
                instruction.operand(first_argument + 2));
}

/// Modf and Frexp, whose second result goes to a pointer or into a struct.
std::string split(Translator& translator, const Instruction& instruction, GLSLstd450 operation) {
  const bool exponent = operation == GLSLstd450Frexp || operation == GLSLstd450FrexpStruct;
  const bool by_pointer = operation == GLSLstd450Frexp || operation == GLSLstd450Modf;
  const std::string parts =
      translator.code.temporary(expand(translator, exponent ? "frexp($0)" : "modf($0)", instruction, first_argument));
  const Id type = by_pointer ? translator.pointer(instruction.operand(first_argument + 1)).type
                             : translator.part_type(instruction.type, 1);
  const std::string second =
      exponent ? translator.narrowed(fmt::format("{}({}.exp)", translator.type_name(type), parts), type)
               : parts + ".whole";
  if (!by_pointer) return fmt::format("{}({}.fract, {})", translator.type_name(instruction.type), parts, second);
  translator.store(translator.pointer(instruction.operand(first_argument + 1)), translator.code.temporary(second));
  return parts + ".fract";
}

/// In three steps, since drivers differ on exponents that are outside a float's own range.
std::string scaled(Translator& translator, const Instruction& instruction) {
  const Id exponent_type = translator.type_of(instruction.operand(first_argument + 1));
  const std::string wide = shaped(signed_name(translator.number(exponent_type)), translator.length(exponent_type));
  const std::string exponent =
      translator.code.temporary(expand(translator,
                                       fmt::format("$I(min(max(#1, {0}(-{1})), {0}({1})))", wide,
                                                   translator.number(instruction.type).bits == 64 ? 3000 : 360),
                                       instruction, first_argument));
  return expand(translator, fmt::format("ldexp(ldexp(ldexp($0, {0} / 3), {0} / 3), {0} - {0} / 3 * 2)", exponent),
                instruction, first_argument);
}

std::string maths_expression(Translator& translator, const Instruction& instruction, GLSLstd450 operation) {
  switch (operation) {
    case GLSLstd450MatrixInverse: return inverse(translator, instruction);
    case GLSLstd450NMin:
    case GLSLstd450NMax:
    case GLSLstd450NClamp: return of_numbers(translator, instruction, operation);
    case GLSLstd450Ldexp: return scaled(translator, instruction);
    default: break;
  }
  const auto* row = std::ranges::find(maths_functions, operation, &MathsFunction::operation);
  if (row == std::end(maths_functions))
    translator.refuse(fmt::format("instruction {} of GLSL.std.450", instruction.operand(1)));
  const bool scalar = translator.length(instruction.type) == 1 && !row->scalar_pattern.empty();
  return expand(translator, scalar ? row->scalar_pattern : row->pattern, instruction, first_argument);
}

}  // namespace

bool translate_maths(Translator& translator, const Instruction& instruction) {
  if (instruction.opcode != spv::OpExtInst) return false;
  const std::string_view set = translator.module.definition(instruction.operand(0)).string(0);
  if (set.starts_with("NonSemantic.") || set.find("DebugInfo") != std::string_view::npos) return true;
  if (set != "GLSL.std.450") translator.refuse(fmt::format("the instruction set {}", set));

  const auto operation = static_cast<GLSLstd450>(instruction.operand(1));
  if (operation == GLSLstd450Modf || operation == GLSLstd450ModfStruct || operation == GLSLstd450Frexp ||
      operation == GLSLstd450FrexpStruct) {
    translator.define(instruction, split(translator, instruction, operation));
  } else {
    translator.define(instruction,
                      translator.narrowed(maths_expression(translator, instruction, operation), instruction.type));
  }
  return true;
}

}  // namespace spry::device::webgpu::wgsl
