// The clip coordinates of a point, seen from an eye that looks at the scene's middle. Depth runs from 0 to 1, and Y down.
vec4 project(vec3 point, vec3 eye, vec2 zoom) {
  const vec3 middle = vec3(0, 0.9, 0);
  const float near = 2, far = 30;
  vec3 forward = normalize(middle - eye);
  vec3 right = normalize(cross(forward, vec3(0, 1, 0)));
  vec3 seen = (point - eye) * mat3(right, cross(forward, right), forward);
  return vec4(seen.xy * zoom, (seen.z - near) * far / (far - near), seen.z);
}

vec4 project_from_lamp(vec3 point, vec3 lamp) { return project(point, lamp, vec2(2.4)); }
