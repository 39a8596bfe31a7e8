#version 450
// Rows of a table, looked up at random and blended.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Indices { uint indices[]; };
layout(binding = 1) readonly buffer Table { vec4 table[]; };
layout(binding = 2) writeonly buffer Result { vec4 result[]; };
layout(push_constant) uniform Params { uint rows; };

void main() {
  uint i = gl_GlobalInvocationID.x, index = indices[i];
  result[i] = mix(table[index % rows], table[(index >> 16) % rows], 0.25);
}
