#version 450
// A plain matrix product whose row and column come from dividing a flat index.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Params { uint columns; uint inner; };

void main() {
  uint i = gl_GlobalInvocationID.x, row = i / columns, column = i % columns;
  float sum = 0.0;
  for (uint k = 0; k < inner; ++k) sum += a[row * inner + k] * b[k * columns + column];
  result[i] = sum;
}
