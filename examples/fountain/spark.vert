#version 450
// Each instance is one particle. The inputs take the fields of move.comp's struct that have their names.
layout(location = 0) in vec2 position;
layout(location = 1) in float age;
layout(push_constant) uniform View { float aspect; };
layout(location = 0) out vec2 corner;
layout(location = 1) out vec3 glow;

void main() {
  corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2 - 1;
  glow = age > 0 ? mix(vec3(0.5, 0.26, 0.07), vec3(0.04, 0.12, 0.4), min(age / 2, 1)) : vec3(0);
  vec2 place = position + corner * 0.014;
  gl_Position = vec4(place.x / aspect, 0.9 - place.y, 0, 1);
}
