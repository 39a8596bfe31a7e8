// Code for each instruction set is generated, and run wherever this machine or an emulator can run it.
#include <gmock/gmock.h>

#include <bit>
#include <cstring>

#include "common/random_program.hpp"
#include "common/shell.hpp"
#include "compiler/codegen/codegen.hpp"
#include "compiler/shaders.hpp"
#include "support/error.hpp"

namespace spry::testing {
namespace {

using compiler::CompiledKernel;
using compiler::Target;
using ::testing::ContainsRegex;
using Words = std::vector<std::uint32_t>;

constexpr std::uint32_t programs_per_target = 12;

constexpr const char* saxpy = R"(
layout(binding = 0) buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
void main() { uint i = gl_GlobalInvocationID.x; if (x[i] > 0.0) y[i] += 3.0 * x[i]; })";

TEST(Targets, EachUsesItsOwnVectors) {
  const auto assembly = [](const char* name) { return debug_output("assembly", saxpy, compiler::named_target(name)); };
  EXPECT_THAT(assembly("sse4"), ContainsRegex("\tmulps\t.*%xmm"));
  EXPECT_THAT(assembly("avx2"), ContainsRegex("vfmadd[0-9]+ps\t[^\n]*%ymm"));
  EXPECT_THAT(assembly("avx512"), ContainsRegex("vfmadd[0-9]+ps\t[^\n]*%zmm"));
  EXPECT_THAT(assembly("avx512"), ContainsRegex("vmovups\t%zmm[^\n]*\\{%k"));
  EXPECT_THAT(assembly("neon"), ContainsRegex("fmla\tv[0-9]+\\.4s"));
}

class OtherTargets : public InShell {
 protected:
  using Runner = std::function<void(const CompiledKernel&, std::uint32_t groups, const std::vector<Words*>& ranges)>;

  static void check_random_programs(const Target& target, const Runner& run) {
    for (std::uint32_t seed = 0; seed < programs_per_target; ++seed) {
      const RandomProgram program = random_program(seed);
      SCOPED_TRACE(program.source);
      const CompiledKernel kernel = compile(program.source, program.workgroup_size, target);
      Buffers buffers = program.before;
      Words push{program.uniform};
      Words floats(buffers.floats.size());
      const std::array bindings{&buffers.source, &buffers.records, &buffers.planes, &buffers.totals, &floats};
      std::vector<Words*> ranges;
      for (const compiler::Argument& argument : kernel.arguments) {
        ranges.push_back(argument.kind == compiler::Argument::Kind::push_constants ? &push
                                                                                   : bindings.at(argument.binding));
      }
      run(kernel, program.groups, ranges);
      const Buffers expected = program.interpret(target.default_width());
      ASSERT_EQ(buffers.records, expected.records);
      ASSERT_EQ(buffers.planes, expected.planes);
      ASSERT_EQ(buffers.totals, expected.totals);
      for (std::size_t i = 0; i < floats.size(); ++i)
        ASSERT_NEAR(std::bit_cast<float>(floats[i]), expected.floats[i], 1e-4 * expected.floats[i]);
    }
  }

  static std::uint32_t columns(const CompiledKernel& kernel, std::uint32_t groups) {
    return (groups + kernel.traits.fused_groups - 1) / kernel.traits.fused_groups;
  }

  static void run_here(const CompiledKernel& kernel, std::uint32_t groups, const std::vector<Words*>& given) {
    std::vector<compiler::Range> ranges;
    for (Words* words : given) {
      words->reserve(words->size() + compiler::range_padding);
      ranges.push_back({reinterpret_cast<std::byte*>(words->data()), 4 * words->size()});
    }
    const std::atomic<std::uint32_t> stop = 0;
    const compiler::Launch launch{.ranges = ranges.data(), .stop = &stop, .group_count = {groups, 1, 1}};
    std::vector<std::byte> scratch(kernel.traits.scratch_bytes + compiler::range_padding);
    (*compiler::load_code(kernel.object_code))(&launch, scratch.data(), 0, columns(kernel, groups), 0, 0);
  }

  void run_on_emulated_arm(const CompiledKernel& kernel, std::uint32_t groups, const std::vector<Words*>& ranges) {
    scratch.write("kernel.o", kernel.object_code);
    std::string line =
        fmt::format("aarch64-linux-gnu-gcc -static run_kernel.o kernel.o -lm && qemu-aarch64 a.out {} {} {}",
                    kernel.traits.scratch_bytes, groups, columns(kernel, groups));
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      scratch.write(std::to_string(i), {reinterpret_cast<const char*>(ranges[i]->data()), 4 * ranges[i]->size()});
      line += fmt::format(" {}", i);
    }
    ASSERT_EQ(result_of(line), "");
    for (std::size_t i = 0; i < ranges.size(); ++i)
      std::memcpy(ranges[i]->data(), scratch.read(std::to_string(i)).data(), 4 * ranges[i]->size());
  }

  /// Nothing where this processor lacks the instruction set.
  static std::optional<Target> runnable(const char* name) {
    ::setenv("SPRY_CPU_TARGET", name, 1);
    std::optional<Target> target;
    try {
      target = compiler::host_target();
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::unsupported);
    }
    ::unsetenv("SPRY_CPU_TARGET");
    return target;
  }
};

class NativeTargets : public OtherTargets, public ::testing::WithParamInterface<const char*> {};

TEST_P(NativeTargets, RunRandomPrograms) {
  const std::optional<Target> target = runnable(GetParam());
  if (!target) GTEST_SKIP() << "this processor lacks " << GetParam();
  check_random_programs(*target, run_here);
}

INSTANTIATE_TEST_SUITE_P(Sets, NativeTargets, ::testing::Values("sse4", "avx2", "avx512"),
                         [](const auto& each) { return std::string(each.param); });

// Debian's emulator has no AVX-512, so the code that is written for it is also tried in this machine's instructions.
TEST_F(OtherTargets, MasksOfSingleBitsRunRandomPrograms) {
  Target target = compiler::host_target();
  target.has_mask_registers = true;
  check_random_programs(target, run_here);
}

TEST_F(OtherTargets, Avx512CodeIsGeneratedForRandomPrograms) {
  for (std::uint32_t seed = 0; seed < programs_per_target; ++seed) {
    const RandomProgram program = random_program(seed);
    EXPECT_THAT(compile(program.source, program.workgroup_size, compiler::named_target("avx512")).object_code,
                ::testing::StartsWith("\177ELF"));
  }
}

TEST_F(OtherTargets, NeonRunsRandomPrograms) {
  if (const std::optional<Target> target = runnable("neon")) return check_random_programs(*target, run_here);
  ASSERT_EQ(result_of("aarch64-linux-gnu-gcc -c \"$SPRY_FOLDER/run_kernel.c\""), "");
  check_random_programs(compiler::named_target("neon"),
                        [&](const CompiledKernel& kernel, std::uint32_t groups, const std::vector<Words*>& ranges) {
                          run_on_emulated_arm(kernel, groups, ranges);
                        });
}

}  // namespace
}  // namespace spry::testing
