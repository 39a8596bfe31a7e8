// What invocations do together: subgroup operations, atomics, waiting for each other, and being stopped.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "common/errors.hpp"
#include "cpu/cpu.hpp"

namespace spry::testing {
namespace {

using Word = std::uint32_t;
using Words = std::vector<Word>;

/// A subgroup as one of its lanes sees it.
struct Lanes {
  Word size;
  Word lane;
  std::uint64_t active;
  const Word* values;

  [[nodiscard]] bool is_active(Word other) const { return other < size && (active >> other & 1) != 0; }
  /// What an inactive lane gives is undefined.
  [[nodiscard]] std::optional<Word> from(Word other) const {
    return is_active(other) ? std::optional(values[other]) : std::nullopt;
  }
  [[nodiscard]] Word fold(Word first, Word last, Word result, Word (*combine)(Word, Word)) const {
    for (Word other = first; other < last; ++other) result = is_active(other) ? combine(result, values[other]) : result;
    return result;
  }
  [[nodiscard]] std::uint64_t odd() const {
    std::uint64_t bits = 0;
    for (Word other = 0; other < size; ++other) bits |= std::uint64_t{from(other).value_or(0) & 1} << other;
    return bits;
  }
};

struct Operation {
  const char* glsl;
  std::optional<Word> (*expected)(const Lanes&);
};

#define SPRY_LANES(glsl, expected) {glsl, [](const Lanes& x) -> std::optional<Word> { return expected; }}
#define SPRY_FOLD(glsl, first, last, identity, combined) \
  SPRY_LANES(glsl, x.fold(first, last, identity, [](Word a, Word b) -> Word { return combined; }))
constexpr Operation operations[] = {
    SPRY_LANES("gl_SubgroupSize * 100 + gl_SubgroupInvocationID", x.size * 100 + x.lane),
    SPRY_LANES("subgroupElect()", x.lane == static_cast<Word>(std::countr_zero(x.active))),
    SPRY_LANES("int(subgroupAll(odd)) + 2 * int(subgroupAny(odd)) + 4 * int(subgroupAllEqual(bvec2(true, odd)))",
               x.odd() == x.active ? 7
               : x.odd() == 0      ? 4
                                   : 2),
    SPRY_LANES("ballot.x + 3 * ballot.y + ballot.z + ballot.w", x.odd() + 3 * (x.odd() >> 32)),
    SPRY_LANES("subgroupInverseBallot(ballot)", x.values[x.lane] & 1),
    SPRY_LANES("subgroupBallotBitExtract(ballot, gl_SubgroupSize - 1)", x.odd() >> (x.size - 1)),
    SPRY_LANES("subgroupBallotBitCount(uvec4(~0u))", x.size),
    SPRY_LANES("subgroupBallotFindMSB(subgroupBallot(true))", std::bit_width(x.active) - 1),
    SPRY_LANES("subgroupBallotFindLSB(subgroupBallot(true))", std::countr_zero(x.active)),
    SPRY_LANES("subgroupBallotBitCount(gl_SubgroupGtMask) + 100 * subgroupBallotBitCount(gl_SubgroupLeMask)",
               x.size + 99 * (x.lane + 1)),
    SPRY_FOLD("subgroupBallotInclusiveBitCount(ballot)", 0, x.lane + 1, 0, a + b % 2),
    SPRY_FOLD("subgroupBallotExclusiveBitCount(ballot)", 0, x.lane, 0, a + b % 2),
    SPRY_LANES("subgroupBroadcastFirst(v)", x.from(std::countr_zero(x.active))),
    SPRY_LANES("subgroupBroadcast(double(v), 2)", x.from(2)),
    SPRY_LANES("subgroupShuffle(v, v % gl_SubgroupSize)", x.from(x.values[x.lane] % x.size)),
    SPRY_LANES("subgroupShuffleXor(uvec2(0, v), 1).y", x.from(x.lane ^ 1)),
    SPRY_LANES("subgroupShuffleUp(uint64_t(v), 1)", x.from(x.lane - 1)),
    SPRY_LANES("subgroupShuffleDown(odd, 2) == bool(subgroupShuffleDown(v, 2) & 1)",
               x.is_active(x.lane + 2) ? std::optional(1U) : std::nullopt),
    SPRY_LANES("subgroupQuadBroadcast(v, 3)", x.from(x.lane | 3)),
    SPRY_LANES("subgroupQuadSwapVertical(v)", x.from(x.lane ^ 2)),
    SPRY_LANES("subgroupQuadSwapDiagonal(v)", x.from(x.lane ^ 3)),
    SPRY_LANES("rotate(3, v, 3)", x.from((x.lane + 3) % x.size)),
    SPRY_FOLD("subgroupAdd(v)", 0, x.size, 0, a + b),
    SPRY_FOLD("subgroupAdd(5u)", 0, x.size, 0, a + 5 + 0 * b),
    SPRY_FOLD("subgroupExclusiveAdd(1u)", 0, x.lane, 0, a + 1 + 0 * b),
    SPRY_FOLD("subgroupInclusiveAdd(uint8_t(v))", 0, x.lane + 1, 0, (a + b) % 256),
    SPRY_FOLD("subgroupExclusiveAdd(float(v % 1000))", 0, x.lane, 0, a + b % 1000),
    SPRY_FOLD("subgroupInclusiveMul(uint64_t(v | 1))", 0, x.lane + 1, 1, a*(b | 1)),
    SPRY_FOLD("subgroupExclusiveMin(int(v))", 0, x.lane, 0x7FFFFFFF, std::min<std::int32_t>(a, b)),
    SPRY_FOLD("subgroupMax(v)", 0, x.size, 0, std::max(a, b)),
    SPRY_FOLD("subgroupInclusiveMax(float16_t(v % 1000))", 0, x.lane + 1, 0, std::max(a, b % 1000)),
    SPRY_FOLD("subgroupMin(double(v))", 0, x.size, ~0U, std::min(a, b)),
    SPRY_FOLD("subgroupExclusiveAnd(uint16_t(v))", 0, x.lane, 0xFFFF, a& b),
    SPRY_FOLD("subgroupExclusiveXor(odd)", 0, x.lane, 0, (a ^ b) & 1),
    SPRY_FOLD("subgroupInclusiveAnd(odd)", 0, x.lane + 1, 1, a& b),
    SPRY_FOLD("subgroupClusteredOr(v, 2)", x.lane & ~1, (x.lane | 1) + 1, 0, a | b),
    SPRY_FOLD("subgroupClusteredAdd(v, 4)", x.lane & ~3, (x.lane | 3) + 1, 0, a + b),
};
#undef SPRY_FOLD
#undef SPRY_LANES

class Subgroups : public ::testing::TestWithParam<Word> {};
INSTANTIATE_TEST_SUITE_P(, Subgroups, ::testing::Values(4, 8, 16, 32, 64), ::testing::PrintToStringParamName());

// The group's last subgroup is partial. The first workgroup stays together; in the others, invocations take their
// turn in different rounds of a loop.
TEST_P(Subgroups, OperationsSeeJustTheActiveLanes) {
  constexpr Word invocations = 7 * 10;
  constexpr Word total = 3 * invocations;
  std::string glsl = R"(
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_subgroup_extended_types_float16 : require
#extension GL_EXT_shader_subgroup_extended_types_int8 : require
#extension GL_EXT_shader_subgroup_extended_types_int16 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_EXT_spirv_intrinsics : require
spirv_instruction(extensions = ["SPV_KHR_subgroup_rotate"], capabilities = [6026], id = 4431)
uint rotate(uint scope, uint value, uint delta);
layout(local_size_x = 7, local_size_y = 10) in;
layout(binding = 0) buffer Values { uint values[]; };
layout(binding = 1) buffer Results { uint results[]; };
void main() {
  uint at = gl_WorkGroupID.x * 70 + gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
  uint v = values[gl_WorkGroupID.x * 70 + gl_LocalInvocationIndex];
  bool odd = (v & 1) != 0;
  for (uint turn = 0; turn <= gl_WorkGroupID.x; ++turn) {
    if ((v >> 8) % (gl_WorkGroupID.x + 1) != turn) continue;
    uvec4 ballot = subgroupBallot(odd);)";
  for (std::size_t i = 0; i < std::size(operations); ++i) {
    glsl += fmt::format("\nresults[at + {}] = uint({});", i * total, operations[i].glsl);
  }
  Words values(total);
  for (Word i = 0; i < total; ++i) values[i] = std::rotl((i + 1) * (i + 77) * 2654435761U, 13);
  const auto buffer = resident_zeros<Word>(std::size(operations) * total);
  const Word size = GetParam();
  compile(glsl + "}}", {.subgroup_size = size}).run({{"values", values}, {"results", buffer}}, groups(3));

  const Words results = buffer.read();
  for (Word at = 0; at < total && !HasFailure(); ++at) {
    const Word local = at % invocations;
    Lanes lanes{size, local % size, 0, &values[at - local % size]};
    const auto turn = [&](Word lane) { return (lanes.values[lane] >> 8) % (at / invocations + 1); };
    for (Word lane = 0; lane < std::min(size, invocations - (local - lanes.lane)); ++lane) {
      if (turn(lane) == turn(lanes.lane)) lanes.active |= std::uint64_t{1} << lane;
    }
    for (std::size_t i = 0; i < std::size(operations); ++i) {
      const Word result = results[i * total + at];
      EXPECT_EQ(result, operations[i].expected(lanes).value_or(result)) << operations[i].glsl << " at " << at;
    }
  }
}

constexpr const char* atomic_extensions = R"(
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_atomic_float2 : require
#extension GL_KHR_memory_scope_semantics : require
)";

/// A type, and whether it is in shared memory.
using AtomicCase = std::pair<std::string, bool>;

class Atomics : public ::testing::TestWithParam<AtomicCase> {};
INSTANTIATE_TEST_SUITE_P(, Atomics,
                         ::testing::Values(AtomicCase{"int", false}, AtomicCase{"uint", true},
                                           AtomicCase{"int64_t", true}, AtomicCase{"uint64_t", false},
                                           AtomicCase{"float", false}, AtomicCase{"float", true},
                                           AtomicCase{"double", false}, AtomicCase{"double", true}));

// Row 0 has one address for the whole gang, and rows 1 and 2 differ by lane. Invocations whose number is a multiple of
// five take no part.
TEST_P(Atomics, LoseNoUpdateAndGiveEachOldValueOnce) {
  const auto [type, is_shared] = GetParam();
  const bool is_float = type == "float" || type == "double";
  const Word group_count = is_shared ? 1 : 40;
  const ComputePipeline pipeline =
      compile(atomic_extensions +
              fmt::format("#define T {}\n#define SHARED {:d}\n#define FLOAT {:d}", type, is_shared, is_float) + R"(
layout(local_size_x = 50) in;
layout(binding = 0) buffer Totals { T totals[3][8]; };
layout(binding = 1) buffer Tickets { uvec2 tickets[]; };
#if SHARED
shared T cells[3][8];
#else
#define cells totals
#endif
uint update(uint row, uint i) {
  atomicMin(cells[row][1], T(i));
  atomicMax(cells[row][2], T(i));
  atomicAdd(cells[row][3], atomicExchange(cells[row][4], T(i)));
#if !FLOAT
  atomicOr(cells[row][5], T(1) << (i % 10 + 10));
  atomicAnd(cells[row][5], ~T(i & 3));
  atomicXor(cells[row][6], T(i));
  T seen = T(0), guess;
  do { guess = seen; seen = atomicCompSwap(cells[row][7], guess, guess + T(2)); } while (seen != guess);
#endif
  return uint(atomicAdd(cells[row][0], T(1)));
}
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (SHARED == 1 && i == 0) cells = totals;
  barrier();
  if (i % 5 != 0) tickets[i] = uvec2(update(0, i), update(1 + i % 2, i));
  barrier();
  if (SHARED == 1 && i == 0) totals = cells;
})");
  using Row = std::array<std::int64_t, 8>;
  std::array<Row, 3> expected{};
  expected.fill({0, 9999, 0, 0, 0, 7, 0, 0});
  const auto totals = resident(expected);
  const auto tickets = resident_zeros<Word>(100 * group_count);
  pipeline.run({{"totals", totals}, {"tickets", tickets}}, groups(group_count));

