#version 460
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Settings { float scale, limit, least; int steps; };
layout(binding = 1) readonly buffer Points { vec4 points[]; };
layout(binding = 2) writeonly buffer Distances { float distances[]; };
void main() {
  vec3 start = points[gl_GlobalInvocationID.x].xyz, z = start;
  float derivative = 1;
  for (int i = 0; i < steps; ++i) {
    z = 2 * clamp(z, -limit, limit) - z;
    float squared = dot(z, z), factor = scale;
    if (squared < least)
      factor /= least;
    else if (squared < 1)
      factor /= squared;
    z = z * factor + start;
    derivative = derivative * abs(factor) + 1;
    if (dot(z, z) > 100) break;
  }
  distances[gl_GlobalInvocationID.x] = length(z) / derivative;
}
