// Each case is C that is also C++, so that this test's own compiler gives the expected values.
#include <fmt/format.h>

#include "kernels/kernels.hpp"

namespace spry::testing {
namespace {

using uchar = std::uint8_t;
using ushort = std::uint16_t;
using uint = std::uint32_t;
using ulong = std::uint64_t;

#define SHARED(...) \
  __VA_ARGS__       \
  const char* const declarations = #__VA_ARGS__;
#define CASE(name, ...)                                                     \
  {                                                                         \
    #name, #__VA_ARGS__, [](uint i, const uint* in) -> uint { __VA_ARGS__ } \
  }

// clang-format off
SHARED(
  typedef struct { uchar tag; ushort parts[3]; ulong wide; float weight; } Record;
  typedef struct __attribute__((packed)) { uchar a; uint b; ushort c; } Packed;
  typedef struct { uint* items; uint count; } View;
  typedef struct Link { struct Link* next; uint value; } Link;
  typedef struct { uint words[100]; } Large;
  typedef union { float real; uint bits; uchar bytes[4]; ushort halves[2]; } Word;

  __attribute__((noinline)) uint spoil(Record record, uint i) { record.parts[i % 3] = 7; return record.parts[1]; }
  __attribute__((noinline)) Record make(uint i) { Record made = {(uchar)i, {1, 2, 3}, (ulong)i << 33, 0.5f}; return made; }
  __attribute__((noinline)) uint* larger(uint* a, uint* b) { return *a > *b ? a : b; }
  __attribute__((noinline)) void advance(uint** pointer, uint by) { *pointer += by; }
  __attribute__((noinline)) uint total(const View* view) {
    uint sum = 0;
    for (const uint* at = view->items; at != view->items + view->count; ++at) sum = sum * 3 + *at;
    return sum;
  }
)

struct Case {
  const char* name;
  const char* body;
  uint (*expected)(uint i, const uint* in);
};

const Case cases[] = {
  CASE(unions, Word word; word.real = (float)(in[i] % 1000); word.bytes[0] = (uchar)i; return word.bits + word.halves[1];),
  CASE(indexed_bytes, Word word; word.bits = in[i]; word.bytes[i % 4] ^= 0x55; return word.bits;),
  CASE(struct_by_value, Record record = make(in[i]); uint seen = spoil(record, i);
       return seen * 1000 + record.parts[i % 3] + record.tag + (uint)(record.wide >> 33);),
  CASE(packed, Packed all[3]; for (uint k = 0; k < 3; ++k) { all[k].a = (uchar)k; all[k].b = in[i + k]; all[k].c = (ushort)i; }
       return all[i % 3].b + all[in[i] % 3].c + ((uchar*)all)[8] + (uint)sizeof(all);),
  CASE(returned_pointer, uint a = in[i]; uint b = in[i + 1]; *larger(&a, &b) = 1; return a * 3 + b;),
  CASE(pointer_to_pointer, uint items[8]; for (uint k = 0; k < 8; ++k) items[k] = in[i + k];
       uint* at = items; advance(&at, i % 4); advance(&at, 2); return *at + (uint)(at - items) + at[-1];),
  CASE(pointer_in_struct, uint items[6]; for (uint k = 0; k < 6; ++k) items[k] = in[i + k];
       View view = {items + i % 2, i % 5}; View copy = view; return total(&copy);),
  CASE(table_of_pointers, uint a = 1; uint b = 2; uint c[2] = {3, 4}; uint* table[4] = {&a, &b, c, c + 1};
       *table[in[i] % 4] += i; return a + b * 100 + c[0] * 10000 + c[1] * 1000000;),
  CASE(linked_list, Link links[5]; for (uint k = 0; k < 5; ++k) { links[k].value = in[i + k]; links[k].next = k + 1 + i % 2 < 5 ? &links[k + 1 + i % 2] : 0; }
       uint sum = 0; for (Link* at = links; at; at = at->next) sum = sum * 5 + at->value; return sum;),
  CASE(swapped_buffers, uint a[4] = {1, 2, 3, 4}; uint b[4] = {0}; uint* from = a; uint* to = b;
       for (uint round = 0; round < in[i] % 7; ++round) {
         for (uint k = 0; k < 4; ++k) to[k] = from[k] + from[(k + 1) % 4];
         uint* was = from; from = to; to = was;
       }
       return from[i % 4];),
  CASE(through_integers, uint items[4] = {5, 6, 7, 8}; ulong hidden = (ulong)items ^ in[0];
       uint* again = (uint*)((hidden ^ in[i / 64]) + 4 * (i % 4)); *again += i; return items[i % 4] + items[0];),
  CASE(aligned_by_hand, uchar room[48]; uint* aligned = (uint*)(((ulong)room + 15) & ~(ulong)15);
       for (uint k = 0; k < 8; ++k) aligned[k] = in[k];
       return aligned[i % 8] + (uint)((ulong)aligned % 16);),
  CASE(large_copy, Large a; for (uint k = 0; k < 100; ++k) a.words[k] = k * i;
       Large b = a; a.words[3] = 0; return b.words[in[i] % 100] + b.words[3] + a.words[i];),
  CASE(sized_copy, uchar bytes[24] = {0}; uint words[6]; for (uint k = 0; k < 6; ++k) words[k] = in[i + k];
       __builtin_memcpy(bytes + 1, words, i % 23); __builtin_memset(bytes + 2, 9, i % 3);
       uint sum = 0; for (uint k = 24; k > 0; --k) sum = sum * 7 + bytes[k - 1]; return sum;),
  CASE(initialised_table, short table[7] = {4, -8, 15, -16, 23, 42, 0}; table[i % 7] += 1; return (uint)table[in[i] % 7];),
  CASE(switches, switch (in[i] & 7) { case 0: return 11; case 1: i += 5; __attribute__((fallthrough)); case 2: return i * 2; case 5: return in[i]; case 6: return 3; default: return 99; }),
  CASE(switch_table, switch (in[i] % 6) { case 0: return 17; case 1: return 5; case 2: return 81; case 3: return 2; case 4: return 64; default: return 9; }),
  CASE(duffs_device, uint count = in[i] % 20 + 1; uint rounds = (count + 3) / 4; uint sum = 0;
       switch (count % 4) {
         case 0: do { sum += in[count]; __attribute__((fallthrough));
         case 3: sum *= 3; __attribute__((fallthrough));
         case 2: sum ^= rounds; __attribute__((fallthrough));
         default: sum += 1; } while (--rounds > 0);
       }
       return sum;),
  CASE(summed_loop, uint sum = 0; for (uint k = 0; k < in[i] % 300; ++k) sum += k * k; return sum;),
  CASE(wide_indices, long back = -(long)(in[i] % 9); ulong row = i / 5; return (in + 10)[back] + in[row * 5 + (ulong)i % 3] + in[(int)i + 1] + in[100 - i];),
  CASE(wide_arithmetic, ulong a = (ulong)in[i] * in[i + 1]; long b = (int)in[i + 2];
       return (uint)(a >> 37) + (uint)(a / (in[i + 3] | 1)) + (uint)(b >> 3) + (uint)(b / 7) + (b < (long)i) + ((ulong)b < a) + (uint)((long)(a << 32) >> 40);),
  CASE(flags, bool seen[4] = {false, false, false, false}; bool odd = false;
       for (uint k = 0; k < i % 6; ++k) { seen[in[i + k] % 4] = true; odd = !odd; }
       return seen[0] + 2 * seen[i % 4] + 4 * odd;),
  CASE(text_length, char text[16] = "some plain text"; text[in[i] % 16] = 0; char* end = text; while (*end) ++end; return (uint)(end - text);),
  CASE(bit_tricks, uint x = in[i]; return __builtin_bswap32(x) + ((x << (i % 32)) | (x >> ((32 - i) % 32))) + (x > i ? x - i : 0) + (uint)((int)x < 0 ? -(int)x : (int)x);),
};
// clang-format on

class PlainC : public ::testing::TestWithParam<bool> {};

TEST_P(PlainC, GivesWhatTheHostCompilerGives) {
  constexpr uint count = 64;
  Numbers in(2 * count);
  for (uint i = 0; i < in.size(); ++i) in[i] = (i + 1) * 2654435761U >> (i % 3);
  std::string source = declarations;
  for (const Case& each : cases) {
    source += fmt::format(
        "\nstatic uint get_{0}(uint i, global const uint* in) {{ {1} }}\n"
        "kernel void {0}(global uint* out, global const uint* in) {{ uint i = get_global_id(0); out[i] = get_{0}(i, "
        "in); }}",
        each.name, each.body);
  }
  const Program program = load_kernels(cpu_runtime(), source, GetParam());
  for (const Case& each : cases) {
    auto out = resident_zeros<uint>(count);
    program.compute({.entry = each.name}).launch({groups(2), {count / 2}}, out, in);
    Numbers expected;
    for (uint i = 0; i < count; ++i) expected.push_back(each.expected(i, in.data()));
    EXPECT_EQ(out.read(), expected) << each.name;
  }
}

INSTANTIATE_TEST_SUITE_P(Kernels, PlainC, ::testing::Bool(), optimisation_name);

}  // namespace
}  // namespace spry::testing
