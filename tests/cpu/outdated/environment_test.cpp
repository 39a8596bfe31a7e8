#include <gmock/gmock.h>

#include "common/errors.hpp"
#include "cpu/cpu.hpp"

namespace spry::testing {
namespace {

TEST(OutdatedTools, Vulkan14WorksOrIsRefusedWithTheWayToIt) {
  const auto load = [](const char* target) {
    return Module::from_source("#version 450\nvoid main() {}", "a.comp", {.target = target});
  };
  // Debian 13's tools are outdated, but know Vulkan 1.4.
  EXPECT_THAT(message_of(ErrorKind::unsupported, [&] { load("vulkan1.4").validate(); }),
              ::testing::AnyOf(::testing::HasSubstr("a current build"), "(no error)"));
  EXPECT_EQ(load("vulkan").manifest().version, "1.6");
}

TEST(OutdatedTools, ANewerShaderIsRefusedWithTheWayToCurrentOnes) {
  const char* source = "#version 450\n#extension GL_EXT_float_e4m3 : require\nvoid main() {}";
  EXPECT_THAT(message_of(ErrorKind::program, [&] { Module::from_source(source, "a.comp"); }),
              ::testing::HasSubstr("install micromamba"));
}

}  // namespace
}  // namespace spry::testing
