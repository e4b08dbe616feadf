#version 460
layout(triangles, fractional_odd_spacing, ccw) in;
layout(location = 0) in vec3 smoothed[];
layout(location = 1) patch in vec4 centre;
layout(location = 2) patch in float bulges[3];
layout(location = 0) out vec3 normal;
layout(location = 1) flat out int face;

void main() {
  gl_Position = centre * gl_TessLevelInner[0];
  normal = vec3(0);
  for (int i = 0; i < 3; ++i) {
    gl_Position += gl_in[i].gl_Position * gl_TessCoord[i];
    normal += smoothed[i] * bulges[i] / gl_TessLevelOuter[i];
  }
  face = gl_PrimitiveID;
}
