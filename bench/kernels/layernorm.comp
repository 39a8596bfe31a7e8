#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
// Rows normalised through subgroup sums, after an early return.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Params { uint rows; uint columns; };
shared vec2 partial[64];

void main() {
  uint row = gl_WorkGroupID.x, l = gl_LocalInvocationID.x;
  if (row >= rows) return;
  vec2 sums = vec2(0.0);
  for (uint c = l; c < columns; c += 64) sums += vec2(1.0, x[row * columns + c]) * x[row * columns + c];
  sums = subgroupAdd(sums);
  if (subgroupElect()) partial[gl_SubgroupID] = sums;
  barrier();
  sums = vec2(0.0);
  for (uint s = 0; s < gl_NumSubgroups; ++s) sums += partial[s] / float(columns);
  float scale = inversesqrt(sums.y - sums.x * sums.x + 1e-5);
  for (uint c = l; c < columns; c += 64) result[row * columns + c] = (x[row * columns + c] - sums.x) * scale;
}
