#version 450
layout(local_size_x = 64) in;

struct Particle {
  vec3 position;
  vec3 velocity;
  uint bounces;
};
layout(binding = 0) buffer Particles { Particle particles[]; };
layout(binding = 1) uniform World { vec3 gravity; float dt; } world;

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i >= particles.length()) return;
  Particle particle = particles[i];
  particle.velocity += world.gravity * world.dt;
  particle.position += particle.velocity * world.dt;
  if (particle.position.y < 0) {
    particle.position.y *= -1;
    particle.velocity.y *= -0.8;
    ++particle.bounces;
  }
  particles[i] = particle;
}