  const Words taken = tickets.read();
  std::array<Words, 3> old_values;
  for (std::int64_t i = 0; i < 50 * group_count; ++i) {
    if (i % 5 == 0) continue;
    for (const std::int64_t index : {std::int64_t{0}, 1 + i % 2}) {
      Row& row = expected[index];
      old_values[index].push_back(taken[2 * i + (index == 0 ? 0 : 1)]);
      row = {row[0] + 1, std::min(row[1], i), std::max(row[2], i), row[3] + i, 0, row[5], row[6], row[7]};
      if (is_float) continue;
      row[5] = (row[5] | 1 << (i % 10 + 10)) & ~(i & 3);
      row[6] ^= i;
      row[7] += 2;
    }
  }
  std::array<Row, 3> results = totals.read();
  for (Row& row : results) row[3] += std::exchange(row[4], 0);  // Which exchange came last is open.
  EXPECT_EQ(results, expected);
  for (Words& seen : old_values) {
    Words each(seen.size());
    std::iota(each.begin(), each.end(), 0);
    std::ranges::sort(seen);
    EXPECT_EQ(seen, each);
  }
}

/// Runs a shader that fills `results`, and fails rather than hangs.
Words results_in_time(const std::string& glsl, Word count, Word group_count) {
  const Runtime runtime = cpu_runtime();
  const auto results = resident_zeros<Word>(count);
  const std::string start = "layout(binding = 0) coherent buffer Results { uint results[]; };\n";
  const Completion done = runtime.load_source(std::string("#version 450") + atomic_extensions + start + glsl, "t.comp")
                              .compute({.subgroup_size = 8})
                              .run({{"results", results}}, groups(group_count));
  if (done.wait_for(std::chrono::seconds(20))) return results.read();
  runtime.cancel();
  return {};
}

TEST(Waiting, AGangLetsLaterGangsRun) {
  for (const char* wait :
       {"while (atomicAdd(turn, 0) != mine) {}", "while (atomicLoad(turn, gl_ScopeWorkgroup, 0, 0) != mine) {}",
        "while (turn != mine) memoryBarrierShared();"}) {
    const Words results = results_in_time(fmt::format(R"(
layout(local_size_x = 32) in;
shared uint turn;
void main() {{
  uint i = gl_LocalInvocationIndex, mine = 3 - i / 8, kept[3] = uint[](i, i, i);
  if (i == 0) turn = 0;
  barrier();
  kept[i % 3] += 100;
  {}
  if (i % 8 == 0) results[mine] = kept[i % 3] + atomicAdd(turn, 1);
}})",
                                                      wait),
                                          4, 1);
    EXPECT_EQ(results, (Words{124, 117, 110, 103})) << wait;
  }
}

