#version 450
#include "camera.glsl"

layout(binding = 0) uniform Scene { vec3 eye; vec2 zoom; vec3 lamp; vec3 haze; };
layout(binding = 1) uniform sampler2D pattern;
layout(binding = 2) uniform sampler2DShadow shadow_map;
layout(push_constant) uniform Material { vec3 dark; vec3 light; float gloss; };
layout(location = 0) in Surface { vec3 position; vec3 normal; vec2 uv; } surface;
layout(location = 0) out vec4 color;

// The share of nine places around the point that the lamp reaches.
float lit_share() {
  vec4 clip = project_from_lamp(surface.position, lamp);
  vec3 place = vec3(clip.xy / clip.w * 0.5 + 0.5, clip.z / clip.w);
  float sum = 0;
  for (int i = 0; i < 9; ++i) {
    sum += texture(shadow_map, place + vec3(vec2(i % 3 - 1, i / 3 - 1) * 1.5 / textureSize(shadow_map, 0), 0));
  }
  return sum / 9;
}

void main() {
  vec3 normal = normalize(surface.normal);
  vec3 to_lamp = normalize(lamp - surface.position);
  vec3 halfway = normalize(to_lamp + normalize(eye - surface.position));
  vec3 paint = mix(dark, light, texture(pattern, surface.uv).r);
  vec3 sky = vec3(0.16, 0.2, 0.3) * (0.7 + 0.3 * normal.y);
  vec3 lamplight = vec3(1, 0.92, 0.8) * max(dot(normal, to_lamp), 0) * lit_share();
  vec3 shade = paint * (sky + lamplight) + gloss * lamplight * pow(max(dot(normal, halfway), 0), 60);
  color = vec4(mix(shade, haze, smoothstep(2.5, 9, length(surface.position.xz))), 1);
}
