// Reading, compiling and validating.
#include <cstdlib>
#include <random>
#include <set>

#include "common/scratch.hpp"
#include "modules/shaders.hpp"

namespace spry::testing {
namespace {

const std::string increment = "layout(binding = 0) buffer V { uint v[]; };\nvoid main() { v[0] += 1; }\n";

std::string bytes_of(const std::vector<std::uint32_t>& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof words[0]};
}

std::string load_fault(const std::string& source, const std::string& name, ErrorKind kind = ErrorKind::program) {
  return message_of(kind, [&] { Module::from_source(source, name); });
}

TEST(Load, EitherByteOrderGivesTheSameModule) {
  const std::vector<std::uint32_t> words = glsl(increment).words();
  std::vector<std::uint32_t> swapped = words;
  for (std::uint32_t& word : swapped) word = __builtin_bswap32(word);
  EXPECT_EQ(Module::from_source(bytes_of(swapped), "a.spv").words(), words);
  EXPECT_EQ(Module::from_words(swapped).words(), words);
}

TEST(Load, EachTargetGivesItsVersion) {
  EXPECT_EQ(glsl(increment).manifest().version, "1.5");
  for (const auto& [target, version] : std::map<std::string, std::string>{{"vulkan1.0", "1.0"},
                                                                          {"spv1.2", "1.2"},
                                                                          {"vulkan1.1spv1.4", "1.4"},
                                                                          {"vulkan1.3", "1.6"},
                                                                          {"opengl4.5", "1.0"}}) {
    const Module module = glsl(increment, {.environment = target});
    EXPECT_EQ(module.manifest().version, version);
    EXPECT_EQ(fault_of(module), no_fault) << target;
  }
  EXPECT_THAT(message_of(ErrorKind::request, [] { glsl(increment, {.environment = "metal"}); }),
              HasSubstr("vulkan1.2"));
}

TEST(Load, AssemblyTakesTheVersionThatItWasWrittenFor) {
  const Parts old_block{.names = "OpDecorate %block BufferBlock OpMemberDecorate %block 0 Offset 0",
                        .types = "%block = OpTypeStruct %uint"};
  EXPECT_EQ(old_block.load().manifest().version, "1.3");
  const Parts unlisted{.types = "%pointer = OpTypePointer Private %uint %v = OpVariable %pointer Private",
                       .body = "%x = OpLoad %uint %v"};
  EXPECT_EQ(fault_of(unlisted.load()), no_fault);
  EXPECT_THAT(fault_of(unlisted.load({.target = "spv1.4"})), HasSubstr("interface"));
  EXPECT_EQ(Module::from_source("; Version: 1.1\n" + Parts().text()).manifest().version, "1.1");
}

TEST(Load, IncludesAndDefinesFollowTheFilesAsTheyChange) {
  const Scratch scratch;
  const auto shader = scratch.write("é shader/A.COMP",
                                    "\xEF\xBB\xBF#version 450\r\n#include \"size.h\"\r\n#include <size.h>\r\n"
                                    "layout(local_size_x = size, local_size_y = HEIGHT) in;\r\nvoid main() {}\r\n");
  const auto size = [&](const char* height) {
    const LoadOptions options{.defines = {{"HEIGHT", height}}, .include_folders = {scratch.folder() / "far"}};
    return *Module::load(shader, options).manifest().entries[0].workgroup_size;
  };
  scratch.write("far/size.h", "#pragma once\nconst int size = 2;");
  EXPECT_THAT(size("5"), ElementsAre(2, 5, 1));
  EXPECT_THAT(size("6"), ElementsAre(2, 6, 1));
  scratch.write("far/size.h", "#pragma once\nconst int size = 3;");
  EXPECT_THAT(size("6"), ElementsAre(3, 6, 1));
  scratch.write("é shader/size.h", "#pragma once\nconst int size = 4;");
  EXPECT_THAT(size("6"), ElementsAre(4, 6, 1));
}

TEST(Load, ACompileErrorShowsItsFileAndLine) {
  const Scratch scratch;
  scratch.write("bad.h", "\nfloat f() { return nowhere; }\n");
  scratch.write("loop.h", "#include \"loop.h\"\n");
  const std::string name = (scratch.folder() / "a.comp").string();
  EXPECT_THAT(load_fault("#version 450\n#include \"bad.h\"\nvoid main() {}", name),
              AllOf(HasSubstr("bad.h:2"), HasSubstr("2 | float f() { return nowhere; }")));
  EXPECT_THAT(load_fault("#version 450\n#include \"none.h\"\n", name),
              AllOf(HasSubstr("a.comp:2"), HasSubstr("none.h")));
  EXPECT_THAT(load_fault("#version 450\n#include \"loop.h\"\n", name), HasSubstr("include itself"));
  EXPECT_THAT(load_fault("OpCapability Shader\n\n%x = OpNonsense\n", "a.spvasm"), HasSubstr("a.spvasm:3"));
  EXPECT_THAT(load_fault(" \n", "a.comp"), HasSubstr("empty"));
  EXPECT_THAT(load_fault("<html>", "a.spv"), HasSubstr("not a SPIR-V module"));
}

TEST(Load, TheTextTellsItsLanguageAndStage) {
  const auto stage = [](const std::string& text, const std::string& entry = "") {
    return Module::from_source(text, "text", {.entry = entry}).manifest().entries.at(0).stage;
  };
  EXPECT_EQ(stage("#version 450\n// gl_Position\nvoid main() {}"), Stage::compute);
  EXPECT_EQ(stage("#version 450\nvoid main() { gl_Position = vec4(0); }"), Stage::vertex);
  EXPECT_EQ(stage("#version 450\nlayout(location = 0) out vec4 c;\nvoid main() { c = vec4(0); }"), Stage::fragment);
  EXPECT_EQ(stage("#version 450\n#pragma shader_stage(vertex)\nvoid main() {}"), Stage::vertex);
  const std::string pair = R"(struct Corner { float4 at : SV_Position; };
      Corner place(uint i : SV_VertexID) { Corner c; c.at = i; return c; }
      float4 shade(Corner c) : SV_Target { return c.at; })";
  EXPECT_EQ(stage(pair, "place"), Stage::vertex);
  EXPECT_EQ(stage(pair, "shade"), Stage::fragment);
  EXPECT_THAT(load_fault(pair, "a.hlsl", ErrorKind::request), HasSubstr("place, shade"));
  EXPECT_THAT(message_of(ErrorKind::request, [&] { stage(pair, "absent"); }), HasSubstr("no function \"absent\""));
}

