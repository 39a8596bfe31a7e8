// What plain C cannot say: address spaces, built-ins, groups, and pointers that come from the host or from nowhere.
#include <gmock/gmock.h>

#include <cstring>
#include <numeric>

#include "common/errors.hpp"
#include "common/scratch.hpp"
#include "kernels/kernels.hpp"

namespace spry::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Addresses = std::vector<std::uint64_t>;

constexpr const char* source = R"cl(
kernel void ids(global uint* out) {
  size_t at = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);
  uint sum = get_work_dim();
  for (uint axis = 0; axis < 3; ++axis)
    sum = sum * 1000 + get_group_id(axis) * 100 + get_local_id(axis) * 10 + get_num_groups(axis) + get_local_size(axis);
  out[at] = sum + get_global_offset(0);
}
kernel void far(global ulong* out) { if (get_global_id(0) == 0x40000005UL) *out = get_global_size(0) * 8; }

kernel void reverse(global uint* v, local uint* first, local uint* second) {
  size_t l = get_local_id(0), last = get_local_size(0) - 1;
  first[l] = v[get_global_id(0)];
  for (int round = 0; round < 3; ++round) {
    barrier(CLK_LOCAL_MEM_FENCE);
    second[l] = first[last - l] + 1;
    local uint* was = first; first = second; second = was;
  }
  v[get_global_id(0)] = first[l];
}

kernel void in_place(global uint* to, global const uint* from) {
  uint i = get_global_id(0), before = from[i];
  to[i] = before + 1;
  to[i] += 10 * from[i];
}
kernel void previous(global uint* out, global const uint* middle) { out[get_global_id(0)] = middle[(int)get_global_id(0) - 2]; }

typedef struct { char tag; float3 three; uchar8 eight; global uint* target; short sixteen_bits; } Mixed;
kernel void by_value(char first, Mixed mixed, float16 many) {
  mixed.tag += get_global_id(0);
  mixed.target[get_global_id(0)] = first + mixed.tag * 10 + mixed.three.z + mixed.eight.s7 + mixed.sixteen_bits + many.sf;
}

typedef struct Item { global struct Item* next; uint value; } Item;
kernel void follow(global uint* out, global Item* items) {
  for (global Item* at = items + get_global_id(0); at; at = at->next) out[get_global_id(0)] += at->value;
}

constant uint low[] = {1, 2}, high[] = {30, 40};
static constant uint* constant tables[] = {low, high + 1, high};
kernel void constants(global uint* out) { out[get_global_id(0)] = *tables[get_global_id(0)]; }

kernel void spaces(global uint* out, uint which) {
  local uint group[1];
  uint own;
  uint* any = which == 0 ? (uint*)out : which == 1 ? (uint*)group : &own;
  out[which] = (to_global(any) != 0) + 2 * (to_local(any) != 0) + 4 * (to_private(any) != 0);
}

kernel void broadcast(global uint* v) {
  uint old;
  if (get_local_id(0) == 0) old = atomic_add(v, 1);
  v[1 + get_local_id(0)] = work_group_broadcast(old, 0);
}

kernel void locked(volatile global uint* state) {
  while (atomic_cmpxchg(state, 0, 1) != 0) continue;
  state[1] += get_global_id(0);
  atomic_xchg(state, 0);
}

kernel void wild(global uint* out, global const ulong* numbers, global ulong* hidden) {
  local uint group[8];
  uint own[4] = {1, 1, 1, 1}, i = get_global_id(0);
  volatile global ulong* secret = hidden + i;
  uint* starts[] = {own, group, out, (uint*)(ulong)"text", 0};
  *secret = (ulong)starts[i % 5];
  uint* forged = (uint*)(*secret + numbers[i / 5]);
  *forged = 7;
  atomic_add((global uint*)(ulong)forged, 1);
  __builtin_memcpy(forged + 1, own, numbers[i / 5]);
  out[i] = *forged + own[i % 4];
}
kernel void overwrite_constant(global uint* out) {
  uint* text = (uint*)(ulong)"some text";
  text[get_global_id(0)] = 5;
  out[get_global_id(0)] = 1;
}
)cl";

/// Arguments as CUDA lays them out.
class ArgumentBlock {
 public:
  template <class T>
  ArgumentBlock& add(const T& value, std::size_t alignment = alignof(T)) {
    bytes.resize((bytes.size() + alignment - 1) / alignment * alignment + sizeof value);
    std::memcpy(&bytes[bytes.size() - sizeof value], &value, sizeof value);
    return *this;
  }

  std::vector<std::byte> bytes;
};

