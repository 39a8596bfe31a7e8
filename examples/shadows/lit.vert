#version 450
#include "camera.glsl"

layout(binding = 0) uniform Scene { vec3 eye; vec2 zoom; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out Surface { vec3 position; vec3 normal; vec2 uv; } surface;

void main() {
  surface.position = position;
  surface.normal = normal;
  surface.uv = uv;
  gl_Position = project(position, eye, zoom);
}
