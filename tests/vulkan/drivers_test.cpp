// Drivers other than the one that the tests run on.
#include <gmock/gmock.h>

#include "common/shell.hpp"
#include "common/tested_devices.hpp"

namespace spry::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class WithDriver : public InShell {
 protected:
  void SetUp() override { SPRY_NEEDS_DEVICE("vulkan"); }

  /// The start of a line that has only the drivers of these manifests.
  static std::string only(const std::string& manifests) {
    return "export VK_ICD_FILENAMES=$(printf %s: " + manifests + ") SPRY_CACHE=off; unset VK_DRIVER_FILES; ";
  }
};

TEST_F(WithDriver, OneForPortabilityIsFound) {
  scratch.write("portable.json", R"({"file_format_version": "1.0.1", "ICD": {"library_path": "libvulkan_lvp.so",
                                     "api_version": "1.3.0", "is_portability_driver": true}})");
  scratch.write("s.comp", "#version 450\nlayout(binding = 0) buffer V { int v[]; }; void main() { v[0] = 7; }");
  EXPECT_EQ(result_of(only("$PWD/portable.json") + "spry run s.comp v=[0] --groups 1 --device vulkan"), "v = [7]\n");
}

/// AMD's driver, told to play a GPU that is not there. It has that GPU's features, limits and compiler, and runs
/// nothing.
class Radv : public WithDriver, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    WithDriver::SetUp();
    if (IsSkipped()) return;
    // Mesa 23 renamed this one, and aborts on a name that it does not know.
    if (family_ == "gfx1100" && shell(on_radv("spry devices")).status != 0) family_ = "navi31";
    ASSERT_THAT(result_of(on_radv("spry devices")), HasSubstr("vulkan:0")) << "install mesa-vulkan-drivers";
  }

  [[nodiscard]] std::string on_radv(const std::string& line) const {
    return only("/usr/share/vulkan/icd.d/radeon_icd*.json") + "export RADV_FORCE_FAMILY=" + family_ + "; " + line;
  }

 private:
  std::string family_ = GetParam();
};

INSTANTIATE_TEST_SUITE_P(, Radv, ::testing::Values("polaris10", "navi21", "gfx1100"),
                         [](const auto& family) { return family.param; });

TEST_P(Radv, CompilesTheBenchmarksAndTheExamples) {
  // Debian 12's validation layer wants an input block matched by a block, which a stand-in vertex stage does not do.
  const Outcome outcome =
      shell(on_radv("cd " SPRY_SOURCES "; spry validate --device vulkan bench/kernels/*.comp "
                    "$(find examples -name '*.comp' -o -name '*.vert' -o -name '*.frag' ! -name lit.frag) && "
                    "SPRY_VULKAN_VALIDATE=0 spry validate --device vulkan examples/shadows/lit.frag"));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, Not(HasSubstr("Vulkan validation")));
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("matmul.comp: valid, and \"main\" builds for vulkan:0"),
                                 HasSubstr("lit.frag: valid, and \"main\" builds for vulkan:0")));
}

TEST_P(Radv, GetsOnlyTheFloatAtomicsThatItsGpuHas) {
  const auto add_to = [&](const std::string& declaration, const std::string& command) {
    scratch.write("add.comp",
                  "#version 450\n#extension GL_EXT_shader_atomic_float : require\nlayout(local_size_x = 64) in;" +
                      declaration + "void main() { atomicAdd(sum, 1.0); }");
    return result_of(on_radv(command));
  };
  const std::string in_buffer = "layout(binding = 0) buffer B { float sum; };";
  const std::string build = "spry validate add.comp --device vulkan";
  EXPECT_THAT(add_to("shared float sum;", build), HasSubstr("builds for vulkan:0"));
  // Only the newest of these GPUs can add to a buffer, and only with a later Mesa than Debian 12's.
  const std::string result = add_to(in_buffer, build);
  if (GetParam() == "gfx1100" && result.find("builds for vulkan:0") != std::string::npos) return;
  EXPECT_THAT(result, AllOf(StartsWith("2 "), HasSubstr("needs shaderBufferFloat32AtomicAdd")));
  EXPECT_EQ(add_to(in_buffer, "spry run add.comp sum=0 --groups 1 --print sum --device gpu,cpu"), "sum = 64.0\n");
}

}  // namespace
}  // namespace spry::testing
