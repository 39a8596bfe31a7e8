#version 450
// A picture of four floats a pixel, turned and sampled bilinearly by hand.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer Pixels { vec4 pixels[]; };
layout(binding = 1) writeonly buffer Result { vec4 result[]; };
layout(push_constant) uniform Params { int size; float angle; };

vec4 fetch(ivec2 p) { p = clamp(p, 0, size - 1); return pixels[p.y * size + p.x]; }

void main() {
  ivec2 p = ivec2(gl_GlobalInvocationID.xy);
  vec2 from = mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * vec2(p - size / 2) + float(size / 2);
  ivec2 q = ivec2(floor(from));
  vec2 t = fract(from);
  result[p.y * size + p.x] = mix(mix(fetch(q), fetch(q + ivec2(1, 0)), t.x), mix(fetch(q + ivec2(0, 1)), fetch(q + 1), t.x), t.y);
}
