// Composites, calls, control flow and pointers, as GLSL, HLSL, the optimiser and hand-written assembly give them.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "common/errors.hpp"
#include "cpu/cpu.hpp"

namespace spry::testing {
namespace {

using Word = std::uint32_t;
using Words = std::vector<Word>;

constexpr Word invocations = 2 * 21;

/// Runs two groups of 21 invocations, each of which writes one word to the first binding.
void expect_each(const Module& module, Word (*expected)(Word i), const std::string& entry = "") {
  const auto results = resident_zeros<Word>(invocations);
  cpu_runtime().load(module).compute(entry).run({{"@0.0", results}}, groups(2));
  Words words;
  for (Word i = 0; i < invocations; ++i) words.push_back(expected(i));
  EXPECT_EQ(results.read(), words) << module.name();
}

/// The optimiser turns variables into phis, selects and inserts of whole composites.
void expect_function(const std::string& glsl, Word (*expected)(Word i)) {
  const Module module = Module::from_source(R"(#version 450
layout(local_size_x = 21) in;
layout(binding = 0) buffer Results { uint results[]; };
)" + glsl + "\nvoid main() { results[gl_GlobalInvocationID.x] = result(gl_GlobalInvocationID.x); }",
                                            "test.comp");
  expect_each(module, expected);
  SCOPED_TRACE("optimised");
  expect_each(module.optimize(), expected);
}

TEST(Composites, LargeArraysAreValues) {
  expect_function(R"(
struct Big { bool odd; uint words[70]; };
Big make(uint seed) { Big big; big.odd = seed % 2 == 1; for (uint k = 0; k < 70; ++k) big.words[k] = seed * k; return big; }
uint spoil(Big big, uint at) { big.words[at] = 1; return big.words[69]; }
uint result(uint i) {
  Big a = make(i), b = make(i + 1);
  for (uint round = 0; round < i % 4; ++round) { Big kept = a; a = b; b = kept; b.words[3] += 1; }
  Big chosen = a.odd ? a : b;
  return spoil(chosen, 69) + 10 * chosen.words[69 - i] + 100000 * (a.words[3] + 2 * b.words[3]);
})",
                  [](Word i) {
                    Word a = 3 * i;
                    Word b = 3 * (i + 1);
                    for (Word round = 0; round < i % 4; ++round) a = std::exchange(b, a + 1);
                    return 1 + 10 * (i | 1) * (69 - i) + 100000 * (a + 2 * b);
                  });
}

TEST(Composites, TablesAndSmallAggregatesAreIndexedAtRunTime) {
  expect_function(R"(
struct Entry { bool negate; uvec3 numbers; mat2 scale; };
const Entry table[2][2] = Entry[][](Entry[](Entry(false, uvec3(1, 2, 3), mat2(1)), Entry(true, uvec3(4, 5, 6), mat2(2))),
                                    Entry[](Entry(true, uvec3(7, 8, 9), mat2(3)), Entry(false, uvec3(10, 11, 12), mat2(4))));
uint calls = 100;
void bump(inout uvec4 vector, uint at, out bool changed[2]) { vector[at] += ++calls; changed = bool[](at == 0, at != 0); }
uint result(uint i) {
  Entry entry = table[i / 2 % 2][i % 2];
  uint picked = entry.numbers[i % 3] + 100 * uint(entry.scale[i % 2][1]);
  uvec4 vector = uvec4(1, 2, 3, 4);
  bool changed[2];
  for (uint k = 0; k <= i % 2; ++k) bump(vector, i % 4, changed);
  return (entry.negate ? -picked : picked) + 1000 * vector.wzyx[3 - i % 4] + uint(changed[i % 2]) * 1000000;
})",
                  [](Word i) {
                    const Word picked = 3 * (i % 4) + i % 3 + 1 + 100 * (i % 2) * (i % 4 + 1);
                    return (i % 4 == 1 || i % 4 == 2 ? 0 - picked : picked) + 1000 * (i % 4 + 102 + i % 2 * 102) +
                           (i % 4 == 2 ? 0 : 1000000);
                  });
}