TEST(Load, BindingsWithoutNumbersGetTheirOwn) {
  const Module module = glsl(R"(uniform Unused { int u; } unused; buffer A { int v; } a;
      layout(binding = 0) buffer B { int v; } b; void main() { a.v = b.v; })");
  EXPECT_EQ(binding_named(module, "b").binding, 0);
  EXPECT_EQ(binding_named(module, "a").binding, 1);
  EXPECT_EQ(binding_named(module, "unused").binding, 2);
}

TEST(Load, HlslIsLegalAndKeepsItsRegistersApart) {
  const Module module = Module::from_source(R"(
      cbuffer Params : register(b0) { float gain; };
      StructuredBuffer<float> x : register(t0);
      RWStructuredBuffer<float> y : register(u0);
      RWByteAddressBuffer hits : register(u7);
      void put(RWStructuredBuffer<float> target, uint i, float value) { target[i] = value; }
      [numthreads(8, 1, 1)] void scale(uint3 id : SV_DispatchThreadID) {
        put(y, id.x, gain * x[id.x]);
        uint before; hits.InterlockedAdd(0, 1, before);
      })",
                                            "scale.hlsl");
  EXPECT_EQ(fault_of(module), no_fault);
  EXPECT_EQ(module.manifest().entries[0].name, "scale");
  std::set<std::uint32_t> numbers;
  for (const Binding& binding : module.manifest().bindings) numbers.insert(binding.binding);
  EXPECT_THAT(numbers, ElementsAre(0, 1, 2, 7));
  EXPECT_THAT(uses_of(module), AllOf(HasSubstr("y:write"), HasSubstr("x:read"), HasSubstr("hits:read_write")));
  EXPECT_EQ(binding_named(module, "y").layout->members.at(0).name, "");
}

