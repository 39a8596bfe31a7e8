#version 450
#include "camera.glsl"

layout(push_constant) uniform Scene { vec3 lamp; };
layout(location = 0) in vec3 position;
// Declared so that both passes take the same vertices.
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;

void main() { gl_Position = project_from_lamp(position, lamp); }
