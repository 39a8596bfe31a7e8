#version 450
// Maxima scattered into a buffer with atomics.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Points { uint points[]; };
layout(binding = 1) buffer Result { uint result[]; };
layout(push_constant) uniform Params { uint bins; };

void main() {
  uint point = points[gl_GlobalInvocationID.x];
  atomicMax(result[point % bins], point >> 16);
}
