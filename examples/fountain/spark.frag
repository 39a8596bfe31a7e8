#version 450
layout(location = 0) in vec2 corner;
layout(location = 1) in vec3 glow;
layout(location = 0) out vec4 color;

void main() { color = vec4(glow * max(1 - dot(corner, corner), 0), 0); }
