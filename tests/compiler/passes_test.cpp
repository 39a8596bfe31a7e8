// The forms that speed depends on. Results are tested elsewhere, through the public API.
#include <gmock/gmock.h>

#include "common/errors.hpp"
#include "compiler/ir/expr.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/shaders.hpp"

namespace spry::testing {
namespace {

using namespace ir;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class Passes : public ::testing::Test {
 protected:
  Address object(const char* name, Space space) { return builder.allocate({.space = space, .name = name, .size = 16}); }
  Expr lane() { return {builder, program.floating(Op::lane_index, Type::i32)}; }
  Expr read(const Address& address) { return {builder, builder.load(Type::i32, address)}; }

  std::string finished() {
    builder.finish();
    verify(program);
    return print(program);
  }

  std::string optimised() {
    compiler::promote_variables(program);
    compiler::simplify(program);
    compiler::remove_dead_code(program);
    verify(program);
    return print(program);
  }

  Program program{16, 64};
  Builder builder{program};
  Address out = object("out", Space::argument);
};

TEST_F(Passes, AVariableSetInABranchBecomesASelect) {
  const Address v = object("v", Space::invocation);
  builder.store(v, builder.i32(1));
  builder.when(lane() < 3, [&] { builder.store(v, lane() * 5); });
  builder.store(out, read(v));
  EXPECT_EQ(finished(), R"(store &v, 16, 0, 1
%1: bool = ult lane_index, 3
branch @2 %1 {
  %3: i32 = mul lane_index, 5
  store &v, 16, 0, %3
  leave @2
} otherwise {
  leave @2
}
%4: i32 = load &v, 16, 0
store &out, 16, 0, %4
leave @0
)");
  EXPECT_EQ(optimised(), R"(%1: bool = ult lane_index, 3
%2: i32 = mul lane_index, 5
%3: i32 = select %1, %2, 1
store &out, 16, 0, %3
leave @0
)");
}

TEST_F(Passes, AnArrayWithAVaryingIndexStaysInMemory) {
  const Address v = object("v", Space::invocation);
  builder.store(builder.element(v, lane(), 4), builder.i32(1));
  builder.store(out, read(v));
  const std::string before = finished();
  EXPECT_EQ(optimised(), before);
}

TEST_F(Passes, AShortLoopIsUnrolled) {
  builder.count_up(builder.i32(2), [&](Node* index) { builder.store(builder.element(out, index, 4), index); });
  EXPECT_THAT(finished(), HasSubstr("loop"));
  EXPECT_EQ(optimised(), "store &out, 16, 0, 0\nstore &out, 16, 4, 1\nleave @0\n");
}

TEST_F(Passes, ALoopOfUnknownLengthStaysButLosesItsInvariants) {
  builder.count_up(read(out), [&](Node* index) { builder.store(out, lane() * 7 + index); });
  finished();
  EXPECT_THAT(optimised(), ContainsRegex("mul lane_index, 7\nloop"));
}

TEST_F(Passes, ALoadIsReusedOnlyUntilItsObjectIsWritten) {
  const Address other = object("other", Space::workgroup);
  const Expr first = read(out);
  builder.store(other, first);
  EXPECT_EQ(read(out).node(), first.node());
  builder.store(builder.displace(out, 4), first);
  EXPECT_NE(read(out).node(), first.node());
}

TEST_F(Passes, AValueThatLeavesItsSequenceIsRefusedUntilScopesAreClosed) {
  Node* inner = nullptr;
  builder.when(lane() < 3, [&] { builder.store(out, inner = read(out)); });
  builder.store(out, inner);
  builder.finish();
  EXPECT_THAT(message_of(ErrorKind::internal, [&] { verify(program); }), HasSubstr("cannot see"));
  compiler::close_scopes(program);
  EXPECT_THAT(optimised(), HasSubstr("gives"));
}

constexpr const char* declarations = R"(
layout(binding = 0) buffer V { float v[]; };
layout(push_constant) uniform P { uint n; };
shared float row[64];
#define l gl_LocalInvocationID.x
)";

std::string regions_of(const std::string& body) {
  return debug_output("print=trim_regions", declarations + ("void main() {" + body + "}"));
}

TEST(Regions, AGuardOnTheLocalIndexTrimsItsRegion) {
  EXPECT_THAT(regions_of("barrier(); if (l < n) row[l] = 1.0; barrier(); v[l] = row[l];"),
              ContainsRegex("gangs @[0-9]+ %"));
  EXPECT_THAT(regions_of("barrier(); if (l > n) row[l] = 1.0; barrier(); v[l] = row[l];"),
              Not(ContainsRegex("gangs @[0-9]+ %")));
}

TEST(Regions, IndicesAreComputedAgainAndLoadedValuesAreKept) {
  EXPECT_THAT(regions_of("uint i = 3 * l + n; row[l] = v[i]; barrier(); v[i] = row[63 - l];"), Not(HasSubstr("slot")));
  EXPECT_THAT(regions_of("float x = row[l] = v[l]; barrier(); v[l] = x + row[63 - l];"), HasSubstr("slot_store"));
}

TEST(Regions, AUniformLoopWithABarrierRunsOnceForTheGroup) {
  EXPECT_THAT(regions_of("for (uint k = 0; k < n; ++k) { row[l] += 1.0; barrier(); }"), ContainsRegex("\nloop @"));
}

TEST(Regions, ALoadIsMadeOnceForTheGroupUnlessItFollowsAnAcquire) {
  const auto loop_after = [](const std::string& start) {
    return regions_of("row[l] = v[l]; barrier();" + start +
                      "for (uint k = 0; k < row[0]; ++k) { v[l] += 1.0; barrier(); }");
  };
  EXPECT_THAT(loop_after(""), Not(HasSubstr("slot")));
  EXPECT_THAT(loop_after("memoryBarrierShared(); barrier();"), Not(HasSubstr("slot")));
  EXPECT_THAT(loop_after("memoryBarrierShared();"), HasSubstr("slot"));
}

TEST(Shapes, NeighbouringAddressesNeedNoGather) {
  const auto code = [](const std::string& index) {
    return debug_output("llvm",
                        declarations + ("void main() { row[l] = v[" + index + "]; barrier(); v[0] = row[n]; }"));
  };
  EXPECT_THAT(code("n + l"), Not(HasSubstr("gather")));
  EXPECT_THAT(code("n + l / 4"), Not(HasSubstr("gather")));
  EXPECT_THAT(code("n + 2 * (63 - l)"), Not(HasSubstr("gather")));
  EXPECT_THAT(code("l * l * n"), HasSubstr("gather"));
}

}  // namespace
}  // namespace spry::testing
