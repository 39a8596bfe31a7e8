#version 450
// An activation with one invocation to a workgroup, as first shaders often have.
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Result { float result[]; };

void main() {
  uint i = gl_GlobalInvocationID.y * gl_NumWorkGroups.x + gl_GlobalInvocationID.x;
  float v = 8.0 * x[i] - 4.0;
  result[i] = 0.5 * v * (1.0 + tanh(0.7978846 * (v + 0.044715 * v * v * v)));
}
