// bfloat16, float8 and the microscaling floats, against a search through a table of each format's values.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "common/errors.hpp"
#include "cpu/current/run_once.hpp"

namespace spry::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;
using ::testing::NanSensitiveDoubleEq;
using ::testing::Pointwise;
using Numbers = std::vector<double>;

Program load_small(const std::string& glsl, const LoadOptions& options = {}, const Runtime& runtime = cpu_runtime()) {
  std::string head = "#version 460\n";
  for (const char* name : {"shader_explicit_arithmetic_types", "bfloat16", "float_e4m3", "float_e5m2", "float_e2m1",
                           "float_e2m3", "float_e3m2", "float_ue8m0", "float_mxint8", "debug_printf"})
    head += fmt::format("#extension GL_EXT_{} : require\n", name);
  return runtime.load_source(head + glsl, "test.comp", options);
}

struct SmallFormat {
  const char* type;
  const char* from_bits;
  int fraction_bits;
  int bias;
  unsigned finite_codes;
  double overflow;

  /// By code. The one past the greatest is what the next would be, so that rounding to it is an overflow.
  [[nodiscard]] Numbers magnitudes() const {
    Numbers values;
    for (unsigned code = 0; code <= finite_codes; ++code) {
      const int exponent = static_cast<int>(code >> fraction_bits);
      const double fraction = std::ldexp(code % (1U << fraction_bits), -fraction_bits);
      values.push_back(exponent == 0 ? std::ldexp(fraction, 1 - bias) : std::ldexp(1 + fraction, exponent - bias));
    }
    return values;
  }

  [[nodiscard]] Numbers rounded(Numbers numbers, bool saturates = false) const {
    const Numbers values = magnitudes();
    for (double& number : numbers) {
      if (std::isnan(number)) continue;
      const double magnitude = std::min(std::abs(number), values.back());
      std::size_t code = std::ranges::lower_bound(values, magnitude) - values.begin();
      const double middle = code == 0 ? -1 : (values[code - 1] + values[code]) / 2;
      if (magnitude < middle || (magnitude == middle && code % 2 == 1)) --code;
      number = std::copysign(code < finite_codes ? values[code]
                             : saturates         ? values[finite_codes - 1]
                                                 : overflow,
                             number);
    }
    return numbers;
  }

  /// Values, the ties between them, and numbers that are `nudge` of themselves from a tie.
  [[nodiscard]] Numbers probes(double nudge) const {
    const Numbers values = magnitudes();
    Numbers numbers{HUGE_VAL, -HUGE_VAL, NAN, 0x1p127, 0x1p-149};
    for (std::size_t code = 0; code < finite_codes; code += code < 300 || code + 300 > finite_codes ? 1 : 97) {
      const double tie = (values[code] + values[code + 1]) / 2;
      numbers.insert(numbers.end(), {values[code], tie, -tie, tie * (1 + nudge), -tie * (1 - nudge)});
    }
    return numbers;
  }
};

class SmallFloats : public ::testing::TestWithParam<SmallFormat> {
 protected:
  /// Sets `y` from each `x`, which is of type `from`.
  static Numbers each(const char* from, const std::string& statement, const Numbers& numbers) {
    const Program program = load_small(R"(
layout(local_size_x = 16) in;
layout(binding = 0) buffer X { FROM xs[]; };
layout(binding = 1) buffer Y { SMALL ys[]; };
void main() {
  for (uint i = gl_LocalInvocationIndex; i < xs.length(); i += 16) { FROM x = xs[i]; SMALL y; )" +
                                           statement + "; ys[i] = y; } }",
                                       {.defines = {{"FROM", from}, {"SMALL", GetParam().type}}});
    return result_of(program.compute(), "ys", zeros(numbers.size()), {{"xs", numbers}});
  }

  static Numbers as_floats(Numbers numbers) {
    for (double& number : numbers) number = static_cast<float>(number);
    return numbers;
  }
};

TEST_P(SmallFloats, ConversionsRoundOnceToEven) {
  const SmallFormat& format = GetParam();
  const Numbers floats = as_floats(format.probes(0x1p-23));
  EXPECT_THAT(each("float", "y = SMALL(x)", floats), Pointwise(NanSensitiveDoubleEq(), format.rounded(floats)));
  const Numbers doubles = format.probes(0x1p-40);
  EXPECT_THAT(each("double", "y = SMALL(x)", doubles), Pointwise(NanSensitiveDoubleEq(), format.rounded(doubles)));
  const Numbers integers{0, -1, 17, 19, 257, -259, 464, 465, 61439, 61440, 0x40400000, 0x40400001, -0x40BFFFFF};
  EXPECT_THAT(each("int", "y = SMALL(x)", integers), Pointwise(NanSensitiveDoubleEq(), format.rounded(integers)));
  if (format.fraction_bits == 7) return;  // Only float8 can saturate.
  EXPECT_THAT(each("float", "saturatedConvertEXT(y, x)", floats),
              Pointwise(NanSensitiveDoubleEq(), format.rounded(floats, true)));
}

TEST_P(SmallFloats, EveryCodeHasItsValue) {
  const SmallFormat& format = GetParam();
  Numbers expected = format.magnitudes();
  expected.back() = format.overflow;
  expected.resize(format.fraction_bits == 7 ? 0x8000 : 0x80, NAN);
  for (std::size_t i = 0, count = expected.size(); i < count; ++i) expected.push_back(-expected[i]);
  const Program program = load_small(R"(
layout(binding = 0) buffer V { float v[]; };
void main() { for (uint i = 0; i < v.length(); ++i) v[i] = float(FROM_BITS(i)); })",
                                     {.defines = {{"FROM_BITS(i)", std::string(format.from_bits) + "(i))"}}});
  EXPECT_THAT(result_of(program.compute(), "v", zeros(expected.size())), Pointwise(NanSensitiveDoubleEq(), expected));
}

