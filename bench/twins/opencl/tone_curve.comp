#version 460
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Matrix { float m[9]; };
layout(binding = 1) readonly buffer Curve { float curve[]; };
layout(binding = 2) readonly buffer Slope { float slope; };
layout(binding = 3) buffer Pixels { vec4 pixels[]; };
float lookup(float value) {
  if (value < 0) return 0;
  if (value >= 1) return curve[255] + slope * (value - 1);
  return curve[int(value * 255)];
}
void main() {
  vec4 pixel = pixels[gl_GlobalInvocationID.x];
  vec3 mixed = pixel.xyz * mat3(m[0], m[1], m[2], m[3], m[4], m[5], m[6], m[7], m[8]);
  pixels[gl_GlobalInvocationID.x] = vec4(lookup(mixed.x), lookup(mixed.y), lookup(mixed.z), pixel.w);
}
