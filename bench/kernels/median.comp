#version 450
// An insertion sort of nine neighbours in a private array.
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer Pixels { float pixels[]; };
layout(binding = 1) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Params { int width; int height; };

void main() {
  ivec2 p = ivec2(gl_GlobalInvocationID.xy);
  float sorted[9];
  for (int i = 0; i < 9; ++i) {
    ivec2 q = clamp(p + ivec2(i % 3 - 1, i / 3 - 1), ivec2(0), ivec2(width, height) - 1);
    float value = pixels[q.y * width + q.x];
    int at = i;
    for (; at > 0 && sorted[at - 1] > value; --at) sorted[at] = sorted[at - 1];
    sorted[at] = value;
  }
  result[p.y * width + p.x] = sorted[4];
}