// The body is both GLSL and C++.
#define SPRY_BODY(...) "uint result(uint i) {" #__VA_ARGS__ "}", [](Word i) -> Word { __VA_ARGS__ }

TEST(ControlFlow, SwitchesFallThroughAndLeaveLoops) {
  // clang-format off
  expect_function(SPRY_BODY(
    int sum = 1;
    for (int k = 0; k < 9; ++k) {
      switch ((int(i) + k) % 7 - 2) {
        case -2: sum += 1;  // Falls through.
        case 3: sum *= 3; if (sum % 5 == 0) break;  // Falls through.
        default: sum += 7;  // Falls through.
        case 0: if (sum % 2 == 0) continue; sum ^= 9; break;
        case 1: case -1: if (sum % 11 == 3) return sum * 1000;
          do { sum += 3; if (sum % 7 == 0) break; } while (sum % 4 != 0);
      }
      if (sum > 150) break;
      sum += k;
    }
    return sum;));
  // clang-format on
}
#undef SPRY_BODY

TEST(Hlsl, StructuredBuffersSharedMemoryAndIntrinsicsWork) {
  expect_each(Module::from_source(R"(
RWStructuredBuffer<uint> results : register(u0);
groupshared uint counts[3];
struct Pair { float2x3 weights; uint tag; };
static const uint primes[4] = {2, 3, 5, 7};
Pair make(uint i) { Pair pair = {float2x3(1, 2, 3, 4, 5, i), primes[i % 4]}; return pair; }
[numthreads(21, 1, 1)]
void main(uint3 id : SV_DispatchThreadID, uint local : SV_GroupIndex) {
  if (local < 3) counts[local] = 0;
  GroupMemoryBarrierWithGroupSync();
  InterlockedAdd(counts[local % 3], local);
  GroupMemoryBarrierWithGroupSync();
  uint count, stride;
  results.GetDimensions(count, stride);
  Pair pair = make(id.x);
  results[id.x] = counts[local % 3] + 100 * uint(mul(pair.weights, float3(1, 1, saturate(9.0))).y) + 10000 * pair.tag * count;
})",
                                  "test.comp.hlsl"),
              [](Word i) { return 63 + 7 * (i % 3) + 100 * (9 + i) + 10000 * Words{2, 3, 5, 7}[i % 4] * invocations; });
}

/// `body` goes on from the first block, `%start`, and must define `%result` from `%i`.
Module assembled(const std::string& header, const std::string& declarations, const std::string& body) {
  std::string constants;
  for (const int number : {0, 1, 2, 3, 4, 21, 100}) constants += fmt::format("%u{0} = OpConstant %uint {0}\n", number);
  return Module::from_source("OpCapability Shader\n" + header + R"(
OpDecorate %id BuiltIn GlobalInvocationId
OpDecorate %words ArrayStride 4
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpDecorate %results DescriptorSet 0
OpDecorate %results Binding 0
OpDecorate %buffer_word ArrayStride 4
%void = OpTypeVoid
%action = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%uvec3 = OpTypeVector %uint 3
%input = OpTypePointer Input %uvec3
%id = OpVariable %input Input
%words = OpTypeRuntimeArray %uint
%Block = OpTypeStruct %words
%buffer_block = OpTypePointer StorageBuffer %Block
%buffer_word = OpTypePointer StorageBuffer %uint
%results = OpVariable %buffer_block StorageBuffer
)" + constants + declarations + R"(
%main = OpFunction %void None %action
%start = OpLabel
%ids = OpLoad %uvec3 %id
%i = OpCompositeExtract %uint %ids 0
%own = OpAccessChain %buffer_word %results %u0 %i
%parity = OpBitwiseAnd %uint %i %u1
%odd = OpIEqual %bool %parity %u1
)" + body + "\nOpStore %own %result\nOpReturn\nOpFunctionEnd",
                             "test.spvasm");
}

