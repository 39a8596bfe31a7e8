#version 450
// Edges of a picture of packed 8-bit pixels.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer Pixels { uint pixels[]; };
layout(binding = 1) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Params { int width; int height; };

float brightness(ivec2 p) {
  p = clamp(p, ivec2(0), ivec2(width, height) - 1);
  return dot(unpackUnorm4x8(pixels[p.y * width + p.x]).rgb, vec3(0.299, 0.587, 0.114));
}

void main() {
  ivec2 p = ivec2(gl_GlobalInvocationID.xy);
  vec2 slope = vec2(0.0);
  for (int dy = -1; dy <= 1; ++dy)
    for (int dx = -1; dx <= 1; ++dx) slope += brightness(p + ivec2(dx, dy)) * vec2(dx, dy) * (dx * dy == 0 ? 2.0 : 1.0);
  result[p.y * width + p.x] = length(slope);
}
