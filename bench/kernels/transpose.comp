#version 450
// A tile goes through padded shared memory.
layout(local_size_x = 32, local_size_y = 8) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Params { uint n; };
shared float tile[32][33];

void main() {
  uvec2 l = gl_LocalInvocationID.xy, corner = gl_WorkGroupID.xy * 32;
  for (uint j = 0; j < 32; j += 8) tile[l.y + j][l.x] = x[(corner.y + l.y + j) * n + corner.x + l.x];
  barrier();
  for (uint j = 0; j < 32; j += 8) result[(corner.x + l.y + j) * n + corner.y + l.x] = tile[l.x][l.y + j];
}
