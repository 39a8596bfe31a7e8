#version 450
layout(push_constant) uniform View { mat4 transform; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec2 uv;
layout(location = 2) in vec4 paint;
layout(location = 0) out vec2 place;
layout(location = 1) out vec4 tint;

void main() {
  gl_Position = transform * vec4(position, 1);
  place = uv;
  tint = paint;
}