class Launches : public ::testing::TestWithParam<bool> {
 protected:
  [[nodiscard]] ComputePipeline kernel(const std::string& name) const { return program.compute({.entry = name}); }

  template <class T>
  [[nodiscard]] Memory memory_of(const std::vector<T>& values) const {
    const Memory memory = runtime.allocate(values.size() * sizeof(T));
    memory.write_bytes(0, std::as_bytes(std::span(values)));
    return memory;
  }

  static Numbers numbers_in(const Memory& memory) {
    Numbers numbers(memory.size() / sizeof(std::uint32_t));
    memory.read_bytes(0, std::as_writable_bytes(std::span(numbers)));
    return numbers;
  }

  Runtime runtime = cpu_runtime();
  Program program = load_kernels(runtime, source, GetParam());
};

TEST_P(Launches, CountTheDimensionsThatWereGiven) {
  const ComputePipeline pipeline =
      load_kernels(runtime, "kernel void k(global uint* out) { *out = get_work_dim(); }", GetParam()).compute();
  const std::pair<Launch, std::uint32_t> rows[] = {{{threads(4)}, 1},
                                                   {{threads(4, 1)}, 2},
                                                   {{groups(1, 1, 1), {4}}, 3},
                                                   {{groups(1), {2, 2}}, 2},
                                                   {{Grid{{1, 1, 4}, true}}, 3}};
  for (const auto& [launch, dimensions] : rows) {
    auto out = resident_zeros<std::uint32_t>(1);
    pipeline.launch(launch, out);
    EXPECT_THAT(out.read(), ElementsAre(dimensions));
  }
}

TEST_P(Launches, KeepAPointerThatIsBeforeItsBufferInMemory) {
  auto v = resident(Numbers{1, 2, 3, 4});
  load_kernels(runtime, R"(kernel void k(global uint* v, global ulong* table) {
      table[get_local_id(0)] = (ulong)(v - 1);
      barrier(CLK_GLOBAL_MEM_FENCE);
      ((global uint*)table[3 - get_local_id(0)])[get_local_id(0) + 1] *= 10;
    })",
               GetParam())
      .compute()
      .launch({groups(1), {4}}, v, resident_zeros<std::uint64_t>(4));
  EXPECT_THAT(v.read(), ElementsAre(10, 20, 30, 40));
}

TEST_P(Launches, GiveBuiltInsAndLocalMemory) {
  auto out = resident_zeros<std::uint32_t>(6 * 4 * 2);
  kernel("ids").launch({groups(2, 2, 1), {3, 2, 2}}, out);
  Numbers expected;
  for (std::uint32_t i = 0; i < 6 * 4 * 2; ++i) {
    const std::uint32_t x = i % 6, y = i / 6 % 4, z = i / 24;
    expected.push_back(((3000 + x / 3 * 100 + x % 3 * 10 + 5) * 1000 + y / 2 * 100 + y % 2 * 10 + 4) * 1000 + z * 10 +
                       3);
  }
  EXPECT_EQ(out.read(), expected);

  auto size = resident_zeros<std::uint64_t>(1);
  kernel("far").launch({groups((1 << 18) + 1), {4096}}, size);
  EXPECT_THAT(size.read(), ElementsAre(((1ULL << 30) + 4096) * 8));

  for (const std::uint32_t width : {3, 40}) {
    Numbers values(width);
    std::iota(values.begin(), values.end(), 0);
    const Memory memory = memory_of(values);
    const std::uint64_t bytes = 4 * width;
    kernel("reverse").launch_bytes({groups(1), {width}},
                                   ArgumentBlock().add(memory.address()).add(bytes).add(bytes).bytes);
    std::iota(values.rbegin(), values.rend(), 3);
    EXPECT_EQ(numbers_in(memory), values);
  }

  auto found = resident_zeros<std::uint32_t>(3);
  for (const std::uint32_t which : {0, 1, 2}) kernel("spaces").launch({groups(1), {1}}, found, which);
  EXPECT_THAT(found.read(), ElementsAre(1, 2, 4));
  kernel("constants").launch({groups(1), {3}}, found);
  EXPECT_THAT(found.read(), ElementsAre(1, 40, 30));
}

