// Draws a picture, and filters one. docs/tutorial.md shows both.

// Tiles in a wash of colour.
kernel void draw(write_only image2d_t out) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  float2 place = convert_float2(at) / convert_float2(get_image_dim(out));
  float shade = (at.x / 16 + at.y / 16) % 2 ? 1.0f : 0.45f;
  write_imagef(out, at, (float4)(shade * (float3)(place, 1 - place.x), 1));
}

// Turns each pixel about the centre, by `angle` there and by nothing at the rim.
kernel void swirl(read_only image2d_t in, sampler_t sampler, float angle, write_only image2d_t out) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  float2 centre = convert_float2(get_image_dim(in)) / 2;
  float2 arm = convert_float2(at) + 0.5f - centre;
  float turn = angle * smoothstep(0.0f, 1.0f, 1 - length(arm) / centre.y);
  float2 turned = cos(turn) * arm + sin(turn) * (float2)(-arm.y, arm.x);
  write_imagef(out, at, read_imagef(in, sampler, centre + turned));
}
