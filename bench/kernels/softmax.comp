#version 450
// One workgroup for each row, with two tree reductions.
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Params { uint columns; };
shared float partial[128];

void main() {
  uint l = gl_LocalInvocationID.x, row = gl_WorkGroupID.x * columns;
  float highest = -1e30;
  for (uint c = l; c < columns; c += 128) highest = max(highest, x[row + c]);
  partial[l] = highest;
  barrier();
  for (uint s = 64; s > 0; s /= 2) {
    if (l < s) partial[l] = max(partial[l], partial[l + s]);
    barrier();
  }
  highest = partial[0];
  barrier();
  float sum = 0.0;
  for (uint c = l; c < columns; c += 128) sum += exp(x[row + c] - highest);
  partial[l] = sum;
  barrier();
  for (uint s = 64; s > 0; s /= 2) {
    if (l < s) partial[l] += partial[l + s];
    barrier();
  }
  for (uint c = l; c < columns; c += 128) result[row + c] = exp(x[row + c] - highest) / partial[0];
}
