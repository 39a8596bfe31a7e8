#version 450
// Each invocation walks its own row of a matrix, four columns at a time.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Matrix { vec4 matrix[]; };
layout(binding = 1) readonly buffer Vector { vec4 vector[]; };
layout(binding = 2) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Params { uint columns; };

void main() {
  uint row = gl_GlobalInvocationID.x;
  float sum = 0.0;
  for (uint c = 0; c < columns; ++c) sum += dot(matrix[row * columns + c], vector[c]);
  result[row] = sum;
}
