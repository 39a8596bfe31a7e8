#version 450
// Rows of 4-bit weights times a vector, 32 invocations to a row.
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Weights { uint weights[]; };
layout(binding = 1) readonly buffer X { float x[]; };
layout(binding = 2) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Params { uint words; };
shared float partial[32];

void main() {
  uint l = gl_LocalInvocationID.x;
  float sum = 0.0;
  for (uint w = l; w < words; w += 32) {
    uint eight = weights[gl_WorkGroupID.x * words + w];
    for (int j = 0; j < 8; ++j) sum += (float(bitfieldExtract(eight, 4 * j, 4)) - 6.0) * x[w * 8 + j];
  }
  partial[l] = sum;
  barrier();
  if (l != 0) return;
  for (uint i = 1; i < 32; ++i) sum += partial[i];
  result[gl_WorkGroupID.x] = sum;
}
