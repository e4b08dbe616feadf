#version 460
layout(vertices = 3) out;
layout(location = 0) in vec3 normals[];
layout(location = 1) in Corner { vec2 uv; float detail; } corners[];
layout(location = 0) out vec3 smoothed[];
layout(location = 1) patch out vec4 centre;
layout(location = 2) patch out float bulges[3];

void main() {
  gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
  smoothed[gl_InvocationID] = normals[gl_InvocationID] + normals[(gl_InvocationID + 1) % gl_PatchVerticesIn];
  bulges[gl_InvocationID] = corners[gl_InvocationID].uv.x;
  gl_TessLevelOuter[gl_InvocationID] = corners[gl_InvocationID].detail;
  barrier();
  if (gl_InvocationID != 0) return;
  centre = gl_out[1].gl_Position + gl_out[2].gl_Position;
  gl_TessLevelInner[0] = float(gl_PrimitiveID & 7);
}