std::string entry_with(const char* variables = "") {
  return fmt::format(R"(
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %id %results {}
OpExecutionMode %main LocalSize 21 1 1
)",
                     variables);
}

TEST(Assembly, VariablePointersAreSelectedSteppedAndCompared) {
  const Module module = assembled("OpCapability VariablePointers" + entry_with("%left %right %kept"), R"(
%row = OpTypeArray %uint %u100
%shared_row = OpTypePointer Workgroup %row
%shared_word = OpTypePointer Workgroup %uint
%left = OpVariable %shared_row Workgroup
%right = OpVariable %shared_row Workgroup
%private_pointer = OpTypePointer Private %buffer_word
%kept = OpVariable %private_pointer Private
%null = OpConstantNull %buffer_word)",
                                  R"(
%in_left = OpAccessChain %shared_word %left %i
%in_right = OpAccessChain %shared_word %right %i
OpStore %in_left %u1
OpStore %in_right %u2
%either = OpSelect %shared_word %odd %in_left %in_right
%old = OpAtomicIAdd %uint %either %u2 %u0 %u21
%from_left = OpLoad %uint %in_left
%first = OpAccessChain %buffer_word %results %u0 %u0
OpBranch %head
%head = OpLabel
%at = OpPhi %buffer_word %first %start %next %step
%arrived = OpPtrEqual %bool %at %own
OpLoopMerge %done %step None
OpBranchConditional %arrived %done %step
%step = OpLabel
%next = OpPtrAccessChain %buffer_word %at %u1
OpBranch %head
%done = OpLabel
OpStore %at %u100
%distance = OpPtrDiff %uint %at %first
%maybe = OpSelect %buffer_word %odd %null %at
OpStore %kept %maybe
%again = OpLoad %buffer_word %kept
%through = OpLoad %uint %again
%a = OpIAdd %uint %through %from_left
%b = OpIMul %uint %distance %u100
%c = OpIMul %uint %b %old
%result = OpIAdd %uint %a %c)");
  expect_each(module, [](Word i) { return i % 2 == 1 ? 22 + 100 * i : 101 + 200 * i; });
}

TEST(Assembly, LargeCompositesAreSelectedInsertedAndSwappedByPhis) {
  const Module module = assembled(entry_with(), R"(
%row = OpTypeArray %uint %u100
%Pair = OpTypeStruct %uvec3 %row
%Twin = OpTypeStruct %uvec3 %row
%nothing = OpConstantNull %Pair
%unknown = OpUndef %uvec3)",
                                  R"(
%a = OpCompositeInsert %Pair %i %nothing 1 99
%mixed = OpVectorShuffle %uvec3 %unknown %ids 0xFFFFFFFF 3 4
%with_vector = OpCompositeInsert %Pair %mixed %nothing 0
%b = OpCompositeInsert %Pair %u100 %with_vector 1 99
%rounds = OpUMod %uint %i %u3
OpBranch %head
%head = OpLabel
%x = OpPhi %Pair %a %start %y %head
%y = OpPhi %Pair %b %start %x %head
%round = OpPhi %uint %u0 %start %next %head
%next = OpIAdd %uint %round %u1
%more = OpULessThan %bool %round %rounds
OpLoopMerge %done %head None
OpBranchConditional %more %head %done
%done = OpLabel
%chosen = OpSelect %Pair %odd %x %y
%twin = OpCopyLogical %Twin %chosen
%last = OpCompositeExtract %uint %twin 1 99
%second = OpCompositeExtract %uint %twin 0 1
%twice = OpIMul %uint %second %u2
%result = OpIAdd %uint %last %twice)");
  expect_each(module, [](Word i) { return (i % 3 == 1) != (i % 2 == 1) ? i : 100 + 2 * i; });
}

