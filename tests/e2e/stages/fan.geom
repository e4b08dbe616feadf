#version 460
layout(triangles, invocations = 2) in;
layout(points, max_vertices = 6) out;
layout(location = 0) in vec3 normal[];
layout(location = 0, stream = 0) out vec3 shade;
layout(location = 1, stream = 1, xfb_buffer = 0, xfb_offset = 0) out vec4 recorded;

void main() {
  for (int i = 0; i < 3; ++i) {
    gl_Position = gl_in[i].gl_Position;
    gl_Layer = gl_InvocationID;
    gl_ViewportIndex = i;
    gl_PrimitiveID = gl_PrimitiveIDIn;
    shade = normal[i];
    EmitStreamVertex(0);
    recorded = gl_in[i].gl_Position;
    EmitStreamVertex(1);
  }
  EndStreamPrimitive(0);
}