TEST_P(Launches, FollowTheHostsPointers) {
  const Memory a = memory_of(Numbers{1, 2, 3, 4});
  const Memory b = memory_of(Numbers(4));
  const auto launch = [&](const char* name, std::uint64_t first, std::uint64_t second) {
    kernel(name).launch_bytes({groups(1), {4}}, ArgumentBlock().add(first).add(second).bytes);
  };
  launch("in_place", b.address(), a.address());
  EXPECT_THAT(numbers_in(b), ElementsAre(12, 23, 34, 45));
  launch("in_place", a.address(), a.address());
  EXPECT_THAT(numbers_in(a), ElementsAre(22, 33, 44, 55));
  launch("previous", b.address(), a.address() + 4);
  EXPECT_THAT(numbers_in(b), ElementsAre(0, 22, 33, 44));
  launch("previous", b.address(), 0);
  EXPECT_THAT(numbers_in(b), Each(0));

  const Memory tail = memory_of(Addresses{0, 100});
  const Memory items = runtime.allocate(64);
  items.write_bytes(0, std::as_bytes(std::span<const std::uint64_t>(
                           Addresses{items.address() + 32, 1, 0, 2, tail.address(), 3, items.address(), 4})));
  launch("follow", b.address(), items.address());
  EXPECT_THAT(numbers_in(b), ElementsAre(104, 2, 103, 108));

  struct alignas(16) Mixed {
    char tag;
    alignas(16) std::array<float, 4> three;
    std::array<std::uint8_t, 8> eight;
    std::uint64_t target;
    std::int16_t sixteen_bits;
  };
  const Mixed mixed{2, {0, 0, 100}, {0, 0, 0, 0, 0, 0, 0, 200}, b.address() + 4, 1000};
  std::array<float, 16> many{};
  many.back() = 10000;
  kernel("by_value").launch_bytes({groups(1), {4}}, ArgumentBlock().add('\1').add(mixed).add(many, sizeof many).bytes);
  EXPECT_THAT(numbers_in(b), ElementsAre(104, 11321, 11331, 11341));
}

TEST_P(Launches, KeepWildPointersFromTheHost) {
  Numbers host(64, 0xAAAA);
  const Addresses numbers{reinterpret_cast<std::uint64_t>(host.data()), 1ULL << 63, ~0ULL << 40, 1ULL << 45};
  auto out = resident_zeros<std::uint32_t>(5 * numbers.size());
  kernel("wild").launch({groups(1), {5 * 4}}, out, numbers, Addresses(5 * numbers.size()));
  EXPECT_THAT(out.read(), Each(1));
  kernel("in_place").launch_bytes({groups(1), {4}}, ArgumentBlock().add(numbers[0]).add(numbers[0]).bytes).wait();
  EXPECT_THAT(host, Each(0xAAAA));
  kernel("overwrite_constant").launch({groups(1), {20}}, out);
  EXPECT_THAT(out.read(), Each(1));
}

TEST_P(Launches, ShareWhatOneInvocationSetsAndContendForALock) {
  auto counted = resident(Numbers{7, 0, 0, 0});
  kernel("broadcast").launch({groups(1), {3}}, counted);
  EXPECT_THAT(counted.read(), ElementsAre(8, 7, 7, 7));

  auto state = resident_zeros<std::uint32_t>(2);
  kernel("locked").launch({groups(3), {40}}, state);
  EXPECT_THAT(state.read(), ElementsAre(0, 119 * 120 / 2));
}

INSTANTIATE_TEST_SUITE_P(Kernels, Launches, ::testing::Bool(), optimisation_name);

TEST(KernelModules, LinkWhereClangGuessedOtherPointees) {
  const Runtime runtime = cpu_runtime();
  const Scratch scratch;
  const auto library = scratch.write("library.cl", R"(
    constant uint steps[4] = {1, 2, 3, 4};
    global uint* bump(global uint* at, uint by) { atomic_add(at, by); return at + 1; })");
  const Program program = runtime.load_source(R"(
    extern constant uint steps[];
    global void* bump(global void* at, uint by);
    kernel void apply(global uchar* bytes) { bump(bump(bytes, steps[get_global_id(0)]), 1); })",
                                              "main.cl", {.link = {Module::load(library)}});
  auto bytes = resident_zeros<std::uint8_t>(8);
  program.compute().launch({groups(1), {4}}, bytes);
  EXPECT_THAT(bytes.read(), ElementsAre(10, 0, 0, 0, 4, 0, 0, 0));
}