TEST_P(SmallFloats, TheHostPacksByTheSameRounding) {
  const SmallFormat& format = GetParam();
  const Program program = load_small(R"(
layout(constant_id = 0) const SMALL k = SMALL(1.5);
layout(binding = 0) buffer V { SMALL v[]; };
void main() { v[0] = k; })",
                                     {.defines = {{"SMALL", format.type}}});
  const Manifest& manifest = program.manifest();
  EXPECT_EQ(manifest.bindings[0].layout->members[0].layout->type, std::string(format.type) + "[]");
  EXPECT_EQ(manifest.constants[0].default_value, Scalar(1.5));

  Numbers numbers = format.probes(0x1p-40);
  const double greatest = format.magnitudes()[format.finite_codes - 1];
  std::erase_if(numbers, [&](double number) { return std::abs(number) > greatest; });
  Numbers expected = numbers;
  expected[0] = -0.3;
  const ComputePipeline pipeline = program.compute({.constants = {{"k", -0.3}}});
  EXPECT_THAT(result_of(pipeline, "v", numbers), Pointwise(NanSensitiveDoubleEq(), format.rounded(expected)));
  EXPECT_THAT(message_of(ErrorKind::request, [&] { result_of(pipeline, "v", {greatest * 1.2}); }),
              HasSubstr(format.type));
  EXPECT_THAT(
      message_of(ErrorKind::request, [&] { std::ignore = program.compute({.constants = {{"k", greatest * 1.2}}}); }),
      HasSubstr("cannot hold"));
}

constexpr SmallFormat small_formats[] = {
    {"bfloat16_t", "uintBitsToBFloat16EXT(uint16_t", 7, 127, 0x7F80, HUGE_VAL},
    {"floate4m3_t", "uintBitsToFloate4m3EXT(uint8_t", 3, 7, 0x7F, NAN},
    {"floate5m2_t", "uintBitsToFloate5m2EXT(uint8_t", 2, 15, 0x7C, HUGE_VAL},
};
INSTANTIATE_TEST_SUITE_P(Formats, SmallFloats, ::testing::ValuesIn(small_formats),
                         [](const auto& info) { return info.param.type; });

TEST(Bfloat16, HasDotProductsAndConvertsToOtherTypes) {
  std::string printed;
  const Runtime runtime =
      create_runtime({.devices = {"cpu"}, .print = [&](std::string_view text) { printed += text; }});
  const Program program = load_small(R"(
layout(binding = 0) buffer B { bf16vec4 b[]; };
layout(binding = 1) buffer V { float v[]; };
void main() {
  v[0] = float(dot(b[0], b[1]));
  v[1] = float(float16_t(b[0].x));
  v[2] = float(floate4m3_t(b[0].y));
  v[3] = int(b[1].w);
  debugPrintfEXT("%f", b[1].w);
})",
                                     {.check = true}, runtime);
  EXPECT_EQ(program.manifest().bindings[0].layout->members[0].layout->type, "bf16vec4[]");
  EXPECT_THAT(result_of(program.compute(), "v", zeros(4), {{"b", {{0x1p17, 19, 3, 4}, {0x1p-8, 2, 0.5, -2.5}}}}),
              ElementsAre(540, HUGE_VAL, 20, -2));  // 541.5 lies between 540 and 544.
  EXPECT_TRUE(runtime.findings().empty());
  EXPECT_THAT(printed, HasSubstr("-2.500000"));
}

