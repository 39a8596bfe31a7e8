#include "common/random_source.hpp"

#include <fmt/core.h>

namespace spry::testing::random {
namespace {

constexpr const char* shader = R"(#version 450
{subgroups}
layout(local_size_x = {x}, local_size_y = {y}) in;
layout(binding = 0) readonly buffer Source {{ uint source[]; }};
layout(binding = 1) buffer Records {{ uvec4 records[]; }};
layout(binding = 2) buffer Planes {{ uint planes[]; }};
layout(binding = 3) buffer Totals {{ uint totals[]; }};
layout(binding = 4) buffer Floats {{ float floats[]; }};
layout(push_constant) uniform Parameters {{ uint u; }};
#define subgroupFence() memoryBarrierShared(); subgroupBarrier()
#define leave return
const uint size = {x}u * {y}u;
{shared}
uint l, lx, ly, group, id, v0, v1, v2, v3;
void body() {{
float weights[2] = float[](0.2, 0.37);
{body}}}
void main() {{
l = gl_LocalInvocationIndex; lx = gl_LocalInvocationID.x; ly = gl_LocalInvocationID.y; group = gl_WorkGroupID.x;
id = group * size + l;
v0 = id; v1 = u; v2 = 3u; v3 = l;
body();
{end}
}}
)";

constexpr const char* kernel = R"(#define uint(x) ((uint)(x))
#define int(x) ((int)(x))
#define float(x) ((float)(x))
#define vec2(x, y) ((float2)(x, y))
#define uvec2(x, y) ((uint2)(x, y))
#define uvec4(x, y, z, w) ((uint4)(x, y, z, w))
#define floatBitsToUint as_uint
#define shared local
#define barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define memoryBarrierShared() mem_fence(CLK_LOCAL_MEM_FENCE)
#define atomicAdd(to, x) atomic_add(&to, x)
#define atomicExchange(to, x) atomic_xchg(&to, x)
#define atomicCompSwap(to, expected, x) atomic_cmpxchg(&to, expected, x)
#define subgroupFence() sub_group_barrier(CLK_LOCAL_MEM_FENCE)
#define subgroupElect() (get_sub_group_local_id() == 0)
#define subgroupAdd sub_group_reduce_add
#define subgroupExclusiveAdd sub_group_scan_exclusive_add
#define subgroupInclusiveMax sub_group_scan_inclusive_max
#define subgroupBroadcastFirst(x) sub_group_broadcast(x, 0)
#define leave goto done
#define size ({x}u * {y}u)
constant float weights[2] = {{0.2f, 0.37f}};
kernel __attribute__((reqd_work_group_size({x}, {y}, 1)))
void run(global const uint* source, global uint4* records, global uint* planes, global uint* totals,
         global float* floats, uint u) {{
{shared}
uint lx = get_local_id(0), ly = get_local_id(1), l = ly * {x}u + lx, group = get_group_id(0), id = group * size + l;
uint v0 = id, v1 = u, v2 = 3u, v3 = l;
{body}done:;
{end}
}}
)";

struct Part {
  const char* name;
  const char* declaration;  // In shared memory.
  const char* start;
};

constexpr Part parts[] = {
    {"table", "", "uint table[5] = {0u, 0u, 0u, 0u, 0u};\n"},
    {"ring", "", "uint ring0[4], ring1[4], ring2[4];\n"},
    {"floats", "", "float f0 = 0.0f, f1 = 0.0f, third = 0.33f, three = 3.0f;\n"},
    {"row", "shared uint row[size];\n", "row[l] = 0u; barrier();\n"},
    {"grid", "shared uint grid[4][4];\n",
     "for (uint i = l; i < 16u; i += size) grid[i / 4u][i % 4u] = 7u * i + 1u;\nbarrier();\n"},
    {"ticket", "shared uint lock, tickets;\n", "uint ticket; if (l == 0u) lock = tickets = 0u; barrier();\n"},
};

}  // namespace

std::string source_around(const std::string& body, const RandomProgram& program, bool records_variables) {
  const auto names = [&](const char* name) { return body.find(name) != std::string::npos; };
  std::string shared;
  std::string start;
  for (const Part& part : parts) {
    if (!names(part.name)) continue;
    shared += part.declaration;
    start += part.start;
  }
  const char* subgroups =
      "#extension GL_KHR_shader_subgroup_arithmetic : require\n#extension GL_KHR_shader_subgroup_ballot : require";
  return fmt::format(fmt::runtime(program.language == Language::glsl ? shader : kernel),
                     fmt::arg("subgroups", names("subgroup") ? subgroups : ""),
                     fmt::arg("x", program.workgroup_size[0]), fmt::arg("y", program.workgroup_size[1]),
                     fmt::arg("shared", shared), fmt::arg("body", start + body),
                     fmt::arg("end", records_variables ? "records[id] = uvec4(v0, v1, v2, v3);" : ""));
}

}  // namespace spry::testing::random