TEST(Validate, AnIdIsDefinedOnce) {
  const Parts parts{.types = "%pair = OpTypeVector %uint 2 %null = OpConstantNull %uint %null = OpConstantNull %pair"};
  EXPECT_THAT(fault_of(parts.load()), HasSubstr("defined more than once"));
}

TEST(Validate, OnlyAggregatesMayBeDeclaredTwice) {
  for (const char* type : {"OpTypeInt 16 0", "OpTypeVector %int 2", "OpTypeMatrix %column 2"}) {
    const Parts parts{.capabilities = "OpCapability Int16",
                      .types = fmt::format("%column = OpTypeVector %float 2 %a = {0}\n%b = {0}", type)};
    EXPECT_THAT(fault_of(parts.load()), AllOf(HasSubstr("test.spvasm:9:"), HasSubstr(fmt::format("%b = {}", type))));
  }
  for (const char* type : {"OpTypeStruct %int", "OpTypeArray %int %two"}) {
    EXPECT_EQ(fault_of(Parts{.types = fmt::format("%two = OpConstant %int 2 %a = {0} %b = {0}", type)}.load()),
              no_fault);
  }
}

TEST(Validate, ErrorsUseTheTypedNamesAndTheSourceLines) {
  EXPECT_THAT(fault_of(Parts{.body = "%x = OpIAdd %int %missing %missing"}.load()),
              HasSubstr("'%missing' has not been"));
  const Module with_lines = Parts{.names = "%file = OpString \"sum.glsl\"",
                                  .types = "%one = OpConstant %int 1",
                                  .body = "OpLine %file 41 0 %x = OpFAdd %int %one %one"}
                                .load();
  EXPECT_THAT(fault_of(Module::from_words(with_lines.words(), "sum.spv")),
              AllOf(HasSubstr("sum.spv: sum.glsl:41:"), HasSubstr("OpFAdd")));
}

TEST(Validate, NamesEveryMissingCapability) {
  const Parts parts{
      .types = "%double = OpTypeFloat 64 %long = OpTypeInt 64 1 %line = OpTypeImage %float 1D 0 0 0 1 Unknown"};
  EXPECT_THAT(fault_of(parts.load()),
              AllOf(HasSubstr("not declared: "), HasSubstr("Float64"), HasSubstr("Int64"), HasSubstr("Sampled1D")));
}

TEST(Validate, AnEnvironmentAddsItsRules) {
  const Parts linkable{.capabilities = "OpCapability Linkage"};
  EXPECT_EQ(fault_of(linkable.load()), no_fault);
  EXPECT_THAT(fault_of(linkable.load({.environment = "vulkan1.2"})), HasSubstr("Linkage"));
  EXPECT_THAT(fault_of(Parts().load({.environment = "opencl2.2"})), HasSubstr("Shader"));
  EXPECT_THAT(fault_of(Module::from_words(Parts().load().words(), "a", {.environment = "vulkan1.0"})),
              HasSubstr("at most 1.0"));
}

TEST(Validate, TwoKindsOnOneBindingAreAFaultOnlyIfOneEntryUsesBoth) {
  const std::string both =
      "layout(binding = 1) uniform U { int v; } settings; layout(binding = 1) buffer B { int v; } data;";
  EXPECT_THAT(fault_of(glsl(both + "void main() { data.v = settings.v; }")),
              AllOf(HasSubstr("\"settings\""), HasSubstr("\"data\""), HasSubstr("binding 1")));
  EXPECT_EQ(fault_of(glsl(both + "void main() { data.v = 1; }")), no_fault);
}

