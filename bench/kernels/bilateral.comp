#version 450
// An edge-preserving filter with a radius given at run time, in small groups.
layout(local_size_x = 4, local_size_y = 4) in;
layout(binding = 0) readonly buffer Pixels { float pixels[]; };
layout(binding = 1) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Params { int width; int height; int radius; };

void main() {
  ivec2 p = ivec2(gl_GlobalInvocationID.xy);
  float centre = pixels[p.y * width + p.x];
  vec2 sums = vec2(0.0);
  for (int y = max(p.y - radius, 0); y <= min(p.y + radius, height - 1); ++y) {
    for (int x = max(p.x - radius, 0); x <= min(p.x + radius, width - 1); ++x) {
      float value = pixels[y * width + x];
      vec3 d = vec3(x - p.x, y - p.y, 6.0 * (value - centre));
      sums += vec2(value, 1.0) * exp(-0.1 * dot(d, d));
    }
  }
  result[p.y * width + p.x] = sums.x / sums.y;
}