TEST(Waiting, AWorkgroupCanWaitForEarlierOnes) {
  Words expected(500);
  std::iota(expected.begin(), expected.end(), 1);
  for (const char* size : {"1", "40"}) {
    EXPECT_EQ(results_in_time(fmt::format("layout(local_size_x = {}) in;", size) + R"(
void main() {
  uint group = gl_WorkGroupID.x, before = 0;
  if (gl_LocalInvocationIndex != 0) return;
  while (group != 0 && before == 0) before = results[group - 1];
  results[group] = before + 1;
})",
                              500, 500),
              expected);
  }
}

TEST(Waiting, ALockGuardsPlainMemory) {
  EXPECT_EQ(results_in_time(R"(
layout(local_size_x = 20) in;
void main() {
  for (bool done = false; !done;) {
    if (atomicCompSwap(results[0], 0, 1) != 0) continue;
    results[1] += 1;
    memoryBarrierBuffer();
    atomicExchange(results[0], 0);
    done = true;
  }
})",
                            2, 50),
            (Words{0, 1000}));
}

TEST(Cancelling, StopsEveryKindOfEndlessWork) {
  const Runtime runtime = cpu_runtime();
  for (const char* body : {"while (true) {}", "while (results[0] != 1) barrier();",
                           "for (uint i = gl_LocalInvocationIndex; i != 99; i %= 50) results[1] = ++i;",
                           "while (atomicAdd(results[0], 0) == 0) {}", "results[1] = gl_WorkGroupID.y;"}) {
    const ComputePipeline pipeline =
        runtime
            .load_source(fmt::format("#version 450\nlayout(local_size_x = 40) in;"
                                     "layout(binding = 0) buffer Results {{ uint results[]; }};"
                                     "void main() {{ results[2] = 1; {} }}",
                                     body),
                         "endless.comp")
            .compute();
    const Completion done = pipeline.run({{"results", resident_zeros<Word>(3)}}, groups(1 << 30, 1 << 20));
    EXPECT_FALSE(done.wait_for(std::chrono::milliseconds(20))) << body;
    runtime.cancel();
    EXPECT_EQ(message_of(ErrorKind::stopped, [&] { done.wait(); }), "endless.comp: it was stopped before it finished");
  }
}

}  // namespace
}  // namespace spry::testing
