#version 450
layout(location = 0) in vec2 place;
layout(location = 1) in vec4 tint;
layout(location = 0) out vec4 color;

void main() { color = vec4(tint.rgb, tint.a * max(1 - dot(place, place), 0)); }
