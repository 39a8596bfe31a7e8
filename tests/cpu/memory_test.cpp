// Memory: accesses of every shape at and beyond an object's ends, layouts, and pointers.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstring>
#include <numeric>

#include "cpu/cpu.hpp"

namespace spry::testing {
namespace {

using Word = std::uint32_t;
using Words = std::vector<Word>;
using Bytes = std::vector<std::byte>;

ComputePipeline with_extensions(const std::string& glsl, const ComputeOptions& options = {}) {
  return compile(R"(
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_null_initializer : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
)" + glsl,
                 options);
}

Words counting(Word count, Word first = 0) {
  Words words(count);
  std::iota(words.begin(), words.end(), first);
  return words;
}

/// The index of invocation `i`'s first element; it touches `fields` in a row.
struct AddressShape {
  const char* glsl;
  Word (*index)(Word i, Word start);
  Word fields = 1;
};

#define SPRY_INDEX(expression) #expression, []([[maybe_unused]] Word i, Word start) -> Word { return expression; }
constexpr AddressShape address_shapes[] = {
    {SPRY_INDEX(start), 2},
    {SPRY_INDEX(start + i)},
    {SPRY_INDEX(start + 47 - i)},
    {SPRY_INDEX(start + 2 * i)},
    {SPRY_INDEX(start + 3 * i), 3},
    {SPRY_INDEX(start + 7 * i), 4},
    {SPRY_INDEX((start + i) % 1000)},
    {SPRY_INDEX(start + i * 29 % 48 * 2), 2},
    {SPRY_INDEX(start + i * 0x40000001U)},
};
#undef SPRY_INDEX

struct BoundsCase {
  unsigned bits;
  Word width;
};

class BufferBounds : public ::testing::TestWithParam<BoundsCase> {};
INSTANTIATE_TEST_SUITE_P(, BufferBounds,
                         ::testing::Values(BoundsCase{8, 16}, BoundsCase{16, 8}, BoundsCase{32, 16}, BoundsCase{32, 4},
                                           BoundsCase{64, 32}));

// The buffers are ranges in the middle of larger ones, and some end in part of an element. What is stored depends only
// on where, so that invocations which share a place agree.
TEST_P(BufferBounds, LoadsOutsideGiveZeroAndStoresAreDropped) {
  const auto [bits, width] = GetParam();
  constexpr Word invocations = 48;
  constexpr Word margin = 256;
  const std::size_t element = bits / 8;
  std::string glsl = fmt::format("#define T uint{}_t", bits) + R"(
layout(local_size_x = 48) in;
layout(binding = 0) buffer Source { T source[]; };
layout(binding = 1) buffer Target { T target[]; };
layout(binding = 2) buffer Sums { uint64_t sums[]; };
layout(push_constant) uniform P { uint shape, start, skipped; };
void main() {
  uint i = gl_LocalInvocationIndex;
  if (i % 16 == skipped) return;)";
  for (std::size_t shape = 0; shape < std::size(address_shapes); ++shape) {
    glsl += fmt::format("\nif (shape == {}) {{ uint at = {}; uint64_t sum = 0;", shape, address_shapes[shape].glsl);
    for (Word field = 0; field < address_shapes[shape].fields; ++field) {
      glsl += fmt::format("sum = sum * 3 + source[at + {0}]; target[at + {0}] = T(at + {0});", field);
    }
    glsl += "sums[i] = sum; }";
  }
  const ComputePipeline pipeline = with_extensions(glsl + "}", {.subgroup_size = width});
  Bytes filled(2 * margin + 400 * element);
  for (std::size_t i = 0; i < filled.size(); ++i) filled[i] = static_cast<std::byte>(i % 251 + 1);
  const auto source = resident(raw_bytes(filled));

  const auto check = [&](Word shape, std::size_t size, Word start, Word skipped) {
    const auto target = resident(raw_bytes(filled));
    const auto sums = resident_zeros<std::uint64_t>(invocations);
    pipeline.run({{"source", source.byte_range(margin, size)},
                  {"target", target.byte_range(margin, size)},
                  {"sums", sums},
                  {"P", {shape, start, skipped}}},
                 groups(1));
    Bytes expected_target = filled;
    std::vector<std::uint64_t> expected_sums(invocations);
    for (Word i = 0; i < invocations; ++i) {
      for (Word field = 0; field < address_shapes[shape].fields && i % 16 != skipped; ++field) {
        const std::uint64_t at = address_shapes[shape].index(i, start) + field;
        std::uint64_t loaded = 0;
        if (at < size / element) {
          std::memcpy(&loaded, &filled[margin + at * element], element);
          std::memcpy(&expected_target[margin + at * element], &at, element);
        }
        expected_sums[i] = expected_sums[i] * 3 + loaded;
      }
    }
    SCOPED_TRACE(fmt::format("{} from {} in {} bytes", address_shapes[shape].glsl, start, size));
    EXPECT_EQ(sums.read(), expected_sums);
    EXPECT_TRUE(target.read_bytes() == expected_target);
  };
  for (Word shape = 0; shape < std::size(address_shapes); ++shape) {
    for (const std::size_t size : {std::size_t{0}, element, 41 * element + element / 2, 400 * element}) {
      for (const Word start : {0U, 40U, 990U, 0U - 1, 0U - 21, 0x7FFFFFF9U, 0x40000000U, 0xC0000001U}) {
        for (const Word skipped : {5, 99}) {
          if (!HasFailure()) check(shape, size, start, skipped);
        }
      }
    }
  }
}

TEST(Bounds, HoldForSharedPrivateConstantAndPushedArrays) {
  const auto results = resident_zeros<Word>(40 * 6);
  with_extensions(R"(
layout(local_size_x = 40) in;
layout(binding = 0) buffer Results { uint results[40][6]; };
layout(push_constant) uniform P { uint pushed[4]; };
shared uint before[4], middle[4], after[4];
const uint table[4] = uint[](5, 6, 7, 8);
void main() {
  int i = int(gl_LocalInvocationIndex), at = i - 20;
  uint own[4] = uint[](1, 2, 3, 4);
  if (i < 4) before[i] = after[i] = 1;
  barrier();
  middle[at] = 9;
  own[at + 1] += 10;
  barrier();
  uint sum = own[0] + own[1] + own[2] + own[3] + before[i % 4] + after[i % 4];
  results[i] = uint[](middle[at], own[at], table[at], pushed[at], sum, atomicOr(middle[at * 0x10001], 0));
})")
      .run({{"results", results}, {"pushed", {20, 21, 22, 23}}}, groups(1));
  Words expected;
  for (Word at = -20; at != 20; ++at) {
    const Word inside = at < 4 ? 1 : 0;
    expected.insert(expected.end(), {inside * 9, inside * (at + 1), inside * (at + 5), inside * (at + 20),
                                     at + 1 < 4 ? 22U : 12U, at == 0 ? 9U : 0U});
  }
  EXPECT_EQ(results.read(), expected);
}

TEST(Bounds, HoldForEachBufferOfADescriptorArray) {
  const auto first = resident(Words{1});
  const auto second = resident(Words{2, 3, 4});
  const auto results = resident_zeros<Word>(16);
  with_extensions(R"(
layout(local_size_x = 16) in;
layout(binding = 0) buffer Part { uint words[]; } parts[];
layout(binding = 1) buffer Results { uint results[]; };
void main() {
  int i = int(gl_LocalInvocationIndex), part = i % 4 - 1;
  results[i] = atomicAdd(parts[nonuniformEXT(part)].words[i / 4], 10) + 100 * parts[nonuniformEXT(part)].words.length();
  parts[nonuniformEXT(part)].words[i / 4] *= 2;
})")
      .run({{"parts", Value::list({first, second})}, {"results", results}}, groups(1));
  EXPECT_EQ(results.read(), (Words{0, 101, 302, 0, 0, 100, 303, 0, 0, 100, 304, 0, 0, 100, 300, 0}));
  EXPECT_EQ(first.read(), Words{22});
  EXPECT_EQ(second.read(), (Words{24, 26, 28}));
}

TEST(ArrayLength, CountsWholeStrides) {
  const ComputePipeline pipeline = compile(R"(
layout(binding = 0) buffer Points { uint header; vec3 points[]; };
layout(binding = 1) buffer Results { int length[1]; };
void main() { length[0] = points.length(); })");
  const auto length_of = [&](const Value& points) {
    const auto length = resident(Words{99});
    pipeline.run({{"Points", points}, {"Results", length}}, groups(1));
    return length.read().at(0);
  };
  EXPECT_EQ(length_of({7, Value{{1, 2, 3}, {4, 5, 6}}}), 2);
  for (const Word size : {0, 4, 16, 28, 32, 44, 48}) {
    EXPECT_EQ(length_of(resident(raw_bytes(Bytes(64))).byte_range(0, size)), std::max(size / 16, 1U) - 1) << size;
  }
}

// Each float holds its own position, so a result says where it was read.
TEST(Layouts, MatricesAreReadAndWrittenInEveryLayout) {
  struct Case {
    const char* qualifiers;
    Word column_step, row_step, matrix_step;
  };
  for (const Case& each : {Case{"std140", 4, 1, 12}, Case{"std430", 2, 1, 6}, Case{"scalar, row_major", 1, 3, 6},
                           Case{"std140, row_major", 1, 4, 8}}) {
    std::vector<float> numbers(12 * each.matrix_step);
    std::iota(numbers.begin(), numbers.end(), 0);
    const auto matrices = resident(raw_bytes(std::as_bytes(std::span(numbers))));
    const auto results = resident_zeros<float>(12 * 3);
    with_extensions(fmt::format("layout(binding = 0, {}) buffer Matrices {{ mat3x2 m[12]; }};", each.qualifiers) + R"(
layout(local_size_x = 12) in;
layout(binding = 1, scalar) buffer Results { vec3 results[]; };
void main() {
  uint i = gl_LocalInvocationIndex;
  mat3x2 all[12] = m;
  barrier();
  results[i] = vec3(m[i][i % 3][i % 2], all[11 - i][i % 3].y, (m[i] * vec3(0, 0, 1)).x);
  m[i] = -m[i];
  m[i][i % 3] = vec2(0.25, 0.5);
})")
        .run({{"Matrices", matrices}, {"results", results}}, groups(1));
    const auto at = [&](Word i, Word column, Word row) {
      return i * each.matrix_step + column * each.column_step + row * each.row_step;
    };
    std::vector<float> expected;
    for (Word i = 0; i < 12; ++i) {
      for (const Word position : {at(i, i % 3, i % 2), at(11 - i, i % 3, 1), at(i, 2, 0)}) expected.push_back(position);
      for (Word cell = 0; cell < 6; ++cell) numbers[at(i, cell / 2, cell % 2)] *= -1;
      numbers[at(i, i % 3, 0)] = 0.25;
      numbers[at(i, i % 3, 1)] = 0.5;
    }
    EXPECT_EQ(results.read(), expected) << each.qualifiers;
    EXPECT_TRUE(std::ranges::equal(matrices.read_bytes(), std::as_bytes(std::span(numbers)))) << each.qualifiers;
  }
}

constexpr const char* references = R"(
layout(local_size_x = 8) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Cell { uint word; };
layout(binding = 0) buffer Results { uint results[]; };
layout(push_constant) uniform P { Cell first; Cell second; uint64_t wild; };
)";

