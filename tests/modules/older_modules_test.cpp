// What the compilers of 2023 wrote still loads, though the current validator has rules against it.
#include "modules/shaders.hpp"

namespace spry::testing {
namespace {

TEST(OlderModules, ADecorationMayBeRepeated) {
  const Parts parts{.names = "OpDecorate %one RelaxedPrecision OpDecorate %one RelaxedPrecision",
                    .types = "%one = OpConstant %float 1"};
  EXPECT_EQ(fault_of(parts.load()), no_fault);
}

TEST(OlderModules, AnArrayOfDescriptorsMayHaveAStride) {
  const Parts parts{.names = R"(OpDecorate %block Block OpMemberDecorate %block 0 Offset 0 OpDecorate %all ArrayStride 4
                                OpDecorate %v DescriptorSet 0 OpDecorate %v Binding 0)",
                    .types = R"(%two = OpConstant %int 2 %block = OpTypeStruct %int %all = OpTypeArray %block %two
                                %pointer = OpTypePointer Uniform %all %v = OpVariable %pointer Uniform)"};
  EXPECT_EQ(fault_of(parts.load({.environment = "vulkan1.2"})), no_fault);
}

TEST(OlderModules, AReferenceMayBeAlignedToLessThanItsScalar) {
  std::string text = Parts{.capabilities = "OpCapability Int64 OpCapability PhysicalStorageBufferAddresses",
                           .types = R"(%long = OpTypeInt 64 0 %address = OpConstant %long 0
                                         %pointer = OpTypePointer PhysicalStorageBuffer %long)",
                           .body = "%p = OpConvertUToPtr %pointer %address OpStore %p %address Aligned 4"}
                         .text();
  text.replace(text.find("Logical"), 7, "PhysicalStorageBuffer64");
  const Module module = Module::from_source(text, "a.spvasm", {.target = "vulkan1.2"});
  EXPECT_EQ(fault_of(module), no_fault);
  EXPECT_THAT(module.freeze().disassemble(), HasSubstr("Aligned 4"));  // A driver is promised no more.
}

TEST(OlderModules, AConstantIndexMayBeNegativeExceptIntoAStruct) {
  const auto into = [](const std::string& type) {
    return Parts{.types = "%two = OpConstant %int 2 %before = OpConstant %int -1 %outer = " + type +
                          " %to_outer = OpTypePointer Function %outer %to_int = OpTypePointer Function %int",
                 .body = "%v = OpVariable %to_outer Function %p = OpAccessChain %to_int %v %before"}
        .load();
  };
  EXPECT_EQ(fault_of(into("OpTypeArray %int %two")), no_fault);
  EXPECT_NE(fault_of(into("OpTypeStruct %int")), no_fault);
  const Parts into_both{.types = R"(%two = OpConstant %int 2 %before = OpConstant %int -1 %pair = OpTypeArray %int %two
%outer = OpTypeStruct %pair %to_outer = OpTypePointer Function %outer %to_pair = OpTypePointer Function %pair
%to_int = OpTypePointer Function %int)",
                        .body =
                            "%v = OpVariable %to_outer Function %p = OpAccessChain %to_pair %v %before "
                            "%q = OpAccessChain %to_int %p %before"};
  EXPECT_THAT(fault_of(into_both.load()), HasSubstr("OpAccessChain"));
}

TEST(OlderModules, ALocalTypeMayHaveALayoutAndIsStillValidated) {
  Parts parts{.names = "OpDecorate %pair ArrayStride 4",
              .types = "%two = OpConstant %int 2 %pair = OpTypeArray %int %two %pointer = OpTypePointer Function %pair",
              .body = "%v = OpVariable %pointer Function"};
  const LoadOptions options{.environment = "vulkan1.2", .target = "vulkan1.2"};
  EXPECT_EQ(fault_of(parts.load(options)), no_fault);
  parts.body += " OpStore %v %two";
  EXPECT_THAT(fault_of(parts.load(options)), HasSubstr("OpStore"));
}

}  // namespace
}  // namespace spry::testing
