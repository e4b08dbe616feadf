#version 460
#extension GL_EXT_multiview : require
#extension GL_ARB_shader_viewport_layer_array : require
layout(location = 0) in vec3 position;
layout(location = 1) in mat3 frame;
layout(location = 4, component = 0) in uvec2 joints;
layout(location = 4, component = 2) in uvec2 flags;
layout(location = 5) in dvec3 origin;
layout(location = 7) in vec2 weights[2];
layout(location = 0) out Surface { vec3 normal; flat uint material; noperspective vec2 uv; } surface;
layout(location = 3, component = 1) out float fog;
layout(location = 3, component = 2) out vec2 motion;
layout(set = 0, binding = 0) uniform Camera { mat4 views[2]; vec4 plane; } camera;
layout(set = 0, binding = 1, row_major) readonly buffer Bones { mat4x3 bones[]; };
layout(set = 1, binding = 0) uniform sampler2D heights;
layout(push_constant) uniform Draw { float size; int layer; } draw;
out gl_PerVertex { invariant vec4 gl_Position; float gl_PointSize; float gl_ClipDistance[1]; };

void main() {
  vec4 local = vec4(position - vec3(origin), 1);
  vec3 world = bones[joints.x + gl_BaseInstance] * local * weights[0].x + bones[joints.y] * local;
  world.y += textureLod(heights, world.xz, 0).r;
  gl_Position = camera.views[gl_ViewIndex] * vec4(world, 1);
  gl_PointSize = draw.size;
  gl_ClipDistance[0] = dot(camera.plane, local);
  gl_Layer = draw.layer + gl_DrawID;
  surface.normal = transpose(inverse(frame))[2];
  surface.material = flags.x + gl_InstanceIndex;
  surface.uv = vec2(gl_VertexIndex - gl_BaseVertex, determinant(frame));
  fog = length(world);
  motion = weights[1];
}
