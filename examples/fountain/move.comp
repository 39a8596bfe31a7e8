#version 450
layout(local_size_x = 64) in;

struct Particle {
  vec2 position;
  vec2 velocity;
  float age;
};
layout(binding = 0) buffer Particles { Particle particles[]; };
layout(push_constant) uniform Step { float dt; };

const float lifetime = 2.5;

// Three from 0 to 1, the same on every device.
vec3 random_numbers(uint seed) {
  uvec3 bits = (seed + 1) * uvec3(3518319155u, 2882110345u, 2360945575u);
  bits = (bits ^ (bits >> 15)) * 2246822519u;
  return vec3(bits >> 8) / 16777216.0;
}

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i >= particles.length()) return;
  Particle particle = particles[i];
  vec3 luck = random_numbers(i);
  if (particle.age == 0) particle.age = -luck.z * lifetime;
  particle.age += dt;
  if (particle.age > lifetime) particle.age -= lifetime;
  if (particle.age <= dt) {
    float angle = (luck.x - 0.5) * 0.6;
    particle.position = vec2(0);
    particle.velocity = vec2(sin(angle), cos(angle)) * mix(2.4, 3.7, luck.y);
  }
  particle.velocity.y -= 4 * dt;
  particle.position += particle.velocity * dt;
  if (particle.position.y < 0) {
    particle.position.y *= -1;
    particle.velocity *= vec2(0.8, -0.4);
  }
  particles[i] = particle;
}
