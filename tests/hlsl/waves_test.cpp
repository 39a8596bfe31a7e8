// What the entry's attributes do to waves and quads.
#include "common/errors.hpp"
#include "hlsl/hlsl.hpp"

namespace spry::testing {
namespace {

std::vector<std::uint32_t> lane_values(const std::string& attributes, const std::string& value,
                                       const ComputeOptions& options = {}) {
  const std::string source = fmt::format(
      "RWStructuredBuffer<uint> v; {} void main(uint i : SV_GroupIndex) {{ v[i] = {}; }}", attributes, value);
  auto values = resident(std::vector<std::uint32_t>(8));
  Hlsl::runtime_for_rows().load_source(source, "a.hlsl").compute(options).run({{"v", values}}, groups(1));
  return values.read();
}

TEST_F(Hlsl, WaveSizeIsObeyed) {
  const auto size_with = [](const std::string& sizes, std::uint32_t asked = 0) {
    return lane_values(fmt::format("[WaveSize({})] [numthreads(8, 1, 1)]", sizes), "WaveGetLaneCount()",
                       {.subgroup_size = asked})[0];
  };
  EXPECT_EQ(size_with("4"), 4);
  EXPECT_EQ(size_with("64, 128"), 64);
  EXPECT_EQ(size_with("4, 64, 32"), 32);
  EXPECT_EQ(size_with("4, 64, 32", 4), 4);
  EXPECT_THAT(message_of(ErrorKind::request, [&] { size_with("32", 8); }), ::testing::HasSubstr("[WaveSize]"));
}

TEST_F(Hlsl, AQuadIsASquareOfAGroupWithRows) {
  EXPECT_THAT(lane_values("[numthreads(4, 2, 1)]", "QuadReadAcrossY(i)"),
              ::testing::ElementsAre(4, 5, 6, 7, 0, 1, 2, 3));
  EXPECT_THAT(lane_values("[numthreads(8, 1, 1)]", "QuadReadAcrossY(i)"),
              ::testing::ElementsAre(2, 3, 0, 1, 6, 7, 4, 5));
}

}  // namespace
}  // namespace spry::testing
