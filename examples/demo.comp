#version 450
// Ray marching: soft-shadowed spheres over a chequered floor, one invocation for each pixel.
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) writeonly buffer Picture { vec4 picture[]; };
layout(push_constant) uniform Size { uint width; uint height; };

const vec3 sun = normalize(vec3(-0.6, 0.7, -0.4));

vec2 cell_of(vec3 p) { return clamp(round(p.xz / 2.4), vec2(-3, 0), vec2(3, 5)); }

float distance_to_scene(vec3 p) {
  vec2 cell = cell_of(p);
  float radius = 0.7 + 0.2 * sin(2.0 * cell.x + 3.0 * cell.y);
  return min(p.y, distance(p, vec3(2.4 * cell.x, radius, 2.4 * cell.y)) - radius);
}

vec3 normal_at(vec3 p) {
  const vec2 e = vec2(0.001, 0.0);
  return normalize(vec3(distance_to_scene(p + e.xyy), distance_to_scene(p + e.yxy), distance_to_scene(p + e.yyx)) -
                   distance_to_scene(p));
}

float sunlight_at(vec3 p) {
  float light = 1.0;
  for (float t = 0.05; t < 4.0 && light > 0.0;) {
    float d = distance_to_scene(p + t * sun);
    light = min(light, 10.0 * d / t);
    t += clamp(d, 0.02, 0.2);
  }
  return smoothstep(0.0, 1.0, light);
}

vec3 shade(vec3 eye, vec3 ray) {
  vec3 sky = mix(vec3(0.85, 0.88, 0.92), vec3(0.25, 0.45, 0.85), clamp(3.0 * ray.y, 0.0, 1.0));
  float t = 0.0;
  for (int i = 0; i < 300 && t < 60.0; ++i) {
    vec3 p = eye + t * ray;
    float d = distance_to_scene(p);
    if (d < 0.0005 * t) {
      vec3 normal = normal_at(p);
      vec3 paint = p.y < 0.0006 * t ? vec3(0.35 + 0.25 * mod(floor(p.x) + floor(p.z), 2.0))
                                    : 0.45 + 0.4 * cos(dot(cell_of(p), vec2(0.9, 1.7)) + vec3(0, 2, 4));
      float light = sunlight_at(p) * max(dot(normal, sun), 0.0);
      float shine = light * pow(max(dot(reflect(ray, normal), sun), 0.0), 40.0);
      return mix(sky, paint * (light + 0.12 + 0.1 * normal.y) + 0.5 * shine, exp(-0.0015 * t * t));
    }
    t += min(d, 0.3);  // No further than the gap to the next cell's sphere.
  }
  return sky;
}

void main() {
  uvec2 pixel = gl_GlobalInvocationID.xy;
  if (pixel.x >= width || pixel.y >= height) return;
  vec2 view = (vec2(pixel) + 0.5 - 0.5 * vec2(width, height)) / float(height);
  vec3 colour = shade(vec3(1.0, 3.2, -6.0), normalize(vec3(view.x, -view.y - 0.3, 1.2)));
  picture[pixel.y * width + pixel.x] = vec4(pow(min(colour, 1.0), vec3(1.0 / 2.2)), 1.0);
}
