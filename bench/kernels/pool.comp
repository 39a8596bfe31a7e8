#version 450
// 2x2 max pooling, with coordinates from a flat index.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Params { uint side; };

void main() {
  uint i = gl_GlobalInvocationID.x, column = i % side, row = i / side % side, channel = i / (side * side);
  uint first = (channel * 2 * side + 2 * row) * 2 * side + 2 * column;
  result[i] = max(max(x[first], x[first + 1]), max(x[first + 2 * side], x[first + 2 * side + 1]));
}