TEST(BufferReferences, StayInsideTheirAllocations) {
  Word host = 77;
  const auto second = resident(Word{4});
  const auto results = resident_zeros<Word>(8);
  const auto as_bytes = [](const Words& words) { return resident(raw_bytes(std::as_bytes(std::span(words)))); };
  const auto several = as_bytes({1, 2, 3});
  with_extensions(references + std::string(R"(
void main() {
  uint i = gl_LocalInvocationIndex;
  Cell others[4] = Cell[](second, Cell(wild), Cell(0ul), Cell(~0ul - 3));
  Cell cell = i < 4 ? first + i : others[i - 4];
  results[i] = atomicAdd(cell.word, 10) + cell.word;
  cell.word += 100;
})"))
      .run({{"first", several},
            {"second", second},
            {"wild", reinterpret_cast<std::uint64_t>(&host)},
            {"results", results}},
           groups(1));
  EXPECT_EQ(results.read(), (Words{12, 14, 16, 0, 18, 0, 0, 0}));
  EXPECT_TRUE(several.read_bytes() == as_bytes({111, 112, 113}).read_bytes());
  EXPECT_EQ(second.read(), 114);
  EXPECT_EQ(host, 77);
}

TEST(BufferReferences, CannotBeForgedByOverrunningAPrivateArray) {
  Word host = 77;
  const auto results = resident_zeros<Word>(8);
  with_extensions(references + std::string(R"(
struct Holder { uint64_t numbers[1]; Cell cell; };
void main() {
  uint i = gl_LocalInvocationIndex;
  Holder holder = Holder(uint64_t[](0ul), first);
  holder.numbers[i] = wild;
  results[i] = holder.cell.word;
  if (i == 1) holder.cell.word = 0;
})"))
      .run({{"first", resident(Word{5})},
            {"second", 0},
            {"wild", reinterpret_cast<std::uint64_t>(&host)},
            {"results", results}},
           groups(1));
  EXPECT_EQ(results.read().at(0), 5);
  EXPECT_EQ(results.read().at(1), 0);
  EXPECT_EQ(host, 77);
}

TEST(SharedMemory, IsZeroedForEachWorkgroupWhenAsked) {
  const auto results = resident(counting(200 * 5, 1));
  with_extensions(R"(
layout(local_size_x = 5) in;
layout(binding = 0) buffer Results { uint results[]; };
struct Mixed { uint8_t bytes[5]; bool flag; dvec3 far; };
shared Mixed mixed = {};
shared uint8_t odd[5] = {};
void main() {
  uint i = gl_LocalInvocationIndex;
  results[gl_GlobalInvocationID.x] = uint(mixed.bytes[i]) + uint(mixed.flag) + uint(mixed.far.z) + odd[i];
  barrier();
  odd[i] = mixed.bytes[i] = uint8_t(9);
  mixed.flag = true;
  mixed.far.z = 3;
})")
      .run({{"results", results}}, groups(200));
  EXPECT_EQ(results.read(), Words(200 * 5));
}

TEST(SharedMemory, ExplicitBlocksAliasEachOther) {
  const auto results = resident_zeros<Word>(3);
  with_extensions(R"(
#extension GL_EXT_shared_memory_block : require
layout(local_size_x = 16) in;
layout(binding = 0) buffer Results { uint results[]; };
shared AsBytes { uint8_t bytes[16]; };
shared AsWords { layout(offset = 4) uint words[3]; };
void main() {
  uint i = gl_LocalInvocationIndex;
  bytes[i] = uint8_t(i);
  barrier();
  if (i < 3) results[i] = words[i];
})")
      .run({{"results", results}}, groups(1));
  EXPECT_EQ(results.read(), (Words{0x07060504, 0x0B0A0908, 0x0F0E0D0C}));
}

}  // namespace
}  // namespace spry::testing
