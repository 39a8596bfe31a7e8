#version 450
#include "digits.glsl"
layout(binding = 0) buffer Answer { int answer[]; };

void main() { answer[0] = 10 * TENS + units; }
