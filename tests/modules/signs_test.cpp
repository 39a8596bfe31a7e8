// Signedness belongs to an instruction and not to its types, and survives `spry opt` and `spry cross`.
#include "common/shell.hpp"
#include "common/tested_devices.hpp"
#include "modules/shaders.hpp"

namespace spry::testing {
namespace {

class Signs : public InShell {
 protected:
  void SetUp() override { SPRY_NEEDS_DEVICE("cpu"); }

  /// A shader on a buffer of eight numbers. Each expression is of the first two, `%a` and `%b`, and gives one number.
  void write_shader(const std::string& type, const std::vector<std::string>& expressions) const {
    Parts parts{
        .capabilities = "%std = OpExtInstImport \"GLSL.std.450\"",
        .names = R"(OpName %v "v" OpDecorate %row ArrayStride 4 OpDecorate %B BufferBlock
                            OpMemberDecorate %B 0 Offset 0 OpDecorate %v DescriptorSet 0 OpDecorate %v Binding 0)",
        .types = fmt::format(R"(%row = OpTypeRuntimeArray {0} %B = OpTypeStruct %row %to_B = OpTypePointer Uniform %B
                                        %to = OpTypePointer Uniform {0} %v = OpVariable %to_B Uniform)",
                             type)};
    for (int i = 0; i < 8; ++i) {
      parts.types += fmt::format(" %c{0} = OpConstant %int {0}", i);
      parts.body += fmt::format(" %p{0} = OpAccessChain %to %v %c0 %c{0}", i);
    }
    parts.body += fmt::format(" %a = OpLoad {0} %p0 %b = OpLoad {0} %p1", type);
    for (std::size_t i = 0; i < expressions.size(); ++i) {
      parts.body += fmt::format(" %r{0} = {1} OpStore %p{0} %r{0}", i, expressions[i]);
    }
    scratch.write("s.spvasm", parts.text());
  }

  [[nodiscard]] std::string after_cross(const std::string& language, const std::string& values) const {
    const std::string file = language == "hlsl" ? "t.hlsl" : "t.comp";
    const std::string out = result_of(
        fmt::format("spry cross s.spvasm --to {0} -o {1} && spry run {1} '@0.0=[{2}]' --groups 1 --print @0.0",
                    language, file, values));
    return out.substr(out.find('[') + 1, out.find(']') - out.find('[') - 1);
  }
};

TEST_F(Signs, SignedOperationsOnUnsignedTypesSurviveTranslation) {
  write_shader("%uint",
               {"OpSRem %uint %a %b", "OpSMod %uint %a %b", "OpSDiv %uint %a %b", "OpExtInst %uint %std SAbs %a",
                "OpShiftRightArithmetic %uint %a %c1", "OpExtInst %uint %std SMax %a %b",
                "OpExtInst %uint %std SSign %a", "OpExtInst %uint %std FindSMsb %a"});
  for (const char* language : {"glsl", "hlsl"}) {  // Of -7 and 3.
    EXPECT_EQ(after_cross(language, "4294967289,3,0,0,0,0,0,0"),
              "4294967295, 2, 4294967294, 7, 4294967292, 3, 4294967295, 2")
        << language;
  }
}

TEST_F(Signs, UnsignedOperationsOnSignedTypesSurviveTranslation) {
  write_shader("%int", {"OpShiftRightLogical %int %a %b", "OpExtInst %int %std UMin %a %b", "OpSMod %int %b %a",
                        "OpExtInst %int %std FindUMsb %a", "OpSMod %int %a %c7"});
  EXPECT_EQ(after_cross("glsl", "-7,3,0,0,0,0,0,0"), "536870911, 3, -4, 31, 0, 0, 0, 0");
  EXPECT_THAT(result_of("spry cross s.spvasm --to msl"), Not(HasSubstr("%")));
}

TEST_F(Signs, RemaindersOfSpecialisationConstantsSurviveTranslation) {
  scratch.write("k.comp", R"(#version 450
layout(constant_id = 0) const int a = -7;
layout(binding = 0) buffer V { int v[]; };
void main() { v[0] = a % 3; v[1] = 8 % a; v[2] = 14 % a; })");
  EXPECT_EQ(
      result_of("spry cross k.comp --to hlsl -o t.hlsl && spry run t.hlsl '@0.0=[0,0,9]' --groups 1 --print @0.0"),
      "@0.0 = [2, 4294967290, 0]\n");
}

TEST_F(Signs, ANegatedQuotientSurvivesOptimising) {
  scratch.write("n.comp", R"(#version 450
layout(binding = 0) buffer V { uint v[]; };
void main() { v[0] = -(v[0] / 4u); v[1] = -(int(v[1]) / (-2147483647 - 1)); })");
  for (const std::string goal : {"", "--size"}) {
    EXPECT_EQ(result_of("spry opt n.comp -o n.spv " + goal + " && spry run n.spv 'v=[9,2147483648]' --groups 1"),
              "v = [4294967294, 4294967295]\n");
  }
}

}  // namespace
}  // namespace spry::testing
