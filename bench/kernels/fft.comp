#version 450
// A 256-point transform in shared memory.
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Signal { vec2 signal[]; };
layout(binding = 1) writeonly buffer Result { float result[]; };
shared vec2 points[256];

void main() {
  uint l = gl_LocalInvocationID.x, first = gl_WorkGroupID.x * 256;
  for (uint i = l; i < 256; i += 128) points[bitfieldReverse(i) >> 24] = signal[first + i];
  barrier();
  for (uint span = 1; span < 256; span <<= 1) {
    uint k = l & (span - 1), even = (l - k) * 2 + k;
    float angle = -3.14159265 * float(k) / float(span);
    vec2 turn = vec2(cos(angle), sin(angle)), a = points[even], b = points[even + span];
    b = vec2(b.x * turn.x - b.y * turn.y, b.x * turn.y + b.y * turn.x);
    points[even] = a + b;
    points[even + span] = a - b;
    barrier();
  }
  for (uint i = l; i < 256; i += 128) result[first + i] = length(points[i]);
}