TEST(Assembly, PlainSharedVariablesStayApartWhereAnotherEntryHasBlocks) {
  const Module module = assembled(R"(
OpCapability WorkgroupMemoryExplicitLayoutKHR
OpExtension "SPV_KHR_workgroup_memory_explicit_layout"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %id %results %left %right
OpEntryPoint GLCompute %other "other" %block
OpExecutionMode %main LocalSize 21 1 1
OpExecutionMode %other LocalSize 1 1 1
OpDecorate %Shared Block
OpMemberDecorate %Shared 0 Offset 0)",
                                  R"(
%Shared = OpTypeStruct %uint
%shared_block = OpTypePointer Workgroup %Shared
%shared_word = OpTypePointer Workgroup %uint
%block = OpVariable %shared_block Workgroup
%left = OpVariable %shared_word Workgroup
%right = OpVariable %shared_word Workgroup
%other = OpFunction %void None %action
%only = OpLabel
OpReturn
OpFunctionEnd)",
                                  "OpStore %left %u3\nOpStore %right %u4\n%result = OpLoad %uint %left");
  expect_each(module, [](Word) { return 3U; }, "main");
}

// From 2048 on halves are two apart, so each odd number lies between two of them.
TEST(Assembly, NarrowingFollowsTheRoundingMode) {
  const auto rounding = [](const std::string& mode) {
    return assembled("OpCapability StorageBuffer16BitAccess" + entry_with("%as_halves") +
                         "OpDecorate %rounded FPRoundingMode " + mode + R"(
OpDecorate %halves ArrayStride 4
OpDecorate %Halves Block
OpMemberDecorate %Halves 0 Offset 0
OpDecorate %as_halves DescriptorSet 0
OpDecorate %as_halves Binding 0)",
                     R"(
%half = OpTypeFloat 16
%halves = OpTypeRuntimeArray %half
%Halves = OpTypeStruct %halves
%buffer_halves = OpTypePointer StorageBuffer %Halves
%buffer_half = OpTypePointer StorageBuffer %half
%as_halves = OpVariable %buffer_halves StorageBuffer
%least = OpConstant %float 2048)",
                     R"(
%extra = OpConvertUToF %float %i
%positive = OpFAdd %float %least %extra
%negative = OpFNegate %float %positive
%early = OpULessThan %bool %i %u21
%exact = OpSelect %float %early %positive %negative
%rounded = OpFConvert %half %exact
%low_half = OpAccessChain %buffer_half %as_halves %u0 %i
OpStore %low_half %rounded
%result = OpLoad %uint %own)");
  };
  expect_each(rounding("RTZ"), [](Word i) { return (i < 21 ? 0x6800 : 0xE800) + i / 2; });
  expect_each(rounding("RTP"), [](Word i) { return i < 21 ? 0x6800 + (i + 1) / 2 : 0xE800 + i / 2; });
  expect_each(rounding("RTN"), [](Word i) { return i < 21 ? 0x6800 + i / 2 : 0xE800 + (i + 1) / 2; });
}

