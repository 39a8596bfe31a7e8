#version 450
// Euclid's algorithm: division by a different number in each invocation.
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer A { uint a[]; };
layout(binding = 1) readonly buffer B { uint b[]; };
layout(binding = 2) writeonly buffer Result { uint result[]; };

void main() {
  uint x = a[gl_GlobalInvocationID.x], y = b[gl_GlobalInvocationID.x];
  while (y != 0) {
    uint rest = x % y;
    x = y;
    y = rest;
  }
  result[gl_GlobalInvocationID.x] = x;
}
