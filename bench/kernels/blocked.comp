#version 450
// A matrix product with a 4x4 block of sums in each invocation.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Params { uint n; };
shared float tile_a[32][8];
shared float tile_b[8][32];

void main() {
  uvec2 l = gl_LocalInvocationID.xy, corner = gl_WorkGroupID.xy * 32;
  float sums[4][4];
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j) sums[i][j] = 0.0;
  for (uint t = 0; t < n; t += 8) {
    for (uint i = 0; i < 4; ++i) {
      tile_a[l.y * 4 + i][l.x] = a[(corner.y + l.y * 4 + i) * n + t + l.x];
      tile_b[l.y][l.x + i * 8] = b[(t + l.y) * n + corner.x + l.x + i * 8];
    }
    barrier();
    for (uint k = 0; k < 8; ++k)
      for (uint i = 0; i < 4; ++i)
        for (uint j = 0; j < 4; ++j) sums[i][j] += tile_a[l.y * 4 + i][k] * tile_b[k][l.x * 4 + j];
    barrier();
  }
  for (uint i = 0; i < 4; ++i)
    for (uint j = 0; j < 4; ++j) result[(corner.y + l.y * 4 + i) * n + corner.x + l.x * 4 + j] = sums[i][j];
}
