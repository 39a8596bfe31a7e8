#version 450
// One step of records of eight floats.
layout(local_size_x = 64) in;
struct Particle { vec3 position; float mass; vec3 velocity; float age; };
layout(binding = 0) readonly buffer Particles { vec4 particles[]; };
layout(binding = 1) writeonly buffer Result { vec4 result[]; };
layout(push_constant) uniform Params { uint n; float dt; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i >= n) return;
  Particle p = Particle(particles[2 * i].xyz, particles[2 * i].w, particles[2 * i + 1].xyz, particles[2 * i + 1].w);
  vec3 pull = vec3(0.5) - p.position;
  p.velocity += dt * normalize(pull) / (p.mass + 0.5);
  p.position += dt * p.velocity;
  if (p.position.y > 1.0) p.velocity.y *= -0.8;
  result[2 * i] = vec4(p.position, p.mass);
  result[2 * i + 1] = vec4(p.velocity, p.age + dt);
}
