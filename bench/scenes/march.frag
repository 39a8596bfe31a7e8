#version 450
// Marches rays through a field of blended shapes, with normals, soft shadows and fog.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

float field(vec3 p) {
  vec3 cell = vec3(mod(p.x + 2, 4) - 2, p.y, mod(p.z + 2, 4) - 2);
  float ball = length(cell - vec3(0, 0.9, 0)) - 0.7;
  float ring = length(vec2(length(cell.xz) - 1.1, cell.y - 0.4)) - 0.2;
  float mixture = clamp(0.5 + (ring - ball), 0, 1);
  float shapes = mix(ring, ball, mixture) - 0.5 * mixture * (1 - mixture);
  return min(shapes, p.y + 0.08 * sin(2 * p.x) * sin(2 * p.z));
}

void main() {
  const vec3 eye = vec3(1.8, 2.6, -1), sun = normalize(vec3(0.6, 0.7, -0.4));
  const vec2 nudge = vec2(0.01, 0);
  vec3 ray = normalize(vec3((uv.x - 0.5) * 1.78, 0.15 - uv.y, 1));
  float travelled = 0;
  for (int i = 0; i < 64 && travelled < 30; ++i) {
    float gap = field(eye + ray * travelled);
    if (gap < 0.002) break;
    travelled += gap;
  }
  vec3 p = eye + ray * travelled;
  vec3 normal = normalize(vec3(field(p + nudge.xyy), field(p + nudge.yxy), field(p + nudge.yyx)) - field(p));
  float light = 1;
  for (int i = 1; i <= 12; ++i) light = min(light, 6 * max(field(p + sun * 0.15 * i), 0) / (0.15 * i));
  vec3 shade = (0.55 + 0.4 * cos(p.y * 3 + vec3(0, 1, 2))) * (0.2 + light * max(dot(normal, sun), 0));
  color = vec4(pow(mix(shade, vec3(0.6, 0.7, 0.9), smoothstep(4, 26, travelled)), vec3(1 / 2.2)), 1);
}
