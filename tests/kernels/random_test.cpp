// Seeded programs whose blocks jump anywhere, so that most are irreducible, against a plain interpreter. One generic
// pointer wanders between private, local and global memory.
#include <fmt/format.h>

#include <array>
#include <functional>
#include <random>

#include "common/random_check.hpp"
#include "kernels/kernels.hpp"

namespace spry::testing {
namespace {

constexpr std::uint32_t invocations = 48;
constexpr std::uint32_t cells = 4;
constexpr std::uint32_t starting_fuel = 40;

struct State {
  std::array<std::uint32_t, 4> v{};
  std::array<std::array<std::uint32_t, cells>, 4> memories{};
  std::uint32_t memory = 0;  // The one that the pointer is in.
  std::uint32_t offset = 0;  // The pointer's, which is 0 or 1.
};

struct Statement {
  std::string text;
  std::function<void(State&)> run;
};

struct Block {
  std::vector<Statement> statements;
  std::size_t chooser = 0;           // The variable that picks a target.
  std::vector<std::size_t> targets;  // One past the last block is the end.
};

class RandomKernel {
 public:
  explicit RandomKernel(std::uint32_t seed) : random_(seed), blocks_(3 + below(8)) {
    for (Block& block : blocks_) {
      for (std::size_t left = 1 + below(3); left > 0; --left) block.statements.push_back(statement());
      block.chooser = below(4);
      for (std::size_t left = 1 + below(4); left > 0; --left) block.targets.push_back(below(blocks_.size() + 1));
    }
  }

  [[nodiscard]] std::string source(const std::string& name) const {
    std::string text = fmt::format(
        "kernel void {}(global uint* out, global uint* spare, uint same) {{\n"
        "  local uint group[{}]; uint i = get_global_id(0), v0 = i, v1 = i * 77777, v2 = same, v3 = 5, fuel = {};\n"
        "  uint first[4] = {{0}}, second[4] = {{0}};\n"
        "  uint *m0 = first, *m1 = second, *m2 = group + 4 * i, *m3 = spare + 4 * i, *p = m0;\n"
        "  for (int k = 0; k < 4; ++k) m2[k] = 0;\n",
        name, cells * invocations, starting_fuel);
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      const Block& block = blocks_[i];
      text += fmt::format("b{}: if (--fuel == 0) goto b{};\n", i, blocks_.size());
      for (const Statement& each : block.statements) text += "  " + each.text + "\n";
      text += fmt::format("  switch (v{} % {}) {{", block.chooser, block.targets.size());
      for (std::size_t k = 1; k < block.targets.size(); ++k)
        text += fmt::format(" case {}: goto b{};", k, block.targets[k]);
      text += fmt::format(" default: goto b{}; }}\n", block.targets[0]);
    }
    return text + fmt::format(
                      "b{}:; uint sum = v0 + 3 * v1 + 5 * v2 + 7 * v3 + fuel;\n"
                      "  for (int k = 0; k < 4; ++k) sum = sum * 31 + m0[k] + 2 * m1[k] + 3 * m2[k] + 4 * m3[k];\n"
                      "  out[i] = sum;\n}}\n",
                      blocks_.size());
  }

  [[nodiscard]] std::uint32_t interpret(std::uint32_t i, std::uint32_t same) const {
    State state{.v = {i, i * 77777, same, 5}};
    std::uint32_t fuel = starting_fuel;
    for (std::size_t at = 0; at < blocks_.size() && --fuel != 0;) {
      const Block& block = blocks_[at];
      for (const Statement& each : block.statements) each.run(state);
      at = block.targets[state.v[block.chooser] % block.targets.size()];
    }
    std::uint32_t sum = state.v[0] + 3 * state.v[1] + 5 * state.v[2] + 7 * state.v[3] + fuel;
    for (std::uint32_t k = 0; k < cells; ++k) {
      sum *= 31;
      for (std::uint32_t memory = 0; memory < state.memories.size(); ++memory)
        sum += (memory + 1) * state.memories[memory][k];
    }
    return sum;
  }