// DXC copies arrays like this. One that is rebuilt in order is recognised; one that is not must not be.
TEST(Assembly, ALargeArrayIsRebuiltFromItsElements) {
  for (const std::uint32_t shift : {0U, 1U}) {
    std::string declarations = "%row = OpTypeArray %uint %u100\n%local_row = OpTypePointer Private %row\n";
    declarations += "%local_word = OpTypePointer Private %uint\n%copy = OpVariable %local_row Private\n";
    std::string numbers;
    std::string body;
    std::string elements;
    for (std::uint32_t k = 0; k < 100; ++k) {
      declarations += fmt::format("%n{} = OpConstant %uint {}\n", k, 1000 + k);
      numbers += fmt::format(" %n{}", k);
      body += fmt::format("%e{} = OpCompositeExtract %uint %table {}\n", k, k == 0 ? 0 : (k + shift) % 100);
      elements += fmt::format(" %e{}", k);
    }
    declarations += "%table = OpConstantComposite %row" + numbers;
    body += "%rebuilt = OpCompositeConstruct %row" + elements + R"(
OpStore %copy %rebuilt
%place = OpAccessChain %local_word %copy %i
%result = OpLoad %uint %place)";
    const auto results = resident_zeros<std::uint32_t>(21);
    cpu_runtime()
        .load(assembled(entry_with("%copy"), declarations, body))
        .compute()
        .run({{"@0.0", results}}, groups(1));
    const std::vector<std::uint32_t> read = results.read();
    for (std::uint32_t i = 1; i < 21; ++i) EXPECT_EQ(read[i], 1000 + i + shift);
  }
}

TEST(Refusals, NameWhatIsUnsupported) {
  const auto refusal = [](const Module& module) {
    return message_of(ErrorKind::unsupported, [&] { (void)cpu_runtime().load(module).compute(); });
  };
  const std::string flush =
      refusal(assembled("OpCapability DenormFlushToZero" + entry_with() + "OpExecutionMode %main DenormFlushToZero 32",
                        "", "%result = OpCopyObject %uint %i"));
  EXPECT_NE(flush.find("DenormFlushToZero"), std::string::npos) << flush;
  const std::string partition = refusal(assembled(
      "OpCapability GroupNonUniformPartitionedNV\nOpExtension \"SPV_NV_shader_subgroup_partitioned\"" + entry_with(),
      "%uvec4 = OpTypeVector %uint 4",
      "%alike = OpGroupNonUniformPartitionNV %uvec4 %i\n%result = OpCompositeExtract %uint %alike 0"));
  EXPECT_NE(partition.find("(SPV_NV_shader_subgroup_partitioned) is not supported"), std::string::npos) << partition;
  const std::string set = refusal(assembled(
      "OpExtension \"SPV_AMD_shader_trinary_minmax\"\n%amd = OpExtInstImport \"SPV_AMD_shader_trinary_minmax\"" +
          entry_with(),
      "", "%result = OpExtInst %uint %amd UMin3AMD %i %u3 %u4"));
  EXPECT_NE(set.find("SPV_AMD_shader_trinary_minmax"), std::string::npos) << set;
  const std::string forgeable = refusal(assembled("OpCapability VariablePointers" + entry_with("%kept"), R"(
%pointers = OpTypeArray %buffer_word %u2
%private_pointers = OpTypePointer Private %pointers
%private_pointer = OpTypePointer Private %buffer_word
%kept = OpVariable %private_pointers Private)",
                                                  R"(
%place = OpAccessChain %private_pointer %kept %i
%unset = OpLoad %buffer_word %place
%result = OpLoad %uint %unset)"));
  EXPECT_NE(forgeable.find("holds a pointer"), std::string::npos) << forgeable;
}

TEST(Assembly, AnArrayOfPointersTakesConstantIndices) {
  const Module module = assembled("OpCapability VariablePointers" + entry_with("%kept"), R"(
%pointers = OpTypeArray %buffer_word %u2
%private_pointers = OpTypePointer Private %pointers
%private_pointer = OpTypePointer Private %buffer_word
%kept = OpVariable %private_pointers Private)",
                                  R"(
%place = OpAccessChain %private_pointer %kept %u1
OpStore %place %own
%again = OpLoad %buffer_word %place
%old = OpLoad %uint %again
%result = OpIAdd %uint %old %u3)");
  const auto results = resident(std::vector<std::uint32_t>(21, 4));
  cpu_runtime().load(module).compute().run({{"@0.0", results}}, groups(1));
  EXPECT_EQ(results.read(), std::vector<std::uint32_t>(21, 7));
}

}  // namespace
}  // namespace spry::testing
