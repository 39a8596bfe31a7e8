#version 450
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) in vec2 place;
layout(location = 1) in vec4 tint;
layout(location = 0) out vec4 color;

void main() { color = texture(picture, place) * tint; }
