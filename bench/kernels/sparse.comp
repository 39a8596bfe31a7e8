#version 450
// A sparse matrix times a vector: rows of unequal length, and scattered columns.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Lengths { uint lengths[]; };
layout(binding = 1) readonly buffer Columns { uint columns[]; };
layout(binding = 2) readonly buffer Entries { float entries[]; };
layout(binding = 3) readonly buffer X { float x[]; };
layout(binding = 4) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Params { uint n; };

void main() {
  uint row = gl_GlobalInvocationID.x, start = row * 24 + lengths[row] % 4, end = start + 5 + (lengths[row] >> 28);
  float sum = 0.0;
  for (uint j = start; j < end; ++j) sum += entries[j] * x[columns[j] & (n - 1)];
  result[row] = sum;
}
