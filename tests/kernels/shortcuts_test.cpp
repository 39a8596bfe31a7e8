// Kernels that break the conditions of docs/shortcuts.md, and must take the general path.
#include <fmt/format.h>

#include <functional>
#include <numeric>

#include "kernels/kernels.hpp"

namespace spry::testing {
namespace {

constexpr std::uint32_t work_items = 32;
constexpr std::uint32_t table_length = 64;

/// The body sets `o[i]`. `t[k]` holds `100 + k`, and `zero` hides a constant from the compilers.
std::string kernel_around(const std::string& name, const std::string& body) {
  return fmt::format(
      "kernel void {}(global uint* o, global const uint* t, uint zero) {{\n"
      "  uint i = get_local_id(0);\n  {}\n}}\n",
      name, body);
}

Numbers run_on_table(const Program& program, const std::string& entry) {
  Numbers table(table_length);
  std::iota(table.begin(), table.end(), 100);
  const auto o = resident_zeros<std::uint32_t>(work_items);
  program.compute({.entry = entry}).launch({groups(1), {work_items}}, o, table, 0);
  return o.read();
}

struct Breach {
  const char* name;
  const char* body;
  std::function<std::uint32_t(std::uint32_t i)> expected;
};

const Breach breaches[] = {
    {"terms_cancel_in_shared_memory",
     "local uint g[8][4]; g[i / 4][i % 4] = i; barrier(CLK_LOCAL_MEM_FENCE);"
     "o[i] = g[(int)(t[i] % 8 + 1700000000) - (1700000000l ^ zero)][t[i] % 3];",
     [](std::uint32_t i) { return (100 + i) % 8 * 4 + (100 + i) % 3; }},
    {"terms_cancel_in_private_memory",
     "uint p[8]; for (int k = 0; k < 8; ++k) p[k] = i + k;"
     "o[i] = p[(int)(t[i] % 8 + (1700000000 ^ zero)) - (1700000000l ^ zero)];",
     [](std::uint32_t i) { return i + (100 + i) % 8; }},
    {"large_unsigned_index", "o[i] = t[(t[i] % 7 + 3000000000u) + (-3000000000l ^ zero)];",
     [](std::uint32_t i) { return 100 + (100 + i) % 7; }},
    {"large_unsigned_step", "o[i] = (t + (-3000000000l ^ zero))[i + (3000000000u ^ zero)];",
     [](std::uint32_t i) { return 100 + i; }},
    {"large_unsigned_index_of_bytes", "o[i] = ((global const uchar*)t)[(t[i] % 2 * 4 - 5u) - (0xFFFFFFFBl ^ zero)];",
     [](std::uint32_t i) { return 100 + i % 2; }},
    {"large_unsigned_index_of_shorts",
     "o[i] = ((global const ushort*)t)[(2 * i + (3000000000u ^ zero)) + (-3000000000l ^ zero)];",
     [](std::uint32_t i) { return 100 + i; }},
    {"greatest_signed_index", "o[i] = t[(int)(0x7FFFFFFF - t[i] % 4) - (0x7FFFFFFCl ^ zero)];",
     [](std::uint32_t i) { return 103 - i % 4; }},
    {"signed_index_wraps_in_a_gang", "if (i >= 3) o[i] = t[(int)(i + (0x7FFFFFFD ^ zero)) + (0x80000000l ^ zero)];",
     [](std::uint32_t i) { return i >= 3 ? 97 + i : 0; }},
    {"clamped_index_wraps_in_a_gang",
     "o[i] = t[(int)(min(i, 40u + zero) + (0x7FFFFFFD ^ zero)) - (0x7FFFFFFDl ^ zero)];",
     [](std::uint32_t i) { return i < 3 ? 100 + i : 0; }},
    {"stored_index_wraps_in_a_gang", "o[(int)(i + (0x7FFFFFFD ^ zero)) - (0x7FFFFFFDl ^ zero)] = 7;",
     [](std::uint32_t i) { return i < 3 ? 7 : 0; }},
    {"unsigned_index_wraps_in_a_gang", "if (i >= 3) o[i] = (t + zero + 2)[i + (-3u ^ zero)];",
     [](std::uint32_t i) { return i >= 3 ? 99 + i : 0; }},
    {"neighbour_wraps",
     "uint k = (t[i] >> 20) + (0x7FFFFFFE ^ zero); global const uint* p = t - (0x7FFFFFFEl ^ zero);"
     "o[i] = p[(int)k] + p[(int)(k + 2)];",
     [](std::uint32_t) { return 100; }},
    {"unsigned_index_is_never_negative", "o[i] = 1 + (t + 10)[-1u - t[i] % 4];", [](std::uint32_t) { return 1; }},
    {"pointer_moves_by_a_distance",
     "local ulong homes[2]; if (i == 0) homes[0] = (ulong)t, homes[1] = (ulong)o; barrier(CLK_LOCAL_MEM_FENCE);"
     "*(global uint*)(homes[1] + ((ulong)(t + i) - homes[0])) = t[i];",
     [](std::uint32_t i) { return 100 + i; }},
    {"pointer_moves_in_a_loop",
     "for (uint k = 0; k < *(global uint*)((ulong)(o + i) + ((ulong)t - (ulong)o)) % 6; ++k) atomic_inc(o + i);",
     [](std::uint32_t i) { return (100 + i) % 6; }},
    {"subgroup_barrier_follows_a_swap",
     "local uint s[32]; local uint* own = s + get_sub_group_id(); uint old; s[i] = 0; barrier(CLK_LOCAL_MEM_FENCE);"
     "do old = atomic_or(own, 0); while (atomic_cmpxchg(own, old, old + 1) != old);"
     "sub_group_barrier(CLK_LOCAL_MEM_FENCE); o[i] = *own - get_sub_group_size();"
     "sub_group_barrier(CLK_LOCAL_MEM_FENCE); atomic_xchg(own, 0);",
     [](std::uint32_t) { return 0; }},
    {"wait_follows_a_retried_update",
     "local uint s; uint old; if (i == 0) s = 0; barrier(CLK_LOCAL_MEM_FENCE);"
     "do old = atomic_or(&s, 0); while (atomic_cmpxchg(&s, old, old + 1) != old);"
     "while (atomic_or(&s, 0) != 32) {} atomic_xchg(o + i, i);",
     [](std::uint32_t i) { return i; }},
    {"pointer_has_a_tag_in_its_top_bit",
     "uint p[2] = {i, 7}; ulong tagged = (ulong)p; for (uint k = zero; k < i % 2; ++k) tagged |= 1ul << 63;"
     "o[i] = ((long)tagged < 0) + 2 * ((tagged & 1ul << 63) == 0) + 10 * *(uint*)(tagged << 1 >> 1);",
     [](std::uint32_t i) { return 10 * i + 2 - i % 2; }},
};

class KernelShortcuts : public ::testing::TestWithParam<bool> {};

TEST_P(KernelShortcuts, AreNotTakenWhereTheirConditionsFail) {
  std::string source;
  for (const Breach& breach : breaches) source += kernel_around(breach.name, breach.body);
  const Program program = load_kernels(cpu_runtime(), source, GetParam());
  for (const Breach& breach : breaches) {
    Numbers expected;
    for (std::uint32_t i = 0; i < work_items; ++i) expected.push_back(breach.expected(i));
    EXPECT_EQ(run_on_table(program, breach.name), expected) << breach.name;
  }
}

INSTANTIATE_TEST_SUITE_P(Kernels, KernelShortcuts, ::testing::Bool(), optimisation_name);

TEST(KernelShortcut, AConstantMayBeAnAllocationsAddress) {
  const Runtime runtime = cpu_runtime();
  const Memory memory = runtime.allocate(4);
  const std::string word = fmt::format("*(volatile global uint*){}ul", memory.address());
  const std::string body = "if (i == 0) " + word + " = 7; barrier(CLK_GLOBAL_MEM_FENCE); o[i] = " + word + ";";
  EXPECT_EQ(run_on_table(load_kernels(runtime, kernel_around("k", body)), "k"), Numbers(work_items, 7));
}

// The first lane's index has wrapped, and the others lead back to the end of a buffer of almost 2^31 bytes.
TEST(KernelShortcut, AnIndexMayWrapJustPastTheEndOfABuffer) {
  const Runtime runtime = cpu_runtime();
  const auto o = resident_zeros<std::uint32_t>(work_items);
  const Memory bytes = runtime.allocate(INT32_MAX);
  load_kernels(runtime, R"(kernel void k(global uint* o, global uchar* t, uint zero) {
  uint i = get_local_id(0);
  t[INT_MAX - 1l - i] = i + 1;
  barrier(CLK_GLOBAL_MEM_FENCE);
  o[i] = t[(int)((0x80000000u ^ zero) - i)];
})")
      .compute()
      .launch({groups(1), {work_items}}, o, bytes, 0);
  Numbers expected(work_items);
  std::iota(expected.begin() + 2, expected.end(), 1);
  EXPECT_EQ(o.read(), expected);
}

// Only the optimiser, which a checked run leaves out, knows that these variables are constants.
TEST(KernelShortcut, ChecksChangeNoFloat) {
  std::string source;
  const char* formulas[] = {"tenth * factor - x", "pow(x, three)", "pown(x, seven)", "__builtin_fmaf(x, x, tenth)"};
  for (std::size_t k = 0; k < std::size(formulas); ++k) {
    source += kernel_around(fmt::format("k{}", k),
                            fmt::format("float tenth = 0.1f, factor = 3.3f, three = 3, x = i / 97.0f; int seven = 7;"
                                        "o[i] = as_uint({});",
                                        formulas[k]));
  }
  const Program unchecked = cpu_runtime().load_source(source, "test.cl");
  const Program checked = cpu_runtime().load_source(source, "test.cl", {.check = true});
  for (std::size_t k = 0; k < std::size(formulas); ++k) {
    const std::string entry = fmt::format("k{}", k);
    EXPECT_EQ(run_on_table(checked, entry), run_on_table(unchecked, entry)) << formulas[k];
  }
}

}  // namespace
}  // namespace spry::testing