TEST(Validate, WhatCarriesNoMeaningIsIgnored) {
  const Parts parts{.capabilities = R"(OpExtension "SPV_KHR_non_semantic_info"
                        %debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100" %other = OpExtInstImport "NonSemantic.New")",
                    .names = "OpSource Slang 1",
                    .types = R"(%zero = OpConstantNull %int %pair = OpTypeStruct %int %int
                        %to_pair = OpTypePointer Function %pair %to_int = OpTypePointer Function %int)",
                    .body = R"(%v = OpVariable %to_pair Function %first = OpAccessChain %to_int %v %zero
                        %a = OpExtInst %void %other 77 %v %b = OpExtInst %void %debug DebugNoScope)"};
  std::vector<std::uint32_t> words = parts.load().words();
  constexpr std::uint32_t op_source = 3 << 16 | 3;
  constexpr std::uint32_t debug_no_scope = 24;
  *(std::ranges::find(words, op_source) + 1) = 9999;
  *std::find(words.rbegin(), words.rend(), debug_no_scope) = 9999;
  const Module module = Module::from_words(words);
  EXPECT_EQ(fault_of(module), no_fault);
  EXPECT_THAT(module.disassemble(), HasSubstr("OpAccessChain"));
}

TEST(Validate, ACapabilityNewerThanTheValidatorIsSaidToBe) {
  std::vector<std::uint32_t> words = Parts{.capabilities = "OpCapability Int64"}.load().words();
  words[8] = 60000;
  const Module module = Module::from_words(words);
  EXPECT_THAT(module.manifest().capabilities, ElementsAre("Shader", "capability 60000"));
  EXPECT_THAT(message_of(ErrorKind::unsupported, [&] { module.validate(); }), HasSubstr("validator is too old"));
}

TEST(Damage, OnlyAPointerMayBeDeclaredForward) {
  const Parts parts{.types = R"(OpTypeForwardPointer %t Uniform %t = OpTypeStruct %t
                                %pointer = OpTypePointer Uniform %t %v = OpVariable %pointer Uniform)"};
  EXPECT_THAT(load_fault(parts.text(), "a.spvasm"), HasSubstr("contains itself"));
}

TEST(Damage, EveryTruncationIsRefused) {
  const std::string bytes = bytes_of(glsl(increment).words());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    const auto describe = [&] { return Module::from_source(bytes.substr(0, size), "a.spv").manifest(); };
    EXPECT_THAT(message_of(ErrorKind::program, describe), HasSubstr("a.spv")) << size;
  }
}

TEST(Damage, GivesAnErrorThatNamesTheFileOrAResult) {
  const std::vector<std::uint32_t> sound = glsl(R"(#extension GL_EXT_buffer_reference : enable
      layout(local_size_x_id = 0) in; layout(constant_id = 1) const int n = 2; shared float s[n * 2 + gl_WorkGroupSize.x];
      layout(buffer_reference) buffer R { mat3 m; }; layout(binding = 0) buffer B { R r; float v[]; };
      layout(binding = 1) uniform sampler2D t[2]; float get(sampler2D p) { return texture(p, vec2(0)).x; }
      void main() { v[gl_LocalInvocationIndex] = get(t[1]) + r.m[0][0] + s[0]; })")
                                               .optimize()
                                               .words();
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 600; ++round) {
    std::vector<std::uint32_t> words = sound;
    for (int i = 0; i <= round % 3; ++i) {
      std::uint32_t& word = words[random() % words.size()];
      word = round % 2 == 0 ? random() % sound[3] : word ^ 1U << random() % 32;
    }
    try {
      const Module module = Module::from_words(words, "damaged");
      to_json(module.manifest());
      to_string(module.manifest());
      static_cast<void>(module.freeze());
    } catch (const Error& error) {
      ++refused;
      ASSERT_NE(error.kind(), ErrorKind::internal) << error.what();
      ASSERT_THAT(error.what(), HasSubstr("damaged"));
    }
  }
  EXPECT_GT(refused, 200);
}

TEST(Damage, EnumerantsOfAll32BitsAreRefused) {
  for (const char* line : {"OpCapability !0x80000001", "OpDecorate %void !0xFFFFFFFC"}) {
    const std::string text = std::string("OpCapability Shader\n") + line + "\n%void = OpTypeVoid";
    EXPECT_THROW(Module::from_source(text, "wide.spvasm").validate(), Error) << line;
  }
}

}  // namespace
}  // namespace spry::testing