TEST(Bfloat16, TakesDirectedRounding) {
  const auto rounded = [](const char* mode) {
    const std::string text =
        fmt::format(R"(OpCapability Shader OpCapability BFloat16TypeKHR OpCapability StorageBuffer16BitAccess
OpExtension "SPV_KHR_bfloat16"
OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main" %x %y OpExecutionMode %main LocalSize 1 1 1
OpDecorate %X Block OpMemberDecorate %X 0 Offset 0 OpDecorate %x DescriptorSet 0 OpDecorate %x Binding 0
OpDecorate %Y Block OpMemberDecorate %Y 0 Offset 0 OpDecorate %y DescriptorSet 0 OpDecorate %y Binding 1
OpDecorate %narrow FPRoundingMode {}
%void = OpTypeVoid %action = OpTypeFunction %void %int = OpTypeInt 32 1 %zero = OpConstant %int 0
%float = OpTypeFloat 32 %brain = OpTypeFloat 16 BFloat16KHR %floats = OpTypeVector %float 4 %brains = OpTypeVector %brain 4
%X = OpTypeStruct %floats %to_X = OpTypePointer StorageBuffer %X %to_floats = OpTypePointer StorageBuffer %floats
%Y = OpTypeStruct %brains %to_Y = OpTypePointer StorageBuffer %Y %to_brains = OpTypePointer StorageBuffer %brains
%x = OpVariable %to_X StorageBuffer %y = OpVariable %to_Y StorageBuffer
%main = OpFunction %void None %action %start = OpLabel
%from = OpAccessChain %to_floats %x %zero %wide = OpLoad %floats %from %narrow = OpFConvert %brains %wide
%to = OpAccessChain %to_brains %y %zero OpStore %to %narrow OpReturn OpFunctionEnd)",
                    mode);
    return result_of(cpu_runtime().load_source(text, "test.spvasm").compute(), "@0.1", {0, 0, 0, 0},
                     {{"@0.0", {257.5, -256.5, 0x1.FFFFFEp127, 0x1p-149}}});
  };
  EXPECT_THAT(rounded("RTZ"), ElementsAre(256, -256, 0x1.FEp127, 0));
  EXPECT_THAT(rounded("RTP"), ElementsAre(258, -256, HUGE_VAL, 0x1p-133));
  EXPECT_THAT(rounded("RTN"), ElementsAre(256, -258, 0x1.FEp127, 0));
}

TEST(MicroscalingFloats, AreUnpackedAndConverted) {
  const Program program = load_small(R"(
layout(binding = 0) buffer W { uint w[4]; floatue8m0_t scales[4]; floatmxint8_t steps[4]; };
layout(binding = 1) buffer V { vec4 v[]; };
void main() {
  v[0] = vec4(unpackFloat4xfe2m1EXT(uint16_t(w[0])));
  v[1] = vec4(bitcastExtractfe2m1EXT(unpack8(w[1]), w[3]));
  v[2] = vec4(vec2(bitcastExtractfe2m3EXT(unpack8(w[2]).xy, 1u)), vec2(bitcastExtractfe3m2EXT(unpack8(w[2]).xy, 1u)));
  v[3] = vec4(float(scales[0]), float(scales[1]), float(scales[2]), float(scales[3]));
  v[4] = vec4(float(steps[0]), float(steps[1]), float(steps[2]), float(floate2m1_t(-1.5)));
})");
  const std::vector<std::uint32_t> words{0xF731, 0x4F5F6FAF, 0xC3BF, 4, 0xFFFE7F00, 0x007F8001};
  const auto results = result_of<std::array<double, 4>>(program.compute(), "v", zeros(5),
                                                        {{"W", raw_bytes(std::as_bytes(std::span(words)))}});
  EXPECT_THAT(results[0], ElementsAre(0.5, 1.5, 6, -6));
  EXPECT_THAT(results[1], ElementsAre(-1, 4, 3, 2));
  EXPECT_THAT(results[2], ElementsAre(7.5, -0.125, 28, -0.0625));
  EXPECT_THAT(results[3], ElementsAre(0x1p-127, 1, 0x1p127, IsNan()));
  EXPECT_THAT(results[4], ElementsAre(1.0 / 64, -2, 127.0 / 64, -1.5));

  const auto packed = [](FloatEncoding encoding, const Numbers& numbers) {
    const Value value =
        Value(numbers).packed(array_layout(scalar_layout({ScalarKind::floating, 8, encoding}), numbers.size(), 1));
    return fmt::format("{:02x}", fmt::join(value.bytes(), " "));
  };
  EXPECT_EQ(packed(FloatEncoding::e8m0, {0, 1.4, 3.5, NAN}), "00 7f 81 ff");
  EXPECT_EQ(packed(FloatEncoding::mxint8, {1.0 / 64, -2, 1.99}), "01 80 7f");
  EXPECT_THAT(message_of(ErrorKind::request, [&] { packed(FloatEncoding::mxint8, {2}); }), HasSubstr("floatmxint8_t"));
}

}  // namespace
}  // namespace spry::testing