std::string assembly(const std::string& declarations, const std::string& body, const char* model = "Physical64") {
  return std::string(R"(
    OpCapability Kernel
    OpCapability Addresses
    OpCapability Int64
    OpCapability ArbitraryPrecisionIntegersINTEL
    OpCapability Pipes
    OpCapability DeviceEnqueue
    OpCapability NamedBarrier
    OpCapability FunctionPointersINTEL
    OpExtension "SPV_INTEL_arbitrary_precision_integers"
    OpExtension "SPV_INTEL_function_pointers"
    OpMemoryModel )") +
         model + R"( OpenCL
    OpEntryPoint Kernel %main "main"
    %void = OpTypeVoid
    %int = OpTypeInt 32 0
    %one = OpConstant %int 1
    %pointer = OpTypePointer CrossWorkgroup %int
    %signature = OpTypeFunction %void %pointer
  )" + declarations +
         R"(
    %main = OpFunction %void None %signature
    %out = OpFunctionParameter %pointer
    %start = OpLabel
  )" + body +
         "\nOpReturn\nOpFunctionEnd\n";
}

TEST(KernelModules, AreMendedWhereLlvmWroteThem) {
  const std::string text = assembly("%private = OpTypePointer Function %int", R"(
    OpBranch %first
    %second = OpLabel
    %late = OpVariable %private Function %one
    %value = OpLoad %int %late
    %next = OpPtrAccessChain %pointer %out %value
    OpStore %next %stored
    OpBranch %last
    %first = OpLabel
    %stored = OpIAdd %int %one %one
    OpBranch %second
    %last = OpLabel)");
  const auto run_as = [](const std::string& source, std::uint32_t generator) {
    const Module module = Module::from_source(source, "test.spvasm");
    Numbers words(module.words().begin(), module.words().end());
    words[2] = generator << 16;
    auto out = resident_zeros<std::uint32_t>(2);
    cpu_runtime().load_words(words).compute().launch({groups(1), {1}}, out);
    return out.read();
  };
  constexpr std::uint32_t translator = 6;
  constexpr std::uint32_t back_end = 43;
  EXPECT_THAT(run_as(text, translator), ElementsAre(0, 2));
  EXPECT_THROW(run_as(text, 0), Error);
  const std::string mistyped = assembly("%float = OpTypeFloat 32\n%two = OpConstant %float 2", "OpStore %out %two");
  EXPECT_THAT(run_as(mistyped, back_end), ElementsAre(0x40000000, 0));
  EXPECT_THROW(run_as(mistyped, 0), Error);
}

TEST(KernelModules, WrapIntegersOfOddWidths) {
  const std::string text = assembly("%int3 = OpTypeInt 3 0\n%int33 = OpTypeInt 33 0", R"(
    %x = OpLoad %int %out
    %wide = OpUConvert %int33 %x
    %square = OpIMul %int33 %wide %wide
    %half = OpShiftRightLogical %int33 %square %one
    %low = OpUConvert %int %half
    %few = OpUConvert %int3 %x
    %signed = OpSConvert %int %few
    %sum = OpIAdd %int %low %signed
    OpStore %out %sum)");
  constexpr std::uint64_t x = 0x1234567D;
  auto value = resident(Numbers{x});
  cpu_runtime().load_source(text, "test.spvasm").compute().launch({groups(1), {1}}, value);
  EXPECT_THAT(value.read(), ElementsAre(static_cast<std::uint32_t>(x * x >> 1) - 3));
}

TEST(KernelModules, RefuseWhatIsUnsupportedByName) {
  const Runtime runtime = cpu_runtime();
  const auto refusal = [&](const std::string& text, const char* file = "test.spvasm") {
    return message_of(ErrorKind::unsupported,
                      [&] { runtime.load_source(text, file).compute().launch({groups(1), {1}}, Numbers(1)); });
  };
  EXPECT_THAT(refusal(assembly("", "", "Physical32")), HasSubstr("Physical32"));
  EXPECT_THAT(refusal(assembly("%pipe = OpTypePipe ReadOnly", "%any = OpUndef %pipe")), HasSubstr("pipes"));
  EXPECT_THAT(refusal(assembly("%queue = OpTypeQueue", "%any = OpGetDefaultQueue %queue")),
              HasSubstr("device-side enqueue"));
  EXPECT_THAT(refusal(assembly("%named = OpTypeNamedBarrier", "%any = OpNamedBarrierInitialize %named %one")),
              HasSubstr("named barriers"));
  EXPECT_THAT(
      refusal(assembly("%code = OpTypePointer CodeSectionINTEL %signature",
                       "%callee = OpBitcast %code %out\n%call = OpFunctionPointerCallINTEL %void %callee %out")),
      HasSubstr("function pointers"));
  EXPECT_THAT(refusal("uint fib(uint n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
                      "kernel void main_(global uint* v) { *v = fib(*v); }",
                      "test.cl"),
              HasSubstr("recursion"));
}

}  // namespace
}  // namespace spry::testing