 private:
  std::uint32_t below(std::size_t limit) { return random_() % limit; }

  Statement statement() {
    const std::uint32_t a = below(4);
    const std::uint32_t b = below(4);
    const std::uint32_t c = below(4);
    const std::uint32_t n = 1 + below(30);
    const auto pointee = [b](State& s) -> std::uint32_t& { return s.memories[s.memory][s.offset + s.v[b] % 3]; };
    const Statement choices[] = {
        {"v{0} += v{1} * {3} + 1;", [=](State& s) { s.v[a] += s.v[b] * n + 1; }},
        {"v{0} ^= v{1} >> {3};", [=](State& s) { s.v[a] ^= s.v[b] >> n; }},
        {"v{0} = ((ulong)v{1} * v{2} + {3}) >> {3};",
         [=](State& s) { s.v[a] = (std::uint64_t{s.v[b]} * s.v[c] + n) >> n; }},
        {"v{0} -= (long)(int)v{1} < (long)v{2} - {3};",
         [=](State& s) { s.v[a] -= static_cast<std::int32_t>(s.v[b]) < std::int64_t{s.v[c]} - n ? 1 : 0; }},
        {"p[v{1} % 3] += v{0} + {3};", [=](State& s) { pointee(s) += s.v[a] + n; }},
        {"v{0} += p[v{1} % 3];", [=](State& s) { s.v[a] += pointee(s); }},
        {"p = m{0} + v{1} % 2;",
         [=](State& s) {
           s.memory = a;
           s.offset = s.v[b] % 2;
         }},
        {"for (uint k = v{1} % 4; k < v{2} % 5; ++k) v{0} += m{2}[k];",
         [=](State& s) {
           for (std::uint32_t k = s.v[b] % 4; k < s.v[c] % 5; ++k) s.v[a] += s.memories[c][k];
         }},
    };
    Statement chosen = choices[below(std::size(choices))];
    chosen.text = fmt::format(fmt::runtime(chosen.text), a, b, c, n);
    return chosen;
  }

  std::mt19937 random_;
  std::vector<Block> blocks_;
};

class RandomGotos : public ::testing::TestWithParam<bool> {};

TEST_P(RandomGotos, AgreeWithAnInterpreter) {
  const Numbers all = seeds(GetParam() ? 0 : 1000, 8);
  std::vector<RandomKernel> kernels;
  std::string source;
  for (const std::uint32_t seed : all) source += kernels.emplace_back(seed).source(fmt::format("seed{}", seed));
  const Program program = load_kernels(cpu_runtime(), source, GetParam());
  for (std::uint32_t i = 0; i < kernels.size(); ++i) {
    const std::string name = fmt::format("seed{}", all[i]);
    auto out = resident_zeros<std::uint32_t>(invocations);
    program.compute({.entry = name}).launch({groups(1), {invocations}}, out, Numbers(cells * invocations), all[i]);
    Numbers expected;
    for (std::uint32_t id = 0; id < invocations; ++id) expected.push_back(kernels[i].interpret(id, all[i]));
    ASSERT_EQ(out.read(), expected) << kernels[i].source(name);
  }
}

INSTANTIATE_TEST_SUITE_P(Kernels, RandomGotos, ::testing::Bool(), optimisation_name);

// The structured programs that shaders are tried with, in OpenCL C and with 64-bit indices and addresses as integers.
class RandomKernels : public ::testing::TestWithParam<std::uint32_t> {};

TEST_P(RandomKernels, AgreeWithTheInterpreter) {
  const Runtime runtime = cpu_runtime();
  for (const std::uint32_t seed : seeds(1000 * GetParam(), 10)) {
    if (!HasFailure()) expect_as_interpreted_either_way(runtime, seed, Language::opencl, GetParam());
  }
}

INSTANTIATE_TEST_SUITE_P(Widths, RandomKernels, ::testing::Values(4, 8, 16, 32));

}  // namespace
}  // namespace spry::testing
